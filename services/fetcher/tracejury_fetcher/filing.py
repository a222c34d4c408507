"""Keeps what is stored under the right experiment name and day, when either has changed."""

from datetime import date
from zoneinfo import ZoneInfo

import sqlalchemy as sa

from tracejury.days import bounds_ms, day_of
from tracejury.db.database import Database
from tracejury.db.queries.accounting import on_day
from tracejury.db.queries.experiments import known, remember
from tracejury.db.tables.feedback import rated_answers
from tracejury.db.tables.scoring import experiments, fetches, listings, traces
from tracejury.service.runtime import Runtime
from tracejury.tracking.store import TraceStore
from tracejury.tracking.trace import Experiment
from tracejury_fetcher.selection import AT_ONCE


def file_experiment(runtime: Runtime, experiment: Experiment) -> None:
    """Records the experiment as this project's, and moves its traces if its zone has changed."""
    db, zone = runtime.db, runtime.settings.for_experiment(experiment.name).zone
    _rename_namesakes(db, runtime.store, experiment)
    with db.write() as connection:
        remember(connection, experiment)
        before = connection.scalar(sa.select(experiments.c.timezone).where(experiments.c.id == experiment.id))
    if before != zone.key:
        with db.read() as connection:
            stored = sa.select(traces.c.day).where(traces.c.experiment_id == experiment.id).distinct()
            days = connection.scalars(stored).all()
        for day in days:
            refile_strays(db, experiment.id, day, zone)
    with db.write() as connection:  # last, so that the next fetch ends a move that was interrupted
        runtime.experiments.note_fetch(connection, experiment)
        if before and before != zone.key:
            _reopen_days(connection, experiment.id, ZoneInfo(before), zone)
            connection.execute(listings.delete().where(listings.c.experiment_id == experiment.id))


def _rename_namesakes(db: Database, store: TraceStore, experiment: Experiment) -> None:
    """Gives the experiments that had this one's name the names that they have now."""
    with db.read() as connection:
        namesakes = [each for each in known(connection) if each.name == experiment.name]
    for each in namesakes:
        if each.id != experiment.id and (name := store.name_of(each)):
            with db.write() as connection:
                connection.execute(experiments.update().where(experiments.c.id == each.id).values(name=name))


def refile_strays(db: Database, experiment_id: str, day: date, zone: ZoneInfo) -> None:
    """Moves the traces that a process with another zone has stored under `day`."""
    start, end = bounds_ms(day, zone)
    for outside in (traces.c.started_ms < start, traces.c.started_ms >= end):
        _move(db, on_day(experiment_id, day) & outside, zone)


def _move(db: Database, which: sa.ColumnElement[bool], zone: ZoneInfo) -> None:
    """`which` must no longer select a trace that is under its day in `zone`."""
    strays = sa.select(traces.c.id, traces.c.started_ms).where(which).limit(AT_ONCE)
    while True:
        with db.read() as connection:
            rows = connection.execute(strays).all()
        if not rows:
            return
        moving = [{"moved": row.id, "day": day_of(row.started_ms, zone)} for row in rows]
        with db.write() as connection:
            for key in (traces.c.id, rated_answers.c.trace_id):
                connection.execute(sa.update(key.table).where(key == sa.bindparam("moved")), moving)


def _reopen_days(connection: sa.Connection, experiment_id: str, old: ZoneInfo, new: ZoneInfo) -> None:
    """A day stays fully fetched only if the old days that it now spans were."""
    complete = (fetches.c.experiment_id == experiment_id) & fetches.c.complete_at.is_not(None)
    days = set(connection.scalars(sa.select(fetches.c.day).where(complete)))

    def is_covered(day: date) -> bool:
        start, end = bounds_ms(day, new)
        return {day_of(start, old), day_of(end - 1, old)} <= days

    gaps = [day for day in days if not is_covered(day)]
    connection.execute(fetches.update().where(complete, fetches.c.day.in_(gaps)).values(complete_at=None))
