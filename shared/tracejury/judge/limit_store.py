"""The one transaction in which a replica books its finished calls and asks leave for new ones."""

import time
from dataclasses import dataclass
from typing import Any, Literal
from zoneinfo import ZoneInfo

import sqlalchemy as sa

from tracejury.days import today
from tracejury.db.database import upsert
from tracejury.db.queries.judge_spend import Spend, add_spend
from tracejury.db.tables.judge import judge_gate, judge_replies
from tracejury.judge.limits import Ask, Limits, LimitState

_LOCK = sa.select(judge_gate.c.state).with_for_update()
_SAVE = judge_gate.update()
_RECALL = judge_replies.select().where(judge_replies.c.key.in_(sa.bindparam("keys", expanding=True)))

Remembered = dict[str, Any]
Decision = Remembered | float | Literal["budget_spent"]  # a float is the time to start at


@dataclass
class Receipt:
    """What became of a call that was let through."""

    ask: Ask
    started_at: float
    run_id: str | None = None
    spend: Spend | None = None
    charged_usd: float = 0  # against the budget: the cost, or the most that it can have been
    reply: Remembered | None = None
    pause: float | None = None  # after a 429
    number: int = 0


@dataclass(frozen=True)
class LimitStore:
    replica: str
    model: str
    limits: Limits
    zone: ZoneInfo

    def visit(
        self,
        connection: sa.Connection,
        receipts: list[Receipt],
        in_flight: list[Ask],
        asks: list[Ask],
        recall_only: bool,
    ) -> tuple[dict[Ask, Decision], float]:
        """Also gives the earliest time at which any call may start."""
        gate = _lock(connection)
        now, day = time.time(), today(self.zone)
        me = gate.attend(self.replica, now, day)
        me.calls = {ask.key: ask.highest_usd for ask in in_flight}

        new = [receipt for receipt in receipts if receipt.number > me.settled]
        by_run: dict[str | None, Spend] = {}
        for receipt in new:
            me.settled = receipt.number
            gate.spent_usd += receipt.charged_usd
            if receipt.pause is not None:
                gate.back_off(receipt.started_at, now, receipt.pause)
            if receipt.spend:
                by_run[receipt.run_id] = by_run.get(receipt.run_id, Spend()) + receipt.spend
        for run_id, spend in by_run.items():
            add_spend(connection, run_id, day, self.model, spend)
        _remember(connection, new, now)

        decided: dict[Ask, Decision] = {**_recall(connection, asks)}
        unanswered = [] if recall_only else [ask for ask in asks if ask not in decided]
        decided.update(gate.admit(me, unanswered, self.limits, now))
        connection.execute(_SAVE, {"state": gate.model_dump_json()})
        return decided, gate.next_start


def _lock(connection: sa.Connection) -> LimitState:
    while (state := connection.scalar(_LOCK)) is None:
        connection.execute(upsert(connection, judge_gate).on_conflict_do_nothing(), {"id": 1, "state": "{}"})
    return LimitState.model_validate_json(state)


def _remember(connection: sa.Connection, receipts: list[Receipt], now: float) -> None:
    rows = [{"key": each.ask.key, "reply": each.reply, "created_at": now} for each in receipts if each.reply]
    if rows:
        insert = upsert(connection, judge_replies)
        newer = {"reply": insert.excluded.reply, "created_at": insert.excluded.created_at}
        connection.execute(insert.on_conflict_do_update(index_elements=["key"], set_=newer), rows)


def _recall(connection: sa.Connection, asks: list[Ask]) -> dict[Ask, Remembered]:
    if not asks:
        return {}
    rows = {row.key: row for row in connection.execute(_RECALL, {"keys": [ask.key for ask in asks]})}
    return {
        ask: row.reply for ask in asks if (row := rows.get(ask.key)) and row.created_at >= ask.fresh_since
    }
