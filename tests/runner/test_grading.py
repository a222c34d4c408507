import pytest

from tracejury.db.queries.attempts import Attempt
from tracejury.errors import BadInput
from tracejury.golden.cases import group
from tracejury.scorers.selection import select_scorers
from tracejury.settings import load_settings
from tracejury.verdict import Status, Verdict
from tracejury_runner.grading import ScoredTurn, grade
from tracejury_runner.rule import Rule, rule_for


@pytest.mark.parametrize(
    ("statuses", "success"),
    [
        ((Status.PASSED, Status.PASSED), True),
        ((Status.ERRORED, Status.FAILED), False),
        ((Status.FAILED, Status.PASSED), False),
        ((Status.PASSED, Status.ERRORED), None),
        ((Status.NOT_ASSESSABLE, Status.PASSED), None),
        ((Status.PASSED, Status.NOT_APPLICABLE), None),
        ((Status.PASSED, None), None),
    ],
)
def test_a_conversation_succeeds_only_if_every_turn_passes(case, statuses, success):
    [scenario] = group(case(f"t{n}", conversation="c", turn=n) for n in (1, 2))
    turns = [ScoredTurn({"exact_match": Verdict(status)}, True, None) for status in statuses]
    assert grade(scenario, turns, Rule()).success is success


def graded(case, rule, **said):
    verdicts = {name: Verdict(status and Status(status), reason="why") for name, status in said.items()}
    return grade(group([case])[0], [ScoredTurn(verdicts, True, None)], rule)


@pytest.mark.parametrize(
    ("status", "success"),
    [("passed", True), ("not_applicable", True), ("failed", False), ("errored", None), (None, None)],
)
def test_a_right_answer_succeeds_unless_a_must_pass_scorer_fails_or_cannot_run(case, status, success):
    assert (
        graded(case("a"), Rule(("compliance",)), exact_match="passed", compliance=status).success is success
    )


def test_a_right_answer_without_the_expected_tool_fails_and_names_its_scorer(case):
    wanted = case("a", expected_tools=("price",))
    mark = graded(wanted, Rule(), exact_match="passed", expected_tools_called="failed")
    assert Attempt("a", 1, mark.success, mark.why).failed_by == "expected_tools_called"


def rule(*cases, **settings):
    return rule_for(cases, select_scorers(load_settings(**settings)))


def test_what_cannot_run_is_named_and_the_others_decide(case):
    guided = case("a", guidelines=("Be brief.",))
    no_judge = dict.fromkeys(("expectations_guidelines", "compliance"), "no judge is configured")
    assert rule(guided) == Rule(("pii_leak",), no_judge)
    assert graded(guided, rule(guided), exact_match="passed", pii_leak="passed").success is True
    assert rule(guided, judge_model="openai/m") == Rule(("compliance", "pii_leak"))
    assert rule(case("a"), scorers_off=["compliance"]).unchecked == {"compliance": "it is switched off"}
    assert rule(case("a"), must_pass=[]) == Rule()
    with pytest.raises(BadInput, match="needs a judge"):
        rule(guided, case("b", None, guidelines=("Be brief.",)))


@pytest.mark.parametrize(
    ("name", "message"),
    [("complaince", "Did you mean 'compliance'"), ("alignment", "scorers_on"), ("latency_ms", "measures")],
)
def test_a_must_pass_scorer_that_could_never_fail_is_refused(case, name, message):
    with pytest.raises(BadInput, match=message):
        rule(case("a"), must_pass=[name])
