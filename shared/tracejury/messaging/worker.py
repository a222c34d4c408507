"""What happens to one message: lease its row, run the handler, retry or set aside, and only then ack."""

import asyncio
import time
import uuid
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Generic

import sqlalchemy as sa
import structlog
from faststream.nats.message import NatsMessage

from tracejury.db.database import Database
from tracejury.errors import TracejuryError, Unavailable, first_line
from tracejury.messaging import work
from tracejury.messaging.bus import NATS_ERRORS
from tracejury.messaging.work import E, Filter, Job
from tracejury.threads import in_thread

log = structlog.get_logger()


@dataclass
class Worker(Generic[E]):
    name: str
    event_type: type[E]
    handle: Callable[[Job[E]], Awaitable[None]]
    # Records that the job was given up, with the cause. It runs in the transaction that deletes the job.
    set_aside: Callable[[sa.Connection, E, str], None]
    db: Database
    takes: Callable[[], Filter] = lambda: work.everything  # blocks; asked again as experiments appear
    max_attempts: int = 4
    lease_seconds: float = work.LEASE_SECONDS
    _held: dict[str, NatsMessage] = field(default_factory=dict)
    _tasks: set[asyncio.Task[None]] = field(default_factory=set)
    _filter: Filter = lambda _: sa.false()
    _filtered_at: float = 0
    _listening_since: float = 0
    _filtering: asyncio.Lock = field(default_factory=asyncio.Lock)

    async def receive(self, event: E, message: NatsMessage) -> None:
        # In a task of its own: FastStream's cancellation would also cancel handing the row back.
        task = asyncio.create_task(self._work_on(event, message))
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)
        await asyncio.shield(task)

    async def hand_back(self) -> None:
        """Ends the work in flight, so that nobody waits for its leases to run out."""
        for task in self._tasks:
            task.cancel()
        if self._tasks:
            await asyncio.wait(self._tasks, timeout=5)

    async def keep_leases(self) -> None:
        """Tells SQL and the broker that slow work is still alive."""
        if held := dict(self._held):
            await self.db.writing(work.renew, list(held), self.lease_seconds)
            with suppress(*NATS_ERRORS):
                await asyncio.gather(*(message.in_progress() for message in held.values()))

    async def recover(self) -> None:
        """For when the broker has nothing left: publishes again the rows whose messages are gone."""
        self._listening_since = self._listening_since or time.time()
        # A message may still be on its way, unless it went out before this process listened.
        before = max(time.time() - 2, self._listening_since)
        topic = self.event_type.topic
        if not await self.db.reading(work.stranded, topic, before, work.everything):
            return
        if keys := await self.db.reading(work.stranded, topic, before, await self._current_filter(1)):
            await self.db.writing(work.offer_again, keys)

    async def _work_on(self, event: E, message: NatsMessage) -> None:
        lease = uuid.uuid4().hex
        structlog.contextvars.bind_contextvars(consumer=self.name)
        self._held[lease] = message
        try:
            if job := await self._claim(event, lease):
                structlog.contextvars.bind_contextvars(**job.event.model_dump(mode="json"))
                await self._attempt(job)
            await message.ack()
        except (TracejuryError, *NATS_ERRORS) as error:
            log.warning("The message will be delivered again", cause=first_line(error))
        finally:
            del self._held[lease]

    async def _claim(self, event: E, lease: str) -> Job[E] | None:
        takes = await self._current_filter(5)
        job = await self.db.writing(work.claim, event, lease, takes, self.lease_seconds)
        if job is None and (newer := await self._current_filter(0.2)) != takes:  # its experiment may be new
            job = await self.db.writing(work.claim, event, lease, newer, self.lease_seconds)
        return job

    async def _current_filter(self, max_age: float) -> Filter:
        async with self._filtering:
            if time.monotonic() - self._filtered_at > max_age:
                self._filter, self._filtered_at = await in_thread(self.takes), time.monotonic()
            return self._filter

    async def _attempt(self, job: Job[E]) -> None:
        if job.attempts > self.max_attempts:
            await self.db.writing(self._give_up, job, job.error or "every process that took it died")
            return
        try:
            await self._outlast_outages(job)
        except asyncio.CancelledError:
            await self.db.writing(job.postpone)
            raise
        except Exception as error:
            expected = isinstance(error, TracejuryError)
            cause = str(error) if expected else f"{type(error).__name__}: {first_line(error)}"
            if job.attempts < self.max_attempts:
                log.info("Failed, and will be tried again", cause=cause)
                await self.db.writing(job.postpone, 2 ** (job.attempts - 1), cause)
            else:
                log.warning("Set aside", cause=cause, exc_info=not expected)
                await self.db.writing(self._give_up, job, cause)

    async def _outlast_outages(self, job: Job[E]) -> None:
        """Waits in the slot, so that a server that is down is not offered the whole queue."""
        pause = 1
        while True:
            try:
                return await self.handle(job)
            except Unavailable as outage:
                log.info("Waiting", cause=str(outage))
                await asyncio.sleep(pause)
                pause = min(pause * 2, 8)

    def _give_up(self, connection: sa.Connection, job: Job[E], cause: str) -> None:
        if job.finish(connection):
            self.set_aside(connection, job.event, cause)
