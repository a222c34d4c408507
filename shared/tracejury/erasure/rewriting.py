"""Takes text out of rows that also hold something that stays."""

import math
import time
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cache, cached_property
from typing import Any

import sqlalchemy as sa

from tracejury.categories import Categories
from tracejury.db.queries.calibration import ExampleState
from tracejury.db.queries.tags import MANY, is_shared
from tracejury.db.tables.attempts import attempts
from tracejury.db.tables.calibration import judge_examples
from tracejury.db.tables.digests import digests
from tracejury.db.tables.feedback import rated_answers, thumbs
from tracejury.db.tables.scoring import experiments, turns, verdicts
from tracejury.erasure import EXPIRED, GONE
from tracejury.settings import Settings
from tracejury.verdict import Status

Which = sa.ColumnElement[bool]
# What a digest says of an answer without quoting anyone. Any other text of an answer goes.
_NOT_QUOTED = {"trace_id", "date", "link", "review_link", "user", "category", "owner", "text_gone"}
_NOT_QUOTED |= {"error_type", "step", "step_kind"}


@dataclass(frozen=True)
class Clearing:
    """Whose text goes, and the marker that takes its place."""

    marker: str
    settings: Settings
    traces: frozenset[str] = frozenset()
    later: frozenset[str] = frozenset()  # turns whose history repeats one of these
    conversations: frozenset[str] = frozenset()
    pseudonyms: Mapping[str, str] = field(default_factory=dict)  # by each way that the user is stored
    experiment_id: str | None = None  # where the user or conversation is forgotten; None is everywhere
    first_read_at: float = math.inf
    # With their names: those that only these traces have or, when text expires, that few others share.
    tag_values: frozenset[tuple[str, str]] = frozenset()

    @cached_property
    def quoting(self) -> frozenset[str]:
        return self.traces | self.later

    def by_the_user(self, table: sa.Table) -> Which:
        return among(table.c.user, self.pseudonyms) & self._here(table)

    def in_the_conversation(self, table: sa.Table) -> Which:
        return among(table.c.conversation_id, self.conversations) & self._here(table)

    def _here(self, table: sa.Table) -> Which:
        """Another experiment may use the same id for someone else."""
        elsewhere = sa.exists().where(
            rated_answers.c.trace_id == table.c.trace_id, rated_answers.c.experiment_id != self.experiment_id
        )
        return ~elsewhere if self.experiment_id else sa.true()


def among(column: sa.ColumnElement[Any], values: Collection[str]) -> Which:
    """Like `in_`, for more values than a statement may have parameters."""
    listed = sa.bindparam(None, sorted(values), column.type, expanding=True, literal_execute=True)
    return column.in_(listed) if values else sa.false()


def drop_history(connection: sa.Connection, which: Which, _clearing: Clearing) -> int:
    rows = connection.execute(sa.select(turns.c.trace_id, turns.c.context).where(which)).all()
    rows = [row for row in rows if row.context.get("history")]
    for trace_id, context in rows:
        without = {**context, "history": [], "history_missing": True}
        connection.execute(turns.update().filter_by(trace_id=trace_id).values(context=without))
    return len(rows)


def keep_categories(connection: sa.Connection, which: Which, clearing: Clearing) -> int:
    """A dislike stays in the category that its reason suggested."""
    categories = cache(lambda name: Categories(clearing.settings.for_experiment(name or "")))
    named = thumbs.join(rated_answers).outerjoin(
        experiments, experiments.c.id == rated_answers.c.experiment_id
    )
    keys = connection.execute(sa.select(thumbs.c.trace_id, thumbs.c.user).where(which)).all()
    for trace_id, user in keys:
        this = (thumbs.c.trace_id == trace_id) & (thumbs.c.user == user)
        failed = sa.select(verdicts.c.scorer).filter_by(trace_id=trace_id, status=Status.FAILED)
        said = sa.select(thumbs.c.reason, experiments.c.name).select_from(named).where(this)
        for reason, experiment in connection.execute(said).all():
            category = categories(experiment).suggest(reason, connection.scalars(failed).all())
            connection.execute(thumbs.update().where(this).values(reason=clearing.marker, category=category))
    return len(keys)


