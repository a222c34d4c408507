"""One current verdict per trace and scorer: which are owed, replacing them, retracting them."""

import time
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from math import inf
from typing import Any, NamedTuple

import sqlalchemy as sa

from tracejury.db.states import Redo
from tracejury.db.tables.scoring import traces, verdict_history, verdicts
from tracejury.db.versions import canonical
from tracejury.verdict import Kind, Score, Status, Verdict

# A judge scorer that ran with no judge configured.
UNJUDGED = sa.and_(
    verdicts.c.kind == Kind.JUDGE, *(verdicts.c[name].is_(None) for name in ("status", "value", "label"))
)
STORED = sa.exists().where(verdicts.c.trace_id == traces.c.id)
_KEPT = [column.name for column in verdict_history.c if column.name != "id"]
_OF_TRACE = verdicts.c.trace_id == sa.bindparam("id")
_OF_TRACES = verdicts.select().where(verdicts.c.trace_id.in_(sa.bindparam("ids", expanding=True)))
_OF_TRACES = _OF_TRACES.order_by("scorer")
_ADD = verdicts.insert()
_REMOVE_ALL = verdicts.delete().where(_OF_TRACE).returning(*verdicts.c[tuple(_KEPT)])
_REMOVE = _REMOVE_ALL.where(verdicts.c.scorer.in_(sa.bindparam("names", expanding=True)))


class Stamp(NamedTuple):
    """Enough of a stored verdict to tell whether it must be made again."""

    version: str
    scored_at: float
    errored: bool
    unjudged: bool
    by_judge: bool
    conversation: str | None = None  # as in a Score


def stamps(
    connection: sa.Connection, which: sa.ColumnElement[bool], of_conversations: bool = False
) -> dict[str, dict[str, Stamp]]:
    """By trace and scorer, for the traces that `which` selects: their own, or their conversations'."""
    whole = verdicts.c.conversation_hash
    columns = (*verdicts.c["trace_id", "scorer", "version", "scored_at", "status", "judge_model"], whole)
    which &= whole.is_not(None) if of_conversations else whole.is_(None)
    found: dict[str, dict[str, Stamp]] = defaultdict(dict)
    for row in connection.execute(sa.select(*columns, UNJUDGED.label("unjudged")).join(traces).where(which)):
        errored, by_judge = row.status == Status.ERRORED, bool(row.judge_model)
        stamp = Stamp(
            canonical(row.version), row.scored_at, errored, row.unjudged, by_judge, row.conversation_hash
        )
        found[row.trace_id][row.scorer] = stamp
    return found


def owed(
    wanted: Mapping[str, str | None], stored: Mapping[str, Stamp], redo: Redo, ordered_at: float = inf
) -> list[str]:
    """The scorers that must run. A wanted version of None is a judge scorer with no judge configured."""

    def is_owed(version: str | None, stamp: Stamp | None) -> bool:
        if stamp is None or stamp.errored:
            return True
        forced = redo == Redo.ALL and stamp.scored_at < ordered_at
        if version is None:
            return forced and not stamp.by_judge  # forgetting to set the judge must not erase its verdicts
        return forced or stamp.unjudged or (redo != Redo.MISSING and stamp.version != version)

    return [name for name, version in wanted.items() if is_owed(version, stored.get(name))]


def current(connection: sa.Connection, trace_id: str) -> list[Score]:
    return [as_score(row) for row in rows_of(connection, [trace_id])]


def rows_of(connection: sa.Connection, trace_ids: Sequence[str]) -> Sequence[sa.Row[Any]]:
    return connection.execute(_OF_TRACES, {"ids": trace_ids}).all()


def as_score(row: sa.Row[Any]) -> Score:
    verdict = Verdict(row.status and Status(row.status), row.value, row.reason, row.details or {}, row.label)
    return Score(row.scorer, row.version, Kind(row.kind), verdict, row.judge_model, row.conversation_hash)


def replace(connection: sa.Connection, trace_id: str, run_id: str, scores: Sequence[Score]) -> None:
    if scores:
        retract(connection, trace_id, [score.scorer for score in scores])
        add(connection, trace_id, run_id, scores)


def add(
    connection: sa.Connection,
    trace_id: str,
    run_id: str,
    scores: Sequence[Score],
    withheld: Collection[str] = (),
) -> None:
    """Of scorers that have none. `withheld` names those that are not to be written to MLflow yet."""
    if rows := [{**_row(trace_id, run_id, each), "withheld": each.scorer in withheld} for each in scores]:
        connection.execute(_ADD, rows)


def retract(connection: sa.Connection, trace_id: str, scorers: Sequence[str] | None = None) -> bool:
    """Moves current verdicts, by default all of them, into the history. Says whether there were any."""
    removed = connection.execute(_REMOVE if scorers else _REMOVE_ALL, {"id": trace_id, "names": scorers})
    rows = [row._asdict() for row in removed]
    # An error says nothing of the trace, and a long outage would add one at every retry.
    if kept := [row for row in rows if row["status"] != Status.ERRORED]:
        connection.execute(verdict_history.insert(), kept)
    return bool(rows)


def _row(trace_id: str, run_id: str, score: Score) -> dict[str, Any]:
    return {
        "trace_id": trace_id,
        "scorer": score.scorer,
        "version": score.version,
        "kind": score.kind,
        "status": score.verdict.status,
        "value": score.verdict.value,
        "label": score.verdict.label,
        "reason": score.verdict.reason,
        "details": score.verdict.details or None,
        "judge_model": score.judge_model,
        "conversation_hash": score.conversation,
        "run_id": run_id,
        "scored_at": time.time(),
    }
