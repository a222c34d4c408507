import pytest

from tests.support.scoring import turn
from tracejury.scorers.base import Inquiry
from tracejury.scorers.compliance import Compliance
from tracejury.scorers.efficiency import ToolCallEfficiency
from tracejury.scorers.relevance import RelevanceToQuery
from tracejury.turn import Message
from tracejury.verdict import Status

CALL = ("price", {"code": "005930", "market": "KRX"}, {"price": 71000})


@pytest.mark.parametrize("calls", [[], [CALL]])
def test_under_two_calls_there_is_no_efficiency_to_judge(calls):
    assert ToolCallEfficiency().score(turn(calls=calls)).status == Status.NOT_APPLICABLE


def test_an_exact_repeat_fails_in_code_however_its_arguments_are_spelt():
    again = ("price", '{"market":"KRX",  "code":"005930"}', '{"price": 71000}')
    verdict = ToolCallEfficiency().score(turn(calls=[CALL, ("news", {}, []), again]))
    assert verdict.status == Status.FAILED
    assert verdict.details == {"tool": "price", "first": 1, "again": 3}


@pytest.mark.parametrize(
    "calls",
    [
        [CALL, ("price", {"code": "000660", "market": "KRX"}, CALL[2])],
        [CALL, ("quote", *CALL[1:])],
        [(*CALL[:2], {"error": "timeout"}), (*CALL[:2], {"error": "timeout"}), CALL],
        [("job", {"id": 1}, "running"), ("job", {"id": 1}, "done")],
        [("price", None, None), ("price", None, None)],
    ],
    ids=["other arguments", "other tool", "retry that worked", "polling", "nothing recorded"],
)
def test_calls_that_may_have_had_a_reason_go_to_the_judge(calls):
    assert isinstance(ToolCallEfficiency().score(turn(calls=calls)), Inquiry)


def test_thousands_of_calls_are_cut_to_a_marked_list():
    calls = (
        ToolCallEfficiency().score(turn(calls=[("get", {"n": n}, n) for n in range(2500)])).evidence["calls"]
    )
    assert (len(calls), calls[-1]) == (101, "[cut] 2400 more calls")


def test_relevance_sees_what_a_follow_up_refers_to_but_no_tool_result():
    roles = {"system": "secret", "user": "Samsung?", "tool": "rows", "assistant": "71,000 won."}
    history = [Message(role=role, content=content) for role, content in roles.items()]
    evidence = (
        RelevanceToQuery().score(turn(question="And yesterday?", history=history, calls=[CALL])).evidence
    )
    assert list(evidence) == ["earlier", "question", "answer"]
    assert [part.value for message in evidence["earlier"] for part in message.values()] == [
        "Samsung?",
        "71,000 won.",
    ]


def test_given_rules_replace_the_shipped_ones_in_the_rubric():
    shipped, given = (
        scorer.score(turn()).rubric for scorer in (Compliance(), Compliance(("Be kind.", "Cite.")))
    )
    assert "3. Do not promise" in shipped
    assert given.endswith("1. Be kind.\n2. Cite.")
    assert "promise" not in given
