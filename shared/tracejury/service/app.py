"""A service as a FastStream app. A command and a fleet's replica both come through here."""

import asyncio
import uuid
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager, suppress
from typing import TYPE_CHECKING, Any, TypeVar

import sqlalchemy as sa
from faststream import FastStream

from tracejury.messaging import work
from tracejury.messaging.bus import NATS_ERRORS, Bus
from tracejury.messaging.events import Event
from tracejury.messaging.relay import publish_owed
from tracejury.messaging.subscribers import Consumer
from tracejury.messaging.work import E, Filter, Job
from tracejury.messaging.worker import Worker
from tracejury.service.runtime import Runtime
from tracejury.service.timers import Timer

if TYPE_CHECKING:
    from fastapi import FastAPI

GRACE_SECONDS = 20
Call = TypeVar("Call", bound=Callable[[], Awaitable[Any]])
Handler = Callable[[Job[E]], Awaitable[None]]


class Service:
    """Declares subscribers and timers. `running` runs them, whether or not NATS is up yet."""

    def __init__(
        self, name: str, runtime: Runtime, api: "FastAPI | None" = None, always_on: bool = True
    ) -> None:
        self.name, self.runtime, self.api = name, runtime, api
        self.bus = Bus(runtime.bus.url, runtime.settings, grace=GRACE_SECONDS if always_on else 2)
        self.app = FastStream(
            self.bus.broker,
            logger=None,
            lifespan=self._lifespan,
            on_startup=[self._declare],
            specification=self.bus.specification,
        )
        # A fleet's replicas share their consumers. Any other process has its own: it may have other settings
        # than its neighbours, and would swallow the messages that only they can act on.
        self._owner = None if always_on and runtime.settings.is_fleet else uuid.uuid4().hex[:12]
        self.consumers: list[Consumer] = []
        self._workers: list[Worker[Any]] = []
        self._timers = [Timer("publish events", 0.2, self._publish)]

    def subscriber(
        self,
        name: str,
        event_type: type[E],
        *,
        slots: int,
        set_aside: Callable[[sa.Connection, E, str], None],
        takes: Callable[[], Filter] = lambda: work.everything,
        max_attempts: int = 4,
        lease_seconds: float = work.LEASE_SECONDS,
    ) -> Callable[[Handler[E]], Handler[E]]:
        """Has the handler do the work that these events owe, for up to `slots` of them at once."""

        def register(handle: Handler[E]) -> Handler[E]:
            db = self.runtime.db
            worker = Worker(name, event_type, handle, set_aside, db, takes, max_attempts, lease_seconds)
            self._workers.append(worker)
            self._timers.append(Timer(f"keep the leases of {name}", lease_seconds / 4, worker.keep_leases))
            self._add(Consumer.for_worker(self.bus, worker, slots, self._owner))
            return handle

        return register

    def listener(self, *event_types: type[Event]) -> Callable[[Call], Call]:
        """Has the function called when any of these events have happened. Their work is somebody else's."""

        def register(hear: Call) -> Call:
            for each in event_types:
                name = f"{self.name}-{each.topic}"
                self._add(Consumer.for_listener(self.bus, name, each, hear, self._owner))
            return hear

        return register

    def every(self, seconds: float | Callable[[], float], name: str = "") -> Callable[[Call], Call]:
        """Has the function called at the start, and then after each pause."""

        def register(call: Call) -> Call:
            self._timers.append(Timer(name or call.__name__.replace("_", " "), seconds, call))
            return call

        return register

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        """On leaving, work in flight has a grace period to finish; the rest is handed back."""
        async with self.app.lifespan_context():
            starting = asyncio.create_task(Timer("subscribe", 1, self._start).repeat())
            try:
                yield
            finally:
                starting.cancel()
                self.bus.is_leaving = True
                with suppress(*NATS_ERRORS, ExceptionGroup):  # with NATS away, nothing can be unsubscribed
                    await self.app.stop()

    def _add(self, consumer: Consumer) -> None:
        self.consumers.append(consumer)
        self._timers.append(Timer(f"check on {consumer.name}", 1, consumer.check))

    async def _start(self) -> None:
        if not self.bus.broker.running:
            await self.app.start()
            for consumer in self.consumers:
                await consumer.check()

    async def _publish(self) -> None:
        if self.bus.broker.running:  # so that a new consumer misses none of these
            await publish_owed(self.runtime.db, self.bus)

    async def _declare(self) -> None:
        await self.bus.connect(patience=None)
        for consumer in self.consumers:
            await consumer.declare()

    @asynccontextmanager
    async def _lifespan(self) -> AsyncIterator[None]:
        tasks = [asyncio.create_task(timer.repeat()) for timer in self._timers]
        try:
            yield
        finally:
            await asyncio.gather(*(worker.hand_back() for worker in self._workers))
            for task in tasks:
                task.cancel()
            await asyncio.wait(tasks, timeout=2)
            await self.bus.close()
