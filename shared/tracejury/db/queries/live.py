"""How far live scoring is behind."""

from typing import NamedTuple

import sqlalchemy as sa

from tracejury.db.states import LIVE, State
from tracejury.db.tables.scoring import cursors, runs, traces


class LiveLag(NamedTuple):
    lag_seconds: float  # traces that reached MLflow since then may not be listed yet
    running: bool  # whether a fetcher still tries
    waiting: int  # listed, and not yet scored
    longest_wait_seconds: float


def live_lag(connection: sa.Connection, experiment_id: str, now: float) -> LiveLag | None:
    """None for an experiment that no live fetcher has followed."""
    cursor = connection.execute(cursors.select().where(cursors.c.experiment_id == experiment_id)).first()
    if cursor is None:
        return None
    live_runs = sa.select(runs.c.id).filter_by(experiment_id=experiment_id, trigger=LIVE)
    queued = traces.c.run_id.in_(live_runs) & (traces.c.state == State.QUEUED)
    waits = sa.select(sa.func.count(), sa.func.min(traces.c.first_seen_at)).where(queued)
    waiting, since = connection.execute(waits).one()
    lag, wait = (round(max(0, now - each), 1) for each in (cursor.listed_until_ms / 1000, since or now))
    return LiveLag(lag, (cursor.held_until or 0) > now, waiting, wait)
