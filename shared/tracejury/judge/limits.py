"""When a call to the judge may start: its limits on calls in flight, pace and spend."""

import asyncio
import threading
import time
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Protocol

from pydantic import BaseModel

from tracejury.days import bounds_ms, day_of
from tracejury.judge.breaker import Breaker
from tracejury.judge.faults import JudgeUnavailable
from tracejury.numerals import dollars
from tracejury.settings import Settings
from tracejury.spend import Spend

POLL = 0.1  # how often a waiting call looks, at least, and so how far ahead a start may be granted

_MINUTE = 62.0  # requests do not arrive exactly when they start, and the provider counts arrivals
_QUARTER, _LONGEST_DAY = 900, 26 * 3600
# A 429 doubles the gap between starts and every start narrows it, which settles near the provider's rate.
_FIRST_GAP, _NARROWING, _NO_GAP = 0.25, 0.85, 0.005

Remembered = dict[str, Any]


@dataclass(frozen=True, eq=False)
class Call:
    key: str  # equal for identical requests
    queued_at: float
    highest_usd: float = 0  # set aside from the budget until the true cost is known
    fresh_since: float = 0  # a reply that is older will not do


@dataclass
class CallResult:
    call: Call
    started_at: float
    run_id: str | None = None
    spend: Spend | None = None
    charged_usd: float = 0  # against the budget: the cost, or the most that it can have been
    reply: Remembered | None = None
    pause: float | None = None  # after a 429


class Limiter(Protocol):
    async def acquire(self, call: Call) -> Remembered | float:
        """Waits for a remembered reply, or for the time at which the call may start."""

    async def release(self, result: CallResult) -> None:
        """Frees the slot of a call that was given a time, and records what became of it."""


class Usage(BaseModel):
    """One judge's pace and spend. It is told the time, and does no I/O."""

    next_start: float = 0
    gap: float = 0
    throttled_at: float = 0
    spent: dict[int, float] = {}  # dollars by quarter of an hour, so that any zone's day can be summed

    def gap_under(self, settings: Settings) -> float:
        return max(self.gap, _MINUTE / settings.judge_rpm if settings.judge_rpm else 0)

    def over_budget(self, usd: float, settings: Settings, now: float) -> JudgeUnavailable | None:
        if (budget := settings.judge_daily_usd) is None:
            return None
        began_ms, ends_ms = bounds_ms(day_of(int(now * 1000), settings.zone), settings.zone)
        left = budget - sum(paid for at, paid in self.spent.items() if at * 1000 >= began_ms)
        if usd <= left:
            return None
        message = (
            f"The judge's daily budget of ${budget:g} has {dollars(max(left, 0))} left, which is less than "
            f"the next request may cost: the work waits until midnight in {settings.timezone}, "
            "unless TRACEJURY_JUDGE_DAILY_USD is raised."
        )
        return JudgeUnavailable(message, ends_ms / 1000, "budget_spent")

    def admit(
        self, call: Call, settings: Settings, in_flight: Mapping[str, float], now: float, ahead: int = 0
    ) -> float | JudgeUnavailable | None:
        """When the call may start, if `ahead` others go first. None: it must wait.

        `in_flight` holds the dollars that are set aside for each call that is out, by key.
        """
        if call.key in in_flight:
            return None  # its twin's reply will serve both
        if spent := self.over_budget(call.highest_usd, settings, now):
            return spent
        if self.over_budget(call.highest_usd + sum(in_flight.values()), settings, now):
            return None
        if now - self.next_start > _MINUTE:
            self.gap = 0
        start, gap, slots = max(now, self.next_start), self.gap_under(settings), settings.judge_max_in_flight
        if (slots and len(in_flight) + ahead >= slots) or start + ahead * gap > now + POLL:
            return None
        self.next_start = start + gap if gap else self.next_start
        self.gap = self.gap * _NARROWING if self.gap > _NO_GAP else 0
        return start

    def record(self, result: CallResult, now: float) -> None:
        self.charge(result.charged_usd, now)
        if result.pause is not None:
            self.next_start = max(self.next_start, now + result.pause)
            if result.started_at > self.throttled_at:  # a burst that is refused together is one signal
                self.gap = min(max(self.gap * 2, _FIRST_GAP), result.pause)
                self.throttled_at = now

    def charge(self, usd: float, now: float) -> None:
        quarter = int(now - now % _QUARTER)
        if quarter not in self.spent:
            self.spent = {at: paid for at, paid in self.spent.items() if at > now - _LONGEST_DAY}
        self.spent[quarter] = self.spent.get(quarter, 0) + usd


# By judge and for the whole process: a loop of `tracejury.check` calls opens a judge for each.
_shared: dict[str, tuple[Usage, dict[str, float]]] = defaultdict(lambda: (Usage(), {}))
_lock = threading.Lock()


class MemoryLimiter:
    """Keeps the limits within this process, from any thread or event loop."""

    def __init__(self, settings: Settings, breaker: Breaker) -> None:
        self._settings, self._breaker = settings, breaker
        self._replies: dict[str, tuple[float, Remembered]] = {}
        with _lock:
            self._usage, self._in_flight = _shared[settings.judge_id]

    async def acquire(self, call: Call) -> Remembered | float:
        while True:
            with _lock:
                if (known := self._replies.get(call.key)) and known[0] >= call.fresh_since:
                    return known[1]
                outage = self._breaker.outage()
                start = outage or self._usage.admit(call, self._settings, self._in_flight, time.time())
                if isinstance(start, JudgeUnavailable):
                    raise start
                if start is not None:
                    self._in_flight[call.key] = call.highest_usd
                    return start
            await asyncio.sleep(POLL / 5)

    async def release(self, result: CallResult) -> None:
        with _lock:
            del self._in_flight[result.call.key]
            self._usage.record(result, time.time())
            if result.reply:
                self._replies[result.call.key] = time.time(), result.reply
