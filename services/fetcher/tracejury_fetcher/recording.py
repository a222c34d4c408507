"""Stores one page of a listing, and queues its traces under a run. Every kind of fetch comes through here."""

import time
from collections.abc import Callable, Sequence
from datetime import datetime
from typing import Any, TypeVar

import sqlalchemy as sa

from tracejury.db.queries import experiments, metrics, queueing, verdicts
from tracejury.db.queries.accounting import Accounting
from tracejury.db.queries.runs import IS_OPEN, Run, add_run
from tracejury.db.states import LIVE, Reason, State, Traffic
from tracejury.db.tables.feedback import rated_answers
from tracejury.db.tables.scoring import runs, traces
from tracejury.messaging import work
from tracejury.messaging.events import TraceQueued
from tracejury.messaging.work import Priority
from tracejury.service.runtime import Runtime
from tracejury.service.setups import order_under
from tracejury.tracking.trace import RECHECK_SECONDS
from tracejury_fetcher.selection import Choice, FetchOrder

T = TypeVar("T")
NewRun = Callable[[], str]  # adds a run for the order, and returns its id


class _RunNeeded(Exception):
    """Ends the transaction, so that no lock waits on MLflow."""


def commit(runtime: Runtime, order: FetchOrder, change: Callable[[sa.Connection, NewRun], T]) -> T:
    """Makes the change while other fetches of the experiment wait. If it asks for a run, it is made twice."""
    run: Run | None = None

    def new_run() -> str:
        if run is None:
            raise _RunNeeded
        add_run(connection, run, 0, Accounting(), held=order.waited_for)
        return run.id

    while True:
        try:
            with runtime.db.write() as connection:
                experiments.remember(connection, order.experiment)
                result = change(connection, new_run)
                is_used = run and connection.scalar(sa.select(runs.c.id).where(runs.c.id == run.id))
        except _RunNeeded:
            run = _start_run(runtime, order)
            continue
        if run and not is_used:
            runtime.store.delete_run(run.id)  # another fetch was quicker
        return result


def _start_run(runtime: Runtime, order: FetchOrder) -> Run:
    store, zone = runtime.store, runtime.settings.for_experiment(order.experiment.name).zone
    name = f"operational-{order.kind}-{order.day:%m%d}-{datetime.now(zone):%H%M%S}"
    tags = {"run_kind": order.kind, "trigger": order.trigger, "date": str(order.day)}
    # A replica may have started the day's run, and then died or lost the database.
    started = store.find_run(order.experiment.id, tags) if order.trigger == LIVE else None
    return Run(
        id=started or store.start_run(order.experiment.id, name, tags),
        experiment_id=order.experiment.id,
        day=order.day,
        name=name,
        traffic=Traffic.PRODUCTION,
        kind=order.kind,
        trigger=order.trigger,
        redo=order.redo,
        rules=order.rules,
        priority=Priority.NORMAL if order.trigger == LIVE else order.priority,
        setup_id=order.setup.id,
    )


def live_run(connection: sa.Connection, order: FetchOrder) -> sa.Row[Any] | None:
    """The run that the live fetcher keeps for the order's day, with `is_open`."""
    of_day = (runs.c.experiment_id == order.experiment.id) & (runs.c.day == order.day)
    found = sa.select(runs, IS_OPEN.label("is_open")).where(of_day, runs.c.trigger == LIVE)
    return connection.execute(found).first()


def enlist(
    connection: sa.Connection, order: FetchOrder, run_id: str, members: Sequence[Choice], delay: float = 0
) -> None:
    """Puts the traces into the run. The scorers get the queued ones after `delay` seconds."""
    if not members:
        return
    order_under(connection, order.setup)
    # Work rows before trace rows, in the order in which a replica locks them.
    queued = [TraceQueued(day=order.day, trace_id=c.info.id) for c in members if c.state == State.QUEUED]
    work.add(connection, queued, order.priority, delay)
    connection.execute(
        traces.update().where(traces.c.id == sa.bindparam("trace_id")).values(run_id=run_id, detail=None),
        [
            {
                "trace_id": each.info.id,
                "state": each.state,
                "reason": each.reason,
                "retry_at": None if each.state == State.QUEUED else time.time() + RECHECK_SECONDS,
                "ordered_by": each.earlier_order(order.redo),
            }
            for each in members
        ],
    )
    added = sum(not each.is_in(run_id) for each in members)
    connection.execute(runs.update().where(runs.c.id == run_id).values(queued=runs.c.queued + added))


def note_listed(connection: sa.Connection, order: FetchOrder, choices: list[Choice]) -> None:
    """Adds new traces. Of known ones, only those that no replica has read take the fetch's word."""
    changed = [
        (info, state, reason)
        for info, known, _, state, reason in choices
        if known is None or (known.run_id is None and (known.state, known.reason) != (state, reason))
    ]
    queueing.add_traces(connection, order.experiment.id, order.day, changed)
    for info, known, _, state, reason in choices:
        if known and (known.day, known.started_ms) != (order.day, info.started_ms):
            moved = {"day": order.day, "started_ms": info.started_ms}
            connection.execute(traces.update().where(traces.c.id == info.id).values(moved))
        if known and reason == Reason.GOLDEN and known.traffic == Traffic.PRODUCTION:
            queueing.mark_golden(connection, info.id, order.day)
        if known and state == State.QUEUED and known.traffic == Traffic.GOLDEN:
            _return_to_production(connection, info.id)


def _return_to_production(connection: sa.Connection, trace_id: str) -> None:
    """A user's trace was taken for golden traffic: what was said of it as such no longer counts."""
    connection.execute(traces.update().where(traces.c.id == trace_id).values(traffic=Traffic.PRODUCTION))
    connection.execute(
        rated_answers.update().where(rated_answers.c.trace_id == trace_id).values(golden=False)
    )
    verdicts.retract(connection, trace_id)
    metrics.discard(connection, trace_id)
