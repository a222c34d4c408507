"""Finding the trace that the agent made itself, and keeping it out of production."""

import threading
import time

import pytest

from tests.support.agent import chat, fault
from tests.support.runtime import rows, runtime_for
from tests.support.traces import finish_shape, log_raw, new_trace_id, now_ms, span
from tracejury.days import today
from tracejury.db.queries.accounting import of_day
from tracejury.db.tables import scoring as tables
from tracejury.errors import BadInput
from tracejury.settings import load_settings
from tracejury.tracking.trace import TraceInfo
from tracejury_cli.scoring_days import score_days
from tracejury_cli.views.golden_run import show_golden
from tracejury_fetcher.app import DayOrder
from tracejury_runner.matching import Call, Clues, by_question


def shown(store, trace_id):
    return {each.name: each.value for each in store.info(trace_id).assessments}


async def test_the_agents_trace_is_scored_with_the_answer_that_it_returned(
    run, case, agent, store, experiment
):
    elsewhere = store.experiment(f"{experiment.name}-agent", create=True)
    made = {}

    def script(request):
        how = request.question.removeprefix("질문 ")
        trace_id = made[how] = new_trace_id()
        spans = finish_shape(now_ms(), "asked in other words", "a draft", ms=1)
        if how == "body":
            log_raw(store, elsewhere, spans, trace_id=trace_id)
            return chat("42", trace_id=trace_id)
        if how == "late":
            threading.Timer(1.2, log_raw, (store, experiment, spans, None, trace_id)).start()
            return chat("42", headers={"x-mlflow-trace-id": trace_id})
        if how == "propagated":
            _, trace, parent, _ = request.headers["traceparent"].split("-")
            tool = span("get_price", parent, "TOOL", {}, {}, at_ms=now_ms())
            made[how] = log_raw(store, experiment, [tool], trace_id=f"tr-{trace}")
        elif how == "private":
            log_raw(store, experiment, spans, {"request": request.headers["x-request-id"]}, trace_id)
            return chat("010-2345-6789")
        else:
            log_raw(store, experiment, spans, {"session": request.headers["x-conversation-id"]}, trace_id)
        return chat("42")

    agent.script = script
    wanted = {"expected_tools": ("get_price",)}
    cases = [case(how, **wanted) for how in ("body", "late", "propagated", "session")]
    outcome = await run([*cases, case("private", "010-2345-6789", **wanted)], agent_trace_wait=60)
    assert {each.case_id: (each.success, each.trace_ids) for each in outcome.report.attempts} == {
        how: (True, [trace_id]) for how, trace_id in made.items()
    }
    for trace_id in made.values():
        info = store.info(trace_id)
        assert (info.state, info.tags["agent.eval"]) == ("OK", outcome.report.run.id)
        assert {"exact_match": True, "expected_tools_called": True}.items() <= shown(store, trace_id).items()


async def test_a_silent_agents_traces_are_found_by_question_and_users_are_left_alone(
    run, case, agent, store, experiment
):
    users = [log_raw(store, experiment, finish_shape(now_ms() - 60_000, "질문 a"))]
    own = []

    def script(request):
        own.append(log_raw(store, experiment, finish_shape(now_ms(), request.question, ms=1)))
        users.append(log_raw(store, experiment, finish_shape(now_ms(), f"{request.question} 자세히")))
        if request.question == "질문 cached":
            return chat("42", trace_id=users[0])
        return chat("42") if request.question == "질문 a" else fault(500)

    agent.script = script
    outcome = await run([case("a"), case("fails"), case("cached")], agent_parallel=1)
    assert outcome.report.by_case["a"][0].trace_ids == own[:1]
    assert [each for each in own + users if "agent.eval" in store.info(each).tags] == own


