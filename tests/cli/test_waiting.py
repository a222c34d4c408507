import asyncio
from datetime import date
from zoneinfo import ZoneInfo

import pytest
import sqlalchemy as sa

from tests.support.traces import log_turn
from tracejury.days import bounds_ms
from tracejury.db.queries.runs import hold
from tracejury_cli.waiting import outlast_killed_runs
from tracejury_fetcher.fetch import Fetcher
from tracejury_fetcher.selection import FetchOrder

ZONE, DAY = ZoneInfo("Asia/Seoul"), date(2026, 10, 26)


@pytest.fixture
def fetch(db, store, experiment):
    log_turn(store, experiment, bounds_ms(DAY, ZONE)[0])
    request = FetchOrder(experiment, DAY, lambda _: {"check": "v1"}, "reader", waited_for=True)
    return lambda: Fetcher(db, store, ZONE).fetch(request)


async def test_a_run_just_after_a_kill_takes_the_traces_over(db, fetch):
    await db.writing(hold, [fetch().run_id], 0.5)
    await outlast_killed_runs(db, sa.true())
    assert fetch().queued == 1


async def test_a_run_that_renews_its_hold_keeps_its_traces(db, fetch):
    run_id = fetch().run_id
    waiting = asyncio.create_task(outlast_killed_runs(db, sa.true()))
    while not waiting.done():
        await db.writing(hold, [run_id])
        await asyncio.sleep(0.1)
    await waiting
    assert fetch().left_out.skipped == {"in_another_run": 1}
