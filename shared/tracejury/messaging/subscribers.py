"""FastStream subscribers on a durable consumer, and bringing both back after an outage."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from typing import Any

import structlog
from faststream import AckPolicy
from faststream.nats import NatsMessage, PullSub
from nats.js import api
from nats.js.errors import NotFoundError
from prometheus_client import Gauge
from pydantic import ValidationError

from tracejury.messaging.bus import STREAM, Bus
from tracejury.messaging.events import Event
from tracejury.messaging.work import LEASE_SECONDS, E
from tracejury.messaging.worker import Worker

LAG = Gauge("tracejury_consumer_lag", "Messages waiting or being handled, fleet-wide.", ["consumer"])

log = structlog.get_logger()


class _PullWhileConnected(PullSub[Any]):
    """Ends its subscriber's pulling while NATS is away.

    On a closed connection, FastStream's loop would spin without ever yielding. It reads this in each round.
    """

    def __init__(self, bus: Bus, size: int) -> None:
        self._bus, self.batch_size, self.batch, self.ended = bus, size, size > 1, False

    @property
    def timeout(self) -> float:  # type: ignore[override]
        if not self._bus.connected:
            self.ended = True
            raise asyncio.CancelledError
        return 4


class Consumer:
    """With an `owner`, it is for that process alone, and vanishes a while after it."""

    def __init__(self, bus: Bus, name: str, topic: str, owner: str | None, ack_wait: float) -> None:
        self.name, self._bus, self._topic = name, bus, topic
        self.seen_at = time.monotonic()  # when the broker last showed this consumer
        self.durable = f"{name}-{owner}" if owner else name
        self._config = api.ConsumerConfig(
            durable_name=self.durable,
            filter_subject=f"{topic}.*",
            ack_policy=api.AckPolicy.EXPLICIT,
            ack_wait=ack_wait,
            max_ack_pending=20_000,
            max_waiting=4096 if owner else None,
            deliver_policy=api.DeliverPolicy.NEW if owner else api.DeliverPolicy.ALL,
            inactive_threshold=120 if owner else None,
        )
        self._subscribers: list[tuple[Any, _PullWhileConnected]] = []
        self._when_empty: Callable[[], Awaitable[object]] | None = None
        self._when_lost: Callable[[], Awaitable[object]] | None = None

    @classmethod
    def for_worker(cls, bus: Bus, worker: Worker[E], slots: int, owner: str | None) -> "Consumer":
        """Has a subscriber for each slot. With `max_workers`, messages would wait in a busy replica."""
        event_type = worker.event_type
        # A redelivery must find a dead process's lease expired.
        consumer = cls(bus, worker.name, event_type.topic, owner, worker.lease_seconds * 1.2)
        consumer._when_empty = worker.recover

        async def decode(message: Any) -> E:
            try:
                return event_type.model_validate_json(message.body)
            except ValidationError as error:
                fault, raw = error.errors()[0], message.raw_message
                log.warning(
                    f"Ignored a malformed message on {raw.subject} "
                    f"({' '.join([*map(str, fault['loc']), fault['msg']])}); it stays in the stream.",
                    sequence=raw.metadata.sequence.stream,
                )
                await message.reject()
                raise

        for _ in range(slots):

            async def receive(event: event_type, message: NatsMessage) -> None:  # type: ignore[valid-type]
                await worker.receive(event, message)

            consumer._subscribe(receive, decode, 1, AckPolicy.MANUAL)
        return consumer

    @classmethod
    def for_listener(
        cls, bus: Bus, name: str, event_type: type[E], hear: Callable[[], Awaitable[None]], owner: str | None
    ) -> "Consumer":
        """Calls `hear` once for all the events that have arrived, and when some may have been lost."""
        consumer = cls(bus, name, event_type.topic, owner, LEASE_SECONDS * 4)
        consumer._config.deliver_policy, consumer._when_lost = api.DeliverPolicy.NEW, hear

        async def decode(batch: Any) -> Sequence[Event]:
            events = []
            for body in batch.body:
                with suppress(ValidationError):
                    events.append(event_type.model_validate_json(body))
            return events

        async def receive(events: list[event_type]) -> None:  # type: ignore[valid-type]
            await hear()

        consumer._subscribe(receive, decode, 2000, AckPolicy.ACK)
        return consumer

    async def declare(self) -> None:
        await self._bus.declare_consumer(self._config)

    async def check(self) -> None:
        """Brings back what an outage took: the subscribers' pulling, the consumer, and lost messages."""
        bus = self._bus
        bus.require_open()
        if not (bus.connected and bus.broker.running):
            self.seen_at = time.monotonic()  # restarting this process would not bring NATS back
            return
        try:
            info = await bus.jetstream.consumer_info(STREAM.name, self.durable)
        except NotFoundError:
            await self.declare()
            if self._when_lost:
                await self._when_lost()
            return
        self.seen_at = time.monotonic()
        for subscriber, pull in self._subscribers:
            if pull.ended:
                await subscriber.stop()
                await subscriber.start()
                pull.ended = False
        LAG.labels(self.name).set((info.num_pending or 0) + (info.num_ack_pending or 0))
        if self._when_empty and not info.num_pending:
            await self._when_empty()

    def _subscribe(self, handler: Callable[..., Any], decoder: Any, size: int, policy: AckPolicy) -> None:
        pull = _PullWhileConnected(self._bus, size)
        subscriber = self._bus.broker.subscriber(
            f"{self._topic}.{{date}}",
            stream=STREAM,
            durable=self.durable,
            config=self._config,
            pull_sub=pull,
            ack_policy=policy,
            decoder=decoder,
            no_reply=True,
            title=f"{self._topic}:{self.name}",
            include_in_schema=not self._subscribers,
        )
        subscriber(handler)
        self._subscribers.append((subscriber, pull))
