"""Takes all of a replica's calls to the database together, so that SQL costs less the busier it gets."""

import asyncio
import itertools
import time

from tracejury.db.database import Database
from tracejury.judge.breaker import Breaker
from tracejury.judge.fleet_store import Decision, LimitStore
from tracejury.judge.limits import POLL, Call, CallResult, Remembered
from tracejury.service.batching import Batcher

# Calls that start together end together, and every slot then idles while this process works through the lot.
# Spreading them out once keeps them apart.
_WIDEST_SPACING = 0.02


class FleetLimiter:
    def __init__(self, db: Database, store: LimitStore, breaker: Breaker) -> None:
        self._db, self._store, self._breaker = db, store, breaker
        self._waiting: dict[Call, asyncio.Future[Remembered | float]] = {}
        self._in_flight: set[Call] = set()
        self._results: dict[int, CallResult] = {}  # until they are committed
        self._numbers = itertools.count(1)
        self._exchanges = Batcher(self._exchange, serial=True)
        self._timer: asyncio.TimerHandle | None = None
        self._spacing = self._last_start = 0.0

    async def acquire(self, call: Call) -> Remembered | float:
        decision = self._waiting[call] = asyncio.Future[Remembered | float]()
        self._exchanges.add(None)
        try:
            return await decision
        except asyncio.CancelledError:
            self._in_flight.discard(call)
            await self._exchanges.add(None)  # gives back whatever it was granted meanwhile
            raise
        finally:
            del self._waiting[call]

    async def release(self, result: CallResult) -> None:
        if result.spend and (slots := self._store.settings.judge_max_in_flight):
            self._spacing = min(_WIDEST_SPACING, (time.time() - result.started_at) / slots / 3)
        self._in_flight.discard(result.call)
        self._results[next(self._numbers)] = result
        if error := await self._exchanges.add(None):
            raise error

    async def _exchange(self, _group: str, _items: list[None]) -> Exception | None:
        """Returns the database's error instead of raising it, since a timer's exchange has no caller."""
        waiting, results, outage = self._undecided(), dict(self._results), self._breaker.outage()
        failure, next_start = None, 0.0
        try:
            decided, next_start = await self._db.writing(
                self._store.exchange, results, list(self._in_flight), waiting, may_start=not outage
            )
            self._results = {number: each for number, each in self._results.items() if number not in results}
        except Exception as error:
            decided, failure = {}, error
        for call in self._undecided():
            if call in waiting and (decision := decided.get(call, failure or outage)) is not None:
                self._tell(call, decision)
        self._schedule(next_start)
        return failure

    def _undecided(self) -> list[Call]:
        return [call for call, decision in self._waiting.items() if not decision.done()]

    def _tell(self, call: Call, decision: Decision | Exception) -> None:
        if isinstance(decision, Exception):
            return self._waiting[call].set_exception(decision)
        if not isinstance(decision, dict):
            self._in_flight.add(call)
            decision = self._last_start = max(decision, self._last_start + self._spacing)
        return self._waiting[call].set_result(decision)

    def _schedule(self, next_start: float) -> None:
        """Plans the next exchange: soon while calls wait, and in time to renew the lease while any is out."""
        if self._timer:
            self._timer.cancel()
        if (waiting := self._undecided()) or self._in_flight:
            soon = min(1, max(POLL, next_start - time.time() - POLL / 2))
            delay = soon if waiting else self._store.lease / 4
            self._timer = asyncio.get_running_loop().call_later(delay, self._exchanges.add, None)
