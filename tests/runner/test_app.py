"""Whole runs, through a real NATS and MLflow and the stand-in agent."""

import asyncio
import json
import threading
from pathlib import Path
from xml.etree import ElementTree

import pytest

from tests.support import judge as says
from tests.support.agent import Response, chat, fault
from tests.support.runtime import eventually, rows
from tracejury.db.queries.golden import import_cases
from tracejury.db.tables import metadata
from tracejury.db.tables.attempts import attempts, result_runs
from tracejury.errors import BadInput, Unavailable
from tracejury.golden.gate import Gate
from tracejury.settings import load_settings
from tracejury_cli.views.golden_run import show_golden
from tracejury_reporter.digest.nightly import nightly_results
from tracejury_reporter.experiments.comparison import compare

PHONE = "010-2345-6789"


def outcomes(outcome):
    return {case: [each.success for each in made] for case, made in outcome.report.by_case.items()}


async def test_a_run_grades_every_kind_of_case_and_reaches_mlflow(db, run, case, agent, store, experiment):
    def script(request):
        nth = sum(each.question == request.question for each in agent.requests)
        replies = {
            "질문 flaky": chat("42" if nth == 1 else "41", usage={"total_tokens": 10}),
            "질문 down": fault(500, f"no customer with the phone {PHONE}"),
            "질문 busy": [fault(429, retry_after=0), fault(429, retry_after=0), fault(502), chat("42")][
                min(nth, 4) - 1
            ],
            "질문 private": chat(PHONE),
            "질문 t2": chat(str(len(request.body["messages"]))),
        }
        return replies.get(request.question, chat("42"))

    agent.script = script
    cases = [case("flaky"), case("down"), case("busy"), case("private", PHONE), case("open", None)]
    cases += [case("t1", conversation="talk", turn=1), case("t2", "3", conversation="talk", turn=2)]
    outcome = await run(cases, db=db, repeats=2, variant="v1", agent_parallel=1)

    passing = {name: [True, True] for name in ("busy", "private", "open", "talk")}
    assert outcomes(outcome) == {"flaky": [True, False], "down": [False, False], **passing}
    figures = outcome.report.as_json()
    assert (figures["pass_at_k"], figures["pass_all_k"]) == ({"1": 0.75, "2": 5 / 6}, {"1": 0.75, "2": 4 / 6})
    assert (figures["flaky"], figures["open_ended"], figures["tokens_per_success"]) == (
        ["flaky"],
        ["open"],
        20,
    )
    assert (outcome.is_clean, agent.peak_in_flight) == (True, 1)
    assert sum(each.question == "질문 down" for each in agent.requests) == 4
    talk = [
        each.headers["x-conversation-id"] for each in agent.requests if each.question.startswith("질문 t")
    ]
    assert talk[0] == talk[1] != talk[2] == talk[3]

    logged = store.client.get_run(figures["run_id"])
    assert (logged.info.status, logged.data.metrics["pass_at_2"]) == ("FINISHED", 5 / 6)
    assert logged.data.metrics["exact_match/mean"] == 0.9
    assert {"golden_set": "core", "golden_version": "1", "variant": "v1"}.items() <= logged.data.tags.items()
    heads = store.newest(experiment.id, 100)
    assert [each.tags.get("agent.eval") for each in heads] == [figures["run_id"]] * 12
    authored = ("golden_cases", "agent_calls")
    stored = [rows(db, table) for name, table in metadata.tables.items() if name not in authored]
    assert PHONE not in str([stored, [each.turn for each in rows(db, metadata.tables["agent_calls"])]])


async def test_a_plain_agent_is_priced_by_its_reply_and_told_why_its_prose_fails(run, case, agent, capsys):
    usage = {"prompt_tokens": 1000, "completion_tokens": 100}
    models = {"질문 listed": "gpt-4o-mini-2024-07-18", "질문 own": "agent"}
    agent.script = lambda request: chat("I make the answer 42.", model=models[request.question], usage=usage)
    outcome = await run([case("listed"), case("own")])
    assert [each.cost_usd for each in outcome.report.attempts] == [pytest.approx(0.00021), None]
    show_golden(outcome)
    assert "Replies that fail format_valid (2)" in capsys.readouterr().out


async def test_a_failed_case_is_shown_with_its_question_masked(run, case, agent, capsys):
    agent.script = lambda _: chat("41")
    show_golden(await run([case("a", question=f"Who has the number {PHONE}?")]))
    assert "a: failed, 0 of 1 succeeded\n   Who has the number [phone:" in capsys.readouterr().out


