"""What a service consists of, and running its parts. A command and a fleet replica both come through here."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any

import structlog

from tracejury.db.database import Database
from tracejury.errors import TracejuryError, first_line
from tracejury.masking import Masker
from tracejury.messaging import work
from tracejury.messaging.bus import NATS_ERRORS, Bus
from tracejury.messaging.consumer import Consumer
from tracejury.messaging.relay import publish_owed
from tracejury.settings import Settings
from tracejury.tracking.store import TraceStore

if TYPE_CHECKING:
    from fastapi import FastAPI

log = structlog.get_logger()


@dataclass(frozen=True)
class Runtime:
    """The collaborators that every service is wired from."""

    settings: Settings
    db: Database
    bus: Bus
    store: TraceStore
    masker: Masker


@dataclass(frozen=True)
class Timer:
    """Something done every few seconds. Every replica does it, so it must be safe to do twice at once."""

    name: str
    seconds: float
    call: Callable[[], Awaitable[object]]

    async def repeat(self) -> None:
        last_cause = None
        while True:
            try:
                await self.call()
                last_cause = None
            except Exception as error:
                if (cause := first_line(error)) != last_cause:
                    expected = isinstance(error, (TracejuryError, *NATS_ERRORS))
                    report = log.info if expected else log.error
                    report(f"Could not {self.name}; will keep trying", cause=cause, exc_info=not expected)
                last_cause = cause
            await asyncio.sleep(self.seconds)


@dataclass(frozen=True)
class Service:
    name: str
    consumers: Sequence[Consumer[Any]] = ()
    timers: Sequence[Timer] = ()
    app: "FastAPI | None" = None  # its own routes, if it has any


@asynccontextmanager
async def running(runtime: Runtime, services: Sequence[Service], grace: float) -> AsyncIterator[None]:
    """Runs consumers and chores in the background, whether or not NATS is up yet.

    On leaving, work in flight has `grace` seconds to finish; the rest is handed back.
    """
    consumers = [consumer for service in services for consumer in service.consumers]
    timers = [timer for service in services for timer in service.timers]
    timers.append(Timer("publish events", 0.2, partial(publish_owed, runtime.db, runtime.bus)))
    for consumer in consumers:
        timers.append(
            Timer(f"keep the leases of {consumer.name}", work.LEASE_SECONDS / 4, consumer.keep_leases)
        )
        timers.append(Timer(f"check on {consumer.name}", 1, consumer.recover))

    async def consume() -> None:
        await runtime.bus.connect(patience=None)
        async with asyncio.TaskGroup() as group:
            for consumer in consumers:
                group.create_task(consumer.pull())

    pulling = asyncio.create_task(Timer("consume events", 1, consume).repeat())
    repeating = [asyncio.create_task(timer.repeat()) for timer in timers]
    try:
        yield
    finally:
        pulling.cancel()
        await asyncio.gather(*(consumer.drain(grace) for consumer in consumers))
        for task in repeating:
            task.cancel()
        await asyncio.wait([pulling, *repeating], timeout=2)
