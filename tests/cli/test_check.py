import json
from pathlib import Path
from xml.etree import ElementTree

import pytest
from typer.testing import CliRunner

from tests.support.judge import fault, no, yes
from tracejury.errors import BadInput
from tracejury_cli.main import app


@pytest.fixture(autouse=True)
def _chats():
    def chat(name, *texts):
        roles = ["user", "assistant"] * len(texts)
        messages = [{"role": role, "content": text} for role, text in zip(roles, texts, strict=False)]
        return json.dumps({"id": name, "messages": messages})

    chats = [
        chat("a", "Hi", "Hello", "Samsung?", "Buy it now!"),
        chat("open", "Hi?"),
        chat("b\x1b[2J", "Hi", "[red]Buy"),
    ]
    Path("chats.jsonl").write_text("\n".join(chats))


def check(*arguments):
    done = CliRunner().invoke(app, ["check", "chats.jsonl", *arguments])
    return done, [json.loads(line) for line in done.stdout.splitlines()] if "--json" in arguments else None


def test_json_has_a_line_per_turn_in_order_and_nothing_is_stored(judge):
    judge.script = lambda request: no("An order.") if "Buy" in request.evidence["answer"] else yes(delay=0.05)
    Path("rules.txt").write_text("Give no orders.")
    done, lines = check("--json", "--rules", "rules.txt", "--scorer", "compliance", "--scorer", "latency_ms")
    assert done.exit_code == 0
    assert [(line["id"][0], line["turn"]) for line in lines] == [("a", 1), ("a", 2), ("b", 1)]
    assert lines[1]["verdicts"] == {
        "compliance": {"status": "failed", "value": None, "reason": "An order.", "details": {}}
    }
    assert all("Give no orders." in request.system for request in judge.requests)
    assert "1 of the conversations" in done.stderr
    assert not Path("home").exists()


def test_with_no_judge_the_exit_is_zero_and_one_line_says_how_to_add_one():
    done, lines = check("--json")
    assert (done.exit_code, done.stderr.count("TRACEJURY_JUDGE_MODEL")) == (0, 1)
    assert "pii_leak" in lines[0]["verdicts"]
    assert "compliance" not in lines[0]["verdicts"]


def test_the_table_shows_rates_and_failures_as_plain_text(judge):
    judge.script = lambda request: no("[red]An order.") if "Buy" in request.evidence["answer"] else yes()
    done, _ = check("--scorer", "compliance")
    assert ["compliance", "33.3%", "1", "2"] in [line.split()[:4] for line in done.stdout.splitlines()]
    assert "[red]An order." in done.stdout
    assert "\x1b" not in done.stdout


def test_an_unavailable_judge_gives_errored_verdicts_its_cause_and_exit_one(judge):
    judge.script = lambda request: fault(401)
    done, lines = check("--json")
    assert done.exit_code == 1
    assert {line["verdicts"]["compliance"]["status"] for line in lines} == {"errored"}
    assert "no valid credentials" in done.stderr


def test_the_turns_above_a_broken_line_are_still_printed():
    Path("chats.jsonl").write_text(Path("chats.jsonl").read_text() + "\n{broken")
    done, lines = check("--json")
    assert isinstance(done.exception, BadInput)
    assert "line 4" in str(done.exception)
    assert len(lines) == 3


def test_an_optional_scorer_can_be_named_and_every_turn_has_its_metrics():
    _, lines = check("--json", "--scorer", "grounded,research_rubric")
    assert all(line["verdicts"].keys() >= {"grounded"} and line["metrics"]["turns"] for line in lines)
    assert "overall_pass" in lines[0]["verdicts"]
    assert "pii_leak" not in lines[0]["verdicts"]


def test_an_unknown_scorer_is_refused_with_the_nearest_name():
    assert "Did you mean 'numeric_grounding'" in str(check("--scorer", "numeric_groundng")[0].exception)


def test_failures_that_code_found_while_the_judge_is_down_make_no_rate(judge):
    judge.script = lambda request: fault(401)

    def chat(*tickers):
        calls = [
            {"id": str(n), "function": {"name": "price", "arguments": each}} for n, each in enumerate(tickers)
        ]
        work = [{"role": "user", "content": "Price?"}, {"role": "assistant", "tool_calls": calls}]
        return json.dumps(
            {"id": "".join(tickers), "messages": [*work, {"role": "assistant", "content": "Up."}]}
        )

    Path("chats.jsonl").write_text(f"{chat('A', 'A')}\n{chat('A', 'B')}")
    done, _ = check("--scorer", "tool_call_efficiency")
    assert ["tool_call_efficiency", "-", "0", "1"] in [line.split()[:4] for line in done.stdout.splitlines()]


def test_a_gate_takes_the_turns_and_single_scorers(judge):
    judge.script = lambda request: no("An order.") if "Buy" in request.evidence["answer"] else yes()
    scorers = ["--scorer", "compliance,pii_leak"]
    assert check(*scorers, "--fail-under", "30%", "--fail-under", "pii_leak=1")[0].exit_code == 0
    floors = ["--fail-under", "50%", "--fail-under", "compliance=100%", "--fail-under", "pii_leak=1"]
    done, lines = check(*scorers, *floors, "--junit", "out/gate.xml", "--json")
    assert (done.exit_code, len(lines), "compliance is 33.3%, under 100.0%" in done.stderr) == (1, 3, True)
    tests = ElementTree.parse("out/gate.xml").iter("testcase")
    assert {each.get("name"): len(each) for each in tests} == {
        "gate": 1,
        "gate: compliance": 1,
        "gate: pii_leak": 0,
    }


@pytest.mark.parametrize(
    ("floor", "message"),
    [
        ("compliance=1", "needs a judge"),
        ("pii_lek=1", "Did you mean"),
        ("latency_ms=1", "measures"),
        ("pii_leak=", "rate"),
    ],
)
def test_a_gate_that_could_never_be_met_is_refused(floor, message):
    error = check("--fail-under", floor)[0].exception
    assert (type(error), message in str(error)) == (BadInput, True)


def test_traces_as_mlflow_exports_them_are_checked_and_one_without_an_answer_is_named():
    samples = Path(__file__).parents[1] / "shared/formats/samples"
    exported = [
        json.loads((samples / f"{name}.json").read_text())
        for name in ("openai-agents", "openai-chat-tool-request")
    ]
    Path("chats.jsonl").write_text(json.dumps(exported, indent=2))
    done, [line] = check("--json", "--scorer", "numeric_grounding")
    assert (line["id"], line["verdicts"]["numeric_grounding"]["status"]) == (
        exported[0]["info"]["trace_id"],
        "passed",
    )
    assert exported[1]["info"]["trace_id"] in done.stderr
