"""What replicas share through the database: memory, spend and limits."""

import asyncio
import time
from collections import Counter
from datetime import date, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest

from tests.support.judge import fault, garbage, no, yes
from tests.support.scoring import RELEVANCE, replica, sit, statuses, turn, verdict_on
from tracejury.days import today
from tracejury.db.queries.judge_spend import Spend, add_spend, spend_by_day, spend_of_run, spend_paid_on
from tracejury.db.tables.base import Text
from tracejury.db.tables.judge import judge_gate
from tracejury.db.tables.scoring import experiments, runs
from tracejury.judge import limiter, limits
from tracejury.judge.limit_store import LimitStore, Receipt
from tracejury.judge.limits import Ask, Limits, LimitState
from tracejury.verdict import Status

SEOUL = ZoneInfo("Asia/Seoul")


def spent(db, run_id):
    with db.read() as connection:
        return spend_of_run(connection, run_id)


def is_paused(connection):
    return any(
        LimitState.model_validate_json(row.state).next_start
        for row in connection.execute(judge_gate.select())
    )


async def test_identical_requests_are_paid_once_also_at_once_on_several_replicas(judge, db):
    judge.delay = 0.1
    panels = [replica(db) for _ in range(3)]
    verdicts = await asyncio.gather(*(verdict_on(panel, turn()) for panel in panels * 3))
    assert {verdict.status for verdict in [*verdicts, await verdict_on(replica(db), turn())]} == {
        Status.PASSED
    }
    assert judge.calls == 1


async def test_force_asks_again_once_and_its_reply_is_the_one_remembered(judge, db):
    panel = replica(db)
    await verdict_on(panel, turn())
    judge.script, forced_at = (lambda request: no()), time.time()
    for options in ({"fresh_since": forced_at}, {"fresh_since": forced_at}, {}):
        assert (await verdict_on(panel, turn(), **options)).status == Status.FAILED
    assert judge.calls == 2


async def test_a_garbled_reply_is_paid_for_but_not_remembered(judge, sqlite):
    judge.script = lambda request: garbage() if request.number == 1 else yes()
    verdicts = [await verdict_on(replica(sqlite), turn(), run_id="r") for _ in range(2)]
    assert [verdict.status for verdict in verdicts] == [Status.ERRORED, Status.PASSED]
    assert spent(sqlite, "r").calls == 2


async def test_a_reply_is_not_reused_for_other_rules_or_another_model(judge, sqlite):
    for options in (
        {},
        {"rules": ["Be polite."]},
        {"rules": ["Be brief."]},
        {"judge_model": "openai/gpt-4o"},
    ):
        await verdict_on(replica(sqlite, **options), turn(), "compliance")
    assert judge.calls == 4


async def test_tokens_and_cost_are_recorded_per_run_and_an_unknown_price_is_not_zero(judge, db):
    await sit([replica(db)], 3, run_id="listed")
    tokens = judge.prompt_tokens
    await sit([replica(db, judge_model="openai/private")], 2, run_id="unlisted")
    await sit(
        [replica(db, judge_model="openai/own", judge_input_price=0, judge_output_price=5)], 1, run_id="given"
    )
    assert spent(db, "listed") == Spend(3, tokens, 60, pytest.approx((tokens * 0.15 + 60 * 0.6) / 1e6))
    assert (spent(db, "unlisted").calls, spent(db, "unlisted").cost_usd) == (2, None)
    assert spent(db, "given").cost_usd == pytest.approx(20 * 5 / 1e6)
    assert spent(db, "none") == Spend(0, 0, 0, 0)


def test_spend_is_summed_by_the_day_that_was_scored_and_by_the_day_it_was_paid(db):
    first, paid = date(2026, 10, 26), date(2026, 11, 1)
    blank = {
        column.name: "" if isinstance(column.type, Text) else 0 for column in runs.c if not column.nullable
    }
    with db.write() as connection:
        connection.execute(experiments.insert(), [{"id": name, "name": name} for name in "12"])
        for run_id, experiment, offset in [("a", "1", 0), ("b", "1", 0), ("c", "1", 3), ("d", "2", 0)]:
            day = first + timedelta(days=offset)
            run = {"id": run_id, "experiment_id": experiment, "day": day, "traffic": "production"}
            connection.execute(runs.insert(), blank | run)
            add_spend(connection, run_id, paid, "model", Spend(1, 10, 2, 0.25))
        assert spend_by_day(connection, "1", first, first + timedelta(days=2)) == {
            first: Spend(2, 20, 4, 0.5)
        }
        assert spend_paid_on(connection, paid) == Spend(4, 40, 8, 1.0)


