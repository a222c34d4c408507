"""What replicas share through the database: memory, spend and limits."""

import asyncio
import json
import time
from collections import Counter
from datetime import date, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest
import sqlalchemy as sa

from tests.support.judge import StandInJudge, fault, garbage, no, yes
from tests.support.scoring import RELEVANCE, replica, score_many, statuses, turn, verdict_on
from tracejury.days import today
from tracejury.db.database import Database
from tracejury.db.queries.judge_spend import add_spend, spend_by_day, spend_of_run
from tracejury.db.tables.base import Text
from tracejury.db.tables.judge import judge_limits, judge_replies
from tracejury.db.tables.scoring import experiments, runs
from tracejury.judge.fleet_state import LEASE, FleetState
from tracejury.judge.fleet_store import LimitStore
from tracejury.judge.limits import Call, CallResult
from tracejury.settings import load_settings
from tracejury.spend import Spend
from tracejury.verdict import Status

SEOUL = ZoneInfo("Asia/Seoul")
PRICES = {"judge_input_price": 0, "judge_output_price": 1000}  # a reply costs 2 cents, at most $1.024


@pytest.fixture
def other_judge():
    with StandInJudge() as server:
        yield server


def address(server):
    return server.environment["TRACEJURY_JUDGE_API_BASE"]


def spent(db, run_id):
    with db.read() as connection:
        return spend_of_run(connection, run_id)


def is_paused(connection):
    return any(
        FleetState.model_validate_json(row.state).next_start
        for row in connection.execute(judge_limits.select())
    )


async def test_identical_requests_are_paid_once_also_at_once_on_several_replicas(judge, db):
    judge.delay = 0.1
    replicas = [replica(db) for _ in range(3)]
    verdicts = await asyncio.gather(*(verdict_on(scoring, turn()) for scoring in replicas * 3))
    assert {verdict.status for verdict in [*verdicts, await verdict_on(replica(db), turn())]} == {
        Status.PASSED
    }
    assert judge.calls == 1


async def test_force_asks_again_once_and_its_reply_is_the_one_remembered(judge, db):
    scoring = replica(db)
    await verdict_on(scoring, turn())
    judge.script, forced_at = (lambda request: no()), time.time()
    for options in ({"fresh_since": forced_at}, {"fresh_since": forced_at}, {}):
        assert (await verdict_on(scoring, turn(), **options)).status == Status.FAILED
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
    await score_many([replica(db)], 3, run_id="listed")
    tokens = judge.prompt_tokens
    await score_many([replica(db, judge_model="openai/private")], 2, run_id="unlisted")
    await score_many(
        [replica(db, judge_model="openai/own", judge_input_price=0, judge_output_price=5)], 1, run_id="given"
    )
    assert spent(db, "listed") == Spend(3, tokens, 60, pytest.approx((tokens * 0.15 + 60 * 0.6) / 1e6))
    assert (spent(db, "unlisted").calls, spent(db, "unlisted").cost_usd) == (2, None)
    assert spent(db, "given").cost_usd == pytest.approx(20 * 5 / 1e6)
    assert spent(db, "none") == Spend(0, 0, 0, 0)


def test_spend_is_summed_by_the_day_that_was_scored(db):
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


def test_a_commit_that_is_made_again_counts_nothing_twice(db):
    store, result = LimitStore(load_settings()), CallResult(Call("key", 0), 0, "run", Spend(1, 10, 2, 0.5))
    for _ in range(2):
        with db.write() as connection:
            store.exchange(connection, {1: result}, [], [])
    assert spent(db, "run") == Spend(1, 10, 2, 0.5)


async def test_calls_in_flight_reach_the_fleets_limit_and_never_pass_it(judge, db):
    judge.delay = 0.15
    results = await score_many([replica(db, judge_max_in_flight=5) for _ in range(3)], 15)
    assert statuses(results) == [Status.PASSED] * 15
    assert judge.peak_in_flight == 5


async def test_a_call_that_outlasts_the_lease_keeps_its_slot_and_is_paid_once(judge, sqlite):
    judge.script = lambda request: yes(delay=1.3 if request.number == 1 else 0)
    one, other = (replica(sqlite, lease=0.6, judge_max_in_flight=1) for _ in range(2))
    await asyncio.gather(score_many([one], 1), score_many([other], 2))
    assert (judge.calls, judge.peak_in_flight) == (2, 1)


async def test_a_cancelled_call_gives_its_slot_back(judge, sqlite):
    judge.script = lambda request: yes(delay=60 if request.number == 1 else 0)
    stopping = asyncio.create_task(score_many([replica(sqlite, judge_max_in_flight=1)], 3))
    while not judge.calls:  # noqa: ASYNC110
        await asyncio.sleep(0.01)
    stopping.cancel()
    async with asyncio.timeout(LEASE / 2):
        assert statuses(await score_many([replica(sqlite, judge_max_in_flight=1)], 1)) == [Status.PASSED]


async def test_requests_a_minute_are_spread_out_across_replicas(judge, sqlite):
    await score_many([replica(sqlite)], 1, first=99)
    began = time.monotonic()
    await score_many([replica(sqlite, judge_rpm=600) for _ in range(3)], 6)
    assert all(request.at - began >= n * 0.1 for n, request in enumerate(judge.requests[1:]))


