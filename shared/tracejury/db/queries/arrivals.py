"""Tells the reporter of answers that may raise an alert."""

import time

import sqlalchemy as sa

from tracejury.db.database import upsert
from tracejury.db.states import LIVE, Traffic
from tracejury.db.tables.alerts import arrivals
from tracejury.db.tables.scoring import runs, traces, verdicts

IS_LIVE = sa.exists().where(runs.c.id == traces.c.run_id, runs.c.kind == LIVE) & (
    traces.c.traffic == Traffic.PRODUCTION
)
_FIRST_TIME = sa.select(traces.c.experiment_id).where(
    traces.c.id == sa.bindparam("id"), IS_LIVE, ~sa.exists().where(verdicts.c.trace_id == traces.c.id)
)


def note(connection: sa.Connection, trace_id: str) -> None:
    """Call it before the verdicts are stored. Only a live trace counts, and only when it is first scored."""
    if experiment_id := connection.scalar(_FIRST_TIME, {"id": trace_id}):
        row = {"trace_id": trace_id, "experiment_id": experiment_id, "arrived_at": time.time()}
        connection.execute(upsert(connection, arrivals).on_conflict_do_nothing(), {**row, "counted": False})