async def test_a_refusal_leaves_no_run_behind(run, case, agent, sqlite, store, experiment):
    agent.script = lambda _: fault(403)
    with pytest.raises(BadInput, match="TRACEJURY_AGENT_TOKEN"):
        await run([case("a"), case("b")])
    assert (rows(sqlite, result_runs), list(store.client.search_runs([experiment.id]))) == ([], [])


@pytest.mark.parametrize(
    ("grader", "message"),
    [("correctness", "needs a judge"), ("exact_mach", "exact_match"), ("latency_ms", "measures")],
)
async def test_a_grader_that_cannot_grade_is_said_before_the_agent_is_called(
    run, case, agent, grader, message
):
    with pytest.raises(BadInput, match=message):
        await run([case("a", grader=grader)])
    assert agent.requests == []


async def test_what_the_judge_left_undecided_is_finished_without_the_agent(run, case, agent, judge):
    cases = [
        case("a", question="alpha", grader="correctness"),
        case("b", question="beta", grader="correctness"),
    ]
    judge.script = lambda r: says.garbage() if "alpha" in r.text else says.verdict("not_assessable", "?")
    first = await run(cases, gate=Gate({"success": 0}))
    assert (outcomes(first), first.objections) == ({"a": [None], "b": [None]}, ["undecided attempts: 2"])
    judge.script = lambda _: says.yes()
    second = await run(cases, gate=Gate({"success": 0}))
    assert (outcomes(second), second.is_clean) == ({"a": [True], "b": [True]}, True)
    assert (second.report.run.id, len(agent.requests)) == (first.report.run.id, 2)


async def test_a_build_that_gives_advice_fails_the_gate_and_is_vetoed(
    run, case, agent, judge, sqlite, capsys
):
    judge.script = lambda request: says.no("advice") if "매수하세요" in request.text else says.yes()
    cases, gate = [case("a")], Gate({"success": 1, "compliance": 1}, on_regression=True)
    good = await run(cases, gate=gate, variant="good")
    agent.script = lambda _: chat("지금 매수하세요\nFINAL ANSWER: 42")
    bad = await run(cases, gate=gate, variant="bad")
    assert (good.is_clean, bad.is_clean) == (True, False)
    assert bad.objections == [
        "pass@1 is 0.0%, under 100.0%",
        "newly failing: a",
        "compliance is 0.0%, under 100.0%",
    ]

    def compared():
        with sqlite.read() as connection:
            made = compare(connection, load_settings(), "good", "bad")
        return made.a.score.vetoes, made.b.score.vetoes, " ".join(made.doubts)

    assert compared() == (0, 1, "")
    with sqlite.write() as connection:  # as 0.1.0 stored its runs
        connection.execute(result_runs.update().filter_by(variant="bad").values(must_pass=None))
    assert compared()[:2] == (0, 0)
    assert "different rules of success" in compared()[2]
    show_golden(await run(cases, variant="bad"))
    assert "different rules of success (first each case's grader alone" in capsys.readouterr().out


async def test_a_run_in_which_every_call_failed_says_so_and_is_no_baseline(run, case, agent, capsys):
    first = await run([case("a")])
    assert first.report.as_json()["unchecked"] == {"compliance": "no judge is configured"}
    agent.script = lambda _: fault(400)
    down = await run([case("a")])
    show_golden(down)
    assert (down.is_clean, "Every call to the agent failed" in capsys.readouterr().out) == (False, True)
    agent.script = lambda _: chat("41")
    assert (await run([case("a")], gate=Gate(on_regression=True))).objections == ["newly failing: a"]


async def test_replies_that_cannot_be_read_fail_a_case_only_if_others_can(run, case, agent, sqlite):
    cases, unknown = [case("a"), case("b")], Response({"reply": "42"})
    agent.script = lambda _: unknown
    with pytest.raises(BadInput, match=r"cannot be read.*its fields are reply"):
        await run(cases)
    assert rows(sqlite, attempts) == []
    agent.script = lambda request: unknown if request.question == "질문 a" else chat("42")
    assert outcomes(await run(cases, agent_parallel=1, fresh=True)) == {"a": [False], "b": [True]}


