"""Wires a scorer replica."""

import time
from collections.abc import Callable
from functools import partial

import sqlalchemy as sa
from prometheus_client import Gauge

from tracejury.db import retention
from tracejury.db.queries.queueing import requeue
from tracejury.db.states import Reason, State
from tracejury.db.tables.scoring import traces
from tracejury.messaging.consumer import Consumer
from tracejury.messaging.events import TraceQueued, VerdictsStored
from tracejury.service.runtime import Runtime, Service, Timer
from tracejury_scorer.calibration import replay_consumer
from tracejury_scorer.outcome import set_aside
from tracejury_scorer.scoring import Scoring
from tracejury_scorer.writeback import writer
from tracejury_scorer.writeback.courtesy import Courtesy
from tracejury_scorer.writeback.run_figures import RunFigures

OLDEST_PENDING = Gauge("tracejury_oldest_pending_seconds", "How long the oldest unscored trace has waited.")
_RETRIED_AT_ONCE = 200


def scorer_service(runtime: Runtime, always_on: bool) -> Service:
    """An always-on replica comes back to pending traces by itself. A command leaves them to the next one."""
    settings, db, bus = runtime.settings, runtime.db, runtime.bus
    figures = RunFigures(db, runtime.store)

    def setting_aside(reason: Reason) -> Callable[[sa.Connection, TraceQueued | VerdictsStored, str], None]:
        return lambda connection, event, cause: set_aside(
            reason, connection, event, runtime.masker.text(cause)
        )

    handler = Scoring(runtime)
    scoring = Consumer(
        "scorer",
        TraceQueued,
        handler.handle,
        setting_aside(Reason.UNREADABLE),
        db,
        bus,
        slots=settings.fetch_parallel + settings.judge_parallel,
    )
    courtesy = Courtesy(lambda: scoring.is_busy)
    writing = Consumer(
        "mlflow-writer",
        VerdictsStored,
        writer.Writer(runtime, figures, courtesy).handle,
        setting_aside(Reason.NOT_WRITTEN),
        db,
        bus,
        slots=writer.SLOTS,
        max_attempts=6,
    )

    async def retry_due() -> None:
        # While the judge stays down, one trace is enough to find out when it is back.
        await db.writing(_retry_due, 1 if handler.judge_is_down else _RETRIED_AT_ONCE)

    timers = [Timer("finish runs", 0.5, figures.log_finished)]
    if always_on:
        handler.warm_up()
        timers.append(Timer("let scoring go first", 1, courtesy.look))
        timers.append(Timer("retry pending traces", 3, retry_due))
        timers.append(Timer("measure the backlog", 15, partial(db.reading, _measure_backlog)))
        expire = partial(retention.expire_text, db, settings.retention_days)
        timers.append(Timer("expire old text", retention.EVERY_SECONDS, expire))
    replaying = [replay_consumer(runtime)] if always_on else []
    return Service("scorer", [scoring, writing, *replaying], timers)


def _retry_due(connection: sa.Connection, most: int) -> None:
    due = sa.select(traces.c.id).where(traces.c.retry_at < time.time(), traces.c.state == State.PENDING)
    chosen = due.order_by(traces.c.retry_at).limit(most).with_for_update(skip_locked=True)
    requeue(connection, traces.c.id.in_(chosen))


def _measure_backlog(connection: sa.Connection) -> None:
    waiting = traces.c.state.in_([State.QUEUED, State.PENDING])
    oldest = connection.scalar(sa.select(sa.func.min(traces.c.first_seen_at)).where(waiting))
    OLDEST_PENDING.set(time.time() - oldest if oldest else 0)
