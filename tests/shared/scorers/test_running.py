import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest

from tests.support.scoring import RELEVANCE, replica, turn, verdict_on
from tracejury.errors import BadInput
from tracejury.scorers.own.isolation import OwnCode
from tracejury.scorers.pii_leak import PiiLeak
from tracejury.verdict import Status, Verdict

JUDGED = {"relevance_to_query", "tool_call_efficiency", "compliance"}
MODEL = {"judge_model": "openai/gpt-4o-mini"}
TWO_CALLS = [("price", {"code": "A"}, 1), ("price", {"code": "B"}, 2)]


def changed(**options):
    before, after = replica(**MODEL).versions("t"), replica(**MODEL | options).versions("t")
    return {name for name in before if before[name] != after[name]}


def test_a_version_changes_with_what_the_verdict_depends_on_and_nothing_else():
    assert changed(rules=["Be polite."]) == {"compliance"}
    assert changed(judge_model="openai/gpt-4o") == {*JUDGED, "numeric_grounding"}
    assert changed(tool_error_patterns=["oops"]) == {"tool_response_ok"}
    assert changed(judge_rpm=5, judge_timeout=9, judge_api_base="http://127.0.0.1:1") == set()


def test_rules_given_to_a_run_win_over_the_rules_file():
    Path("rules.txt").write_text("Be brief.")
    assert replica(rules_file="rules.txt").scorers["compliance"].rules == ("Be brief.",)
    assert replica(rules=["Be kind."], rules_file="rules.txt").scorers["compliance"].rules == ("Be kind.",)


def test_versions_are_the_same_in_another_process_which_needs_no_litellm():
    code = (
        "import sys; from tests.support.scoring import replica;"
        f"print(replica(**{MODEL}).versions('t'), 'litellm' in sys.modules or 'mlflow' in sys.modules)"
    )
    printed = subprocess.check_output([sys.executable, "-c", code], text=True, cwd=Path(__file__).parents[3])
    assert printed.strip() == f"{replica(**MODEL).versions('t')} False"


async def test_with_no_judge_code_decides_what_it_can_and_nothing_is_faked():
    scoring = replica()
    assert {name for name, version in scoring.versions("t").items() if version is None} == JUDGED
    score, repeat = (
        await scoring.score(turn(calls=TWO_CALLS * 2), [RELEVANCE, "tool_call_efficiency"])
    ).scores
    assert (score.verdict, score.judge_model) == (Verdict(reason="no judge is configured"), None)
    assert score.version != replica(**MODEL).versions("t")[RELEVANCE]
    assert repeat.verdict.status == Status.FAILED


async def test_a_turns_inquiries_go_together_and_scores_keep_the_order_asked(judge):
    judge.delay, scoring = 0.3, replica()
    turn_scores = await scoring.score(turn(calls=TWO_CALLS), scoring.names)
    assert [score.scorer for score in turn_scores.scores] == scoring.names
    assert {score.scorer for score in turn_scores.scores if score.judge_model} == JUDGED
    assert judge.peak_in_flight == 4  # numeric_grounding asks too, since nothing explains the price


async def test_a_scorer_that_raises_is_errored_masked_and_harms_no_other(monkeypatch):
    monkeypatch.setattr(PiiLeak, "score", lambda *_: int("kim@example.com"))
    broken, other = (await replica().score(turn(calls=TWO_CALLS), ["pii_leak", "tool_calls"])).scores
    assert (broken.verdict.status, other.verdict.value) == (Status.ERRORED, 2)
    assert "ValueError" in broken.verdict.reason
    assert "kim@" not in broken.verdict.reason


async def test_reasons_and_details_come_back_masked():
    failing = turn(calls=[("lookup", {}, {"error": "no user kim@example.com"})])
    verdict = await verdict_on(replica(), failing, "tool_response_ok")
    assert "no user" in verdict.reason
    assert "kim@" not in repr(verdict)


def test_sampling_picks_the_same_traces_every_time_and_a_higher_rate_only_adds():
    def picked(rate):
        scoring = replica(sample_rates={"compliance": rate})
        return {n for n in range(1000) if "compliance" in scoring.versions(f"tr-{n}")}

    assert picked(0) == set()
    assert picked(0.2) == picked(0.2) < picked(0.5) < picked(1) == set(range(1000))
    assert 160 < len(picked(0.2)) < 240


@pytest.mark.parametrize("spelling", ["pii_leak, compliance", '["pii_leak", "compliance"]'])
def test_scorers_can_be_switched_off_from_the_environment(monkeypatch, spelling):
    everyone = set(replica().versions("t"))
    monkeypatch.setenv("TRACEJURY_SCORERS_OFF", spelling)
    assert everyone - set(replica().versions("t")) == {"pii_leak", "compliance"}


@pytest.mark.parametrize("setting", [{"scorers_off": ["complianse"]}, {"sample_rates": {"complianse": 0.5}}])
def test_a_misspelt_scorer_is_an_error_that_suggests_the_name(setting):
    with pytest.raises(BadInput, match="Did you mean 'compliance'"):
        replica(**setting)


def test_an_estimate_counts_only_what_would_be_asked_and_asks_nothing(judge):
    scoring = replica()
    one, two = (scoring.estimate(turn(calls=calls), scoring.names) for calls in ([], TWO_CALLS))
    assert (one.calls, two.calls, judge.calls) == (3, 4, 0)
    assert 200 < one.prompt_tokens < two.prompt_tokens
    assert 0 < one.cost_usd < two.cost_usd < 0.001
    assert replica(judge_model="openai/private").estimate(turn(), scoring.names).cost_usd is None


async def test_a_scorer_that_asks_a_model_of_its_own_gets_the_user_and_tags_masked(monkeypatch):
    scorer, seen = OwnCode("theirs", "theirs.py:tone", "hash", 1, asks_a_model=True), []
    monkeypatch.setattr(OwnCode, "score", lambda _, turn: seen.append(turn) or Verdict())
    scoring = replica()
    scoring.selection = replace(scoring.selection, scorers={"theirs": scorer})
    origin = {"trace_id": "tr-1", "user": "kim@example.com", "tags": {"tel": "010-2345-6789", "plan": "gold"}}
    await scoring.score(turn(calls=TWO_CALLS, **origin), ["theirs"])
    (given,) = seen
    assert (given.trace_id, given.user[:7], given.tags["plan"]) == ("tr-1", "[email:", "gold")
    assert "2345" not in given.tags["tel"]
    assert given.tool_uses == turn(calls=TWO_CALLS).tool_uses
