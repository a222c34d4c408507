"""Erases the text of some traces from every place, inside the caller's transaction."""

import math
from collections import Counter
from collections.abc import Collection, Iterator
from typing import Any

import sqlalchemy as sa

from tracejury.db.tables.judge import judge_replies
from tracejury.db.tables.scoring import experiments, traces, turns
from tracejury.erasure import ERASED, marks
from tracejury.erasure.marks import Kind, Mark, Subject
from tracejury.erasure.places import PLACES
from tracejury.erasure.rewriting import Clearing, among
from tracejury.settings import Settings

# How long after an exchange a turn with no conversation id is taken to continue it. Greetings repeat.
_CONTINUES_MS = 24 * 3600 * 1000


def stored_subjects(connection: sa.Connection, which: sa.ColumnElement[bool]) -> list[Subject]:
    columns = traces.c["id", "experiment_id", "started_ms", "user_hash", "conversation_id"]
    return [Subject(*row) for row in connection.execute(sa.select(*columns).where(which))]


def history_marks(connection: sa.Connection, subjects: Collection[Subject]) -> Iterator[Mark]:
    """What later turns repeat of these: their conversations or, without an id, the exchanges themselves."""
    for each in subjects:
        if each.conversation_id:
            yield Mark(Kind.HISTORY, each.conversation_id, each.experiment_id, each.started_ms)
    alone = {each.id: each for each in subjects if not each.conversation_id}
    texts = sa.select(turns.c.trace_id, turns.c.question, turns.c.answer).where(
        among(turns.c.trace_id, alone)
    )
    for trace_id, question, answer in connection.execute(texts).all():
        each, key = alone[trace_id], marks.exchange(question, answer)
        yield Mark(Kind.HISTORY, key, each.experiment_id, each.started_ms, each.started_ms + _CONTINUES_MS)


def clearing_of(connection: sa.Connection, settings: Settings, subjects: Collection[Subject]) -> Clearing:
    ids = frozenset(each.id for each in subjects)
    later = frozenset(_later(connection, list(history_marks(connection, subjects)))) - ids
    first_seen = sa.select(sa.func.min(traces.c.first_seen_at)).where(among(traces.c.id, ids | later))
    first = connection.scalar(first_seen)
    return Clearing(ERASED, settings, ids, later, first_read_at=math.inf if first is None else first)


def erase(connection: sa.Connection, clearing: Clearing) -> dict[str, int]:
    """Returns how many rows of each kind of place lost text. The caller has called `hold_digests`."""
    connection.execute(experiments.update().values(erasures=experiments.c.erasures + 1))
    counts: Counter[str] = Counter()
    for place in PLACES:
        counts[place.name] += place.clear(connection, place.about(clearing), clearing)
    return {name: count for name, count in counts.items() if name}


def erase_traces(connection: sa.Connection, settings: Settings, subjects: list[Subject], kind: Kind) -> None:
    """Marks them as forgotten or as deleted, and erases their text."""
    repeated = list(history_marks(connection, subjects))
    clearing = clearing_of(connection, settings, subjects)
    marks.add(connection, [*repeated, *(Mark(kind, each.id) for each in subjects)])
    erase(connection, clearing)


def drop_replies(connection: sa.Connection, since: float) -> None:
    """For work that was under way when text was erased: the judge's replies to it came later."""
    connection.execute(judge_replies.delete().where(judge_replies.c.created_at >= since))


def hold_digests(connection: sa.Connection) -> None:
    """A digest that is being stored may quote the text. This waits for it, and keeps the next one waiting."""
    connection.execute(experiments.select().order_by(experiments.c.id).with_for_update(key_share=True))


def _later(connection: sa.Connection, repeated: list[Mark]) -> Iterator[str]:
    by_key: dict[tuple[str, str], list[Mark]] = {}
    for each in repeated:
        by_key.setdefault((each.experiment_id, each.key), []).append(each)

    def follows(row: Any, key: str) -> bool:
        found = by_key.get((row.experiment_id, key), ())
        return any(each.since_ms <= row.started_ms <= each.until_ms for each in found)

    listed = sa.select(traces.c.id, traces.c.experiment_id, traces.c.started_ms, traces.c.conversation_id)
    same = listed.where(among(traces.c.conversation_id, {each.key for each in repeated}))
    yield from (row.id for row in connection.execute(same).all() if follows(row, row.conversation_id))
    if windows := [each for each in repeated if each.until_ms != marks.FOR_EVER]:
        unlinked = (
            listed.add_columns(turns.c.context)
            .join(turns)
            .where(
                traces.c.conversation_id.is_(None),
                traces.c.experiment_id.in_({each.experiment_id for each in windows}),
                traces.c.started_ms >= min(each.since_ms for each in windows),
                traces.c.started_ms <= max(each.until_ms for each in windows),
            )
        )
        for row in connection.execute(unlinked.execution_options(yield_per=100)):
            if any(follows(row, key) for key in marks.exchanges_in(row.context.get("history", ()))):
                yield row.id