async def test_a_spent_budget_defers_until_midnight_and_is_never_exceeded(judge, db):
    results = await score_many([replica(db, judge_daily_usd=1.09, **PRICES) for _ in range(2)], 8, run_id="r")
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
    refused = asyncio.create_task(score_many([replica(db)], 1))
    while not await db.reading(is_paused):  # noqa: ASYNC110
        await asyncio.sleep(0.01)
    await asyncio.gather(refused, score_many([replica(db)], 1, first=1))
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
    assert statuses(await score_many([replica(sqlite) for _ in range(3)], 15)) == [Status.PASSED] * 15
    # The first burst cannot know. All retrying together would be refused 49 times.
    assert judge.statuses[429] <= 13 + 10


async def test_each_judge_has_its_own_slots_budget_and_replies(judge, other_judge, db):
    judge.delay = other_judge.delay = 0.05
    limits = {"judge_max_in_flight": 1, "judge_daily_usd": 1.09, **PRICES}
    replicas = [replica(db, judge_api_base=address(each), **limits) for each in (judge, other_judge)]
    await asyncio.gather(*(score_many([scoring], 6) for scoring in replicas))
    assert [(each.calls, each.peak_in_flight) for each in (judge, other_judge)] == [(4, 1), (4, 1)]


@pytest.mark.parametrize("response", [fault(429, retry_after=30), fault(401)])
async def test_one_judges_429_or_outage_does_not_pause_another(judge, other_judge, sqlite, response):
    judge.script = lambda request: response
    troubled = asyncio.create_task(score_many([replica(sqlite)], 1))
    while not (troubled.done() or await sqlite.reading(is_paused)):  # noqa: ASYNC110
        await asyncio.sleep(0.01)
    async with asyncio.timeout(15):
        results = await score_many([replica(sqlite, judge_api_base=address(other_judge))], 3)
    assert (statuses(results), judge.calls) == ([Status.PASSED] * 3, 1)
    troubled.cancel()
    await asyncio.wait([troubled])


async def test_experiments_that_name_one_judge_share_its_budget_whatever_their_keys(judge, db):
    await score_many([replica(db, experiment="a", judge_api_key="a-key", **PRICES)], 3)
    await score_many(
        [replica(db, experiment="b", judge_api_key="b-key", judge_daily_usd=1.09, **PRICES)], 3, first=3
    )
    assert judge.calls == 4


async def test_the_lowest_budget_of_the_experiments_that_name_a_judge_holds_for_all(
    judge, sqlite, monkeypatch
):
    experiments = {
        "loose": {"language": "ko"},
        "strict": {"judge_daily_usd": 4.15, "timezone": "Asia/Tokyo"},
        "strictest": {"judge_daily_usd": 1.09, "timezone": "Europe/London"},
        "elsewhere": {"judge_model": "openai/gpt-4o", "judge_daily_usd": 0},
    }
    monkeypatch.setenv("TRACEJURY_EXPERIMENTS", json.dumps(experiments))
    results = await score_many([replica(sqlite, experiment="loose", **PRICES)], 6)
    assert judge.calls == 4
    assert ["Europe/London" in str(each.outage) for each in results if each.outage] == [True, True]


async def test_no_secret_of_the_judge_is_stored(judge, sqlite):
    url = address(judge).replace("://", "://me:made-up-password@")
    await score_many([replica(sqlite, judge_api_base=url, judge_api_key="made-up-key")], 1)
    with sqlite.read() as connection:
        stored = [connection.execute(table.select()).all() for table in (judge_limits, judge_replies)]
    assert stored[0]
    assert "made-up" not in str(stored)
    assert load_settings(judge_api_base=url).judge_id == load_settings().judge_id


async def test_a_reply_stored_without_an_address_serves_only_the_first_judge_to_ask(judge, other_judge, db):
    await verdict_on(replica(db), turn())
    with db.write() as connection:
        as_released = connection.scalar(sa.select(judge_replies.c.key)).partition(":")[2]
        connection.execute(judge_replies.update().values(key=as_released))
    for server in (judge, other_judge, judge):
        await verdict_on(replica(db, judge_api_base=address(server)), turn())
    assert (judge.calls, other_judge.calls) == (1, 1)


@pytest.mark.parametrize(("days_ago", "calls"), [(0, 1), (2, 4)])
async def test_the_days_spend_outlives_the_upgrade(judge, tmp_path, days_ago, calls):
    db = Database(f"sqlite:///{tmp_path / 'old.db'}")
    db.upgrade("0010")
    last = {"seen_at": time.time() - days_ago * 86400, "calls": {"out": 0.02}}
    with db.write() as connection:
        old = json.dumps({"spent_usd": 0.04, "replicas": {"a": last}})
        connection.execute(sa.text("INSERT INTO judge_gate VALUES (1, :old)"), {"old": old})
    db.upgrade()
    await score_many([replica(db, judge_daily_usd=1.09, **PRICES)], 6)
    db.close()
    assert judge.calls == calls
