"""Work that is done again and again."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from dataclasses import dataclass

import structlog

from tracejury.errors import TracejuryError, first_line
from tracejury.messaging.bus import NATS_ERRORS

_RETRY_SECONDS = 30

log = structlog.get_logger()


@dataclass(frozen=True)
class Timer:
    """Every replica runs it, so its call must be safe to make twice at once."""

    name: str
    seconds: float | Callable[[], float]  # until the next call
    call: Callable[[], Awaitable[object]]

    @asynccontextmanager
    async def running(self, wanted: bool = True) -> AsyncIterator[None]:
        task = asyncio.create_task(self.repeat() if wanted else asyncio.sleep(0))
        try:
            yield
        finally:
            task.cancel()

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
            pause = self.seconds() if callable(self.seconds) else self.seconds
            await asyncio.sleep(min(pause, _RETRY_SECONDS) if last_cause else pause)
