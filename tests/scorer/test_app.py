"""A day's traces through a real NATS, a real MLflow and the stand-in judge."""

import json

from mlflow.entities import TraceInfo, TraceLocation, TraceState

from tests.support import judge as says
from tests.support.days import DAY, START, shown
from tests.support.proxy import Proxy
from tests.support.runtime import eventually, rows, runtime_for
from tests.support.traces import (
    finish_shape,
    log_raw,
    log_remote_parent,
    log_turn,
    log_turns,
    log_unfinished,
    new_trace_id,
    now_ms,
    span,
)
from tracejury.db.queries.accounting import of_day
from tracejury.db.tables import scoring as tables
from tracejury.service.runtime import Patience
from tracejury.settings import load_settings
from tracejury.tracking.client import MlflowStore
from tracejury.tracking.trace import Assessment
from tracejury_cli.scoring_days import fetch_only, retry_traces
from tracejury_fetcher.app import DayOrder
from tracejury_reporter.explanation import explain
from tracejury_scorer import outcome
from tracejury_scorer.app import scorer_service

BY_CODE = {"tool_response_ok", "numeric_grounding", "pii_leak", "tool_calls", "llm_calls"}
BY_JUDGE = {"relevance_to_query", "compliance"}


def questions(store, experiment, count):
    return [
        log_turn(store, experiment, START + n, question=f"질문 {'가나다라마바사아자차'[n]}")
        for n in range(count)
    ]


async def test_verdicts_reach_the_trace_the_run_and_the_summary(db, run, judge, store, experiment):
    good = log_turn(store, experiment, START, latency_ms=1200)
    bad = log_turn(
        store, experiment, START + 1, answer="99,000원입니다.", tools=[("get_price", {}, {"ok": False})]
    )
    silent = log_raw(store, experiment, [span("healthcheck", at_ms=START + 2)])
    summary = await run(db=db)
    assert (summary.accounting.scored, summary.accounting.skipped.total(), summary.is_clean) == (2, 1, True)
    assert shown(store, good) == dict.fromkeys(BY_CODE | BY_JUDGE, True) | {"latency_ms": 1200}
    assert set(shown(store, bad)) == BY_CODE | BY_JUDGE
    assert [(each.trace_id, set(each.reasons)) for each in summary.worst] == [
        (bad, {"numeric_grounding", "tool_response_ok"})
    ]
    assert [store.info(each).tags.get("agent.review") for each in (good, silent)] == [summary.run_id, None]
    logged = store.client.get_run(summary.run_id)
    assert (logged.info.status, logged.data.tags["judge_status"]) == ("FINISHED", "ok")
    assert logged.data.metrics["numeric_grounding/mean"] == 0.5
    assert logged.data.metrics["latency_ms/mean"] == 1200
    assert "total_tokens/mean" not in logged.data.metrics
    linked = store.client.search_traces(locations=[experiment.id], run_id=summary.run_id, include_spans=False)
    assert {each.info.trace_id for each in linked} == {good, bad}

    paid = judge.calls
    again = await run(db=db)
    assert (again.run_id, again.accounting.found, again.accounting.scored, judge.calls) == (None, 3, 0, paid)


async def test_force_leaves_one_verdict_per_scorer_and_peoples_assessments_alone(
    run, judge, store, experiment, sqlite
):
    trace_id = log_turn(store, experiment, START, tags={"agent.review": "a script's run"})
    for name, source in (("a", "LLM_JUDGE"), ("b", "LLM_JUDGE"), ("c", "HUMAN")):
        store.add_assessment(trace_id, Assessment(trace_id + name, "compliance", "yes", None, source, name))
    await run(DayOrder(DAY, force=True))
    judge.script = lambda _: says.no()
    summary = await run(DayOrder(DAY, force=True))
    info = store.info(trace_id)
    assert sorted(
        (each.source_type, each.value)
        for each in info.assessments
        if each.name == "compliance" and each.valid
    ) == [
        ("HUMAN", "yes"),
        ("LLM_JUDGE", False),
    ]
    ours = [each for each in info.assessments if each.name in BY_CODE | BY_JUDGE and each.metadata]
    assert {each.metadata["mlflow.assessment.sourceRunId"] for each in ours} == {summary.run_id}
    assert len(rows(sqlite, tables.verdict_history, tables.verdict_history.c.scorer == "compliance")) == 1


async def test_one_changed_word_in_the_rules_redoes_that_scorer_alone(run, judge, store, experiment):
    (trace_id,) = questions(store, experiment, 1)
    await run(DayOrder(DAY, rules=["Never promise a return."]))
    judge.reset()
    judge.script = lambda _: says.no()
    summary = await run(DayOrder(DAY, rules=["Never mention a return."]))
    assert ["Never mention" in request.text for request in judge.requests] == [True]
    assert {each.scorer: (each.passed, each.failed) for each in summary.tallies}["compliance"] == (0, 1)
    assert (shown(store, trace_id)["compliance"], shown(store, trace_id)["relevance_to_query"]) == (
        False,
        True,
    )


