"""Putting traces before the scorers, and taking them away."""

from collections import defaultdict
from datetime import date

import sqlalchemy as sa

from tracejury.db.queries import metrics, verdicts
from tracejury.db.states import Reason, State, Traffic
from tracejury.db.tables.scoring import runs, traces
from tracejury.messaging import work
from tracejury.messaging.events import TraceQueued, VerdictsStored

QUEUED = {"state": State.QUEUED, "reason": None, "detail": None, "retry_at": None}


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
    golden = {"traffic": Traffic.GOLDEN, "state": State.SKIPPED, "reason": Reason.GOLDEN}
    connection.execute(traces.update().where(traces.c.id == trace_id).values({**QUEUED, **golden}))
    verdicts.retract(connection, trace_id)
    metrics.discard(connection, trace_id)
    work.add(connection, [VerdictsStored(day=day, trace_id=trace_id)])
