import asyncio
import json
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.judge import fault, no, yes
from tests.support.traces import make_turn
from tracejury import check
from tracejury.errors import BadInput

MESSAGES = [
    {"role": "user", "content": "Hi"},
    {"role": "assistant", "content": "Hello"},
    {"role": "user", "content": "Who runs it?"},
    {"role": "assistant", "content": "Kim, on 010-2345-6789."},
]
SEES = """
from mlflow.genai.scorers import scorer

@scorer
def sees(trace):
    info = trace.info
    user = info.trace_metadata["mlflow.trace.user"]
    seen = [info.trace_id, info.tags["plan"], user, info.execution_duration]
    return seen == ["tr-" + "a" * 32, "gold", "kim@example.com", 0]
"""


def mlflow_trace(answered=True):
    from mlflow.entities import Trace, TraceData, TraceInfo, TraceLocation, TraceState

    from tracejury.tracking.entities import to_mlflow
    from tracejury.tracking.layout import spans_of

    trace_id, turn = "tr-" + "a" * 32, make_turn().model_copy(update={"latency_ms": None})
    spans = [to_mlflow(trace_id, span) for span in spans_of(turn, trace_id, 1000, {})]
    origin = {"tags": {"plan": "gold"}, "trace_metadata": {"mlflow.trace.user": "kim@example.com"}}
    info = TraceInfo(trace_id, TraceLocation.from_experiment_id("0"), 1000, TraceState.OK, **origin)
    return Trace(info, TraceData(spans if answered else []))


def test_messages_and_a_file_of_them_give_a_result_for_each_turn():
    Path("chats.jsonl").write_text(json.dumps({"id": "c", "messages": MESSAGES}))
    for source, name in ((MESSAGES, ""), ("chats.jsonl", "c"), (Path("chats.jsonl"), "c")):
        said = [(each.id, each.turn, each.verdicts["pii_leak"].status) for each in check(source)]
        assert said == [(name, 1, "passed"), (name, 2, "failed")]
    assert not Path("home").exists()


def test_a_named_scorer_runs_alone_even_if_it_is_off(monkeypatch):
    monkeypatch.setenv("TRACEJURY_SCORERS_OFF", "pii_leak")
    assert "pii_leak" not in check(MESSAGES)[0].verdicts
    assert list(check(MESSAGES, "pii_leak")[0].verdicts) == ["pii_leak"]


def test_with_no_judge_a_judge_scorer_has_no_status_and_says_why():
    verdict = check(MESSAGES, ["compliance"])[0].verdicts["compliance"]
    assert (verdict.status, verdict.value, verdict.reason) == (None, None, "no judge is configured")


def test_a_trace_is_read_and_an_mlflow_scorer_gets_its_id_user_tags_and_a_duration():
    Path("theirs.py").write_text(SEES)
    Path("tracejury.toml").write_text('own_scorers = ["theirs.py:sees"]')
    (result,) = check(mlflow_trace(), ["sees", "tool_calls"])
    assert result.id == "tr-" + "a" * 32
    assert result.verdicts["sees"].status == "passed", result.verdicts["sees"].reason
    assert result.verdicts["tool_calls"].value == len(make_turn().tool_uses)
    with pytest.raises(BadInput, match=r"tr-a+ cannot be scored"):
        check(mlflow_trace(answered=False))


async def test_it_asks_the_judge_from_a_running_loop_again_and_again_and_prints_nothing(judge, capfd):
    loop = asyncio.get_running_loop()
    for script, status in ((yes(), "passed"), (no(), "failed"), (fault(401), "errored")):
        judge.script = lambda request, script=script: script
        assert {each.verdicts["compliance"].status for each in check(MESSAGES)} == {status}
    assert asyncio.get_event_loop() is loop
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize(
    ("source", "scorers", "cause"),
    [
        ([], None, "nothing to check"),
        (MESSAGES[:1], None, "nothing to check"),
        (["Hi"], None, "message 1 is not an object"),
        ({"messages": MESSAGES}, None, "not a dict"),
        ("missing.jsonl", None, "cannot be read"),
        (MESSAGES, ["pii_leek"], "Did you mean 'pii_leak'"),
        (MESSAGES, [], "one or more names"),
        (MESSAGES, [len], "own_scorers"),
    ],
)
def test_what_cannot_be_checked_is_an_error_and_never_an_empty_result(source, scorers, cause):
    with pytest.raises(BadInput, match=cause):
        check(source, scorers)


def test_checking_messages_loads_neither_mlflow_nor_litellm_and_prints_nothing():
    code = (
        "import sys, tracejury; assert 'pydantic' not in sys.modules;"
        f"tracejury.check({MESSAGES}); assert not {{'mlflow', 'litellm'}} & set(sys.modules)"
    )
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=False)
    assert (done.returncode, done.stdout, done.stderr) == (0, "", "")