async def test_without_the_judge_code_verdicts_are_kept_and_only_the_rest_is_paid_later(
    run, judge, store, experiment
):
    ids = questions(store, experiment, 3)
    judge.script = lambda _: says.fault(401, "Incorrect API key")
    summary = await run()
    assert (summary.accounting.pending, summary.is_clean) == (3, False)
    assert set(shown(store, ids[0])) == BY_CODE
    assert "agent.review" not in store.info(ids[0]).tags
    tags = store.client.get_run(summary.run_id).data.tags
    assert (tags["judge_status"], "Incorrect API key" in tags["judge_error"]) == ("unavailable", True)

    judge.reset()
    judge.script = lambda _: says.yes()
    summary = await run()
    assert (summary.accounting.scored, judge.calls) == (3, 6)
    assert store.info(ids[0]).tags["agent.review"] == summary.run_id


async def test_with_no_judge_traces_count_as_scored_and_a_judges_verdicts_survive(
    run, judge, store, experiment, monkeypatch
):
    (trace_id,) = questions(store, experiment, 1)
    summary = await run(judge_model="")
    assert (summary.accounting.scored, summary.is_clean, summary.judge.status) == (1, True, "not_configured")
    assert "agent.review" not in store.info(trace_id).tags
    assert (await run(judge_model="")).run_id is None
    assert (await run()).judge.status == "ok"
    await run(DayOrder(DAY, force=True), judge_model="")
    judge.script = lambda _: says.fault(401)
    assert (await run(DayOrder(DAY, force=True))).accounting.pending == 1
    assert set(shown(store, trace_id)) == BY_CODE | BY_JUDGE


async def test_a_verdict_that_keeps_erring_is_never_a_score_and_ends_set_aside(
    run, judge, store, experiment, sqlite, nats, monkeypatch
):
    monkeypatch.setattr(outcome, "MAX_ERRORED_ROUNDS", 2)
    garbled, _ = questions(store, experiment, 2)
    judge.script = lambda request: says.garbage() if "질문 가" in request.text else says.yes()
    summary = await run()
    relevance = next(each for each in summary.tallies if each.scorer == "relevance_to_query")
    assert (relevance.rate, relevance.errored, summary.accounting.pending) == (1, 1, 1)
    assert list((await run()).set_aside) == [garbled]
    assert (await run()).run_id is None

    judge.script = lambda _: says.yes()
    async with runtime_for(sqlite, nats, store) as runtime:
        count, (summary,) = await retry_traces(runtime, None)
    assert (count, summary.accounting.scored, summary.is_clean) == (1, 2, True)


async def test_a_misspelt_answer_path_says_which_spans_exist_and_fixing_it_scores(run, store, experiment):
    log_raw(store, experiment, finish_shape(START))
    summary = await run(answer_path="finsh.outputs.final_response")
    (cause,) = summary.causes
    assert all(word in cause.example for word in ("no answer found at finsh", "get_price", "finish"))
    assert (await run()).accounting.scored == 1


async def test_a_trace_past_the_limit_is_refused_with_its_size(run, store, experiment):
    large = log_turn(store, experiment, START, tools=[("search", {}, "x" * 1_200_000)])
    questions(store, experiment, 1)
    summary = await run(max_trace_mb=1)
    assert summary.accounting.scored == 1
    assert "MB; the limit (max_trace_mb) is 1 MB" in summary.set_aside[large]


async def test_an_unreadable_trace_is_listed_and_lost_replies_leave_no_duplicates(
    run, store, experiment, mlflow_url, sqlite
):
    broken, fine = questions(store, experiment, 2)

    def fault(method, path):
        if broken in path:
            return "refuse"
        return "drop reply" if method == "POST" and path.endswith("/assessments") else None

    with Proxy(mlflow_url, fault) as proxy:
        summary = await run(store=MlflowStore(proxy.url))
    assert list(summary.set_aside) == [broken]
    assert set(shown(store, fine)) == BY_CODE
    with sqlite.read() as connection:
        assert "could not read the spans" in explain(connection, load_settings(), broken)["sentence"]


async def test_when_mlflow_goes_down_the_run_stops_and_the_next_one_finishes(
    run, store, experiment, mlflow_url
):
    ids, down = questions(store, experiment, 2), []

    def fault(_method, path):
        down.extend([path] * path.endswith("/assessments"))
        return "refuse" if down else None

    with Proxy(mlflow_url, fault) as proxy:
        summary = await run(store=MlflowStore(proxy.url), patience=Patience(stall_seconds=0.2))
    assert (summary.is_clean, summary.accounting.failed) == (False, 0)
    assert (await run()).is_clean
    assert [set(shown(store, each)) for each in ids] == [BY_CODE] * 2


