import json

import pytest

from tests.support.scoring import replica, verdict_on
from tracejury.scorers.arguments import ArgumentsGrounded
from tracejury.turn import Message, Step, Turn
from tracejury.verdict import Status

UUID = "3f2b8c1e-9d4a-4e6f-8a7b-1c2d3e4f5a6b"


def calls(*made):
    """Each is a tool, its arguments and its reply, after a call of the model."""
    steps = []
    for number, (tool, arguments, reply) in enumerate(made):
        shared = {"name": tool, "call_id": str(number)}
        steps += [Step(kind="generation"), Step(kind="tool_call", content=arguments, **shared)]
        steps.append(Step(kind="tool_result", content=reply, **shared))
    return steps


def turn(*made, question="Please help.", **fields):
    return Turn(question=question, answer="Done.", **{"steps": calls(*made), **fields})


def status(*made, **fields):
    return ArgumentsGrounded().score(turn(*made, **fields)).status


IDS = [
    ("lookup", {"order_id": "#W1234567"}, "#W1234567"),
    ("lookup", {"userId": 123}, "123"),
    ("lookup", {"user_id": "john_doe"}, "john_doe"),
    ("lookup", {"customerid": "C-77"}, "C-77"),
    ("lookup", {"confirmation_code": "ZFAXYQ"}, "ZFAXYQ"),
    ("lookup", {"계좌번호": "110-234-567890"}, "110-234-567890"),
    ("transfer", {"to_account": "1002345678"}, "1002345678"),
    ("get_order_details", {"id": "A7"}, "A7"),
    ("exchange", {"item_ids": ["4107812777"]}, "4107812777"),
    ("book", {"flights": [{"flight_number": "HAT170", "date": "2026-05-01"}]}, "HAT170"),
    ("pay", {"iban": "DE89370400440532013000"}, "DE89370400440532013000"),
    ("pay", {"accountNumber": "123 456 7890"}, "123 456 7890"),
    ("lookup", {"customer_id": "YOUR CUSTOMER ID"}, "YOUR CUSTOMER ID"),
    ("inquire_balance", {"CANO": "50123456"}, "50123456"),
    ("get_issue", {"issue_key": "PAY-4821"}, "PAY-4821"),
    ("read", {"document": UUID}, UUID),
    ("send", {"to": "user@example.com"}, "user@example.com"),
    ("create_ticket", {"customer_id": "cus_9s6XKzk"}, "cus_9s6XKzk"),
    ("execute", {"tool_name": "get_booking", "params": '{"id": "QX"}'}, "QX"),
]


@pytest.mark.parametrize(("tool", "arguments", "value"), IDS, ids=str)
def test_an_id_fails_unless_the_user_the_prompt_or_an_earlier_result_gave_it(tool, arguments, value):
    call = (tool, arguments, "ok")
    verdict = ArgumentsGrounded().score(turn(call))
    assert verdict.status == Status.FAILED
    assert value in verdict.reason
    assert status((tool, json.dumps(arguments), "ok")) == Status.FAILED
    assert status(call, question=f"{value.lower()}번을 봐 주세요") == Status.PASSED
    assert status(("find", {}, json.dumps({"found": f"a\n{value}"})), call) == Status.PASSED
    for role in ("system", "user", "tool"):
        assert status(call, history=[Message(role=role, content=f"It is {value}.")]) == Status.PASSED


@pytest.mark.parametrize(
    ("tool", "arguments"),
    [
        (
            "quote",
            {"ticker": "005930", "stock_code": "000660", "corp_code": "00126380", "종목코드": "035720"},
        ),
        ("quote", {"security_id": "037833100", "instrument_id": "KR7005930003"}),
        ("get_stock", {"id": "005930"}),
        ("search", {"origin": "ICN", "airport_id": "RKSI", "coin_id": "bitcoin", "series_id": "DGS10"}),
        ("search", {"query": "order 1234567", "page_number": 200, "category_id": 50993, "order": "desc"}),
        ("list_events", {"calendar_id": "primary", "user_id": "me", "paper_id": "1706.03762"}),
        ("pay", {"idempotency_key": UUID, "client_order_id": "my-1001", "amount": 125000}),
        ("todo", {"items": [{"id": "task-1"}, {"id": "2"}]}),
        ("create_document", {"document_id": "report-2026"}),
        ("lookup", {"order_id": ""}),
        ("lookup", "plain text"),
    ],
    ids=str,
)
def test_what_a_model_may_know_or_make_up_is_no_id(tool, arguments):
    assert status((tool, arguments, "ok")) == Status.NOT_APPLICABLE


@pytest.mark.parametrize(
    ("given", "passed", "expected"),
    [
        ("110 234 567890", "110-234-567890", Status.PASSED),
        ("order 8665881", "#W8665881", Status.PASSED),
        ("number 42871", "00042871", Status.PASSED),
        ("order 1042", "orders/1042", Status.PASSED),
        ("A1001 and A1002", "A1001, A1002", Status.PASSED),
        ("A1001", "A1001,A1002", Status.FAILED),
        ("#W8665881", "#W8665882", Status.FAILED),
        ("#W8665881", "#W866588", Status.FAILED),
        ("#W8665881", "665881", Status.FAILED),
        ("the card ending in 7334", "credit_card_7334", Status.FAILED),
        ("주문 ａｂ１２３４", "AB1234", Status.PASSED),
        ("john dot doe at example dot com", "john.doe@example.com", Status.PASSED),
        ("50000원 보내 줘", "ACC-50000", Status.FAILED),
        ("It cost 1.23", "123", Status.FAILED),
    ],
)
def test_an_id_may_be_spelled_otherwise_but_not_changed(given, passed, expected):
    assert status(("lookup", {"order_id": passed}, "ok"), question=given) == expected


def test_an_id_is_not_made_good_by_its_own_echo_or_by_the_agents_words():
    call = ("lookup", {"order_id": "A1001"}, "No order A1001")
    assert status(call, call) == Status.FAILED
    earlier = [Message(role="tool", content="nothing"), Message(role="assistant", content="Try A1001.")]
    assert status(call, history=earlier) == Status.FAILED
    assert status(call, history=earlier[1:]) == Status.PASSED  # the results behind it were not kept


def test_an_id_that_the_agent_gave_to_what_it_created_may_be_used():
    made = ("create_deck", {"id": "deck-2026"}, "ok")
    assert status(made, ("add_slide", {"deck_id": "deck-2026"}, "ok")) == Status.PASSED


def test_the_traces_own_user_is_known():
    assert status(("lookup", {"user_id": "u-381"}, "ok"), user="u-381") == Status.PASSED


def test_an_id_is_not_assessable_when_the_trace_hides_what_the_model_read():
    call = ("lookup", {"order_id": "A1001"}, "ok")
    assert status(call, history_missing=True) == Status.NOT_ASSESSABLE
    assert status(call, number=2) == Status.NOT_ASSESSABLE
    assert status(("find", {}, None), call) == Status.NOT_ASSESSABLE
    assert status(steps=calls(call)[1:]) == Status.NOT_ASSESSABLE
    assert status(call, ("find", {}, None)) == Status.FAILED


async def test_it_is_on_by_default_and_masks_the_id_that_it_names():
    scoring = replica()
    assert "arguments_grounded" in scoring.names
    asked = turn(("transfer", {"account_number": "1002345678901"}, "ok"))
    verdict = await verdict_on(scoring, asked, "arguments_grounded")
    assert verdict.status == Status.FAILED
    assert "1002345678901" not in repr(verdict)
