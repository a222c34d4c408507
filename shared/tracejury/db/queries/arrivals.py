"""Tells the reporter of answers that may raise an alert."""

import time

import sqlalchemy as sa

from tracejury.db.database import upsert
from tracejury.db.states import LIVE, Traffic
from tracejury.db.tables.alerts import arrivals
from tracejury.db.tables.scoring import runs, traces

IS_LIVE = sa.exists().where(runs.c.id == traces.c.run_id, runs.c.kind == LIVE) & (
    traces.c.traffic == Traffic.PRODUCTION
)


def note(connection: sa.Connection, trace_id: str, experiment_id: str) -> None:
    """For a live trace that is scored for the first time."""
    row = {"trace_id": trace_id, "experiment_id": experiment_id, "arrived_at": time.time()}
    connection.execute(upsert(connection, arrivals).on_conflict_do_nothing(), {**row, "counted": False})