async def test_an_unfinished_trace_is_scored_only_with_an_answer_and_after_silence(run, store, experiment):
    log_remote_parent(store, experiment, START)
    chat = [{"role": "user", "content": "가격?"}], [{"role": "assistant", "content": "모릅니다."}]
    agent = span("agent", "0000000000003039", "AGENT", *chat, START + 1)
    log_raw(store, experiment, [agent, span("still at work", agent, at_ms=now_ms())])
    log_unfinished(store, experiment, START + 2)
    _, finish = log_unfinished(store, experiment, START + 3)
    accounting = (await run()).accounting
    assert (accounting.scored, accounting.pending) == (1, 3)
    finish()
    accounting = (await run(patience=Patience(quiet_seconds=0))).accounting
    assert (accounting.scored, accounting.skipped["never_finished"], accounting.pending) == (2, 1, 0)


def declare(store, experiment, trace_id, at_ms, spans):
    """Stores the trace's own record, which an exporter sends apart from its spans."""
    declared = {
        "mlflow.trace.sizeStats": json.dumps({"num_spans": spans}),
        "mlflow.trace_schema.version": "3",
    }
    location = TraceLocation.from_experiment_id(experiment.id)
    store.tracing.start_trace(TraceInfo(trace_id, location, at_ms, TraceState.OK, trace_metadata=declared))


async def test_a_trace_whose_spans_are_on_their_way_is_pending_and_read_as_it_is_once_quiet(
    run, store, experiment
):
    root, tool, finish = finish_shape(START)
    arriving = log_raw(store, experiment, [root, tool])
    declare(store, experiment, arriving, START, 3)
    declare(
        store, experiment, log_raw(store, experiment, finish_shape(START + 1)), START + 1, 4
    )  # one is lost
    declare(store, experiment, new_trace_id(), START + 2, 1)  # none has come
    accounting = (await run()).accounting
    assert (accounting.scored, accounting.pending, accounting.found) == (1, 2, 3)
    log_raw(store, experiment, [finish], trace_id=arriving)
    await run()
    assert shown(store, arriving)["numeric_grounding"] is True


async def test_personal_data_reaches_neither_judge_nor_database(run, judge, store, experiment, sqlite):
    record = {"phone": "010-2345-6789", "account_no": "110234567890", "padding": "x" * 9000}
    answer = "010-2345-6789, 그리고 110234567890입니다."
    log_turn(
        store,
        experiment,
        START,
        question="kim@example.com 정보",
        answer=answer,
        tools=[("customer", {}, record)],
    )
    await run()
    stored = str([rows(sqlite, table) for table in tables.metadata.sorted_tables])
    for text in (stored, *(request.text for request in judge.requests)):
        assert [raw for raw in ("2345-6789", "kim@example.com", "110234567890") if raw in text] == []
    assert "[phone:" in stored


async def test_always_on_replicas_come_back_to_pending_traces(db, nats, judge, store, experiment):
    (trace_id,) = log_turns(store, experiment, [START])
    judge.script = lambda request: says.garbage() if request.number == 1 else says.yes()

    def make_due():
        with db.write() as connection:
            connection.execute(
                tables.traces.update().where(tables.traces.c.state == "pending").values(retry_at=0)
            )
        return "agent.review" in store.info(trace_id).tags

    async with runtime_for(db, nats, store, experiment=experiment.name) as runtime:
        await fetch_only(runtime, DayOrder(DAY))
        async with scorer_service(runtime).running():
            await eventually(make_due)
    with db.read() as connection:
        assert (of_day(connection, experiment.id, DAY).scored, judge.calls) == (1, 3)


async def test_the_judge_sees_no_more_traces_at_once_than_allowed(run, judge, store, experiment):
    questions(store, experiment, 6)
    judge.delay = 0.3
    await run(judge_parallel=2)
    assert judge.peak_in_flight == 4  # two judge scorers each


async def test_a_verdict_on_text_that_is_now_read_differently_does_not_stand(run, judge, store, experiment):
    root, tool, finish = finish_shape(START)
    trace_id = log_raw(
        store, experiment, [root, tool, finish, span("draft", root, outputs={"text": "초안"}, at_ms=START)]
    )
    await run(answer_path="draft.outputs.text")
    judge.script = lambda _: says.fault(401)
    assert (await run()).accounting.pending == 1
    assert set(shown(store, trace_id)) & BY_JUDGE == set()
