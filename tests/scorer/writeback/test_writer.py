"""What a real MLflow counts after we have written to it."""

import pytest

from tests.support import judge as says
from tests.support.days import DAY, START, shown
from tests.support.runtime import runtime_for
from tests.support.traces import log_turn, new_trace_id
from tracejury.errors import BadInput
from tracejury.scorers.selection import is_sampled, select_scorers
from tracejury.settings import load_settings
from tracejury.tracking.trace import REVIEW_TAG, Assessment
from tracejury_cli.scoring_days import fetch_only
from tracejury_fetcher.app import DayOrder
from tracejury_reporter.summary import day_summary
from tracejury_scorer.writeback.changes import MARKER

FORCE = DayOrder(DAY, force=True)
EFFICIENCY = "tool_call_efficiency"
OTHER_JUDGES = ["relevance_to_query", "compliance"]


def assess(store, trace_id, suffix, name, value, source="LLM_JUDGE", **fields):
    store.add_assessment(
        trace_id, Assessment(trace_id + suffix, name, value, "why", source, suffix, **fields)
    )
    return trace_id + suffix


def named(store, trace_id, name):
    return {each.id: each for each in store.info(trace_id).assessments if each.name == name}


async def test_another_programs_assessment_is_overridden_and_comes_back_when_ours_goes(
    run, store, experiment
):
    trace_id = log_turn(store, experiment, START)
    assess(store, trace_id, "a", "numeric_grounding", "theirs")
    assess(store, trace_id, "b", EFFICIENCY, "theirs")  # ours is not applicable
    assert (await run()).overridden == 1
    assert [shown(store, trace_id)[name] for name in ("numeric_grounding", EFFICIENCY)] == [True, "theirs"]

    assess(store, trace_id, "c", "numeric_grounding", "theirs again")
    assess(store, trace_id, "d", "pii_leak", "later than ours")
    assert (await run(FORCE)).as_json()["overridden"] == 3
    counted = shown(store, trace_id)
    assert (counted["numeric_grounding"], counted["pii_leak"]) == (True, True)

    assert (await run(FORCE, scorers_off=["numeric_grounding"])).overridden == 1
    revived = named(store, trace_id, "numeric_grounding").values()
    assert {(each.value, each.rationale, each.valid) for each in revived} == {
        ("theirs", "why", True),
        ("theirs again", "why", True),
    }
    assert named(store, trace_id, MARKER) == {}


async def test_an_override_of_ours_stands_through_later_runs(run, store, experiment):
    trace_id = log_turn(store, experiment, START)
    theirs = assess(store, trace_id, "a", "numeric_grounding", "theirs")
    await run()
    (ours,) = named(store, trace_id, "numeric_grounding").keys() - {theirs}
    person = assess(store, trace_id, "b", "numeric_grounding", False, "HUMAN", overrides=ours)
    # mlflow.override_feedback names CODE as its source unless told otherwise.
    (leak,) = named(store, trace_id, "pii_leak").values()
    script = assess(
        store, trace_id, "c", "pii_leak", False, "CODE", overrides=leak.id, metadata=leak.metadata
    )
    for off in ([], ["numeric_grounding", "pii_leak"]):
        await run(FORCE, scorers_off=off)
        for name, standing in (("numeric_grounding", person), ("pii_leak", script)):
            assert [each.id for each in named(store, trace_id, name).values() if each.valid] == [standing]


def day_of_five(store, experiment):
    """One repeats a call, which code fails. The judge passes the other four."""

    def calls(number):
        return [("get_price", {"stock": each}, {"price": 71500}) for each in ("A", "AB"[bool(number)])]

    return [log_turn(store, experiment, START + n, question=f"질문 {n}", tools=calls(n)) for n in range(5)]


def efficiency(store, ids, summary):
    """By the summary, by the run's metric, and as MLflow's dashboard counts it."""
    counted = [said[EFFICIENCY] for each in ids if EFFICIENCY in (said := shown(store, each))]
    metrics = store.client.get_run(summary.run_id).data.metrics
    rate = summary.as_json()["scorers"][EFFICIENCY]["rate"]
    return rate, metrics.get(f"{EFFICIENCY}/mean"), sum(counted) / len(counted) if counted else None


