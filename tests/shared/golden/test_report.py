"""Rates, changes, gates and JUnit, from attempts alone."""

from itertools import combinations
from statistics import fmean
from xml.etree import ElementTree

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tracejury.db.queries.attempts import Attempt, ResultRun, changes
from tracejury.golden.gate import Gate, reasons
from tracejury.golden.pass_k import Trials, pass_all_k, pass_at_k
from tracejury.golden.report import Report
from tracejury.tally import Tally
from tracejury.verdict import Kind
from tracejury_runner.junit import junit_xml

MARKS = {"y": True, "n": False, "?": None}


def attempts(fields=None, **cases):
    return [
        Attempt(name, trial, MARKS[mark], **(fields or {}))
        for name, marks in cases.items()
        for trial, mark in enumerate(marks, 1)
    ]


def report(made, repeats=1):
    return Report(ResultRun("r", "v", repeats, "manual", "manual", 0), made, None, changes([], made))


def objections(made, floor=0, on_regression=False):
    return reasons(Gate({"success": floor}, on_regression).of_run(made, []))


@given(st.lists(st.booleans(), min_size=1, max_size=7), st.data())
def test_the_estimators_equal_the_mean_over_all_subsets(outcomes, data):
    k = data.draw(st.integers(1, len(outcomes)))
    case = [Trials(len(outcomes), sum(outcomes))]
    assert pass_at_k(case, k) == pytest.approx(fmean(map(any, combinations(outcomes, k))))
    assert pass_all_k(case, k) == pytest.approx(fmean(map(all, combinations(outcomes, k))))


def test_an_undecided_attempt_is_in_no_rate_and_passes_no_gate():
    made = report(attempts(a="y?", b="??"), repeats=2)
    assert (made.pass_at_k, made.flaky) == ({1: 1.0, 2: None}, [])
    assert objections(made, 0.5) == objections(made, on_regression=True) == ["undecided attempts: 3"]


def test_a_rate_equal_to_the_gate_passes():
    made = report(attempts(**dict.fromkeys("abc", "yyyyyyynnn")), repeats=10)
    assert (objections(made, 0.7), objections(made, 0.71)) == ([], ["pass@1 is 70.0%, under 71.0%"])


@pytest.mark.parametrize(
    ("counts", "objection"),
    [
        ({"passed": 9, "failed": 1, "not_applicable": 5}, None),
        ({"passed": 8, "failed": 2}, "pii_leak is 80.0%, under 90.0%"),
        ({"passed": 9, "errored": 1}, "pii_leak is not known for every answer: 1 lack a verdict"),
        ({"not_assessable": 3}, "pii_leak has no rate: no answer passed or failed"),
    ],
)
def test_a_scorers_floor_is_a_test_of_its_own_and_is_never_met_by_default(counts, objection):
    made = report(attempts(a="y"))
    found = Gate({"pii_leak": 0.9}).of_run(made, [Tally("pii_leak", Kind.CODE, **counts)])
    test = ElementTree.fromstring(junit_xml(made, found)).find(".//*[@name='gate: pii_leak']")
    assert [each.get("message") for each in test] == reasons(found) == [objection] * bool(objection)


def test_no_gate_passes_a_run_that_the_agent_never_answered():
    made = report(attempts({"agent_failed": True}, a="n", b="n"))
    assert objections(made, on_regression=True) == ["the agent failed in every attempt"]


def test_only_a_step_down_is_newly_failing_and_only_a_clean_sheet_is_fixed():
    before = attempts(a="yy", b="yn", c="yn", d="nn", e="nn", f="yy", g="nn", edited="yy")
    after = attempts(a="yn", b="nn", c="ny", d="yy", e="yn", f="??", g="y?", new="nn")
    assert changes(before, after + attempts({"case_hash": "other"}, edited="nn")) == (["a", "b"], ["d"])


def test_failures_tokens_count_and_unknown_ones_do_not():
    spent = report(attempts({"tokens": 100}, a="yn") + attempts(b="yy"), repeats=2).spending
    assert (spent["tokens_per_success"], spent["attempts_with_tokens"], spent["cost_usd"]) == (200, 2, None)


@given(st.text(st.characters(exclude_categories=())))
def test_junit_is_valid_whatever_the_text(text):
    text += "\x00\x1b\ud83d\uffff]]><&"
    made = [Attempt(text, 1, False, text, category=text), *attempts(good="y", open="?")]
    suite = ElementTree.fromstring(junit_xml(report(made), {"success": [text]}))[0]
    assert [suite.get(name) for name in ("tests", "failures", "errors")] == ["4", "2", "1"]
