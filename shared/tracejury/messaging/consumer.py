"""A durable pull consumer that any number of processes share.

It pulls a message only when it has a free slot, so none waits here while another replica is idle, and it
acks only after the handler's commit.
"""

import asyncio
import time
import uuid
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Generic

import sqlalchemy as sa
import structlog
from nats.aio.msg import Msg
from nats.js.errors import NotFoundError
from prometheus_client import Gauge
from pydantic import ValidationError

from tracejury.db.database import Database
from tracejury.errors import TracejuryError, Unavailable, first_line
from tracejury.messaging import work
from tracejury.messaging.bus import NATS_ERRORS, STREAM, Bus
from tracejury.messaging.work import E, Job

LAG = Gauge("tracejury_consumer_lag", "Messages waiting or being handled, fleet-wide.", ["consumer"])

log = structlog.get_logger()


@dataclass
class Consumer(Generic[E]):
    name: str
    event_type: type[E]
    handle: Callable[[Job[E]], Awaitable[None]]
    # Records that the job was given up, with the cause. It runs in the transaction that deletes the job.
    set_aside: Callable[[sa.Connection, E, str], None]
    db: Database
    bus: Bus
    slots: int
    max_attempts: int = 4
    seen_at: float = field(default_factory=time.monotonic)  # when the broker last showed this consumer
    _held: dict[str, Msg] = field(default_factory=dict)
    _tasks: set[asyncio.Task[None]] = field(default_factory=set)

    @property
    def is_busy(self) -> bool:
        return bool(self._tasks)

    async def pull(self) -> None:
        """Runs until cancelled. `drain` then deals with what is in flight."""
        free = asyncio.Semaphore(self.slots)
        subscription = await self.bus.jetstream.pull_subscribe_bind(self.name, STREAM)
        while True:
            await free.acquire()
            try:
                (message,) = await subscription.fetch(1, timeout=1)
            except NATS_ERRORS as error:
                free.release()
                await asyncio.sleep(0 if isinstance(error, TimeoutError) else 0.2)
                continue
            task = asyncio.create_task(self._receive(message))
            self._tasks.add(task)
            task.add_done_callback(self._tasks.discard)
            task.add_done_callback(lambda _: free.release())

    async def drain(self, grace: float) -> None:
        if self._tasks:
            await asyncio.wait(self._tasks, timeout=grace)
        for task in self._tasks:
            task.cancel()
        if self._tasks:
            await asyncio.wait(self._tasks, timeout=5)

    async def keep_leases(self) -> None:
        """Tells SQL and the broker that slow work is still alive."""
        if held := dict(self._held):
            await self.db.writing(work.renew, list(held))
            with suppress(*NATS_ERRORS):
                await asyncio.gather(*(message.in_progress() for message in held.values()))

    async def recover(self) -> None:
        """Brings back a consumer that the broker has lost, and work whose messages it has lost."""
        self.bus.require_open()
        if not self.bus.connected:
            self.seen_at = time.monotonic()  # restarting this process would not bring NATS back
            return
        try:
            info = await self.bus.jetstream.consumer_info(STREAM, self.name)
        except NotFoundError:
            await self.bus.declare_consumer(self.name, self.event_type.topic)
            return
        self.seen_at = time.monotonic()
        LAG.labels(self.name).set((info.num_pending or 0) + (info.num_ack_pending or 0))
        if not info.num_pending and (keys := await self.db.reading(work.stranded, self.event_type.topic)):
            await self.db.writing(work.offer_again, keys)

    async def _receive(self, message: Msg) -> None:
        try:
            event = self.event_type.model_validate_json(message.data)
        except ValidationError as error:
            fault = error.errors()[0]
            log.warning(
                f"Ignored a malformed message on {message.subject} "
                f"({' '.join([*map(str, fault['loc']), fault['msg']])}); it stays in the stream.",
                sequence=message.metadata.sequence.stream,
            )
            with suppress(*NATS_ERRORS):
                await message.term()
            return
        lease = uuid.uuid4().hex
        structlog.contextvars.bind_contextvars(consumer=self.name, **event.model_dump(mode="json"))
        self._held[lease] = message
        try:
            if job := await self.db.writing(work.claim, event, lease):
                await self._attempt(job)
            await message.ack()
        except (Unavailable, *NATS_ERRORS) as error:
            log.warning("The message will be delivered again", cause=first_line(error))
        finally:
            del self._held[lease]

    async def _attempt(self, job: Job[E]) -> None:
        if job.attempts > self.max_attempts:
            await self.db.writing(self._give_up, job, job.error or "every process that took it died")
            return
        try:
            await self._outlast_outages(job)
        except asyncio.CancelledError:
            await self.db.writing(job.postpone)  # at once, so that nobody waits for the lease to run out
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