async def test_no_rate_is_made_of_one_sides_verdicts_when_the_judge_fails_part_way(
    db, run, judge, store, experiment
):
    ids = day_of_five(store, experiment)
    judge.script = lambda request: says.yes() if request.number == 1 else says.fault(401)
    summary = await run(db=db, scorers_off=OTHER_JUDGES, judge_parallel=1)
    assert (summary.accounting.pending, summary.unwritten) == (3, 0)
    assert efficiency(store, ids, summary) == (None, None, None)

    judge.script = lambda _: says.yes()
    summary = await run(db=db, scorers_off=OTHER_JUDGES)
    assert efficiency(store, ids, summary) == (None, None, 0.8)  # this run's three would read 100%
    assert (await db.reading(day_summary, experiment, DAY)).as_json()["scorers"][EFFICIENCY]["rate"] == 0.8


async def test_without_a_judge_mlflow_gets_none_of_codes_side(run, judge, store, experiment):
    ids = day_of_five(store, experiment)
    summary = await run(judge_model="")
    assert efficiency(store, ids, summary) == (None, None, None)
    assert list(summary.worst[0].reasons) == [EFFICIENCY]
    assert efficiency(store, ids, await run()) == (0.8, 0.8, 0.8)


async def test_a_sample_holds_both_sides_of_the_same_traces(run, judge, store, experiment):
    ids = [new_trace_id() for _ in range(100)]
    inside, outside = ([each for each in ids if is_sampled(each, 0.5) == wanted] for wanted in (True, False))
    for trace_id, second in zip([*inside[:2], *outside[:2]], "ABAA", strict=True):
        tools = [("get_price", {"stock": each}, {"price": 71500}) for each in ("A", second)]
        log_turn(store, experiment, START, trace_id=trace_id, tools=tools)
    logged, sampling = [*inside[:2], *outside[:2]], {"sample_rates": {EFFICIENCY: 0.5}}
    await run(judge_model="")
    assert efficiency(store, logged, await run(FORCE, **sampling)) == (0.5, 0.5, 0.5)


async def test_mlflow_scorers_limits_the_assessments_and_a_change_of_it_scores_nothing_again(
    db, nats, run, judge, store, experiment
):
    trace_id = log_turn(store, experiment, START)
    first = await run(db=db, mlflow_scorers="pass_fail")
    narrow, calls = shown(store, trace_id), judge.calls
    assert {type(each) for each in narrow.values()} == {bool}
    assert store.info(trace_id).tags[REVIEW_TAG] == first.run_id
    measured = {name.removesuffix("/mean") for name in store.client.get_run(first.run_id).data.metrics}

    assert (await run(db=db)).is_clean
    assert shown(store, trace_id).keys() == measured > narrow.keys()

    (leak,) = named(store, trace_id, "pii_leak")
    assess(store, trace_id, "a", "pii_leak", False, "HUMAN", overrides=leak)
    number = min(measured - narrow.keys())
    assert (await run(db=db, mlflow_scorers=["compliance", number])).is_clean
    assert shown(store, trace_id).keys() == {"compliance", number}
    assert leak in named(store, trace_id, "pii_leak")
    assert judge.calls == calls

    async with runtime_for(
        db, nats, store, experiment=experiment.name, mlflow_scorers=f"compliance,{number}"
    ) as runtime:
        (again,) = await fetch_only(runtime, DayOrder(DAY))
    assert (again.run_id, again.unwritten) == (None, 0)


def test_mlflow_scorers_is_set_for_each_experiment_and_refuses_a_misspelling(monkeypatch):
    monkeypatch.setenv(
        "TRACEJURY_EXPERIMENTS", '{"a": {"mlflow_scorers": "none"}, "b": {"mlflow_scorers": "pass-fail"}}'
    )
    settings = load_settings()
    assert select_scorers(settings).mirrors("compliance", "passed")
    assert not select_scorers(settings.for_experiment("a")).mirrors("compliance", "passed")
    with pytest.raises(BadInput, match=r"mlflow_scorers.*pass_fail"):
        select_scorers(settings.for_experiment("b"))
