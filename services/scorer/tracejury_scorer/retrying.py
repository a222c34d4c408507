"""Queues pending and failed traces again."""

import time
from collections import Counter
from datetime import date

import sqlalchemy as sa
from prometheus_client import Gauge

from tracejury.db.queries import conversations, experiments
from tracejury.db.queries.queueing import requeue
from tracejury.db.states import State
from tracejury.db.tables.scoring import runs, traces
from tracejury.service.runtime import Runtime
from tracejury.service.setups import Setup, order_under
from tracejury_scorer.assignment import Assignment

OLDEST_PENDING = Gauge("tracejury_oldest_pending_seconds", "How long the oldest unscored trace has waited.")
_AT_ONCE = 200


def requeue_due(connection: sa.Connection, setup: Setup, judge_is_down: bool) -> None:
    """While the judge stays down, one trace is enough to find out when it is back."""
    ours = traces.c.run_id.in_(sa.select(runs.c.id).where(runs.c.setup_id.in_(setup.also)))
    due = sa.select(traces.c.id).where(traces.c.retry_at < time.time(), traces.c.state == State.PENDING, ours)
    chosen = due.order_by(traces.c.retry_at).limit(1 if judge_is_down else _AT_ONCE)
    requeue(connection, traces.c.id.in_(chosen.with_for_update(skip_locked=True)))


def requeue_unfinished(runtime: Runtime, day: date | None) -> tuple[Counter[tuple[str, date]], set[str]]:
    """For `retry`, under this process's settings. Returns counts by experiment and day, and the runs."""
    runtime.store.probe()
    which: sa.ColumnElement[bool] = traces.c.state.in_([State.FAILED, State.PENDING, State.QUEUED])
    which |= conversations.is_unfinished()
    which &= traces.c.day == day if day else sa.true()
    mine, ours = Assignment(runtime, always_on=False).setups(), runtime.experiments.ours()
    counts: Counter[tuple[str, date]] = Counter()
    run_ids: set[str] = set()
    db, name = runtime.db, runtime.settings.experiment
    with db.read() as connection:
        which &= traces.c.experiment_id == experiments.find(connection, name).id if name else sa.true()
        unfinished = set(connection.scalars(sa.select(traces.c.run_id).where(which).distinct()))
    for experiment, setup in mine:
        if name or experiment.id in ours:
            with db.write() as connection:
                order_under(connection, setup)
                # A run that a command still works on keeps its own settings.
                free = runs.c.id.in_(unfinished) & (sa.func.coalesce(runs.c.held_until, 0) < time.time())
                taken = runs.update().where(runs.c.experiment_id == experiment.id, free)
                connection.execute(taken.values(setup_id=setup.id))
        here = which & traces.c.run_id.in_(sa.select(runs.c.id).where(runs.c.setup_id.in_(setup.also)))
        listed = sa.select(*traces.c["id", "experiment_id", "day", "state"]).where(here)
        with db.read() as connection:
            found = connection.execute(listed.order_by(traces.c.started_ms.desc())).all()
        counts.update((row.experiment_id, row.day) for row in found)
        idle = [row for row in found if row.state != State.QUEUED]
        for start in range(0, len(idle), _AT_ONCE):
            # A trace that a scorer has dealt with meanwhile is left alone.
            batch = idle[start : start + _AT_ONCE]
            same = sa.tuple_(traces.c.id, traces.c.state).in_([(row.id, row.state) for row in batch])
            with db.write() as connection:
                run_ids |= requeue(connection, traces.c.id.in_([row.id for row in batch]) & same)
    return counts, run_ids


def measure_backlog(connection: sa.Connection) -> None:
    waiting = traces.c.state.in_([State.QUEUED, State.PENDING])
    oldest = connection.scalar(sa.select(sa.func.min(traces.c.first_seen_at)).where(waiting))
    OLDEST_PENDING.set(time.time() - oldest if oldest else 0)