def test_a_commit_that_is_made_again_books_nothing_twice(db):
    receipt = Receipt(Ask("key", 0), 0, "run", Spend(1, 10, 2, 0.5), number=1)
    for _ in range(2):
        with db.write() as connection:
            LimitStore("replica", "model", Limits(), SEOUL).visit(
                connection, [receipt], [], [], recall_only=False
            )
    assert spent(db, "run") == Spend(1, 10, 2, 0.5)


async def test_calls_in_flight_reach_the_fleets_limit_and_never_pass_it(judge, db):
    judge.delay = 0.15
    results = await sit([replica(db, judge_max_in_flight=5) for _ in range(3)], 15)
    assert statuses(results) == [Status.PASSED] * 15
    assert judge.peak_in_flight == 5


async def test_a_call_that_outlasts_the_lease_keeps_its_slot_and_is_paid_once(judge, sqlite, monkeypatch):
    for module in (limits, limiter):
        monkeypatch.setattr(module, "LEASE", 0.6)
    judge.script = lambda request: yes(delay=1.3 if request.number == 1 else 0)
    one, other = (replica(sqlite, judge_max_in_flight=1) for _ in range(2))
    await asyncio.gather(sit([one], 1), sit([other], 2))
    assert (judge.calls, judge.peak_in_flight) == (2, 1)


async def test_a_cancelled_call_gives_its_slot_back(judge, sqlite):
    judge.script = lambda request: yes(delay=60 if request.number == 1 else 0)
    stopping = asyncio.create_task(sit([replica(sqlite, judge_max_in_flight=1)], 3))
    while not judge.calls:  # noqa: ASYNC110
        await asyncio.sleep(0.01)
    stopping.cancel()
    async with asyncio.timeout(limits.LEASE / 2):
        assert statuses(await sit([replica(sqlite, judge_max_in_flight=1)], 1)) == [Status.PASSED]


async def test_requests_a_minute_are_spread_out_across_replicas(judge, sqlite):
    await sit([replica(sqlite)], 1, first=99)
    began = time.monotonic()
    await sit([replica(sqlite, judge_rpm=600) for _ in range(3)], 6)
    assert all(request.at - began >= n * 0.1 for n, request in enumerate(judge.requests[1:]))


async def test_a_spent_budget_defers_until_midnight_and_is_never_exceeded(judge, db):
    prices = {"judge_input_price": 0, "judge_output_price": 1000}  # a reply costs 2 cents, at most $1.024
    results = await sit([replica(db, judge_daily_usd=1.09, **prices) for _ in range(2)], 8, run_id="r")
    assert Counter(statuses(results)) == {Status.PASSED: 4, Status.ERRORED: 4}
    assert (judge.calls, spent(db, "r").cost_usd) == (4, pytest.approx(0.08))
    midnight = datetime.combine(today(SEOUL) + timedelta(days=1), datetime.min.time(), SEOUL).timestamp()
    assert {(each.outage.status, each.outage.retry_at) for each in results if each.outage} == {
        ("budget_spent", midnight)
    }


async def test_a_budget_is_not_waived_for_a_model_of_unknown_price(judge):
    turn_scores = await replica(judge_model="openai/private", judge_daily_usd=5).score(turn(), [RELEVANCE])
    assert "judge_input_price" in str(turn_scores.outage)
    assert judge.calls == 0


async def test_after_one_replicas_429_every_replica_waits(judge, db):
    judge.script = lambda request: fault(429, retry_after=0.6) if request.number == 1 else yes()
    refused = asyncio.create_task(sit([replica(db)], 1))
    while not await db.reading(is_paused):  # noqa: ASYNC110
        await asyncio.sleep(0.01)
    await asyncio.gather(refused, sit([replica(db)], 1, first=1))
    first, *later = judge.requests
    assert [request.at - first.at >= 0.6 for request in later] == [True, True]


async def test_a_judge_that_allows_two_requests_at_a_time_scores_everything_without_a_storm(judge, sqlite):
    accepted, window = [], 0.15

    def script(request):
        if sum(request.at - at < window for at in accepted) >= 2:
            return fault(429, retry_after=window)
        accepted.append(request.at)
        return yes()

    judge.script = script
    assert statuses(await sit([replica(sqlite) for _ in range(3)], 15)) == [Status.PASSED] * 15
    # The first burst cannot know. All retrying together would be refused 49 times.
    assert judge.statuses[429] <= 13 + 10
