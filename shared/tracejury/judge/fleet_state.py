"""What the replicas know together of one judge, and whose turn it is. No SQL and no clock here."""

from pydantic import BaseModel, Field

from tracejury.judge import JudgeUnavailable
from tracejury.judge.limits import Call, Usage
from tracejury.settings import Settings

LEASE = 20.0  # seconds after which a silent replica's slots are free again

_PLACE_KEPT = 2.5  # a replica that stops looking loses its place in the queue
_FORGOTTEN = 900.0


class Replica(BaseModel):
    seen_at: float = 0
    limits: dict[str, int] = {}  # by the name of the setting
    calls: dict[str, float] = {}  # in flight: key and dollars set aside
    queue: list[float] = []  # since when each of its calls has waited
    recorded: int = 0  # how many of its results, so that a repeated commit counts none twice


class FleetState(Usage):
    replicas: dict[str, Replica] = Field(default_factory=dict)

    def heartbeat(self, name: str, now: float, lease: float = LEASE) -> Replica:
        """Notes that this replica is alive, and clears away what dead ones held."""
        me = self.replicas.setdefault(name, Replica())
        me.seen_at = now
        for other, replica in list(self.replicas.items()):
            if now - replica.seen_at > _PLACE_KEPT:
                replica.queue = []
            if now - replica.seen_at > lease:
                self.charge(sum(replica.calls.values()), replica.seen_at)  # they may have been billed
                replica.calls, replica.limits = {}, {}
            if now - replica.seen_at > _FORGOTTEN:
                del self.replicas[other]
        return me

    def admit_in_turn(
        self, me: Replica, calls: list[Call], settings: Settings, now: float
    ) -> dict[Call, float | JudgeUnavailable]:
        """When each call may start, by turns across the fleet. One that is left out must wait."""
        me.queue = []
        me.limits = settings.model_dump(include={"judge_max_in_flight", "judge_rpm"}, exclude_none=True)
        fleet = self.replicas.values()
        highest_first = sorted((limit for each in fleet for limit in each.limits.items()), reverse=True)
        settings = settings.model_copy(update=dict(highest_first))  # so the lowest of each holds
        in_flight = {key: usd for each in fleet for key, usd in each.calls.items()}
        queued = [since for each in fleet for since in each.queue]
        # Handing a slot over idles it until the other replica looks, so each keeps up to its share.
        slots = settings.judge_max_in_flight or 0
        share = slots // (1 + sum(bool(each.calls or each.queue) for each in fleet if each is not me))
        decided: dict[Call, float | JudgeUnavailable] = {}
        waiting: dict[str, float] = {}
        for call in sorted(calls, key=lambda call: call.queued_at):
            if call.key in in_flight:
                continue  # it waits for its twin's reply, and not for a turn
            yields = self.gap_under(settings) or (slots and len(me.calls) >= share)
            ahead = sum(since < call.queued_at for since in queued) if yields else 0
            if waiting or (start := self.admit(call, settings, in_flight, now, ahead)) is None:
                waiting.setdefault(call.key, call.queued_at)
                continue
            decided[call] = start
            if not isinstance(start, JudgeUnavailable):
                in_flight[call.key] = me.calls[call.key] = call.highest_usd
        me.queue = list(waiting.values())[: slots or 8]
        return decided
