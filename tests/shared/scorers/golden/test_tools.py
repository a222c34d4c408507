import pytest

from tests.support.scoring import turn
from tracejury.scorers.golden.tools import ExpectedToolsCalled
from tracejury.turn import Expectations, Step
from tracejury.verdict import Status


def scored(calls, tools=(), arguments=None, **fields):
    wanted = Expectations(expected_tools=tools, expected_arguments=arguments or {})
    made = [(tool, given, "ok") for tool, given in calls]
    verdict = ExpectedToolsCalled().score(turn(calls=made, expectations=wanted, **fields))
    return verdict.status, verdict.details.get("selection_accuracy"), verdict.details.get("argument_accuracy")


def test_a_further_tool_lowers_selection_but_only_a_missing_one_fails():
    assert scored([("news", {}), ("market__price", {})], ["price"]) == (Status.PASSED, 0.5, None)
    assert scored([("price", {})], ["price", "news"]) == (Status.FAILED, 0.5, None)
    assert scored([("get_price", {})], ["price"]) == (Status.FAILED, 0, None)


def test_a_retriever_is_no_unexpected_tool_but_can_be_an_expected_one():
    steps = [Step(kind="tool_call", name="search"), Step(kind="tool_call", name="vectors", retrieval=True)]
    assert scored([], ["search"], steps=steps) == (Status.PASSED, 1, None)
    assert scored([], ["vectors"], steps=steps) == (Status.PASSED, 0.5, None)


@pytest.mark.parametrize(
    ("given", "accuracy"),
    [
        ('{"code": "005930", "days": 5, "market": "KRX"}', 1),
        ({"code": 5930, "days": 5.0}, 0.5),
        ({"code": "005930"}, 0.5),
        (None, 0),
    ],
)
def test_arguments_count_one_by_one_and_a_code_keeps_its_zeros(given, accuracy):
    status, _, found = scored([("price", given)], arguments={"price": [{"code": "005930", "days": "5"}]})
    assert (status == Status.PASSED, found) == (accuracy == 1, accuracy)


def test_each_expected_call_needs_a_call_of_its_own_in_any_order():
    wanted = {"price": [{"code": "A"}, {"code": "A", "days": 5}]}
    full, short = ("price", {"code": "A", "days": 5}), ("price", {"code": "a"})
    assert scored([full, short], arguments=wanted) == (Status.PASSED, 1, 1)
    assert scored([full], arguments=wanted) == (Status.FAILED, 1, pytest.approx(2 / 3))


def test_arguments_without_a_tool_may_be_in_any_call():
    assert scored([("a", {}), ("b", {"n": 1})], arguments={"*": [{"n": 1}]}) == (Status.PASSED, None, 1)


def test_a_trace_that_hides_its_steps_is_not_taken_for_one_that_called_nothing():
    assert scored([], ["price"])[0] == Status.NOT_ASSESSABLE
    assert scored([], ["price"], steps=[Step(kind="generation")])[0] == Status.FAILED
