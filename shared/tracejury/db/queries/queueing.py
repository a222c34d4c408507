"""Putting traces before the scorers, and taking them away."""

import time
from collections import defaultdict
from collections.abc import Iterable
from datetime import date

import sqlalchemy as sa

from tracejury.db.database import upsert
from tracejury.db.queries import crashes, metrics, verdicts
from tracejury.db.states import Reason, State, Traffic
from tracejury.db.tables.scoring import runs, traces
from tracejury.messaging import work
from tracejury.messaging.events import TraceQueued, VerdictsStored
from tracejury.tracking.trace import TraceInfo

QUEUED = {"state": State.QUEUED, "reason": None, "detail": None, "retry_at": None}
# The run that says which of a trace's verdicts are to be made again.
ORDER_ID = sa.func.coalesce(traces.c.ordered_by, traces.c.run_id)


def add_traces(
    connection: sa.Connection,
    experiment_id: str,
    day: date,
    found: Iterable[tuple[TraceInfo, State, str | None]],
) -> None:
    """Stores traces, each with its state and reason. A known one takes these only if no run has queued it."""
    rows = [
        {
            "id": info.id,
            "experiment_id": experiment_id,
            "day": day,
            "started_ms": info.started_ms,
            "size_bytes": info.size_bytes,
            "source_state": info.state,
            "traffic": Traffic.GOLDEN if reason == Reason.GOLDEN else Traffic.PRODUCTION,
            "state": state,
            "reason": reason,
            "first_seen_at": time.time(),
        }
        for info, state, reason in found
    ]
    if rows:
        insert = upsert(connection, traces)
        said = {name: insert.excluded[name] for name in ("state", "reason", "size_bytes", "source_state")}
        unread = traces.c.run_id.is_(None)
        connection.execute(insert.on_conflict_do_update(index_elements=["id"], set_=said, where=unread), rows)


def requeue(connection: sa.Connection, which: sa.ColumnElement[bool]) -> set[str]:
    """Queues traces again under their own runs, whose rules still hold. Returns those runs' ids."""
    rows = connection.execute(
        traces.update()
        .where(which, traces.c.run_id.is_not(None))
        .values(QUEUED)
        .returning(traces.c.id, traces.c.day, traces.c.run_id, traces.c.started_ms)
    )
    by_run = defaultdict(list)
    for row in sorted(rows, key=lambda row: -row.started_ms):
        by_run[row.run_id].append(TraceQueued(day=row.day, trace_id=row.id))
    for run_id, events in by_run.items():
        reopen = runs.update().where(runs.c.id == run_id).values(revision=runs.c.revision + 1)
        work.add(connection, events, connection.execute(reopen.returning(runs.c.priority)).scalar_one())
    return set(by_run)


def mark_golden(connection: sa.Connection, trace_id: str, day: date) -> None:
    """A trace that was taken for production is golden traffic: nothing said of it counts any more."""
    work.cancel(connection, TraceQueued(day=day, trace_id=trace_id))
    golden = {"traffic": Traffic.GOLDEN, "state": State.SKIPPED, "reason": Reason.GOLDEN, "ordered_by": None}
    connection.execute(traces.update().where(traces.c.id == trace_id).values({**QUEUED, **golden}))
    verdicts.retract(connection, trace_id)
    metrics.discard(connection, trace_id)
    crashes.discard(connection, trace_id)
    work.add(connection, [VerdictsStored(day=day, trace_id=trace_id)])
