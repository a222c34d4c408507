import sys
from decimal import Decimal
from pathlib import Path

import numpy
import psutil
import pytest

from tests.support.scoring import replica, turn, verdict_on
from tracejury.errors import BadInput
from tracejury.scorers.own import isolation, mlflow_scorers
from tracejury.scorers.own.importing import import_scorer
from tracejury.scorers.own.results import as_verdict
from tracejury.turn import Message
from tracejury.verdict import Status, Verdict

CHECKS = """
import os, re

print("chatter")

async def moody(turn):
    print("chatter")
    if turn.answer == "hang":
        re.match("(a+)+$", "a" * 80 + "!")  # holds the interpreter's lock, so no thread could time it out
    if turn.answer == "crash":
        os._exit(3)
    if turn.answer == "raise":
        raise KeyError("kim@example.com")
    return "won" in turn.answer, "Names the currency."

def two(turn, other): ...
number = 3
"""
MLFLOW_CHECKS = """
from mlflow.entities import Feedback
from mlflow.genai.scorers import Guidelines, PIIDetection, scorer

@scorer
def priced(inputs, outputs, trace):
    tools = [(span.name, span.outputs) for span in trace.search_spans(span_type="TOOL")]
    return Feedback(value="yes", rationale=f"{inputs['query']} {outputs} {tools}")

@scorer
def several(outputs):
    return [Feedback(name="short", value=True), Feedback(name="kind", value="no", rationale="Curt.")]

tone = Guidelines(name="tone", guidelines="Be kind.", model="openai:/gpt-4o-mini")
"""


def write(name, text):
    Path(name).parent.mkdir(exist_ok=True)
    Path(name).write_bytes(text.encode())


@pytest.fixture(autouse=True)
def _checks(monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))
    write("checks.py", CHECKS)
    yield
    isolation._pool.cache_clear()  # which closes the pipes, and so ends the processes


def workers():
    commands = (child.as_dict(["cmdline"])["cmdline"] or [] for child in psutil.Process().children())
    return [command for command in commands if "checks.py:moody" in command]


async def test_a_function_that_raises_hangs_or_crashes_is_errored_and_harms_nothing(capfd):
    scoring = replica(own_scorers=["checks.py:moody"], own_scorer_timeout=0.5)
    for answer, words in [("raise", "KeyError"), ("hang", "timed out"), ("crash", "died")]:
        own, other = (await scoring.score(turn(answer=answer), ["moody", "tool_response_ok"])).scores
        assert (own.verdict.status, other.verdict.status) == (Status.ERRORED, Status.NOT_APPLICABLE)
        assert words in own.verdict.reason
        assert "kim@" not in own.verdict.reason
    assert workers() == []
    assert await verdict_on(scoring, turn(), "moody") == Verdict(Status.PASSED, reason="Names the currency.")
    assert "chatter" not in capfd.readouterr().out


async def test_a_function_that_keeps_hanging_stops_holding_traces_up(monkeypatch):
    monkeypatch.setattr(isolation, "_STRIKES", 1)
    scoring = replica(own_scorers=["checks.py:moody"], own_scorer_timeout=0.3)
    assert "timed out" in (await verdict_on(scoring, turn(answer="hang"), "moody")).reason
    assert "was not run" in (await verdict_on(scoring, turn(answer="hang"), "moody")).reason


async def test_an_installed_entry_point_is_a_scorer_and_a_broken_one_can_be_switched_off(
    monkeypatch, tmp_path
):
    write("plugin-1.dist-info/METADATA", "Name: plugin\nVersion: 1\n")
    write("plugin-1.dist-info/entry_points.txt", "[tracejury.scorers]\nunit = units:check\nold = gone:check")
    write("units.py", "def check(turn): return len(turn.answer)")
    monkeypatch.syspath_prepend(tmp_path)
    with pytest.raises(BadInput, match="gone:check cannot be loaded"):
        replica()
    assert (await verdict_on(replica(scorers_off=["old"]), turn(answer="abc"), "unit")).value == 3


def test_a_functions_version_follows_its_file_and_not_its_place():
    def version(where, **settings):
        return replica(own_scorers=[f"{where}:moody"], **settings).versions("t")["moody"]

    before = version("checks.py")
    assert version(Path("checks.py").absolute(), own_scorer_timeout=5) == before
    write("checks.py", CHECKS.replace("won", "dollar"))
    assert version("checks.py") != before


