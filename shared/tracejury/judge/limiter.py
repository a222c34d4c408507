"""Carries all of a replica's requests to the books together, so that SQL costs less the busier it gets."""

import asyncio
import contextvars
import itertools
import time
from contextlib import suppress
from datetime import timedelta
from typing import Any

from tracejury.days import bounds_ms, today
from tracejury.db.database import Database
from tracejury.judge.breaker import Breaker
from tracejury.judge.faults import JudgeUnavailable
from tracejury.judge.limit_store import Decision, LimitStore, Receipt, Remembered
from tracejury.judge.limits import LEASE, POLL, Ask

# Calls that start together end together, and every slot then idles while this process works through the lot.
# Spreading them out once keeps them apart.
_WIDEST_SPACING = 0.02


class Limiter:
    def __init__(self, db: Database, limit_store: LimitStore, breaker: Breaker) -> None:
        self._db, self._limit_store, self._breaker = db, limit_store, breaker
        self._waiting: dict[Ask, asyncio.Future[Remembered | float]] = {}
        self._in_flight: set[Ask] = set()
        self._receipts: list[tuple[Receipt, asyncio.Future[None]]] = []
        self._numbers = itertools.count(1)
        self._news = asyncio.Event()
        self._rounds: asyncio.Task[None] | None = None
        self._spacing = self._last_start = 0.0

    async def enter(self, ask: Ask) -> Remembered | float:
        """The remembered reply, or the time at which the call may start. Then `leave` must follow."""
        turn = self._waiting[ask] = asyncio.Future[Remembered | float]()
        self._wake()
        try:
            return await turn
        except asyncio.CancelledError:
            self._in_flight.discard(ask)
            raise
        finally:
            del self._waiting[ask]

    def leave(self, receipt: Receipt) -> asyncio.Future[None]:
        """Frees the slot. The future is done once the receipt is committed."""
        receipt.number = next(self._numbers)
        if receipt.spend and (slots := self._limit_store.limits.in_flight):
            self._spacing = min(_WIDEST_SPACING, (time.time() - receipt.started_at) / slots / 3)
        booked = asyncio.get_running_loop().create_future()
        self._in_flight.discard(receipt.ask)
        self._receipts.append((receipt, booked))
        self._wake()
        return booked

    async def finish(self) -> None:
        if self._rounds:
            await self._rounds

    def _wake(self) -> None:
        self._news.set()
        if self._rounds is None or self._rounds.done():
            self._news = asyncio.Event()
            self._rounds = asyncio.create_task(self._work(), context=contextvars.Context())

    async def _work(self) -> None:
        while True:
            self._news.clear()
            next_start = await self._visit()
            if self._news.is_set():
                continue
            if any(not turn.done() for turn in self._waiting.values()):
                rest = min(1, max(POLL, next_start - time.time() - POLL / 2))
            elif self._in_flight:
                rest = LEASE / 4
            else:
                return
            with suppress(TimeoutError):
                async with asyncio.timeout(rest):
                    await self._news.wait()

    async def _visit(self) -> float:
        turns = {ask: turn for ask, turn in self._waiting.items() if not turn.done()}
        receipts = list(self._receipts)
        outage = self._breaker.outage()
        try:
            decided, next_start = await self._db.writing(
                self._limit_store.visit,
                [receipt for receipt, _ in receipts],
                list(self._in_flight),
                list(turns),
                recall_only=outage is not None,
            )
        except Exception as error:  # the receipts are kept for the next visit
            futures: list[asyncio.Future[Any]] = [*turns.values(), *(booked for _, booked in receipts)]
            for future in futures:
                if not future.done():
                    future.set_exception(error)
            return 0
        del self._receipts[: len(receipts)]
        for _, booked in receipts:
            if not booked.done():
                booked.set_result(None)
        for ask, turn in turns.items():
            if turn.done():
                self._news.set()  # cancelled meanwhile: give back what it was granted
            elif ask in decided:
                self._tell(ask, turn, decided[ask])
            elif outage:
                turn.set_exception(JudgeUnavailable(str(outage), outage.retry_at))
        return next_start

    def _tell(self, ask: Ask, turn: asyncio.Future[Remembered | float], decision: Decision) -> None:
        if decision == "budget_spent":
            zone = self._limit_store.zone
            midnight = bounds_ms(today(zone) + timedelta(days=1), zone)[0] / 1000
            message = (
                f"The judge's daily budget of ${self._limit_store.limits.daily_usd:g} is spent: "
                f"the rest waits until midnight in {zone.key}, unless TRACEJURY_JUDGE_DAILY_USD is raised."
            )
            turn.set_exception(JudgeUnavailable(message, midnight, "budget_spent"))
            return
        if not isinstance(decision, dict):
            self._in_flight.add(ask)
            decision = self._last_start = max(decision, self._last_start + self._spacing)
        turn.set_result(decision)