@pytest.mark.parametrize(
    ("traces", "is_taken"),
    [
        ([("42", {})], True),
        ([("42", {"user_id": "kim"})], False),
        ([("42", {"session_id": "chat-7"})], False),
        ([("42", {}), ("42", {})], False),
        ([("it was 71,500", {})], False),
    ],
    ids=["its own", "a user's", "a conversation's", "one of two", "another answer"],
)
async def test_a_trace_with_the_same_question_is_taken_only_if_it_can_be_nobody_elses(
    run, case, agent, store, experiment, capsys, traces, is_taken
):
    made = []

    def script(request):
        for answer, tags in traces:
            made.append(log_raw(store, experiment, finish_shape(now_ms(), "질문 a", answer, ms=1), tags))
        return chat("42")

    agent.script = script
    outcome = await run([case("a", expected_tools=("get_price",))])
    assert outcome.report.attempts[0].success is (is_taken or None)
    assert any("agent.eval" in store.info(each).tags for each in made) == is_taken
    show_golden(outcome)
    assert ("No trace of the agent's own" in capsys.readouterr().out) != is_taken


@pytest.mark.parametrize(
    ("names", "early_ms", "answer"),
    [("ab", 0, "42"), ("a", 700, "42"), ("aLM", 0, "it was 71,500")],
    ids=["the only trace of the run", "just before the call", "beside linked traces"],
)
async def test_an_anonymous_user_who_asks_the_same_at_that_moment_keeps_their_trace(
    run, case, agent, store, experiment, names, early_ms, answer
):
    users = []

    def script(request):
        spans = finish_shape(now_ms() - early_ms, request.question, answer, ms=1)
        if request.question[-1].isupper():
            return chat("42", trace_id=log_raw(store, experiment, spans))
        if request.question == "질문 a":
            users.append(log_raw(store, experiment, spans))
        return chat("42")

    agent.script = script
    outcome = await run([case(name, expected_tools=("get_price",)) for name in names])
    assert outcome.report.by_case["a"][0].success is None
    assert "agent.eval" not in store.info(users[0]).tags


async def test_a_slow_agents_first_trace_waits_for_the_next_to_show_that_it_is_no_users(
    run, case, agent, store, experiment
):
    own = []

    def script(request):
        began = now_ms() - 100  # its clock is behind
        time.sleep(1.5 * len(own))
        own.append(log_raw(store, experiment, finish_shape(began, request.question, "a draft", ms=1)))
        return chat("42")

    agent.script = script
    outcome = await run([case("a"), case("b")], agent_parallel=1)
    assert [each.trace_ids for each in outcome.report.attempts] == [own[:1], own[1:]]


def test_repeats_that_overlap_share_out_their_traces_unless_there_is_one_too_many():
    calls = [Call(f"c{n}", "", "q", 300 * n, 300 * n + 200, *[None] * 4, True) for n in range(2)]
    infos = [TraceInfo(f"t{n}", "e", 300 * n + 10, "OK") for n in range(3)]
    clues = [Clues(each, frozenset(), frozenset("q"), False) for each in infos]
    assert by_question(clues[:2], calls) == {"c0": infos[0], "c1": infos[1]}
    assert by_question(clues, calls) == {}


async def test_a_cached_reply_does_not_bring_in_the_trace_of_the_user_who_just_asked(
    run, case, agent, store, experiment
):
    users = log_raw(store, experiment, finish_shape(now_ms() - 5000, "질문 a", "42"), {"user_id": "kim"})
    agent.script = lambda _: chat("42", trace_id=users)
    assert ((await run([case("a")])).untraced, "agent.eval" in store.info(users).tags) == (1, False)


async def test_a_trace_that_came_late_and_was_scored_as_production_is_taken_back(
    run, case, agent, sqlite, nats, store, experiment
):
    asked_at = []
    agent.script = lambda request: asked_at.append(now_ms()) or fault(400 if request.number == 1 else 401)
    with pytest.raises(BadInput):
        await run([case("a"), case("c")], agent_parallel=1)
    agent.script = lambda _: chat("42")
    late = log_raw(
        store,
        experiment,
        finish_shape(asked_at[0], "질문 a", ms=1),
        {"id": agent.requests[0].headers["x-request-id"]},
    )
    day = today(load_settings().zone)
    async with runtime_for(sqlite, nats, store, experiment=experiment.name) as runtime:
        assert (await score_days(runtime, DayOrder(day)))[0].accounting.scored == 1
    await run([case("b")])
    with sqlite.read() as connection:
        assert of_day(connection, experiment.id, day).as_json()["skipped"] == {"golden": 2}
    assert rows(sqlite, tables.verdicts, tables.verdicts.c.trace_id == late) == []
    assert ("agent.review" in store.info(late).tags, shown(store, late)) == (False, {})


