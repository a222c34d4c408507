"""The fleet's limits, as arithmetic on one shared record. No SQL and no clock here."""

from dataclasses import dataclass
from datetime import date
from typing import Literal

from pydantic import BaseModel

LEASE = 20.0  # seconds after which a silent replica's slots are free again
POLL = 0.1  # how often a waiting replica looks, and so how far ahead a start may be booked

_PLACE_KEPT = 2.5  # a replica that stops looking loses its place in the queue
_FORGOTTEN = 900.0
_MINUTE = 62.0  # requests do not arrive exactly when they start, and the provider counts arrivals
# A 429 doubles the gap between starts and every start narrows it, which settles near the provider's rate.
_FIRST_GAP, _NARROWING, _NO_GAP = 0.25, 0.85, 0.005


@dataclass(frozen=True)
class Limits:
    in_flight: int | None = None
    rpm: int | None = None
    daily_usd: float | None = None


@dataclass(frozen=True, eq=False)
class Ask:
    key: str  # equal for identical requests
    queued_at: float
    highest_usd: float = 0  # set aside from the budget until the true cost is known
    fresh_since: float = 0


class Replica(BaseModel):
    seen_at: float = 0
    calls: dict[str, float] = {}  # in flight: key and dollars set aside
    queue: list[float] = []  # since when each of its asks has waited
    settled: int = 0  # its last receipt that is booked, so that a repeated commit books nothing twice


class LimitState(BaseModel):
    replicas: dict[str, Replica] = {}
    next_start: float = 0
    gap: float = 0
    throttled_at: float = 0
    day: date | None = None
    spent_usd: float = 0

    def attend(self, name: str, now: float, today: date) -> Replica:
        """Notes that this replica is alive, and clears away what dead ones held."""
        if self.day is None or today > self.day:
            self.day, self.spent_usd = today, 0
        me = self.replicas.setdefault(name, Replica())
        me.seen_at = now
        for other, replica in list(self.replicas.items()):
            if now - replica.seen_at > _PLACE_KEPT:
                replica.queue = []
            if now - replica.seen_at > LEASE:
                self.spent_usd += sum(replica.calls.values())  # the provider may have charged for them
                replica.calls = {}
            if now - replica.seen_at > _FORGOTTEN:
                del self.replicas[other]
        if now - self.next_start > _MINUTE:
            self.gap = 0
        return me

    def back_off(self, started_at: float, now: float, pause: float) -> None:
        self.next_start = max(self.next_start, now + pause)
        if started_at > self.throttled_at:  # a burst that is refused together is one signal
            self.gap = min(max(self.gap * 2, _FIRST_GAP), pause)
            self.throttled_at = now

    def admit(
        self, me: Replica, asks: list[Ask], limits: Limits, now: float
    ) -> dict[Ask, float | Literal["budget_spent"]]:
        """When each ask may start, by turns across the fleet. One that is left out must wait."""
        me.queue = []
        calls = {key: usd for replica in self.replicas.values() for key, usd in replica.calls.items()}
        queued = [since for replica in self.replicas.values() for since in replica.queue]
        # Handing a slot over idles it until the other replica looks, so each keeps up to its share.
        busy = 1 + sum(bool(each.calls or each.queue) for each in self.replicas.values() if each is not me)
        share = (limits.in_flight or 0) // busy
        left = float("inf") if limits.daily_usd is None else limits.daily_usd - self.spent_usd
        decided: dict[Ask, float | Literal["budget_spent"]] = {}
        waiting: dict[str, float] = {}
        for ask in sorted(asks, key=lambda ask: ask.queued_at):
            if ask.key in calls or ask.key in waiting:
                continue  # its twin's reply will serve both
            if ask.highest_usd > left:
                decided[ask] = "budget_spent"
                continue
            gap = max(self.gap, _MINUTE / limits.rpm if limits.rpm else 0)
            start = max(now, self.next_start)
            yields = gap or (limits.in_flight and len(me.calls) >= share)
            ahead = sum(since < ask.queued_at for since in queued) if yields else 0
            if (
                waiting
                or (limits.in_flight and len(calls) + ahead >= limits.in_flight)
                or start + ahead * gap > now + POLL
                or ask.highest_usd + sum(calls.values()) > left
            ):
                waiting[ask.key] = ask.queued_at
                continue
            decided[ask] = start
            calls[ask.key] = me.calls[ask.key] = ask.highest_usd
            self.next_start = start + gap if gap else self.next_start
            self.gap = self.gap * _NARROWING if self.gap > _NO_GAP else 0
        me.queue = list(waiting.values())[: limits.in_flight or 8]
        return decided
