from datetime import date
from zoneinfo import ZoneInfo

import pytest

from tests.support.runtime import unconnected
from tests.support.traces import log_turn
from tracejury.days import bounds_ms
from tracejury.db.queries.runs import hold, holding
from tracejury_fetcher.app import DayOrder, fetch_days

ZONE, DAY = ZoneInfo("Asia/Seoul"), date(2026, 10, 26)


@pytest.fixture
def fetch(db, store, experiment):
    log_turn(store, experiment, bounds_ms(DAY, ZONE)[0])

    async def fetch(waited_for=True, **settings):
        runtime = unconnected(db, store, experiment=experiment.name, **settings)
        return (await fetch_days(runtime, DayOrder(DAY), waited_for))[1][0]

    return fetch


async def test_a_run_just_after_a_kill_takes_the_traces_over(db, fetch):
    await db.writing(hold, [(await fetch()).run_id], 0.5)
    assert (await fetch()).queued == 1


async def test_a_run_that_renews_its_hold_keeps_its_traces(db, fetch):
    async with holding(db, [(await fetch()).run_id]):
        assert (await fetch()).left_out.skipped == {"in_another_run": 1}


async def test_a_fetch_takes_queued_traces_over_only_when_the_settings_have_changed(fetch):
    await fetch(waited_for=False)
    assert (await fetch(waited_for=False)).queued == 0
    assert (await fetch(waited_for=False, scorers_off=["pii_leak"])).queued == 1
