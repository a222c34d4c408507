"""Expires the text that came from traces and users, after each experiment's own period.

Text ages from when it was stored, so a day that is scored late can still be read. Text that an owed
event has yet to carry to MLflow or Slack waits for it.
"""

import math
import time
from collections.abc import Callable, Iterator
from dataclasses import replace
from datetime import UTC, datetime
from functools import partial

import sqlalchemy as sa

from tracejury.db.database import Database
from tracejury.db.tables.attempts import agent_calls, result_runs
from tracejury.db.tables.scoring import experiments, fetches, traces, turns, verdicts
from tracejury.erasure import EXPIRED
from tracejury.erasure.files import empty_log
from tracejury.erasure.places import PLACES, QUOTING_DETAIL, Age, Which, owed
from tracejury.erasure.rewriting import Clearing
from tracejury.messaging.events import TraceQueued, VerdictsStored
from tracejury.service.runtime import Runtime
from tracejury.threads import in_thread

BATCH = 200
EVERY_SECONDS = 6 * 3600


async def expire_text(runtime: Runtime, clock: Callable[[], float] = time.time) -> int:
    """Returns how many rows lost their text. Any number of processes may do this at once."""
    return await in_thread(_expire, runtime, clock())


def _expire(runtime: Runtime, now: float) -> int:
    db, clearing, cleared = runtime.db, Clearing(EXPIRED, runtime.settings), 0

    def clear_traces(connection: sa.Connection, which: Which) -> None:
        these = replace(clearing, traces=frozenset(connection.scalars(sa.select(traces.c.id).where(which))))
        for place in PLACES:
            if place.expires_with_trace:
                place.clear(connection, place.about(these), these)

    for age in _ages(runtime, now):
        cleared += _sweep(db, traces, _old_traces(age), clear_traces, BATCH)
        for place in PLACES:
            if place.old:
                due = place.old(age) & place.holds_text
                cleared += _sweep(db, place.table, due, partial(place.clear, clearing=clearing), place.batch)
    if cleared:
        empty_log(db)
    return cleared


def _ages(runtime: Runtime, now: float) -> Iterator[Age]:
    """Another project's experiment keeps its text as long as its last fetch asked, if that is longer."""
    settings, ours = runtime.settings, runtime.experiments.ours()
    fetched = sa.exists().where(fetches.c.experiment_id == experiments.c.id).label("fetched")
    with runtime.db.read() as connection:
        rows = connection.execute(sa.select(experiments, fetched)).all()
    stated = [settings.retention_days, *(row.retention_days for row in rows if row.id not in ours)]
    longest = max(each or math.inf for each in stated if each is not None)
    periods: dict[float, list[str]] = {longest: []}
    for row in rows:
        days = settings.for_experiment(row.name).retention_days or math.inf
        if row.id not in ours and row.retention_days is not None:
            days = max(days, row.retention_days or math.inf)
        elif row.id not in ours:  # its project has not said yet; one with only golden runs never will
            days = math.inf if row.fetched else max(days, longest)
        periods.setdefault(days, []).append(row.id)
    for days, ids in periods.items():
        if days < math.inf:
            yield Age(now - days * 24 * 3600, ids, ownerless=days == longest)


def _sweep(
    db: Database, table: sa.Table, due: Which, clear: Callable[[sa.Connection, Which], object], batch: int
) -> int:
    key, cleared = sa.tuple_(*table.primary_key), 0
    query, rest = sa.select(*table.primary_key).where(due).order_by(*table.primary_key), sa.and_(sa.true())
    while True:
        # Searching takes no lock, and goes on from the last key so that a table is walked once.
        with db.read() as connection:
            keys = [tuple(row) for row in connection.execute(query.where(rest).limit(batch))]
        if not keys:
            return cleared
        with db.write() as connection:
            # A row that is locked, or no longer due, is being scored or settled again.
            still_due = query.where(key.in_(keys)).with_for_update(skip_locked=True, of=table)
            if locked := [tuple(row) for row in connection.execute(still_due)]:
                clear(connection, key.in_(locked))
        cleared, rest = cleared + len(locked), key > keys[-1]


def _old_traces(age: Age) -> Which:
    # Verdicts are stored only together with their turn, so the turn tells whether any text is left.
    turn = sa.exists().where(turns.c.trace_id == traces.c.id)
    scored_since = sa.exists().where(verdicts.c.trace_id == traces.c.id, verdicts.c.scored_at >= age.cutoff)
    awaits_grading = sa.exists().where(
        agent_calls.c.scored_trace_id == traces.c.id,
        agent_calls.c.result_run_id == result_runs.c.id,
        result_runs.c.finished_at.is_(None),
    )
    return sa.and_(
        traces.c.experiment_id.in_(age.experiment_ids),
        traces.c.day <= datetime.fromtimestamp(age.cutoff, UTC).date(),
        traces.c.first_seen_at < age.cutoff,
        turn | QUOTING_DETAIL,
        ~turn.where(turns.c.read_at >= age.cutoff),
        ~scored_since,
        ~awaits_grading,
        ~owed(traces.c.id, TraceQueued.topic, VerdictsStored.topic),
    )
