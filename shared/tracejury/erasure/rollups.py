"""A day's roll-ups hold copies of its traces' tags and labels, so they go when any of those does.

A roll-up that is being made has read them already. Each day counts its clearings, so that it can tell.
"""

from datetime import date

import sqlalchemy as sa

from tracejury.db.database import upsert
from tracejury.db.tables.scoring import traces
from tracejury.db.tables.trends import day_answers, day_changes, day_figures
from tracejury.erasure.rewriting import Clearing, Which

_WRITER = -1  # of the row of `day_changes` that has the count; no connection has this number


def clearings(connection: sa.Connection, experiment_id: str, day: date) -> int:
    count = sa.select(day_changes.c.stamp).filter_by(experiment_id=experiment_id, day=day, writer=_WRITER)
    return connection.scalar(count) or 0


def hold(connection: sa.Connection, experiment_id: str, day: date, more: int = 0) -> int:
    """Waits for a clearing of that day, keeps the next one waiting, and returns their count."""
    insert = upsert(connection, day_changes).values(
        experiment_id=experiment_id, day=day, writer=_WRITER, stamp=more
    )
    counted = insert.on_conflict_do_update(
        index_elements=list(day_changes.primary_key), set_={"stamp": day_changes.c.stamp + more}
    )
    return int(connection.execute(counted.returning(day_changes.c.stamp)).scalar_one())


def drop(connection: sa.Connection, which: Which, _clearing: Clearing) -> int:
    """Those of the days that the selected traces are in."""
    days = sa.select(traces.c.experiment_id, traces.c.day).where(which).distinct()
    for experiment_id, day in sorted(connection.execute(days)):
        hold(connection, experiment_id, day, more=1)
        for table in (day_answers, day_figures):
            connection.execute(table.delete().filter_by(experiment_id=experiment_id, day=day))
    return 0
