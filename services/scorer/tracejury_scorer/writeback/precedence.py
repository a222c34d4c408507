"""Lets scoring go before writing back while a replica is short of CPU, since the digest waits for scoring."""

import asyncio
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from math import inf

from tracejury.messaging.work import Priority

_CROWDED = 0.75  # of the scoring slots. The rest are always between two traces.
_BUSY = 1 / 3  # of a core. Below that, scoring waits for the judge, and writing costs it nothing.
_REMEMBERED_SECONDS = 3
_LONGEST_WAIT = 60  # so that MLflow shows progress, however long the backlog lasts


class Precedence:
    def __init__(
        self,
        slots: int,
        clock: Callable[[], float] = time.monotonic,
        cpu_clock: Callable[[], float] = time.process_time,
        pause: float = 0.5,
    ) -> None:
        """`slots` is how many traces the replica scores at once."""
        self._slots, self._clock, self._cpu_clock, self._pause = slots, clock, cpu_clock, pause
        self._at_work = 0
        self._crowded_at = self._urgent_at = -inf
        self._sample, self._cpu_share = (clock(), cpu_clock()), 0.0

    @contextmanager
    def scoring(self, priority: int) -> Iterator[None]:
        self._at_work += 1
        try:
            yield
        finally:
            self._measure()
            if self._at_work >= _CROWDED * self._slots:
                self._crowded_at = self._clock()
            if priority == Priority.URGENT:
                self._urgent_at = self._clock()
            self._at_work -= 1

    def holds_writing(self) -> bool:
        """Never while somebody waits for a golden run, whose writes need the slots that held ones fill."""
        self._measure()
        recent = self._clock() - _REMEMBERED_SECONDS
        return self._at_work > 0 and self._cpu_share > _BUSY and self._urgent_at < recent < self._crowded_at

    async def turn_to_write(self, priority: int) -> None:
        until = self._clock() + _LONGEST_WAIT
        while priority != Priority.URGENT and self.holds_writing() and self._clock() < until:  # noqa: ASYNC110
            await asyncio.sleep(self._pause)

    def _measure(self) -> None:
        (then, used), now = self._sample, self._clock()
        if now - then >= 1:
            self._sample = now, self._cpu_clock()
            self._cpu_share = (self._sample[1] - used) / (now - then)
