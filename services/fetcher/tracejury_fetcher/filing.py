"""Keeps what is stored under the right experiment name and day, when either has changed."""

from collections import defaultdict
from datetime import date
from zoneinfo import ZoneInfo

import sqlalchemy as sa

from tracejury.days import bounds_ms, day_of
from tracejury.db.database import Database
from tracejury.db.queries.accounting import on_day
from tracejury.db.queries.experiments import known
from tracejury.db.tables.feedback import rated_answers
from tracejury.db.tables.scoring import experiments, fetches, traces
from tracejury.tracking.store import TraceStore
from tracejury.tracking.trace import Experiment


def rename_namesakes(db: Database, store: TraceStore, experiment: Experiment) -> None:
    """Gives the experiments that had this one's name the names that they have now."""
    with db.read() as connection:
        namesakes = [each for each in known(connection) if each.name == experiment.name]
    for each in namesakes:
        if each.id != experiment.id and (name := store.name_of(each)):
            with db.write() as connection:
                connection.execute(experiments.update().where(experiments.c.id == each.id).values(name=name))


def refile(connection: sa.Connection, experiment_id: str, day: date, zone: ZoneInfo) -> None:
    """Moves traces to their day in `zone`: all of them if the zone has changed, else the strays of `day`."""
    this = experiments.c.id == experiment_id
    before = connection.scalar(sa.select(experiments.c.timezone).where(this))
    if before == zone.key:
        start, end = bounds_ms(day, zone)
        _move(connection, on_day(experiment_id, day) & ~traces.c.started_ms.between(start, end - 1), zone)
        return
    _move(connection, traces.c.experiment_id == experiment_id, zone)
    if before:
        _reopen_days(connection, experiment_id, ZoneInfo(before), zone)
    connection.execute(experiments.update().where(this).values(timezone=zone.key))


def _move(connection: sa.Connection, which: sa.ColumnElement[bool], zone: ZoneInfo) -> None:
    moving = defaultdict(list)
    for row in connection.execute(sa.select(traces.c.id, traces.c.day, traces.c.started_ms).where(which)):
        if (day := day_of(row.started_ms, zone)) != row.day:
            moving[day].append({"moved": row.id})
    for day, ids in moving.items():
        for key in (traces.c.id, rated_answers.c.trace_id):
            connection.execute(sa.update(key.table).where(key == sa.bindparam("moved")).values(day=day), ids)


def _reopen_days(connection: sa.Connection, experiment_id: str, old: ZoneInfo, new: ZoneInfo) -> None:
    """A day stays fully fetched only if the old days that it now spans were."""
    complete = (fetches.c.experiment_id == experiment_id) & fetches.c.complete_at.is_not(None)
    days = set(connection.scalars(sa.select(fetches.c.day).where(complete)))

    def is_covered(day: date) -> bool:
        start, end = bounds_ms(day, new)
        return {day_of(start, old), day_of(end - 1, old)} <= days

    gaps = [day for day in days if not is_covered(day)]
    connection.execute(fetches.update().where(complete, fetches.c.day.in_(gaps)).values(complete_at=None))
