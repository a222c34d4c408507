"""The limits without a database, as `check` keeps them."""

import asyncio
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

from tests.support.scoring import replica, score_many, statuses, turn, verdict_on
from tracejury.verdict import Status


def test_calls_in_flight_are_limited_across_threads_and_their_event_loops(judge):
    judge.delay = 0.1
    with ThreadPoolExecutor() as pool:
        runs = pool.map(
            lambda n: asyncio.run(score_many([replica(judge_max_in_flight=3)], 4, first=4 * n)), range(2)
        )
    assert [statuses(each) for each in runs] == [[Status.PASSED] * 4] * 2
    assert judge.peak_in_flight == 3


async def test_requests_a_minute_are_spread_out(judge):
    await score_many([replica()], 1, first=99)
    began = time.monotonic()
    await score_many([replica(judge_rpm=600)], 5)
    assert all(request.at - began >= n * 0.1 for n, request in enumerate(judge.requests[1:]))


async def test_the_budget_holds_over_all_the_judges_that_a_process_opens(judge):
    prices = {"judge_input_price": 0, "judge_output_price": 1000}  # a reply costs 2 cents, at most $1.024
    results = [
        each for _ in range(2) for each in await score_many([replica(judge_daily_usd=1.09, **prices)], 3)
    ]
    assert Counter(statuses(results)) == {Status.PASSED: 4, Status.ERRORED: 2}
    assert {each.outage.status for each in results if each.outage} == {"budget_spent"}


async def test_identical_requests_are_paid_once(judge):
    scoring = replica()
    await asyncio.gather(*(verdict_on(scoring, turn()) for _ in range(3)))
    assert judge.calls == 1


async def test_a_cancelled_call_gives_its_slot_back(judge):
    judge.delay = 60
    stopping = asyncio.create_task(score_many([replica(judge_max_in_flight=1)], 2))
    while not judge.calls:  # noqa: ASYNC110
        await asyncio.sleep(0.01)
    stopping.cancel()
    judge.delay = 0
    async with asyncio.timeout(20):
        assert statuses(await score_many([replica(judge_max_in_flight=1)], 1)) == [Status.PASSED]
