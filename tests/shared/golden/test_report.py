"""Rates, changes, gates and JUnit, from attempts alone."""

from itertools import combinations
from statistics import fmean
from xml.etree import ElementTree

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tracejury.db.queries.attempts import Attempt, ResultRun, changes
from tracejury.golden.pass_k import Trials, pass_all_k, pass_at_k
from tracejury.golden.report import Report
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


@given(st.lists(st.booleans(), min_size=1, max_size=7), st.data())
def test_the_estimators_equal_the_mean_over_all_subsets(outcomes, data):
    k = data.draw(st.integers(1, len(outcomes)))
    case = [Trials(len(outcomes), sum(outcomes))]
    assert pass_at_k(case, k) == pytest.approx(fmean(map(any, combinations(outcomes, k))))
    assert pass_all_k(case, k) == pytest.approx(fmean(map(all, combinations(outcomes, k))))


def test_an_undecided_attempt_is_in_no_rate_and_passes_no_gate():
    made = report(attempts(a="y?", b="??"), repeats=2)
    assert (made.pass_at_k, made.flaky) == ({1: 1.0, 2: None}, [])
    assert made.objections(0.5, False) == made.objections(None, True) == ["undecided attempts: 3"]


def test_a_rate_equal_to_the_gate_passes():
    made = report(attempts(**dict.fromkeys("abc", "yyyyyyynnn")), repeats=10)
    assert (made.objections(0.7, False), made.objections(0.71, False)) == (
        [],
        ["pass@1 is 70.0%, under 71.0%"],
    )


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
    suite = ElementTree.fromstring(junit_xml(report(made), [text]))[0]
    assert [suite.get(name) for name in ("tests", "failures", "errors")] == ["4", "2", "1"]
