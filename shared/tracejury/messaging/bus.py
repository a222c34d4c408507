"""The connection to NATS, and the one place that declares the stream and its consumers."""

import asyncio
import re
from contextlib import suppress

import nats.errors
import structlog
from nats.aio.client import Client
from nats.js import JetStreamContext, api
from nats.js.errors import NotFoundError, ServiceUnavailableError

from tracejury.errors import Unavailable, first_line
from tracejury.messaging.credentials import UserCredentials, trusting
from tracejury.messaging.events import TOPICS
from tracejury.messaging.work import LEASE_SECONDS
from tracejury.settings import Settings

STREAM = "TRACEJURY"
NATS_ERRORS = (nats.errors.Error, TimeoutError, OSError)
ACK_WAIT = LEASE_SECONDS + 3  # so that a redelivery finds a dead process's lease expired
_WEEK = 7 * 24 * 3600

log = structlog.get_logger()


class BusUnavailable(Unavailable):
    pass


class Bus:
    def __init__(self, url: str, settings: Settings) -> None:
        self._servers = [server.strip() for server in url.split(",")]
        self._settings = settings
        self._client = Client()
        self._last_error = "no answer"
        self.address = re.sub(r"(^|,|//)[^/,]*@", r"\1", url)  # without password or token
        self.jetstream: JetStreamContext = self._client.jetstream(timeout=5)

    @property
    def connected(self) -> bool:
        return self._client.is_connected

    def require_open(self) -> None:
        """The client reconnects after an outage, but not after the server has turned it out."""
        if self._client.is_closed:
            raise BusUnavailable(
                f"NATS at {self.address} closed the connection ({self._client.last_error}): "
                "check the credentials, and start this process again."
            )

    @property
    def max_payload(self) -> int:
        """In bytes, headers included. The server closes the connection of a client that exceeds it."""
        return self._client.max_payload

    async def connect(self, patience: float | None = 5) -> None:
        """With no `patience` it waits for ever. Once connected, it reconnects for ever."""
        if self.connected:
            return
        credentials, authority = self._settings.nats_credentials, self._settings.nats_ca
        user = UserCredentials(credentials) if credentials else None
        try:
            async with asyncio.timeout(patience):
                await self._client.connect(
                    self._servers,
                    name="tracejury",
                    max_reconnect_attempts=-1,
                    reconnect_time_wait=1,
                    error_cb=self._note,
                    user_jwt_cb=user.jwt if user else None,
                    signature_cb=user.sign if user else None,
                    tls=trusting(authority) if authority else None,
                )
        except NATS_ERRORS as error:
            cause = self._last_error if isinstance(error, TimeoutError) else first_line(error)
            raise BusUnavailable(
                f"NATS at {self.address} cannot be reached ({cause}): check TRACEJURY_NATS_URL."
            ) from None

    async def declare_stream(self) -> None:
        """Limits retention, so that anyone may listen. What it discards is still owed in SQL."""
        subjects = [f"{topic}.*" for topic in TOPICS]
        try:
            config = (await self.jetstream.stream_info(STREAM)).config
        except NotFoundError:
            await self.jetstream.add_stream(
                name=STREAM, subjects=subjects, max_age=_WEEK, num_replicas=self._settings.nats_replicas
            )
        except ServiceUnavailableError:
            raise BusUnavailable(f"NATS at {self.address} has no JetStream: start it with -js.") from None
        else:
            # Only the subjects: the limits of an existing stream are its operator's.
            if not set(subjects) <= set(config.subjects or []):
                config.subjects = sorted({*subjects, *(config.subjects or [])})
                await self.jetstream.update_stream(config)

    async def declare_consumer(self, durable: str, topic: str) -> None:
        await self.declare_stream()
        config = api.ConsumerConfig(
            durable_name=durable,
            filter_subject=f"{topic}.*",
            ack_policy=api.AckPolicy.EXPLICIT,
            ack_wait=ACK_WAIT,
            max_ack_pending=20_000,
        )
        await self.jetstream.add_consumer(STREAM, config)

    async def publish(self, subject: str, payload: bytes) -> None:
        """Returns once the stream has it."""
        await self.jetstream.publish(subject, payload, stream=STREAM)

    async def close(self) -> None:
        with suppress(*NATS_ERRORS):
            async with asyncio.timeout(2):
                if self.connected or self._client.is_reconnecting:
                    await self._client.close()

    async def _note(self, error: Exception) -> None:
        if isinstance(error, BrokenPipeError | ConnectionResetError) and "Authorization" in self._last_error:
            return  # it follows the refusal, and would hide it
        cause = "connection refused" if isinstance(error, ConnectionRefusedError) else first_line(error)
        if cause != self._last_error:
            log.info("NATS connection trouble", server=self.address, cause=cause)
        self._last_error = cause
