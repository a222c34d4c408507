"""The one transaction in which a replica records its finished calls and asks to start new ones."""

import time
import uuid

import sqlalchemy as sa

from tracejury.days import today
from tracejury.db.database import overwriting, upsert
from tracejury.db.queries.judge_spend import add_spend
from tracejury.db.tables.judge import judge_limits, judge_replies
from tracejury.judge import JudgeUnavailable
from tracejury.judge.fleet_state import LEASE, FleetState
from tracejury.judge.limits import Call, CallResult, Remembered
from tracejury.settings import Settings
from tracejury.spend import Spend

_OF_JUDGE = judge_limits.c.judge == sa.bindparam("of")
_LOCK = sa.select(judge_limits.c.state).where(_OF_JUDGE).with_for_update()
_SAVE = judge_limits.update().where(_OF_JUDGE)
_RECALL = judge_replies.select().where(judge_replies.c.key.in_(sa.bindparam("keys", expanding=True)))

Decision = Remembered | float | JudgeUnavailable  # a float is the time to start at


def with_lowest_limits(settings: Settings) -> Settings:
    """Takes the lowest of each limit among the experiments that name this judge, and one zone."""
    sharing = [each for each in settings.variations if each.judge_id == settings.judge_id]
    lowest = {
        name: min((limit for each in sharing if (limit := getattr(each, name)) is not None), default=None)
        for name in ("judge_max_in_flight", "judge_rpm", "judge_daily_usd")
    }
    zone = min(each.timezone for each in sharing if each.judge_daily_usd == lowest["judge_daily_usd"])
    return settings.model_copy(update={**lowest, "timezone": zone})


class LimitStore:
    def __init__(self, settings: Settings, lease: float = LEASE) -> None:
        self.settings, self.lease = settings, lease
        self._judge, self._replica = settings.judge_id, uuid.uuid4().hex[:12]

    def exchange(
        self,
        connection: sa.Connection,
        results: dict[int, CallResult],
        in_flight: list[Call],
        waiting: list[Call],
        may_start: bool = True,
    ) -> tuple[dict[Call, Decision], float]:
        """Records the results, which are numbered from 1, and decides what it can of the waiting calls.

        Also gives the earliest time at which any call may start.
        """
        state, now = self._lock(connection), time.time()
        me = state.heartbeat(self._replica, now, self.lease)
        me.calls = {call.key: call.highest_usd for call in in_flight}

        new = [result for number, result in results.items() if number > me.recorded]
        me.recorded = max(results, default=me.recorded)
        by_run: dict[str | None, Spend] = {}
        for result in new:
            state.record(result, now)
            if result.spend:
                by_run[result.run_id] = by_run.get(result.run_id, Spend()) + result.spend
        for run_id, spend in sorted(by_run.items(), key=str):  # two judges lock these rows in one order
            add_spend(connection, run_id, today(self.settings.zone), str(self.settings.judge_model), spend)
        self._remember(connection, {each.call.key: each.reply for each in new if each.reply}, now)

        decided: dict[Call, Decision] = {**self._recall(connection, waiting)} if waiting else {}
        unanswered = [call for call in waiting if may_start and call not in decided]
        decided.update(state.admit_in_turn(me, unanswered, self.settings, now))
        connection.execute(_SAVE, {"of": self._judge, "state": state.model_dump_json()})
        return decided, state.next_start

    def reserve(self, connection: sa.Connection, usd: float) -> float:
        """Takes the most that a call to another model can cost from the budget, and says when."""
        state, now = self._lock(connection), time.time()
        in_flight = sum(sum(each.calls.values()) for each in state.replicas.values())
        if spent := state.over_budget(usd + in_flight, self.settings, now):
            raise spent
        state.charge(usd, now)
        connection.execute(_SAVE, {"of": self._judge, "state": state.model_dump_json()})
        return now

    def refund(self, connection: sa.Connection, usd: float, reserved_at: float) -> None:
        state = self._lock(connection)
        state.charge(-usd, reserved_at)
        connection.execute(_SAVE, {"of": self._judge, "state": state.model_dump_json()})

    def _lock(self, connection: sa.Connection) -> FleetState:
        while (state := connection.scalar(_LOCK, {"of": self._judge})) is None:
            first = {"judge": self._judge, "state": connection.scalar(_LOCK, {"of": ""}) or "{}"}
            connection.execute(upsert(connection, judge_limits).on_conflict_do_nothing(), first)
        return FleetState.model_validate_json(state)

    def _remember(self, connection: sa.Connection, replies: dict[str, Remembered], now: float) -> None:
        rows = [{"key": self._own(key), "reply": reply, "created_at": now} for key, reply in replies.items()]
        if rows:
            connection.execute(overwriting(connection, judge_replies, "reply", "created_at"), rows)

    def _recall(self, connection: sa.Connection, calls: list[Call]) -> dict[Call, Remembered]:
        keys = {call.key for call in calls}
        rows = {row.key: row for row in connection.execute(_RECALL, {"keys": [*keys, *map(self._own, keys)]})}
        for key in keys & rows.keys():  # 0.1.0 kept no address, so its reply goes to the first judge to ask
            claim = judge_replies.update().where(judge_replies.c.key == key).values(key=self._own(key))
            if self._own(key) not in rows and connection.execute(claim).rowcount:
                rows[self._own(key)] = rows[key]
        found = {call: rows.get(self._own(call.key)) for call in calls}
        return {call: row.reply for call, row in found.items() if row and row.created_at >= call.fresh_since}

    def _own(self, key: str) -> str:
        return f"{self._judge}:{key}"
