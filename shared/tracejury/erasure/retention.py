"""Expires the text that came from traces and users, after each experiment's own period.

Text ages from when it was stored, so a day that is scored late can still be read. Text that an owed
event has yet to carry to MLflow or Slack waits for it.
"""

import math
import time
from collections.abc import Callable, Iterator
from dataclasses import replace
from datetime import UTC, datetime
from functools import lru_cache
from typing import Any

import sqlalchemy as sa

from tracejury.db.database import Database
from tracejury.db.queries.tags import is_shared
from tracejury.db.tables.attempts import agent_calls, result_runs
from tracejury.db.tables.scoring import experiments, fetches, trace_tags, traces, turns, verdicts
from tracejury.erasure import EXPIRED
from tracejury.erasure.files import empty_log
from tracejury.erasure.places import PLACES, QUOTING_DETAIL, Age, Which, owed
from tracejury.erasure.rewriting import Clearing
from tracejury.messaging.events import TraceQueued, VerdictsStored
from tracejury.service.runtime import Runtime
from tracejury.threads import in_thread

Keys = list[tuple[Any, ...]]
BATCH = 100
_SEARCHED = 20_000  # rows
EVERY_SECONDS = 6 * 3600


async def expire_text(runtime: Runtime, clock: Callable[[], float] = time.time) -> int:
    """Returns how many rows lost their text. Any number of processes may do this at once."""
    return await in_thread(_expire, runtime, clock())


def _expire(runtime: Runtime, now: float) -> int:
    db, clearing, cleared = runtime.db, Clearing(EXPIRED, runtime.settings), 0

    @lru_cache(_SEARCHED)
    def is_rare(name: str, value: str) -> bool:
        with db.read() as connection:
            return not is_shared(connection, name, value)

    for age in _ages(runtime, now):
        old = _old_traces(age)
        for keys in _batches(db, traces, old, BATCH):
            # Before the lock: all the traces of one busy user may have to be read to tell.
            tagged = sa.select(*trace_tags.c["name", "value"]).join(traces).where(_keyed(traces, keys))
            with db.read() as connection:
                values = connection.execute(tagged.distinct()).all()
            rare = frozenset((name, value) for name, value in values if is_rare(name, value))
            cleared += _clear(db, traces, old, keys, _clear_traces, replace(clearing, tag_values=rare))
        for place in PLACES:
            if place.old:
                due = place.old(age) & place.holds_text
                for keys in _batches(db, place.table, due, place.batch):
                    cleared += _clear(db, place.table, due, keys, place.clear, clearing)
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


def _batches(db: Database, table: sa.Table, due: Which, size: int) -> Iterator[Keys]:
    """Searching takes no lock. It may sort all that is left, so it finds many batches at once."""
    query = sa.select(*table.primary_key).where(due).order_by(*table.primary_key).limit(_SEARCHED)
    rest: Which = sa.true()
    while True:
        with db.read() as connection:
            keys = [tuple(row) for row in connection.execute(query.where(rest))]
        yield from (keys[start : start + size] for start in range(0, len(keys), size))
        if len(keys) < _SEARCHED:
            return
        rest = sa.tuple_(*table.primary_key) > keys[-1]


def _clear(
    db: Database,
    table: sa.Table,
    due: Which,
    keys: Keys,
    clear: Callable[[sa.Connection, Which, Clearing], object],
    clearing: Clearing,
) -> int:
    """Leaves a row that is locked, or no longer due: it is being scored or settled again."""
    # No index fits a CASE, so the rows are found by their keys and not among all that are old.
    still_due = sa.select(*table.primary_key).where(_keyed(table, keys), sa.case((due, 1), else_=0) == 1)
    with db.write() as connection:
        rows = connection.execute(still_due.with_for_update(skip_locked=True, of=table))
        if locked := [tuple(row) for row in rows]:
            clear(connection, _keyed(table, locked), clearing)
    return len(locked)


def _keyed(table: sa.Table, keys: Keys) -> Which:
    """SQLite uses no index for a list of several columns, so the first is also given alone."""
    first, *others = table.primary_key
    by_first = first.in_([key[0] for key in keys])
    return by_first & sa.tuple_(first, *others).in_(keys) if others else by_first


def _clear_traces(connection: sa.Connection, which: Which, clearing: Clearing) -> None:
    these = replace(clearing, traces=frozenset(connection.scalars(sa.select(traces.c.id).where(which))))
    for place in PLACES:
        if place.expires_with_trace:
            place.clear(connection, place.about(these), these)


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
