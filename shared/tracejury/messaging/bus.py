"""The FastStream broker, and the one place that declares the stream and its consumers."""

import asyncio
import re
from contextlib import suppress
from importlib.metadata import version
from typing import Any

import nats.errors
import structlog
from faststream.nats import JStream, NatsBroker
from faststream.nats.broker.broker import UNRECOVERABLE_CONNECT_ERRORS
from faststream.specification import AsyncAPI
from nats.aio.client import Client
from nats.js import JetStreamContext, api
from nats.js.errors import APIError, NotFoundError, ServiceUnavailableError

from tracejury.errors import Unavailable, first_line
from tracejury.messaging.credentials import security
from tracejury.messaging.events import MESSAGES
from tracejury.messaging.metrics import middleware
from tracejury.settings import Settings

STREAM = JStream("TRACEJURY", declare=False)  # declared by FastStream, it would lose its operator's limits
NATS_ERRORS = (nats.errors.Error, TimeoutError, OSError)
_WEEK = 7 * 24 * 3600
# For an account that demands a size: the largest that it allows. Its refusals are "size required",
# "above the account's limit for a stream" and "insufficient storage".
_SIZES, _WRONG_SIZE = [megabytes * 2**20 for megabytes in (256, 64, 16, 4, 1)], (10113, 10122, 10047)
_ABOUT = (
    "Events on the JetStream stream TRACEJURY. All but digests and alerts carry ids only, and the facts "
    "behind them are in SQL. Any may arrive more than once. Listen with a consumer of your own, and publish "
    "none: an event that the database does not owe is dropped."
)

log = structlog.get_logger()


class BusUnavailable(Unavailable):
    pass


class Bus:
    """One connection to NATS. On closing, its handlers have `grace` seconds to finish."""

    def __init__(self, url: str, settings: Settings, grace: float = 0) -> None:
        self.url, self._settings = url, settings
        self.address = re.sub(r"(^|,|//)[^/,]*@", r"\1", url)  # without password or token
        self._client: Client | None = None
        self._last_error, self._turned_out = "no answer", False
        self.is_leaving = False  # set by whoever is about to close the connection on purpose
        self.broker = NatsBroker(
            [server.strip() for server in url.split(",")],
            name="tracejury",
            max_reconnect_attempts=-1,
            reconnect_time_wait=1,
            drain_timeout=2,
            error_cb=self._note,
            reconnected_cb=self._note_return,
            security=security(settings, url),
            graceful_timeout=grace,
            middlewares=[middleware()],
            logger=None,
            specification_url=[each.strip() for each in self.address.split(",")],
        )
        # Any process may publish any event, since each relays all that the work table holds.
        self._publishers = {
            each.topic: self.broker.publisher(
                f"{each.topic}.{{date}}",
                stream=STREAM,
                timeout=5,
                schema=each,
                title=each.topic,
                description=each.__doc__,
            )
            for each in MESSAGES
        }
        self.specification = AsyncAPI(
            self.broker, title="tracejury", version=version("tracejury"), description=_ABOUT
        )

    @property
    def connected(self) -> bool:
        return bool(self._client and self._client.is_connected)

    @property
    def jetstream(self) -> JetStreamContext:
        return self.broker.connection.jetstream(timeout=5)

    @property
    def max_payload(self) -> int:
        """In bytes, headers included. The server closes the connection of a client that exceeds it."""
        return self.broker.connection.max_payload

    def require_open(self) -> None:
        """Raises once the server has turned the client out. After a mere outage, it reconnects."""
        if self._client and not self.is_leaving and (self._client.is_closed or self._turned_out):
            raise BusUnavailable(
                f"NATS at {self.address} closed the connection ({self._client.last_error}): "
                "check the credentials, and start this process again."
            )

    async def connect(self, patience: float | None = 5) -> None:
        """Connects and declares the stream. With no `patience` it waits for ever."""
        try:
            async with asyncio.timeout(patience):
                self._client = await self.broker.connect()
            await self._declare_stream()
        except NATS_ERRORS as error:
            cause = self._last_error if isinstance(error, TimeoutError) else first_line(error)
            raise BusUnavailable(
                f"NATS at {self.address} cannot be reached ({cause}): check TRACEJURY_NATS_URL."
            ) from None

    async def declare_consumer(self, config: api.ConsumerConfig) -> None:
        """Makes or updates it. FastStream would ignore a change to one that exists."""
        await self._declare_stream()
        await self.jetstream.add_consumer(STREAM.name, config)

    async def publish(self, subject: str, message: Any, headers: dict[str, str] | None = None) -> None:
        """Returns once the stream has it."""
        await self._publishers[subject.partition(".")[0]].publish(message, subject, headers=headers)

    async def close(self) -> None:
        with suppress(*NATS_ERRORS):
            async with asyncio.timeout(2):
                if self._client and not self._client.is_closed:
                    await self._client.close()

    async def _declare_stream(self) -> None:
        """Limits retention, so that anyone may listen. What it discards is still owed in SQL."""
        subjects = [f"{each.topic}.*" for each in MESSAGES]
        try:
            config = (await self.jetstream.stream_info(STREAM.name)).config
        except NotFoundError:
            await self._add_stream(subjects)
        except ServiceUnavailableError:
            raise BusUnavailable(f"NATS at {self.address} has no JetStream: start it with -js.") from None
        else:
            # Only the subjects: the limits of an existing stream are its operator's.
            if not set(subjects) <= set(config.subjects or []):
                config.subjects = sorted({*subjects, *(config.subjects or [])})
                await self.jetstream.update_stream(config)

    async def _add_stream(self, subjects: list[str]) -> None:
        config = api.StreamConfig(
            name=STREAM.name, subjects=subjects, max_age=_WEEK, num_replicas=self._settings.nats_replicas
        )
        for size in (None, *_SIZES):
            try:
                await self.jetstream.add_stream(config, max_bytes=size)
                return
            except APIError as refusal:
                if refusal.err_code not in _WRONG_SIZE or size == _SIZES[-1]:
                    raise BusUnavailable(
                        f"NATS at {self.address} refuses the stream {STREAM.name} ({refusal.description}): "
                        "check the account's limits, its other streams, and nats_replicas."
                    ) from None

    async def _note_return(self) -> None:
        self._last_error = "no answer"
        log.info("NATS is back", server=self.address)

    async def _note(self, error: Exception) -> None:
        cause = "connection refused" if isinstance(error, ConnectionRefusedError) else first_line(error)
        if cause != self._last_error:
            log.info("NATS connection trouble", server=self.address, cause=cause)
        self._last_error = cause
        if self._client and self._client.is_reconnecting:  # after these, FastStream ends the reconnection
            self._turned_out |= any(each in cause.lower() for each in UNRECOVERABLE_CONNECT_ERRORS)
