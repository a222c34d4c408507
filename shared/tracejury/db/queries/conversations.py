"""Production's conversations: their turns, and the verdicts and work that they owe.

A conversation's verdicts are stored on its last turn, so whatever counts verdicts counts each once. Its work
is one row, under the id of the turn that was scored latest, so that it is done under that turn's settings.
"""

import hashlib
import time
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from datetime import date
from itertools import groupby
from typing import Any

import sqlalchemy as sa

from tracejury.db.queries import turns, verdicts
from tracejury.db.queries.verdicts import Stamp
from tracejury.db.states import Redo, State, Traffic
from tracejury.db.tables import scoring
from tracejury.db.tables.base import NOW
from tracejury.db.tables.scoring import traces, work
from tracejury.messaging import work as owed_work
from tracejury.messaging.events import ConversationPaused
from tracejury.scorers.conversations.whole import MAX_TURNS, Conversation
from tracejury.turn import Turn
from tracejury.verdict import Status

Which = sa.ColumnElement[bool]
ITS_WORK = work.c.topic == ConversationPaused.topic
_ITS_WORK_BY_KEY = sa.literal(ConversationPaused.topic) == owed_work.TOPIC_UNINDEXED
ITS_VERDICTS = scoring.verdicts.c.conversation_hash.is_not(None)
MOST_TRACES = (
    2_000  # under one id. Beyond that it is a constant such as "default", and names no conversation.
)


@dataclass(frozen=True)
class Stored:
    """One conversation's traces, in order."""

    rows: tuple[sa.Row[Any], ...]

    @property
    def last(self) -> sa.Row[Any]:
        return self.rows[-1]

    @property
    def ids(self) -> list[str]:
        return [row.id for row in self.rows]

    @property
    def hash(self) -> str:
        """Changes with its turns and with how they were read. It holds nothing of their text."""
        facts = [(row.id, row.reader_version, row.source_state) for row in self.rows]
        return hashlib.sha256(repr(facts).encode()).hexdigest()[:16]

    def current(self, stamps: Mapping[str, Mapping[str, Stamp]]) -> dict[str, Stamp]:
        """Of the stamps by trace, those of verdicts on the conversation as it now is."""
        now = self.hash
        return {name: each for name, each in stamps.get(self.last.id, {}).items() if each.conversation == now}


@dataclass(frozen=True)
class ConversationCounts:
    judged: int = 0
    waiting: int = 0  # to go quiet
    pending: int = 0  # quiet, and not yet judged
    failed: int = 0
    error: str | None = None  # of one that is pending or failed


def related(which: Which) -> Which:
    """Selects the production traces that share a conversation id with the selected ones."""
    key = (traces.c.experiment_id, traces.c.conversation_id)
    named = sa.select(*key).where(which, traces.c.conversation_id.is_not(None)).correlate(None)
    return sa.tuple_(*key).in_(named) & (traces.c.traffic == Traffic.PRODUCTION)


def crowded(connection: sa.Connection, which: Which) -> list[str]:
    """Those ids of the selected traces that too many share. Reading all for each new one is quadratic."""
    named = sa.select(*traces.c["experiment_id", "conversation_id"]).where(which).distinct().subquery()
    beyond = sa.select(traces.c.id).where(
        traces.c.conversation_id == named.c.conversation_id, traces.c.experiment_id == named.c.experiment_id
    )
    too_many = beyond.offset(MOST_TRACES).limit(1).scalar_subquery().is_not(None)
    return list(connection.scalars(sa.select(named.c.conversation_id).where(too_many)))


def stored(connection: sa.Connection, which: Which) -> list[Stored]:
    """The conversations under the selected traces' ids. An id is used again where turns count from 1 anew."""
    has_verdicts = sa.exists().where(scoring.verdicts.c.trace_id == traces.c.id)  # as a crash has
    key = traces.c["experiment_id", "conversation_id"]
    place = traces.c["id", "day", "started_ms", "turn_number", "run_id", "reader_version", "source_state"]
    query = sa.select(*key, *place).where(related(which), (traces.c.state != State.SKIPPED) | has_verdicts)
    order = (*key, traces.c.started_ms, sa.func.coalesce(traces.c.turn_number, 0), traces.c.id)
    parts: list[list[sa.Row[Any]]] = []
    for _, rows in groupby(connection.execute(query.order_by(*order)), lambda row: row[:2]):
        for position, row in enumerate(rows):
            if not position or row.turn_number == 1:
                parts.append([])
            parts[-1].append(row)
    return [Stored(tuple(each)) for each in parts]


def holding(connection: sa.Connection, trace_id: str) -> Stored | None:
    return next((each for each in stored(connection, traces.c.id == trace_id) if trace_id in each.ids), None)


def load(connection: sa.Connection, conversation: Stored) -> Conversation | None:
    """Masked, as its turns are kept. None when the last turn's text is gone."""
    ids = conversation.ids
    unread = len(ids) - 1 if len(ids) > MAX_TURNS else 0  # too long to be judged
    found = [*[None] * unread, *(turns.load(connection, each) for each in ids[unread:])]
    return Conversation.of(found) if found[-1] else None


