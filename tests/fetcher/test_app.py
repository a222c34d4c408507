from datetime import date
from zoneinfo import ZoneInfo

import pytest

from tests.support.runtime import rows, runtime_for, unconnected
from tests.support.servers import wait_for
from tests.support.traces import log_turn, log_turns
from tracejury.days import bounds_ms
from tracejury.db.queries.runs import hold, holding
from tracejury.db.tables.scoring import traces
from tracejury.tracking.trace import GOLDEN_TAG, TraceInfo
from tracejury_cli.scoring_days import score_days
from tracejury_fetcher.app import DayOrder, fetch_days
from tracejury_fetcher.selection import AT_ONCE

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


async def test_run_scores_its_first_page_while_it_lists_the_rest(
    sqlite, nats, store, experiment, monkeypatch
):
    start = bounds_ms(DAY, ZONE)[0]
    oldest, newest = map(store.info, log_turns(store, experiment, [start, start + 2]))

    def slowly(*_, **__):
        yield newest
        for number in range(AT_ONCE):
            yield TraceInfo(f"tr-{number}", experiment.id, start + 1, "OK", tags={GOLDEN_TAG: "a run"})
        wait_for(lambda: rows(sqlite, traces, traces.c.state == "scored"), what="the first page's verdicts")
        wait_for(lambda: store.info(newest.id).assessments, what="its write-back")
        assert [run.info.status for run in store.client.search_runs([experiment.id])] == ["RUNNING"]
        yield oldest

    monkeypatch.setattr(store, "infos_between", slowly)
    async with runtime_for(sqlite, nats, store, experiment=experiment.name) as runtime:
        (summary,) = await score_days(runtime, DayOrder(DAY))
    assert (summary.accounting.scored, summary.accounting.found) == (2, AT_ONCE + 2)
    assert [run.info.status for run in store.client.search_runs([experiment.id])] == ["FINISHED"]
