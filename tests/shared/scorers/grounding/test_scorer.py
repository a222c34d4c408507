import json
from pathlib import Path

import pytest

from tests.support.traces import make_turn
from tracejury.formats.transcripts import turns_of
from tracejury.scorers.grounding import NumericGrounding
from tracejury.turn import Message, Step, Turn

ROWS = map(json.loads, Path(__file__).with_name("cases.jsonl").read_text(encoding="utf-8").splitlines())
CASES = [row for row in ROWS if "numeric_grounding" in row["expect"]]


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["id"])
def test_each_sample_case_gets_its_expected_status(case):
    verdict = NumericGrounding().score(turns_of(case["messages"])[-1])
    assert verdict.status == case["expect"]["numeric_grounding"], verdict.reason


@pytest.mark.parametrize(
    ("role", "status"),
    [("system", "passed"), ("user", "passed"), ("tool", "passed"), ("assistant", "failed")],
)
def test_earlier_messages_are_evidence_unless_the_agent_wrote_them(score, role, status):
    assert score("It is $347.", history=[Message(role=role, content="The fee is $347.")]).status == status


@pytest.mark.parametrize("kind", ["generation", "tool_call", "response", "citation"])
def test_the_agents_own_steps_are_no_evidence(kind):
    steps = [Step(kind=kind, content={"fee": 347}), Step(kind="tool_result", content="ok")]
    turn = Turn(question="Fee?", answer="It is $347.", steps=steps)
    assert NumericGrounding().score(turn).status == "failed"


def test_retrieved_documents_are_evidence():
    documents = Step(kind="tool_result", retrieval=True, content=[{"page_content": "연회비는 <b>3만</b> 원"}])
    verdict = NumericGrounding().score(Turn(question="연회비?", answer="30,000원", steps=[documents]))
    assert verdict.details["figures"][0]["source"] == "documents: [0].page_content"


def test_every_figure_is_listed_with_its_place_and_its_source_formula_or_nearest(score):
    answer = "📈 종가 71,500원, 1,500원 상승. 고가는 7만 5,100원."
    verdict = score(answer, {"quote": {"close": 71_500, "prev_close": 70_000}})
    figures = verdict.details["figures"]
    assert [answer[figure["start"] : figure["end"]] for figure in figures] == [
        "71,500원",
        "1,500원",
        "7만 5,100원",
    ]
    assert [(f["supported"], f["source"], f["formula"], f["nearest"]) for f in figures] == [
        (True, "lookup: quote.close", None, None),
        (True, "answer", "71,500원 − 70,000", None),
        (False, None, None, "71,500 (lookup: quote.close)"),
    ]
    assert verdict.reason == (
        "Unsupported figures (1 of 3): 7만 5,100원, nearest 71,500 (lookup: quote.close). "
        "Checked by code alone: no judge is configured."
    )


def test_a_pass_gives_sources_and_formulas_in_the_chosen_language(score):
    verdict = score("71,500원, 1,500원 상승", {"close": 71_500, "prev_close": 70_000}, language="ko")
    assert (
        verdict.reason
        == "수치 2개 모두 근거가 있습니다: 71,500원 (lookup: close); 1,500원 = 71,500원 − 70,000."
    )


def test_a_wrong_direction_shows_the_signed_source(score):
    assert "nearest -0.0139 (lookup: change_rate)" in score("1.39% 상승", {"change_rate": -0.0139}).reason


def test_thousands_of_figures_are_all_checked_and_the_reason_stays_short(score):
    prices = [10_007 + 13 * number for number in range(1500)]
    verdict = score(" / ".join(f"{price:,}원" for price in [*prices, 999_983]), prices)
    assert [figure["text"] for figure in verdict.details["figures"] if not figure["supported"]] == [
        "999,983원"
    ]
    assert len(score(" / ".join(f"{price:,}원" for price in prices)).reason) < 1000


def test_past_the_limit_the_answer_is_not_assessed(score):
    verdict = score("$5 " * 10_001)
    assert (verdict.status, verdict.reason) == (
        "not_assessable",
        "The answer states over 10,000 figures, which is more than are checked.",
    )


def nested(depth):
    value = {"price": 347}
    for _ in range(depth):
        value = {"inner": [value]}
    return value


@pytest.mark.parametrize(
    "result",
    [
        nested(3000),
        "[" * 50_000 + " 347",
        json.dumps(json.dumps(json.dumps({"price": 347}))),
        '{"price": 347, "cut off": [1, ',
        "{'price': 347}",
        '{"big": ' + "9" * 20_000 + ', "price": 347}',
        [10**400, float("nan"), float("inf"), None, True, b"\xff", "1e99", "\ud800", "²③٣", 347],
        {1: 347, None: [[], []], "time": 9_999_999_999_999, "date": "20269999", "": "|-|\n|-|"},
        [1e-320, 1e29, -1e29, 347, "13 ſep"],
        "1," * 20_000 + " 347 " + "1." * 20_000 + "1-" * 20_000,
    ],
    ids=range(10),
)
def test_odd_results_are_read_as_far_as_they_go(score, result):
    assert score("It is $347.", result).status == "passed"
    assert score("The total rose 12.34% to $743 on 2026-02-31 at 9:41.", result).status == "failed"


@pytest.mark.parametrize(
    "answer",
    [
        "9" * 50_000,
        "0." + "0" * 400 + "1%",
        "1조" * 300,
        "|" * 20_000 + "0 |",
        "0원 0% 약 0.0배",
        "(예:" * 5000,
    ],
    ids=range(6),
)
def test_odd_answers_get_a_short_verdict(score, answer):
    verdict = score(answer, {"a": 0, "b": 0, "c": -1})
    assert verdict.status in ("passed", "failed", "not_applicable")
    assert len(json.dumps(verdict.reason, allow_nan=False)) < 2000


def test_a_ticker_is_neither_a_price_nor_the_nearest_candidate(score):
    reply = {"ticker": "990330", "market_cap": {"value": 193700, "unit": "억원"}}
    assert "nearest 193,700 (lookup: market_cap.value)" in score("시가총액은 193.7조 원", reply).reason
    assert score("현재가는 990,330원입니다.", reply).status == "failed"


def test_an_amount_that_is_ten_times_off_is_nearest_to_that_amount():
    reply = {"market_cap": {"value": 193700, "unit": "억원"}, "per": 7.3}
    turn = make_turn("Market cap?", "It is about 193.7 trillion won.", [("get_fundamentals", {}, reply)])
    assert "market_cap" in NumericGrounding().score(turn).details["figures"][0]["nearest"]
