"""Which digests are due. It goes by the record and the clock alone, so any replica gives the same answer."""

import time
from collections.abc import Iterator
from datetime import date, datetime, timedelta

import sqlalchemy as sa
import structlog

from tracejury.days import bounds_ms, day_of
from tracejury.db.database import upsert
from tracejury.db.queries import conversations, experiments
from tracejury.db.queries.accounting import production_on
from tracejury.db.states import State
from tracejury.db.tables.digests import digest_watches
from tracejury.db.tables.scoring import fetches, listings, traces
from tracejury.errors import BadInput
from tracejury.service.runtime import Runtime
from tracejury.settings import Settings
from tracejury.tracking.trace import Experiment
from tracejury_reporter.delivery import editions
from tracejury_reporter.digest.scope import Scope
from tracejury_reporter.problems.upkeep import update_problems
from tracejury_reporter.trends.rollup import catch_up_for_digest

OWED_DAYS = 7  # how far back the digests that an outage held up are still sent
FIRST_DAY_GRACE = 3600  # seconds for scoring, when the reporter first started after the deadline
_LONGEST_SLEEP = 300

log = structlog.get_logger()


def issue_due(runtime: Runtime, now: float | None = None) -> None:
    now, db = now or time.time(), runtime.db
    for experiment in _experiments(runtime):
        scope = Scope(experiment, runtime.settings, runtime.masker)
        since = _watched_since(runtime, scope, now)
        if since is None:
            continue
        with db.read() as connection:
            found = list(_due(connection, scope, since, now))
        if found:
            update_problems(db, scope)
        for day, allow_partial in found:
            catch_up_for_digest(db, experiment.id, day)
            editions.issue(db, scope, day, allow_partial=allow_partial)


def seconds_to_next_deadline(settings: Settings, now: float | None = None) -> float:
    """At most a few minutes, which covers the first day's grace and an event that NATS has lost."""
    now = now or time.time()
    deadlines = (
        datetime.combine(
            day_of(int(now * 1000), each.zone) + timedelta(days), each.digest_deadline, each.zone
        )
        for each in settings.variations
        for days in (0, 1)
    )
    return min(_LONGEST_SLEEP, *(each.timestamp() - now for each in deadlines if each.timestamp() > now))


def _experiments(runtime: Runtime) -> Iterator[Experiment]:
    """The named ones, and with no `experiment` the others that these settings speak for."""
    known, ours = runtime.experiments.known(), runtime.experiments.ours()
    # A name can be given to a new experiment.
    newest = {each.name: each for each in sorted(known, key=lambda each: each.created_ms or 0)}
    yield from (each for each in newest.values() if each.id in ours)
    for name in runtime.settings.named_experiments:
        if all(name not in (each.name, each.id) for each in known):
            # Never fetched. If that stays so, the digest has to say it.
            try:
                experiment = runtime.store.experiment(name)
            except BadInput as problem:
                log.warning("No digest", cause=str(problem))
                continue
            with runtime.db.write() as connection:
                experiments.remember(connection, experiment)
            yield experiment


def _watched_since(runtime: Runtime, scope: Scope, now: float) -> float | None:
    experiment, settings = scope.experiment, scope.settings
    watch = sa.select(digest_watches.c.since).where(digest_watches.c.experiment_id == experiment.id)
    yesterday = day_of(int(now * 1000), settings.zone) - timedelta(days=1)
    with runtime.db.read() as connection:
        if since := connection.scalar(watch):
            return float(since)
        named = settings.names(experiment.name, experiment.id)
        if not (named or _complete_at(connection, experiment.id, yesterday)):
            return None  # a trial or a backfill does not sign an experiment up
    with runtime.db.write() as connection:
        insert = upsert(connection, digest_watches).values(experiment_id=experiment.id, since=now)
        connection.execute(insert.on_conflict_do_nothing())
        return float(connection.execute(watch).scalar_one())


def _complete_at(connection: sa.Connection, experiment_id: str, day: date) -> float | None:
    fetch = sa.select(fetches.c.complete_at).filter_by(experiment_id=experiment_id, day=day)
    complete_at: float | None = connection.scalar(fetch)
    return complete_at


def _due(connection: sa.Connection, scope: Scope, since: float, now: float) -> Iterator[tuple[date, bool]]:
    """Oldest first, each with whether a partial edition will do."""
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
        pending = sa.exists().where(
            production_on(experiment_id, day), traces.c.state.in_([State.QUEUED, State.PENDING])
        )
        judging = conversations.to_be_judged(production_on(experiment_id, day), deadline, now)
        listing = sa.exists().where(listings.c.experiment_id == experiment_id, listings.c.day == day)
        if allow_partial or (complete_at and not connection.scalar(sa.select(pending | judging | listing))):
            yield day, allow_partial