@pytest.mark.parametrize(
    ("where", "words"),
    [
        ("checks.py", "file.py:function"),
        ("absent.py:moody", "there is no file"),
        ("checks.py:modoy", "Did you mean 'moody'"),
        ("checks.py:two", "function of one argument"),
        ("checks.py:number", "function of one argument"),
        ("broken.py:x", "SyntaxError"),
        ("absent.md", "cannot be read"),
        ("empty.md", "is empty"),
        ("header.md", "'sees'"),
        ("compliance.md", "is taken"),
        ("v1.2.md", "only letters"),
    ],
)
def test_a_scorer_that_cannot_be_loaded_stops_the_start_with_its_cause(where, words):
    files = {"broken.py": "def", "empty.md": "\n", "header.md": "---\nsees: [all]\n---\nOk?"}
    for name, text in (files | {"compliance.md": "Ok?", "v1.2.md": "Ok?"}).items():
        write(name, text)
    with pytest.raises(BadInput, match=words):
        replica(own_scorers=[where])


@pytest.mark.parametrize(
    ("result", "verdict"),
    [
        (numpy.False_, Verdict(Status.FAILED)),
        (0, Verdict(value=0)),
        ((Decimal("0.5"), "Half."), Verdict(value=0.5, reason="Half.")),
        (None, Verdict(Status.NOT_APPLICABLE)),
        ("Yes", Verdict(Status.PASSED)),
        (Verdict("failed", details={"at": Path("a")}), Verdict(Status.FAILED, details={"at": "a"})),
    ],
)
def test_what_a_function_returns_becomes_a_verdict(result, verdict):
    assert as_verdict(result) == verdict


@pytest.mark.parametrize("result", [[True], {"score": 1}, float("nan"), Verdict(value=float("inf"))])
def test_a_result_that_would_have_to_be_guessed_at_is_refused(result):
    with pytest.raises(ValueError, match="it returned"):
        as_verdict(result)


async def test_a_rubric_file_is_a_judge_that_sees_what_its_header_allows(judge):
    write("faithful.md", "Is the answer true to the tools?")
    write("b.md", "\ufeff---\r\nname: 말투\r\nsees: []\r\n---\r\n존댓말인가?\r\n")
    scoring = replica(own_scorers=["faithful.md", "b.md"])
    history = [Message(role="system", content="Be brief."), Message(role="user", content="Hi")]
    for name in ("faithful", "말투"):
        verdict = await verdict_on(scoring, turn(history=history, calls=[("price", {}, 71000)]), name)
        assert verdict.status == Status.PASSED
    full, bare = judge.requests
    assert list(full.evidence) == ["system_prompt", "earlier", "question", "calls", "answer"]
    assert list(bare.evidence) == ["question", "answer"]
    assert "\n존댓말인가?\n" in bare.system


def test_mlflow_scorers_get_inputs_outputs_and_a_trace():
    write("theirs.py", MLFLOW_CHECKS)
    sample = turn(answer="Write to kim@example.com", calls=[("price", {"code": "A"}, {"won": 5})])
    priced, several, leak = (
        mlflow_scorers.run(import_scorer(f"theirs.py:{name}")[0], sample)
        for name in ("priced", "several", "PIIDetection")
    )
    assert priced == Verdict(
        Status.PASSED, reason=f"{sample.question} {sample.answer} [('price', {{'won': 5}})]"
    )
    assert several == Verdict(Status.FAILED, reason="kind: Curt.")
    assert leak.status == Status.FAILED
    scoring = replica(own_scorers=["theirs.py:priced", "theirs.py:tone", "mlflow.genai.scorers:PIIDetection"])
    assert [scoring.scorers[name].asks_a_model for name in scoring.names[-3:]] == [False, True, False]


async def test_an_mlflow_judge_is_given_masked_text(judge, monkeypatch):
    monkeypatch.setenv("OPENAI_API_BASE", judge.url)
    monkeypatch.setenv("OPENAI_BASE_URL", judge.url)
    write("theirs.py", MLFLOW_CHECKS)
    scoring = replica(own_scorers=["theirs.py:tone"])
    assert (
        await verdict_on(scoring, turn(answer="Write to kim@example.com"), "tone")
    ).status == Status.PASSED
    assert "Write to [email:" in judge.requests[0].text
