"""Lets scoring go first. The digest waits for the verdicts; nobody waits for their copy in MLflow."""

import asyncio
import time
from collections.abc import Callable

BUSY_SHARE = 0.4  # of a core. Below it, scoring waits on the judge and writing takes nothing from it
LONGEST_WAIT = 120.0  # seconds, so that a load that never ends is still written


class Courtesy:
    def __init__(self, is_scoring: Callable[[], bool]) -> None:
        self._is_scoring = is_scoring
        self._last = (time.monotonic(), time.process_time())
        self._burst_began: float | None = None
        self._may_write = asyncio.Event()
        self._may_write.set()

    async def wait(self) -> None:
        await self._may_write.wait()

    async def look(self) -> None:
        """To be called about once a second."""
        (then, cpu_then), (now, cpu) = self._last, (time.monotonic(), time.process_time())
        self._last = (now, cpu)
        if not self._is_scoring():
            self._burst_began = None
        elif self._burst_began is None:
            self._burst_began = now
        young = self._burst_began is not None and now - self._burst_began < LONGEST_WAIT
        if young and cpu - cpu_then > BUSY_SHARE * (now - then):
            self._may_write.clear()
        else:
            self._may_write.set()
