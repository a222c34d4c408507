import asyncio
import threading
from contextlib import AsyncExitStack
from datetime import timedelta
from zoneinfo import ZoneInfo

import pytest
import sqlalchemy as sa

from tests.support.days import DAY
from tests.support.judge import garbage, no, yes
from tests.support.runtime import eventually, rows, runtime_for, unconnected
from tests.support.traces import log_turn, now_ms
from tracejury.days import bounds_ms, day_of
from tracejury.db.queries import conversations
from tracejury.db.tables.judge import judge_replies
from tracejury.db.tables.scoring import traces, verdict_history, verdicts, work
from tracejury.erasure import erasing
from tracejury.erasure.marks import Kind
from tracejury.errors import BadInput
from tracejury.scorers.selection import is_sampled
from tracejury.settings import load_settings
from tracejury.tracking.trace import SESSION_KEY
from tracejury_cli.scoring_days import retry_traces
from tracejury_fetcher.app import DayOrder, fetch_days
from tracejury_fetcher.dry_run import dry_run
from tracejury_reporter.explanation import explain
from tracejury_scorer.app import scorer_service

GOAL = "conversation_completeness"
OFF = {"scorers_off": ["relevance_to_query", "compliance", "tool_call_efficiency"]}
ON = {**OFF, "scorers_on": [GOAL]}
SEOUL, NEXT_DAY = ZoneInfo("Asia/Seoul"), DAY + timedelta(days=1)
MIDNIGHT = bounds_ms(DAY, SEOUL)[1]


@pytest.fixture
def log(store, experiment):
    """Logs a turn with no history, so many minutes from the midnight that ends DAY."""

    def log(conversation, question, minutes, start=MIDNIGHT, **fields):
        at = start + int(minutes * 60_000)
        return log_turn(store, experiment, at, question=question, conversation_id=conversation, **fields)

    return log


def ruled(db):
    return {row.trace_id: row.status for row in rows(db, verdicts, verdicts.c.scorer == GOAL)}


def asked(request):
    earlier = request.evidence.get("earlier", [])
    return [*(each["user"] for each in earlier if "user" in each), request.evidence["question"]]


def in_mlflow(store, trace_id):
    return [each for each in store.info(trace_id).assessments if each.name == GOAL]


def told(db, trace_id, **settings):
    with db.read() as connection:
        return explain(connection, load_settings(**ON, **settings), trace_id)["conversation"]


async def test_a_run_judges_each_conversation_once_and_pays_again_only_when_forced(
    run, log, judge, db, store, experiment
):
    judge.script = lambda request: no("Ignored.") if "b2" in request.text else yes()
    log("a", "Call me on 010-2345-6789.", -600), log("a", "a2", -599), log("b", "b1", -500)
    a, b, alone = log("a", "a3", -100), log("b", "b2", -499), log(None, "alone", -50)
    preview = dry_run(unconnected(db, store, experiment=experiment.name, **ON), DayOrder(DAY))
    summary = await run(db=db, **ON)
    assert ruled(db) == {a: "passed", b: "failed"}
    assert sorted(len(asked(each)) for each in judge.requests) == [2, 3]
    assert not any("2345" in each.text for each in judge.requests)
    assert preview["judge"]["calls"] == summary.spend.calls == 2
    assert (summary.accounting.found, summary.accounting.scored, summary.conversations.judged) == (6, 6, 2)
    assert summary.is_clean
    assert summary.as_json()["scorers"][GOAL]["rate"] == 0.5
    assert [(each.value, each.metadata[SESSION_KEY]) for each in in_mlflow(store, b)] == [(False, "b")]
    assert (told(db, a)["state"], told(db, alone)["state"]) == ("judged", "none")

    assert (await run(db=db, **ON)).run_id is None
    assert judge.calls == 2
    await run(DayOrder(DAY, force=True), db=db, **ON)
    assert (judge.calls, len(ruled(db)), len(in_mlflow(store, b))) == (4, 2, 1)
    await run(DayOrder(DAY, force=True), db=db, **OFF)
    assert (ruled(db), in_mlflow(store, b)) == ({}, [])


async def test_a_verdict_is_replaced_across_midnight_and_after_a_late_middle_turn(
    run, log, judge, sqlite, store
):
    first = log("c", "one", -120)
    await run(**ON)
    assert ruled(sqlite) == {first: "passed"}
    last = log("c", "three", 60)
    await run(DayOrder(NEXT_DAY), **ON)
    assert (ruled(sqlite), in_mlflow(store, first)) == ({last: "passed"}, [])
    judge.script = lambda request: no()
    log("c", "two", -90)
    await run(**ON)
    assert (ruled(sqlite), [each.value for each in in_mlflow(store, last)]) == ({last: "failed"}, [False])
    assert [*map(asked, judge.requests)] == [["one"], ["one", "three"], ["one", "two", "three"]]


async def test_a_conversation_cut_by_midnight_is_not_judged_by_its_first_half(run, log, judge, sqlite):
    first, last, ended = log("c", "one", -1), log("c", "two", 1), log("d", "only", -1)
    assert (await run(**ON)).is_clean
    assert ruled(sqlite) == {first: "not_assessable", ended: "passed"}
    await run(DayOrder(NEXT_DAY), **ON)
    assert (ruled(sqlite), judge.calls) == ({last: "passed", ended: "passed"}, 2)


