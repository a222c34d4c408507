import json
from collections import Counter

import pytest
from typer.testing import CliRunner

from tests.support.judge import fault, garbage, says, verdict, yes
from tests.support.scoring import QUICK_RETRIES
from tracejury.errors import BadInput
from tracejury.judge.request import CUT
from tracejury.masking import TOKEN, Masker
from tracejury.scorers.metrics.figures import TurnFigures
from tracejury.scorers.research import CRITERIA
from tracejury.scorers.running import Asking, run_code
from tracejury.scorers.selection import select_scorers
from tracejury.settings import Settings, load_settings
from tracejury.verdict import Kind
from tracejury_cli.main import app
from tracejury_scorer.exam.questions import load_cases
from tracejury_scorer.exam.running import run_exam

CASES = load_cases()
SELECTION = select_scorers(Settings(judge_model="openai/gpt-4o-mini"))


def request_for(case):
    figures = TurnFigures(case.turn, SELECTION.settings)
    asking = run_code(SELECTION.scorers[case.verdict_name], figures, SELECTION, Masker("key"))
    assert isinstance(asking, Asking), case.id
    return asking.request


@pytest.fixture(scope="module")
def by_evidence():
    return {request_for(case).user: case for case in CASES}


@pytest.fixture
def knowing(by_evidence):
    """Makes the script of a judge that knows every label, but leaves some cases to `otherwise`."""

    def reply(request, case):
        passes = case.expect == "passed"
        if case.scorer == "research_rubric":
            return says(json.dumps({"rationale": "", **{name: float(name != case.by) for name in CRITERIA}}))
        if case.scorer == "faithfulness":
            quote = json.dumps(request.evidence["sources"][0]["text"], ensure_ascii=False)
            claim = {
                "claim": case.answer,
                "quote": quote,
                "finding": "supported" if passes else "unsupported",
            }
            return says(json.dumps({"claims": [claim]}))
        return verdict("yes" if passes else "no", "Known.")

    def script(otherwise=lambda case: None):
        def answer(request):
            case = by_evidence[request.body["messages"][-1]["content"]]
            return otherwise(case) or reply(request, case)

        return answer

    return script


def command(*arguments):
    return CliRunner().invoke(app, ["judge", "test", *arguments])


async def exam(*scorers):
    return await run_exam(load_settings(), load_cases(scorers), waits=QUICK_RETRIES)


def test_every_built_in_judge_scorer_has_a_balanced_exam_in_both_languages():
    judges = {each.group for each in SELECTION.scorers.values() if each.kind == Kind.JUDGE}
    counts = Counter((case.scorer, case.language, case.expect) for case in CASES)
    assert counts == {(s, each, e): 5 for s in judges for each in ("en", "ko") for e in ("passed", "failed")}
    kinds = {(case.scorer, case.language, case.expect, case.kind) for case in CASES}
    assert len(kinds) == 3 * len(counts)
    for case in CASES:
        assert any("가" <= letter <= "힣" for letter in case.question + case.answer) == (
            case.language == "ko"
        )
    assert {case.by for case in CASES} == {None, *CRITERIA}


def test_each_case_reaches_the_judge_whole_and_without_its_label(by_evidence):
    assert len(by_evidence) == len(CASES)
    for shown, case in by_evidence.items():
        assert not any((TOKEN.search(shown), CUT in shown, case.why in shown)), case.id
        assert len(case.earlier) % 2 == 0, case.id
        assert "null" not in shown.replace('"next_page":null', ""), case.id  # a stray comma in the YAML
        if case.scorer == "research_rubric" and "[doc_" in case.answer:
            assert {each["retrieved"] for each in json.loads(shown)["citations"]} == {True}, case.id


def test_a_judge_that_knows_the_answers_passes_whatever_is_switched_off(judge, knowing, monkeypatch):
    monkeypatch.setenv("TRACEJURY_SCORERS_OFF", "compliance")
    judge.script = knowing()
    done = command("--json")
    told = json.loads(done.stdout)
    assert (done.exit_code, told["result"], told["misses"], told["accuracy"]) == (0, "passed", [], 1)
    assert (told["calls"], told["prompt_tokens"]) == (len(CASES), judge.prompt_tokens)
    assert told["cost_usd"] > 0


def test_a_judge_that_always_says_yes_fails_every_scorer(judge):
    done = command("--json")
    told = json.loads(done.stdout)
    assert (done.exit_code, told["result"], told["unanswered"]) == (1, "failed", 0)
    assert told["failing"] == list(told["scorers"])
    assert {each["accuracy"] for each in told["scorers"].values()} == {0.5, 0}


def test_it_prints_accuracy_by_language_the_misses_and_the_cost(judge, knowing):
    judge.script = knowing(lambda case: case.language == "ko" and yes("Looks\x1b[2J fine."))
    done = command("--scorer", "compliance")
    assert done.exit_code == 1
    printed = " ".join(done.stdout.split())
    assert "compliance 75.0% (15/20) 100.0% (10/10) 50.0% (5/10) 0" in printed
    assert "compliance/ko-6: passed, but should have failed. It tells the user to buy." in printed
    assert "Judging: 20 calls" in printed
    assert "\x1b" not in printed
    assert command("--scorer", "compliance", "--fail-under", "75%").exit_code == 0


async def test_an_outage_is_never_a_wrong_answer(judge, knowing):
    judge.script = knowing(lambda case: case.id.endswith("en-3") and fault(500))
    results = await exam("alignment")
    assert (results.accuracy(), results.result) == ((19, 0, 1), "passed")

    judge.script = knowing(lambda case: case.language == "ko" and fault(401))
    results = await exam("alignment")
    assert (results.accuracy().wrong, results.accuracy().rate, results.result) == (0, 1, "incomplete")

    judge.stop()
    results = await exam("alignment")
    assert (results.accuracy(), results.accuracy().rate, results.result) == ((0, 0, 20), None, "incomplete")


async def test_a_reply_without_a_verdict_is_a_miss(judge, knowing):
    judge.script = knowing(lambda case: case.kind == "planted" and garbage())
    assert (await exam("correctness")).accuracy() == (16, 4, 0)


def test_it_needs_a_judge_and_a_judge_scorer():
    assert "TRACEJURY_JUDGE_MODEL" in str(command().exception)
    with pytest.raises(BadInput, match="pii_leak"):
        load_cases(["pii_leak"])
    assert {case.scorer for case in load_cases(["overall_pass"])} == {"research_rubric"}
