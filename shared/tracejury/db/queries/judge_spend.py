"""What judging has cost."""

from datetime import date
from typing import Any

import sqlalchemy as sa

from tracejury.db.database import upsert
from tracejury.db.states import Traffic
from tracejury.db.tables.judge import judge_spend
from tracejury.db.tables.scoring import runs
from tracejury.spend import Spend

_PRODUCTION = runs.c.traffic == Traffic.PRODUCTION


def add_spend(connection: sa.Connection, run_id: str | None, paid_on: date, model: str, spend: Spend) -> None:
    insert = upsert(connection, judge_spend)
    sums = {name: judge_spend.c[name] + insert.excluded[name] for name in vars(spend)}
    connection.execute(
        insert.on_conflict_do_update(index_elements=list(judge_spend.primary_key), set_=sums),
        {"run_id": run_id or "", "paid_on": paid_on, "model": model, **vars(spend)},
    )


def spend_of_run(connection: sa.Connection, run_id: str) -> Spend:
    rows = connection.execute(judge_spend.select().where(judge_spend.c.run_id == run_id))
    return sum(map(_spend, rows), Spend())


def spend_by_day(
    connection: sa.Connection,
    experiment_id: str,
    first: date,
    last: date,
    of_runs: sa.ColumnElement[bool] = _PRODUCTION,
) -> dict[date, Spend]:
    """By the day that the runs scored, whenever they ran. Both ends count; days with no call are absent."""
    query = (
        sa.select(runs.c.day, judge_spend)
        .join_from(judge_spend, runs, runs.c.id == judge_spend.c.run_id)
        .where(runs.c.experiment_id == experiment_id, runs.c.day.between(first, last), of_runs)
    )
    days: dict[date, Spend] = {}
    for row in connection.execute(query):
        days[row.day] = days.get(row.day, Spend()) + _spend(row)
    return days


def _spend(row: sa.Row[Any]) -> Spend:
    return Spend(row.calls, row.prompt_tokens, row.completion_tokens, row.cost_usd)