async def test_scorers_switched_on_later_judge_whole_sampled_conversations(run, log, judge, sqlite):
    kept, left = (next(n for n in map(str, range(99)) if is_sampled(n, 0.5) == want) for want in (1, 0))
    ids = [log(each, f"q{at}", at, number=1 + at % 2) for each in (kept, left) for at in (-100, -99)]
    reused = log(kept, "another user's", -60, number=1)
    await run(**OFF)
    assert told(sqlite, ids[0])["state"] == "not_judged"
    await run(**ON, sample_rates={GOAL: 0.5})
    assert set(ruled(sqlite)) == {ids[1], reused}
    assert judge.calls == 2
    assert told(sqlite, ids[2], sample_rates={GOAL: 0.5})["state"] == "not_sampled"


async def test_an_id_that_thousands_of_traces_share_makes_no_more_work(run, log, judge, db):
    first = log("default", "one", -200)
    await run(db=db, **ON)
    (row,) = rows(db, traces)
    copies = [{**row._asdict(), "id": f"tr-{n}", "day": DAY - timedelta(9)} for n in range(2_000)]
    with db.write() as connection:
        connection.execute(traces.insert(), copies[1:])
        assert not conversations.crowded(connection, traces.c.id == first)
        connection.execute(traces.insert(), copies[0])
    late, other = log("default", "two", -100), log("its own", "three", -100)
    assert (await run(db=db, **ON)).is_clean
    assert (set(ruled(db)), judge.calls) == ({first, other}, 2)
    assert "Over 2,000 traces have this id" in told(db, late)["sentence"]
    assert (await run(db=db, **ON)).run_id is None


async def test_an_errored_verdict_leaves_the_conversation_pending_until_it_is_retried(
    run, log, judge, sqlite, nats, store, experiment
):
    judge.script, last = lambda request: garbage(), log("c", "one", -100)
    summary = await run(**ON)
    assert (summary.is_clean, summary.conversations.pending, summary.accounting.scored) == (False, 1, 1)
    assert told(sqlite, last)["state"] == "pending"
    assert (await run(**ON)).conversations.pending == 1
    assert judge.calls == 2
    judge.script = lambda request: yes()
    async with runtime_for(sqlite, nats, store, experiment=experiment.name, **ON) as runtime:
        _, (summary,) = await retry_traces(runtime, None)
    assert summary.is_clean
    assert ruled(sqlite) == {last: "passed"}


async def test_a_spent_budget_holds_conversations_back_too(run, log, judge):
    log("c", "one", -100)
    summary = await run(**ON, judge_daily_usd=1e-9)
    assert (summary.conversations.pending, summary.judge.status, judge.calls) == (1, "budget_spent", 0)


async def test_replicas_wait_for_quiet_and_drop_a_verdict_that_a_new_turn_overtakes(
    log, judge, db, nats, store, experiment
):
    settings, began = {**ON, "experiment": experiment.name}, now_ms() - 5000
    today, overtaken = DayOrder(day_of(began, SEOUL)), threading.Event()
    judge.script = lambda request: yes() if overtaken.wait(30) else no()

    async def fetch_and_wait_for(trace_id):
        await fetch_days(runtime, today, waited_for=False)
        # A fetch may queue the earlier turn again, and each turn that is scored starts the wait anew.
        await eventually(lambda: not rows(db, traces, traces.c.state == "queued"))
        assert rows(db, traces, traces.c.id == trace_id)
        assert len(rows(db, work, conversations.ITS_WORK)) == 1

    def go_quiet():
        with db.write() as connection:
            connection.execute(work.update().where(conversations.ITS_WORK).values(due_at=began / 1000))

    async with AsyncExitStack() as stack:
        for _ in range(2):
            runtime = await stack.enter_async_context(runtime_for(db, nats, store, **settings))
            await stack.enter_async_context(scorer_service(runtime).running())
        await fetch_and_wait_for(first := log("c", "one", 0, began))
        assert (told(db, first)["state"], judge.calls) == ("waiting", 0)
        await asyncio.to_thread(go_quiet)
        await eventually(lambda: judge.calls)
        await fetch_and_wait_for(last := log("c", "two", 0.01, began))
        overtaken.set()
        await asyncio.to_thread(go_quiet)
        await eventually(lambda: not rows(db, work, conversations.ITS_WORK))
    assert (ruled(db), [*map(asked, judge.requests)]) == ({last: "passed"}, [["one"], ["one", "two"]])
    assert {row.state for row in rows(db, traces, sa.true())} == {"scored"}


async def test_a_turn_that_is_erased_while_the_judge_reads_it_leaves_nothing_behind(run, log, judge, sqlite):
    secret, last = log("c", "my secret", -100), log("c", "two", -99)

    def erase_meanwhile(request):
        if "secret" not in request.text:
            return yes()
        with sqlite.write() as connection:
            subjects = erasing.stored_subjects(connection, traces.c.id == secret)
            erasing.erase_traces(connection, load_settings(), subjects, Kind.TRACE)
        return no("They told a secret.")

    judge.script = erase_meanwhile
    await run(**ON)
    assert (ruled(sqlite), [*map(asked, judge.requests)]) == (
        {last: "passed"},
        [["my secret", "two"], ["two"]],
    )
    assert "secret" not in str([rows(sqlite, each) for each in (verdicts, verdict_history, judge_replies)])


async def test_a_scorer_for_golden_cases_is_refused_before_anything_is_fetched(run, sqlite, log):
    log("c", "one", -100)
    with pytest.raises(BadInput, match="correctness needs a golden case's expectations"):
        await run(scorers_on=["correctness"])
    assert not rows(sqlite, traces)