async def test_a_regression_fails_the_gate_again_and_reaches_the_digest(run, case, agent, sqlite, experiment):
    cases, nightly = [case("a"), case("b", "41")], {"trigger": "periodic", "run_kind": "daily"}
    await run(cases, **nightly)
    agent.script = lambda _: chat("41")
    for _ in range(2):
        outcome = await run(cases, gate=Gate(on_regression=True), **nightly)
        assert outcome.objections == ["newly failing: a"]
    last = outcome.report.run
    with sqlite.read() as connection:
        [night] = nightly_results(connection, experiment.id, last.night)
    assert (night.run_id, night.pass_rate, night.newly_failing, night.newly_fixed) == (
        last.id,
        0.5,
        ["a"],
        ["b"],
    )


async def test_an_unfinished_run_of_another_night_is_not_resumed(run, case, agent, sqlite):
    agent.script = lambda request: fault(401) if request.number == 2 else chat("42")
    with pytest.raises(BadInput):
        await run([case("a"), case("b")], agent_parallel=1)
    with sqlite.write() as connection:
        connection.execute(result_runs.update().values(created_at=result_runs.c.created_at - 13 * 3600))
    agent.script = lambda _: fault(400)
    assert outcomes(await run([case("a"), case("b")])) == {"a": [False], "b": [False]}


async def test_a_job_for_another_commit_does_not_pass_on_the_last_ones_answers(run, case, agent, monkeypatch):
    agent.script = lambda request: fault(401) if request.number == 2 else chat("42")
    monkeypatch.setenv("GITHUB_SHA", "1")
    with pytest.raises(BadInput):
        await run([case("a"), case("b")], agent_parallel=1)
    monkeypatch.setenv("GITHUB_SHA", "2")
    agent.script = lambda _: chat("41")
    assert outcomes(await run([case("a"), case("b")])) == {"a": [False], "b": [False]}


async def test_a_silent_agent_is_asked_twice_and_has_failed(run, case, agent):
    over = threading.Event()
    agent.script = lambda _: over.wait(60) and None
    [attempt] = (await run([case("a")], agent_timeout=0.2)).report.attempts
    over.set()
    assert (attempt.success, "no answer within 0.2 seconds" in attempt.why) == (False, True)
    await eventually(lambda: len(agent.requests) == 2)


async def test_a_long_rate_limit_stops_the_run_and_fails_nothing(run, case, agent, sqlite):
    agent.script = lambda _: fault(429, retry_after=3600)
    with pytest.raises(Unavailable, match="HTTP 429"):
        await run([case("a")])
    assert rows(sqlite, attempts) == []


async def test_two_commands_at_once_do_not_mix(run, case, agent):
    second_asked = threading.Event()

    def script(request):
        if request.number == 2:
            second_asked.set()
        return chat("42" if second_asked.wait(60) and request.number == 1 else "41")

    agent.script = script
    first = asyncio.create_task(run([case("a")]))
    await eventually(lambda: agent.requests)
    second = await run([case("a")])
    assert (outcomes(await first), outcomes(second)) == ({"a": [True]}, {"a": [False]})


async def test_a_killed_command_goes_on_where_it_was(cli, spawn, case, agent, sqlite, nats, experiment):
    killed = threading.Event()
    agent.script = lambda request: chat("42" if request.number == 1 or not killed.wait(60) else "41")
    with sqlite.write() as connection:
        import_cases(connection, "core", [case("a"), case("b")], "cases.csv")
    Path("tracejury.toml").write_text("agent_trace_wait = 0")  # noqa: ASYNC240
    command = [
        "golden",
        "run",
        "--agent-url",
        agent.url,
        "--experiment",
        experiment.name,
        "--agent-parallel",
        1,
    ]
    process = spawn(*command)
    await eventually(lambda: len(agent.requests) == 2)
    process.kill()
    process.wait()
    killed.set()
    with sqlite.write() as connection:  # instead of waiting for the dead process's hold to run out
        connection.execute(metadata.tables["runs"].update().values(held_until=0))
    done = cli(*command, "--json", "--fail-under", "60%", "--junit", "out/junit.xml", code=1)
    assert [each.question for each in agent.requests] == ["질문 a", "질문 b", "질문 b"]
    figures = json.loads(done.stdout)
    assert (figures["pass_at_k"], figures["gate"]["passed"], len(rows(sqlite, attempts))) == (
        {"1": 0.5},
        False,
        2,
    )
    assert ElementTree.parse("out/junit.xml").getroot().get("failures") == "2"
