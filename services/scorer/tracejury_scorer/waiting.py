"""A command as a scorer, until its traces are scored and written."""

import asyncio
import time
from collections.abc import Callable, Collection
from contextlib import AbstractAsyncContextManager, AbstractContextManager, AsyncExitStack
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import sqlalchemy as sa

from tracejury.db.queries import conversations
from tracejury.db.queries.accounting import waiting_for_a_scorer
from tracejury.db.queries.runs import IS_OPEN, holding
from tracejury.db.tables.base import NOW
from tracejury.db.tables.scoring import runs, traces, work
from tracejury.errors import Unavailable
from tracejury.messaging.bus import BusUnavailable
from tracejury.messaging.events import TraceQueued, VerdictsStored
from tracejury.messaging.work import Filter
from tracejury.service.runtime import Runtime
from tracejury.service.timers import Timer
from tracejury.threads import in_thread
from tracejury_scorer.app import scorer_service
from tracejury_scorer.assignment import SERVED_SECONDS, Assignment
from tracejury_scorer.conversations import AllRead
from tracejury_scorer.writeback import run_figures


class Backlog(NamedTuple):
    to_score: int
    to_write: int  # those still to score included
    open_runs: int


def announced(runtime: Runtime, scoring: bool = True) -> AbstractAsyncContextManager[None]:
    """Keeps replicas with other settings from taking over what a command orders in this block."""
    announce = partial(in_thread, Assignment(runtime, always_on=False).announce)
    return Timer("announce this command", SERVED_SECONDS / 4, announce).running(scoring)


class HeadStart(AsyncExitStack):
    """Has a command score the first pages of its runs while it lists the rest, and until the block ends."""

    def __init__(self, runtime: Runtime) -> None:
        super().__init__()
        self._runtime = runtime
        self.run_ids: list[str] = []

    async def begin(self, run_id: str) -> None:
        if run_id in self.run_ids:
            return
        self.run_ids.append(run_id)
        await self.enter_async_context(holding(self._runtime.db, [run_id]))
        if len(self.run_ids) == 1:
            await self.enter_async_context(scorer_service(self._runtime, always_on=False).running())


@dataclass(frozen=True)
class Waiting:
    runtime: Runtime
    scoring: bool  # else the replicas do it
    warn: Callable[[str], object]
    progress_bar: Callable[[str, int], AbstractContextManager[Callable[[int], None]]]

    async def work_off(self, which: sa.ColumnElement[bool], run_ids: Collection[str]) -> None:
        """Returns once the selected traces, but for others' work, are done, or when a server stays down."""
        runtime, assignment = self.runtime, Assignment(self.runtime, always_on=False)
        to_score, to_write = await in_thread(assignment.to_score), await in_thread(assignment.to_write)
        count = _backlog(which, run_ids, to_score, to_write)
        if not any(left := await runtime.db.reading(count)):
            return
        async with AsyncExitStack() as stack:
            await stack.enter_async_context(holding(runtime.db, run_ids))
            if self.scoring:
                await stack.enter_async_context(scorer_service(runtime, always_on=False).running())
            total, moved_at, strikes = left.to_score + left.to_write, time.monotonic(), 0
            show = stack.enter_context(self.progress_bar("Scoring and writing to MLflow", total))
            while any(left):
                show(total - left.to_score - left.to_write)
                await asyncio.sleep(0.25 + left.to_write / 5000)  # counting a large backlog is work too
                try:
                    before, left = left, await runtime.db.reading(count)
                    if left != before:
                        moved_at, strikes = time.monotonic(), 0
                    elif time.monotonic() - moved_at > runtime.patience.stall_seconds:
                        moved_at = time.monotonic()
                        await self._find_cause(run_ids)
                except Unavailable as outage:
                    if (strikes := strikes + 1) == 3:  # a restart is not a reason to stop
                        self.warn(f"Stopped: {outage} Nothing is lost; run the same command again to go on.")
                        return

    async def _find_cause(self, run_ids: Collection[str]) -> None:
        runtime = self.runtime
        if not runtime.bus.connected:
            raise BusUnavailable(f"NATS at {runtime.bus.address} has gone away.")
        await in_thread(runtime.store.probe)
        if not self.scoring:
            for _, why in await runtime.db.reading(waiting_for_a_scorer, traces.c.run_id.in_(run_ids)):
                self.warn(why)


def _backlog(
    which: sa.ColumnElement[bool],
    run_ids: Collection[str],
    to_score: Filter,
    to_write: Filter,
) -> Callable[[sa.Connection], Backlog]:
    """A function that counts it. Its statements take far longer to build than to run."""
    own, scoring = traces.c.run_id.in_(run_ids), (work.c.topic == TraceQueued.topic) | conversations.is_due()
    # A conversation's verdicts may be written to, or taken from, a turn on another day.
    related = conversations.related(which)
    held = sa.exists().where(runs.c.id == traces.c.run_id, runs.c.held_until > NOW)
    takes = sa.case(
        (conversations.ITS_WORK, AllRead(to_score)(work.c.key)),
        (scoring, to_score(work.c.key)),
        else_=to_write(work.c.key),
    )
    owed = sa.select(sa.func.count().filter(scoring), sa.func.count(work.c.key.distinct())).where(
        work.c.key == traces.c.id,
        (scoring & which) | ((work.c.topic == VerdictsStored.topic) & (which | related)),
        own | (~held & takes),
    )
    ours = runs.c.id.in_(run_ids) & (runs.c.summarised < runs.c.revision) & ~IS_OPEN
    reopened = (runs.c.summarised > 0) & run_figures.is_due()
    reopened &= runs.c.id.in_(sa.select(traces.c.run_id).where(related, ~which))
    unended = sa.select(sa.func.count()).where(ours | reopened)

    def count(connection: sa.Connection) -> Backlog:
        open_runs = connection.execute(unended).scalar_one()  # first, since ending a run can add work
        return Backlog(*connection.execute(owed).one(), open_runs)

    return count
