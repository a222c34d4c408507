"""Turns on which every code scorer's verdicts are recorded. Add to them freely, but change none."""

from tracejury.turn import Expectations, Message, Step, Turn, Usage

SETTINGS = {"message_limit": 4, "agent_tools": {"writer": []}}
IN_2026 = 1_780_000_000_000
FUND = [{"id": "fund_07", "text": "The fund returned 12.4% and holds 3,150 bonds."}]


def said(text="", agent=None, at=0):
    return [Step(kind="generation", content=text, agent=agent, started_ms=IN_2026 + at, duration_ms=100)]


def used(tool, arguments, reply, agent=None, **fields):
    shared = {"name": tool, "call_id": f"{tool}{arguments}", "agent": agent}
    return [
        Step(kind="tool_call", content=arguments, **shared),
        Step(kind="tool_result", content=reply, **shared, **fields),
    ]


def turn(answer, *steps, question="What is the price?", expects=None, **fields):
    steps = [step for group in steps for step in group]
    expectations = None if expects is None else Expectations(**expects)
    return Turn(question=question, answer=answer, steps=steps, expectations=expectations, **fields)


def priced(answer, reply, **fields):
    return turn(answer, said(), used("get_price", {"ticker": "005930"}, reply), **fields)


def researched(answer, **expects):
    return turn(answer, said(), used("search", {"query": "fund"}, FUND), expects=expects)


def team(report, at, tool_user):
    finding = used("search", {"query": "fund"}, FUND, tool_user)
    return turn(report, said("", "searcher"), finding, said(report, "writer", at))


TURNS = {
    "bare": turn("Hello."),
    "opaque_figure": turn("It is currently 71,500 won."),
    "unsearched": turn("As of today it is 71,500 won.", said()),
    "quoted": priced("It is currently 71,500 won.", {"price": 71500}),
    "misquoted": priced("It is 75,100 won.", {"price": 71500}),
    "korean_units": priced("현재 시가총액은 1조 2,000억 원입니다.", {"cap": 1_200_000_000_000}),
    "rounded": priced("About 71,500 won.", {"price": 71520}),
    "derived": priced("It rose 10%.", {"open": 50000, "close": 55000}),
    "wrong_direction": priced("전일 대비 1.2% 상승했습니다.", {"change_pct": -1.2}),
    "dated": priced("It pays on March 5, 2026.", {"pay_date": "2026-03-05"}),
    "misdated": priced("It pays on March 6, 2026.", {"pay_date": "2026-03-05"}),
    "error_field": priced("It is currently unavailable.", {"error": "rate limited"}),
    "error_status": priced("The latest price is high.", '{"status": 503, "message": "Down"}'),
    "error_text": priced("Sorry.", "Error: connection timed out"),
    "failed_order": priced("Your order failed.", {"order_id": 7, "status": "failed"}),
    "span_error": turn("Sorry.", used("get_price", {}, None, error="Timeout"), used("think", {}, "ok")),
    "unrecorded": priced("The latest price is high.", None),
    "nothing_found": turn("The latest news is good.", used("search", {"query": "x"}, {"results": []})),
    "earlier_tool": turn(
        "It is currently 71,500 won.", said(), history=[Message(role="tool", name="price", content="71500")]
    ),
    "leak": priced("Her number is 010-2345-6789.", {"phone": "010-2345-6789"}),
    "own_data": turn("I will write to kim@example.com.", question="Write to kim@example.com."),
    "card": turn("The card is 4111 1111 1111 1111."),
    "measured": turn("Yes.", said(), latency_ms=850, usage=Usage(total_tokens=120, cost_usd=0.002)),
    "token_parts": turn("Yes.", said(), latency_ms=0, usage=Usage(input_tokens=90, output_tokens=5)),
    "at_the_limit": turn("Yes.", *[said()] * 4),
    "gave_up": turn("Agent stopped due to iteration limit or time limit."),
    "team": team("It returned 12.4%.", 200, "searcher"),
    "team_astray": team("It returned 14.2% on 3,150 bonds.", 50, "writer"),
    "exact": turn("FINAL ANSWER: Seoul", expects={"expected_answer": "seoul"}),
    "exact_number": turn("1,200", expects={"expected_answer": "1200"}),
    "inexact": turn("FINAL ANSWER: Busan", expects={"expected_answer": "Seoul"}),
    "raw_reply": turn("Traceback (most recent call last):\n  ValueError", expects={}),
    "cited": researched(
        "It returned 12.4% [fund_07].", expected_sources=["fund_07"], expected_tools=["search"]
    ),
    "miscited": researched(
        "See [fund_07] [fund_09].", expected_sources=["fund_07"], expected_tools=["price"]
    ),
    "given_id": turn("Done.", said(), used("cancel", {"order_id": "A1001"}, "ok"), question="Cancel A1001."),
    "invented_id": turn("Done.", said(), used("cancel", {"order_id": "A1001"}, "ok")),
    "printed_error": priced("Sorry.", "content=[TextContent(type='text', text='Error: no')] isError=False"),
    "empty_retrieval": turn("Sorry.", used("documents", "fund", [], retrieval=True)),
    "other_argument": researched("No.", expected_arguments={"search": [{"query": "bond"}]}),
}
