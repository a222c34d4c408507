"""Evidence is what the world said, and an identifier is no amount."""

import json

import pytest

from tests.support.traces import make_turn
from tracejury.scorers.grounding import NumericGrounding
from tracejury.turn import Step, Turn

SAID = "It is $347."


@pytest.mark.parametrize(
    ("tool", "arguments", "status"),
    [
        ("final_answer", {}, "failed"),
        ("research_agent", {"task": "Fee?"}, "failed"),
        ("Delegate work to coworker", {}, "failed"),
        ("respond", {"text": SAID}, "failed"),
        ("get_agent", {"id": "a"}, "passed"),
        ("transfer_to_savings", {"amount": 347}, "passed"),
    ],
)
def test_a_model_s_words_are_known_by_the_tool_s_name_or_the_echo(tool, arguments, status):
    assert NumericGrounding().score(make_turn("Fee?", SAID, [(tool, arguments, SAID)])).status == status


def test_a_sub_agent_s_words_count_only_through_its_own_tool_results():
    words = Step(kind="tool_result", name="billing", content=SAID, from_model=True)
    lookup = Step(kind="tool_result", name="fees", content={"fee": 347})
    turns = [Turn(question="Fee?", answer=SAID, steps=steps) for steps in ([words], [lookup, words])]
    assert [NumericGrounding().score(turn).status for turn in turns] == ["failed", "passed"]


@pytest.mark.parametrize(
    ("answer", "status"), [(SAID, "not_assessable"), ("It is $20.", "passed"), ("$20 + $31 = $15", "failed")]
)
def test_without_the_history_only_a_contradiction_fails(answer, status):
    turn = Turn(question="And $20?", answer=answer, history_missing=True)
    assert NumericGrounding().score(turn).status == status


@pytest.mark.parametrize(
    "result",
    [
        {"rrn": "9001011234567"},
        {"value_7": "9001011234567"},
        {"card_no": 9001011234567},
        {"accounts": ["9001011234567"]},
        {"9001011234567": {"open": True}},
        "고객의 계좌번호는 9001011234567 입니다.",
    ],
)
def test_an_identifier_is_no_evidence_for_an_amount_and_is_never_quoted(score, result):
    for answer in ("잔액은 약 9조 원입니다.", "잔액은 8조 1,000억 원입니다."):
        verdict = score(answer, result)
        assert verdict.status == "failed"
        assert "1234567" not in json.dumps([verdict.reason, verdict.details]).replace(",", "")


def test_an_account_that_keys_a_record_is_not_quoted_in_its_place(score):
    verdict = score("It is $5,200.", {"110-123-456789": {"balance": 5100}})
    assert verdict.details["figures"][0]["nearest"] == "5,100 (lookup: ….balance)"


def test_a_balance_under_an_account_s_name_is_an_amount(score):
    assert score("12,345,678원", {"savings_account": 12_345_678}).status == "passed"


def test_an_mcp_result_as_python_prints_it_is_read_as_its_json(score):
    printed = f"meta=None content=[TextContent(type='text', text={json.dumps({'fee': 347}, indent=1)!r})]"
    assert score(SAID, printed).details["figures"][0]["source"] == "lookup: fee"


@pytest.mark.parametrize(
    ("tool", "reply", "status"),
    [
        ("fees", None, "not_assessable"),
        ("fees", {}, "not_assessable"),
        ("fees", {"error": "timeout"}, "failed"),
        ("fees", {"content": []}, "failed"),
        ("final_answer", None, "failed"),
    ],
)
def test_a_reply_that_was_never_logged_may_hold_the_figure(tool, reply, status):
    steps = [Step(kind="tool_call", name=tool, call_id="1")]
    steps += [] if reply is None else [Step(kind="tool_result", name=tool, call_id="1", **reply)]
    assert NumericGrounding().score(Turn(question="Fee?", answer=SAID, steps=steps)).status == status


@pytest.mark.parametrize(
    ("arguments", "answer", "status"),
    [
        ({"order_id": "W55012"}, "Order 55012 has shipped.", "not_applicable"),
        ({"order": 55012}, "Order 55012 has shipped.", "not_applicable"),
        ({"order_id": 55012}, "Order 55021 has shipped.", "failed"),
        ({"order_id": 55012}, "It cost $55012.", "failed"),
        ({"amount": 55012}, "The amount 55012 was sent.", "failed"),
    ],
)
def test_an_id_that_a_tool_was_called_with_is_no_claim(arguments, answer, status):
    turn = make_turn("My order?", answer, [("orders", arguments, {"state": "shipped"})])
    assert NumericGrounding().score(turn).status == status