def as_judged(connection: sa.Connection, trace_id: str, scorer: str | None = None) -> Turn | None:
    """The whole conversation if the trace holds a verdict on it (of that scorer), else the turn alone."""
    own = scoring.verdicts.c
    held = sa.exists().where(
        own.trace_id == trace_id, ITS_VERDICTS, *([own.scorer == scorer] if scorer else [])
    )
    if connection.scalar(sa.select(held)) and (found := holding(connection, trace_id)):
        return load(connection, Stored(found.rows[: found.ids.index(trace_id) + 1]))
    return turns.load(connection, trace_id)


def lock(connection: sa.Connection, conversation_id: str) -> None:
    """Commits about one conversation take turns. This comes before they lock any row."""
    if connection.dialect.name != "sqlite":  # which has one writer anyway
        connection.execute(sa.select(sa.func.pg_advisory_xact_lock(sa.func.hashtext(conversation_id))))


def note_turn(
    connection: sa.Connection, event: ConversationPaused, quiet_seconds: float, took_ms: float, priority: int
) -> None:
    """A turn was scored, so its conversation is to be looked at once it has been quiet for that long."""
    this = traces.c.id == event.trace_id
    if crowded(connection, this):
        return
    connection.execute(
        work.delete().where(_ITS_WORK_BY_KEY, work.c.key.in_(sa.select(traces.c.id).where(related(this))))
    )
    ended = (traces.c.started_ms + sa.case((this, int(took_ms)), else_=0)) / 1000.0
    # A trace cannot have ended after it was seen, whatever the agent's clock or an import says.
    latest = sa.func.max(sa.case((ended < traces.c.first_seen_at, ended), else_=traces.c.first_seen_at))
    last_sign = float(connection.scalar(sa.select(latest).where(related(this))) or 0)
    owe(connection, event, priority, max(time.time(), last_sign + quiet_seconds))


def owe(
    connection: sa.Connection, event: ConversationPaused, priority: int, at: float, error: str | None = None
) -> None:
    owed_work.add(connection, [event], priority)
    connection.execute(
        work.update().where(_ITS_WORK_BY_KEY, work.c.key == event.key).values(due_at=at, error=error)
    )


def owing(
    connection: sa.Connection, which: Which, wanted: Callable[[str], Mapping[str, str | None]], redo: Redo
) -> Iterator[str]:
    """Traces to queue again, so that conversations which lack verdicts are looked at under a new run."""
    which &= traces.c.conversation_id.not_in(crowded(connection, which))
    stamps = verdicts.stamps(connection, related(which), of_conversations=True)
    rows = sa.select(work.c.key, _is_waiting()).where(ITS_WORK, work.c.key == traces.c.id, related(which))
    waiting = dict(connection.execute(rows).all())
    for _, same_id in groupby(stored(connection, which), lambda each: each.last[:2]):
        parts = list(same_id)
        if keys := [trace_id for each in parts for trace_id in each.ids if trace_id in waiting]:
            if redo != Redo.MISSING and not waiting[keys[0]]:
                yield from {keys[0], *(each.last.id for each in parts)}
            continue
        for each in parts:
            have = each.current(stamps)
            if verdicts.owed(wanted(each.last.conversation_id), have, redo) and not (
                redo == Redo.MISSING and any(stamp.errored for stamp in have.values())
            ):
                yield each.last.id


def is_due() -> Which:
    """Of work rows: quiet by now, and not yet tried."""
    return ITS_WORK & (work.c.due_at <= NOW) & work.c.error.is_(None)


def to_be_judged(which: Which, deadline: float, now: float) -> Which:
    """Whether a conversation that has got no further than the selected traces is worth waiting for."""
    in_time = (work.c.due_at < deadline) | ((work.c.due_at <= now) & work.c.error.is_(None))
    return sa.exists().where(ITS_WORK, in_time, work.c.key == traces.c.id, which)


def runs_with(which_work: Which) -> Any:
    return sa.select(traces.c.run_id).where(which_work, work.c.key == traces.c.id).correlate(None)


def is_unfinished() -> Which:
    """Of traces: those that hold a conversation which is pending or has failed."""
    owed = sa.select(work.c.key).where(ITS_WORK, ~_is_waiting())
    own = scoring.verdicts.c
    errored = sa.select(own.trace_id).where(ITS_VERDICTS, own.status == Status.ERRORED)
    return traces.c.id.in_(owed) | traces.c.id.in_(errored)


def count_conversations(connection: sa.Connection, experiment_id: str, day: date) -> ConversationCounts:
    """Each conversation once: under the day of its work while it has any, else under that of its verdicts."""
    ours = (traces.c.experiment_id == experiment_id) & (traces.c.day == day)
    keys = sa.select(work.c.key).where(ITS_WORK)
    owed = sa.select(
        sa.func.count().filter(_is_waiting()),
        sa.func.count().filter(~_is_waiting()),
        sa.func.max(work.c.error),
    )
    waiting, pending, error = connection.execute(owed.where(ITS_WORK, work.c.key == traces.c.id, ours)).one()
    errored, ruled = scoring.verdicts.c.status == Status.ERRORED, sa.func.count(traces.c.id.distinct())
    ended = sa.select(ruled, ruled.filter(errored), sa.func.max(scoring.verdicts.c.reason).filter(errored))
    ended = ended.join_from(traces, scoring.verdicts).where(ours, ITS_VERDICTS)
    total, failed, why = connection.execute(ended.where(~related(traces.c.id.in_(keys)))).one()
    return ConversationCounts(total - failed, waiting, pending, failed, error or why)


def _is_waiting() -> Which:
    return (work.c.due_at > time.time()) & work.c.error.is_(None)
