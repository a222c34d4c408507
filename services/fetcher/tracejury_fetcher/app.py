"""The fetcher: lists traces in MLflow, and publishes TraceQueued for each that needs scoring."""

from collections.abc import AsyncIterator, Awaitable, Callable, Iterator
from dataclasses import dataclass, replace
from datetime import date, timedelta
from functools import partial
from typing import TypeVar

import sqlalchemy as sa

from tracejury.db.queries.runs import outlast_holds, recorded_kind
from tracejury.db.states import Redo, State
from tracejury.db.tables.scoring import runs, traces
from tracejury.messaging.relay import publish_owed
from tracejury.scorers.selection import Selection, select_scorers
from tracejury.service.app import Service
from tracejury.service.runtime import Runtime
from tracejury.threads import in_thread
from tracejury.tracking.trace import Experiment
from tracejury_fetcher.fetch import Fetched, Fetcher
from tracejury_fetcher.live import Follower, Pace
from tracejury_fetcher.selection import FetchOrder, plain_order

T = TypeVar("T")


@dataclass(frozen=True)
class DayOrder:
    """The flags of `run` and `fetch`."""

    day: date
    force: bool = False
    limit: int | None = None
    rules: list[str] | None = None
    run_kind: str | None = None
    trigger: str = "manual"


def fetcher_service(runtime: Runtime, pace: Pace | None = None) -> Service:
    """Follows every experiment that the settings name. One that fails holds up no other."""
    service, settings, pace = Service("fetcher", runtime), runtime.settings, pace or Pace()

    async def follow(follower: Follower) -> None:
        async for _ in _step_by_step(follower.poll()):
            pass

    for name in settings.named_experiments or [settings.require_experiment()]:
        select_scorers(settings.for_experiment(name))  # wrong settings stop the start, not each poll
        service.every(pace.poll_seconds, f"follow {name}")(partial(follow, Follower(runtime, name, pace)))
    return service


def prepare(runtime: Runtime, flags: DayOrder, waited_for: bool) -> tuple[FetchOrder, Selection]:
    """Works out which verdicts the day's traces should have. It writes nothing."""
    plain, selection = plain_order(runtime, runtime.settings.require_experiment(), flags.day, flags.rules)
    order = replace(
        plain,
        redo=Redo.ALL if flags.force else Redo.OUTDATED,
        limit=flags.limit,
        kind=recorded_kind(flags.run_kind, flags.trigger),
        trigger=flags.trigger,
        waited_for=waited_for,
    )
    return order, selection


def sweeps(order: FetchOrder, days: int) -> list[FetchOrder]:
    """These look for late and unfinished traces in the days before. They never replace a verdict."""
    earlier = (order.day - timedelta(days=back) for back in range(1, days + 1))
    return [replace(order, day=day, redo=Redo.MISSING, kind="sweep") for day in earlier]


async def fetch_days(
    runtime: Runtime,
    flags: DayOrder,
    waited_for: bool,
    meanwhile: Callable[[str], Awaitable[None]] | None = None,
) -> tuple[Experiment, list[Fetched]]:
    """The day itself first, then the days that a scheduled fetch sweeps.

    `meanwhile` is told of a run that has work while more is still to be listed.
    """
    order, _ = await in_thread(prepare, runtime, flags, waited_for)
    db, fetcher, orders = runtime.db, Fetcher(runtime), [order]
    if waited_for:  # so that a killed command's traces are taken over
        queued = sa.exists().where(traces.c.run_id == runs.c.id, traces.c.state == State.QUEUED)
        await outlast_holds(db, (runs.c.experiment_id == order.experiment.id) & queued)
    if flags.trigger == "periodic" and flags.limit is None:
        orders += sweeps(order, runtime.settings.sweep_days)
    fetched = []
    for each in orders:
        async for step in _step_by_step(fetcher.steps(each)):
            if step.is_done:
                fetched.append(step)
            if not waited_for:
                await publish_owed(db, runtime.bus)
            elif meanwhile and step.run_id and not (step.is_done and each is orders[-1]):
                await meanwhile(step.run_id)
    if waited_for and not any(each.run_id for each in fetched):  # else the command's scorer does
        await publish_owed(db, runtime.bus)
    return order.experiment, fetched


async def _step_by_step(steps: Iterator[T]) -> AsyncIterator[T]:
    """A thread cannot be cancelled, so each gets one page, and a signal is answered after that."""
    while (step := await in_thread(lambda: next(steps, None))) is not None:
        yield step