def drop_examples(connection: sa.Connection, which: Which, clearing: Clearing) -> int:
    """An example without its turn teaches nothing, so it is discarded or, if adopted, withdrawn."""
    examples, update = judge_examples.c, judge_examples.update().where(which)
    if clearing.marker == EXPIRED:  # which leaves reviewers their notes
        return connection.execute(update.values(evidence=None)).rowcount
    withdrawn = {"withdrawn_by": "tracejury forget", "withdrawn_at": time.time()}
    connection.execute(update.where(examples.state == ExampleState.ADOPTED).values(withdrawn))
    texts = examples["evidence", "note", "cause"]
    left = sa.or_(examples.state != ExampleState.DISCARDED, *(each.is_not(None) for each in texts))
    values = {**dict.fromkeys(texts.keys()), "state": ExampleState.DISCARDED}
    return connection.execute(update.where(left).values(values)).rowcount


def blank_attempts(connection: sa.Connection, which: Which, clearing: Clearing) -> int:
    """Why an attempt failed may quote the answer."""
    query = sa.select(*attempts.primary_key, attempts.c.trace_ids, attempts.c.conversation_id).where(which)
    keys = [
        tuple(row[:3])
        for row in connection.execute(query)
        if row.conversation_id in clearing.conversations or clearing.quoting & set(row.trace_ids or ())
    ]
    for key in keys:
        this = sa.tuple_(*attempts.primary_key) == key
        connection.execute(attempts.update().where(this).values(why=clearing.marker))
    return len(keys)


def blank_digests(connection: sa.Connection, which: Which, clearing: Clearing) -> int:
    changed = 0
    for key in connection.execute(sa.select(*digests.primary_key).where(which)).all():
        this = sa.tuple_(*digests.primary_key) == tuple(key)
        content = connection.execute(sa.select(digests.c.content).where(this)).scalar_one()
        named = _blank_tag_values(connection, content, clearing.marker)
        if blank_quotes(content, clearing, key.experiment_id) or named or clearing.marker == EXPIRED:
            content = {"expired": True, **content} if clearing.marker == EXPIRED else content
            connection.execute(digests.update().where(this).values(content=content))
            changed += 1
    return changed


def _blank_tag_values(connection: sa.Connection, digest: dict[str, Any], marker: str) -> bool:
    """A value that the digest names goes with the last trace that has it, or once it is old and rare."""
    changed, least = False, MANY if marker == EXPIRED else 1
    for named in _having("tag", digest):
        tag, value = named["tag"], named.get("value")
        if isinstance(value, str) and value not in GONE and not is_shared(connection, tag, value, least):
            named["value"], changed = marker, True
    return changed


def blank_quotes(digest: dict[str, Any], clearing: Clearing, experiment_id: str | None = None) -> bool:
    """Changes the digest in place, and says whether it quoted any of what is cleared."""
    here = not (clearing.experiment_id and experiment_id) or clearing.experiment_id == experiment_id
    changed = False
    for answer in _having("trace_id", digest):
        before, trace_id = dict(answer), answer["trace_id"]
        whole = clearing.marker == EXPIRED or trace_id in clearing.traces
        quoted = answer.keys() - _NOT_QUOTED if whole else set()
        if whole or trace_id in clearing.later:
            quoted |= answer.keys() & {"failed", "message"}
        if here and answer.get("user") in clearing.pseudonyms:
            answer["user"] = clearing.pseudonyms[answer["user"]]
            quoted.add("reason")
        answer.update({name: _blanked(answer[name], clearing.marker) for name in quoted})
        changed |= answer != before
    return changed


def names_tag_values(digest: dict[str, Any], clearing: Clearing) -> bool:
    """A digest names a tag's value without naming any trace."""
    return any(
        (each["tag"], str(each.get("value"))) in clearing.tag_values for each in _having("tag", digest)
    )


def mentions(digest: dict[str, Any], clearing: Clearing) -> bool:
    """Whether it lists any of what is cleared, with its text or by now without."""
    users = {*clearing.pseudonyms, *clearing.pseudonyms.values()}
    answers = _having("trace_id", digest)
    is_listed = any(each["trace_id"] in clearing.quoting or each.get("user") in users for each in answers)
    return is_listed or names_tag_values(digest, clearing)


def _having(name: str, value: Any) -> Iterator[dict[str, Any]]:
    """The outermost objects of a JSON value that have a text under this name."""
    if isinstance(value, dict) and isinstance(value.get(name), str):
        yield value
    elif isinstance(value, dict | list):
        for each in value.values() if isinstance(value, dict) else value:
            yield from _having(name, each)


def _blanked(value: Any, marker: str) -> Any:
    if isinstance(value, dict):
        return {name: _blanked(each, marker) for name, each in value.items()}
    return marker if isinstance(value, str) and value not in ("", *GONE) else value
