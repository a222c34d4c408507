from datetime import date

import pytest
import sqlalchemy as sa

from tracejury.db.queries import experiments
from tracejury.db.queries.accounting import Accounting
from tracejury.db.queries.runs import Run, add_run, hold, holding, outlast_holds, take_over
from tracejury.tracking.trace import Experiment


@pytest.fixture(autouse=True)
def a_run(db):
    run = Run("r", "1", date(2026, 10, 26), "name", "golden", "manual", "manual", "outdated", None, 0)
    with db.write() as connection:
        experiments.remember(connection, Experiment("1", "agent", 0, None))
        add_run(connection, run, 0, Accounting(), held=False)
        assert take_over(connection, "r", "first")


async def test_nobody_else_takes_or_releases_a_held_run(db):
    assert not await db.writing(hold, ["r"], 0)
    assert not await db.writing(take_over, "r", "second")
    assert await db.writing(take_over, "r", "first")


async def test_a_lapsed_hold_is_taken_over_and_its_holder_is_shut_out(db):
    await db.writing(hold, ["r"], 0.3, "first")
    await outlast_holds(db, sa.true())
    assert await db.writing(take_over, "r", "second")
    assert not await db.writing(hold, ["r"], holder="first")


async def test_a_run_is_held_until_its_block_ends(db):
    async with holding(db, ["r"], "first"):
        await outlast_holds(db, sa.true())
        assert not await db.writing(take_over, "r", "second")
    assert await db.writing(take_over, "r", "second")