async def test_a_trace_whose_tag_is_removed_returns_to_production_for_good(
    run, case, agent, sqlite, nats, store, experiment
):
    made = []

    def script(request):
        if request.question in ("질문 a", "질문 c"):
            made.append(log_raw(store, experiment, finish_shape(now_ms(), request.question, "42", ms=1)))
        return chat("42")

    agent.script = script
    await run([case("a"), case("c"), case("untraced")])
    taken, _ = made
    store.delete_tag(taken, "agent.eval")
    day = today(load_settings().zone)
    async with runtime_for(sqlite, nats, store, experiment=experiment.name) as runtime:
        assert (await score_days(runtime, DayOrder(day, force=True)))[0].accounting.scored == 1
    await run([case("b")])  # which looks for the first run's late traces
    assert "agent.eval" not in store.info(taken).tags
    assert ("pii_leak" in shown(store, taken), "exact_match" in shown(store, taken)) == (True, False)


async def test_a_tool_call_that_is_still_on_its_way_does_not_fail_the_case(
    run, case, agent, store, experiment
):
    root, tool, finish = finish_shape(now_ms() + 60_000, "질문 a", "42")
    trace_id = log_raw(store, experiment, [span("model", root, "LLM", {}, "42", at_ms=now_ms() + 60_000)])
    agent.script = lambda _: chat("42", trace_id=trace_id)
    cases = [case("a", expected_tools=("get_price",))]
    [early] = (await run(cases)).report.attempts
    assert (early.success, "still incomplete" in early.why) == (None, True)
    log_raw(store, experiment, [tool, finish], trace_id=trace_id)
    assert (await run(cases)).report.attempts[0].success is True


async def test_spans_that_follow_our_traceparent_too_late_still_decide_the_case(
    run, case, agent, store, experiment
):
    cases = [case("a", None, expected_tools=("get_price",))]
    assert (await run(cases)).report.attempts[0].success is None
    _, trace, parent, _ = agent.requests[0].headers["traceparent"].split("-")
    log_raw(
        store, experiment, [span("get_price", parent, "TOOL", {}, {}, at_ms=now_ms())], trace_id=f"tr-{trace}"
    )
    assert ((await run(cases)).report.attempts[0].success, len(agent.requests)) == (True, 1)


async def test_a_functions_trace_is_found_though_it_names_a_user_and_a_session(
    run, case, store, experiment, tmp_path
):
    (tmp_path / "traced_agent.py").write_text(
        "import mlflow\n"
        "from mlflow.entities.trace_location import MlflowExperimentLocation as Location\n"
        f"@mlflow.trace(trace_destination=Location({experiment.id!r}))\n"
        "def answer(messages):\n"
        "    mlflow.update_current_trace(user='kim', session_id='its own')\n"
        "    return '42'\n"
    )
    function = f"{tmp_path}/traced_agent.py:answer"
    outcome = await run([case("a")], agent_url=None, agent_callable=function, agent_trace_wait=60)
    (info,) = store.infos_between(experiment.id, 0, now_ms())
    assert (outcome.untraced, info.tags["agent.eval"]) == (0, outcome.report.run.id)
    assert info.metadata["mlflow.trace.user"] == "kim"


async def test_a_function_that_logs_to_another_experiment_leaves_no_production_traffic_there(
    run, case, store, experiment, tmp_path
):
    its_own = store.experiment(f"{experiment.name}-production", create=True)
    (tmp_path / "homely_agent.py").write_text(
        "import mlflow\n"
        "from mlflow.entities.trace_location import MlflowExperimentLocation as Location\n"
        f"@mlflow.trace(trace_destination=Location({its_own.id!r}))\n"
        "def answer(messages):\n"
        "    return '42'\n"
    )
    function = f"{tmp_path}/homely_agent.py:answer"
    outcome = await run(
        [case("a"), case("b"), case("c")], agent_url=None, agent_callable=function, agent_trace_wait=15
    )
    tags = [info.tags.get("agent.eval") for info in store.infos_between(its_own.id, 0, now_ms())]
    assert (outcome.untraced, tags) == (0, [outcome.report.run.id] * 3)
