"""Which digests are due. It goes by the record and the clock alone, so any replica gives the same answer."""

import time
from collections.abc import Iterator
from datetime import date, timedelta
from typing import NamedTuple

import sqlalchemy as sa

from tracejury.days import bounds_ms, day_of
from tracejury.db.database import upsert
from tracejury.db.queries import experiments
from tracejury.db.queries.accounting import of_day
from tracejury.db.tables.digests import digest_watches
from tracejury.db.tables.scoring import fetches
from tracejury.service.runtime import Runtime
from tracejury.tracking.trace import Experiment
from tracejury_reporter.delivery import editions
from tracejury_reporter.digest.scope import Scope

OWED_DAYS = 7  # how far back the digests that an outage held up are still sent
FIRST_DAY_GRACE = 3600  # seconds for scoring, when the reporter first started after the deadline


class Due(NamedTuple):
    day: date
    allow_partial: bool


def issue_due(runtime: Runtime, now: float | None = None) -> None:
    """For the configured experiment or, without one, for each that is fetched daily."""
    now, db = now or time.time(), runtime.db
    for experiment in _experiments(runtime):
        scope = Scope(experiment, runtime.settings, runtime.masker)
        since = _watched_since(runtime, experiment, now)
        if since is None:
            continue
        with db.read() as connection:
            found = list(_due(connection, scope, since, now))
        for day, allow_partial in found:
            with db.write() as connection:
                editions.issue(connection, scope, day, allow_partial=allow_partial)


def _experiments(runtime: Runtime) -> list[Experiment]:
    with runtime.db.read() as connection:
        known = experiments.known(connection)
    if not (wanted := runtime.settings.experiment):
        return known
    if named := [each for each in known if each.name == wanted] or [
        each for each in known if each.id == wanted
    ]:
        return [max(named, key=lambda each: each.created_ms or 0)]  # a name can be given to a new experiment
    # Never fetched. If that stays so, the digest has to say it.
    experiment = runtime.store.experiment(wanted)
    with runtime.db.write() as connection:
        experiments.remember(connection, experiment)
    return [experiment]


def _watched_since(runtime: Runtime, experiment: Experiment, now: float) -> float | None:
    watch = sa.select(digest_watches.c.since).where(digest_watches.c.experiment_id == experiment.id)
    yesterday = day_of(int(now * 1000), runtime.settings.zone) - timedelta(days=1)
    with runtime.db.read() as connection:
        if since := connection.scalar(watch):
            return float(since)
        if not (runtime.settings.experiment or _complete_at(connection, experiment.id, yesterday)):
            return None  # a trial or a backfill does not sign an experiment up
    with runtime.db.write() as connection:
        insert = upsert(connection, digest_watches).values(experiment_id=experiment.id, since=now)
        connection.execute(insert.on_conflict_do_nothing())
        return float(connection.execute(watch).scalar_one())


def _complete_at(connection: sa.Connection, experiment_id: str, day: date) -> float | None:
    that_day = (fetches.c.experiment_id == experiment_id) & (fetches.c.day == day)
    complete_at: float | None = connection.scalar(sa.select(fetches.c.complete_at).where(that_day))
    return complete_at


def _due(connection: sa.Connection, scope: Scope, since: float, now: float) -> Iterator[Due]:
    """Oldest first."""
    experiment_id, zone = scope.experiment.id, scope.settings.zone
    today, started_on = (day_of(int(each * 1000), zone) for each in (now, since))
    for age in range(OWED_DAYS, 0, -1):
        day = today - timedelta(days=age)
        last = editions.latest(connection, experiment_id, day)
        if last and last.final:
            continue
        announced = last is not None and not last.was_early(zone)
        complete_at, deadline = _complete_at(connection, experiment_id, day), scope.deadline(day)
        if not announced and deadline < since:
            # Nobody waited for this one. It is sent only if it is yesterday to both the fetch and the start.
            next_day = day + timedelta(days=1)
            if next_day < started_on or not complete_at or complete_at * 1000 >= bounds_ms(next_day, zone)[1]:
                continue
            deadline = max(since, complete_at) + FIRST_DAY_GRACE
        # That older days were not fetched either is no news beside yesterday's digest.
        allow_partial = not announced and now >= deadline and (age == 1 or complete_at is not None)
        if allow_partial or (complete_at and not of_day(connection, experiment_id, day).pending):
            yield Due(day, allow_partial)
