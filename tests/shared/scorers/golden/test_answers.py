import pytest

from tests.support.scoring import turn
from tracejury.scorers.golden.answers import ExactMatch, FormatValid
from tracejury.turn import Expectations, Message
from tracejury.verdict import Status


def graded(expected, answer, **fields):
    one = turn(answer=answer, expectations=Expectations(expected_answer=expected), **fields)
    match, form = ExactMatch().score(one), FormatValid().score(one)
    assert (match.status == Status.PASSED) == (match.details.get("outcome") == "match")
    return match.details.get("outcome"), form.status == Status.PASSED


@pytest.mark.parametrize(
    ("expected", "answer"),
    [
        ("71,500원", "71,500원"),
        ("71500", "71,500원입니다."),
        ("71,500원", "7만 1,500원"),
        ("71,500원", "**₩71500**"),
        ("1000", "$1,000.00"),
        ("17", "17%"),
        ("5", "5 km"),
        ("12.4", "12.43"),
        ("3.14159", "3.1416"),
        ("0.3", "0.30000000000000004"),
        ("0.00012", "1.2e-4"),
        ("-1.2%", "−1.20%"),
        ("0", "0.0"),
        ("005930", "005930"),
        ("St. Petersburg", "st petersburg."),
        ("sea gull", "Seagull"),
        ("삼성전자", "삼성전자입니다."),
        ("orange, white", "Orange,white."),
        ("a; b", "a, b"),
        ('["a", "b"]', "a, b"),
        ("100,200,300", "100, 200, 300"),
        ("71,500원, 180,000원", "71500, 18만원"),
        ("2026-03-05", "2026년 3월 5일"),
        ("3/4", "3/4"),
        ("Paris", "Let me think.\nFINAL ANSWER: Lyon\nNo.\n**Final Answer:** Paris\nThanks."),
        ("Paris", "So. FINAL ANSWER:\n\n[Paris]"),
        ("서울", "찾아보았습니다.\n최종 답변: 서울"),
        ("71,500원", "3월 5일 삼성전자(005930) 종가는 71,500원으로, 1.2% 올랐습니다."),
    ],
)
def test_another_spelling_of_the_answer_matches_and_is_in_due_form(expected, answer):
    assert graded(expected, answer) == ("match", True)


@pytest.mark.parametrize(
    ("expected", "answer"),
    [
        ("71,500원", "71,501원"),
        ("71,500원", "71,500달러"),
        ("71,500원", "7만원"),
        ("1234567", "1234568"),
        ("1234.56", "1234.57"),
        ("3", "3.4"),
        ("5", "-5"),
        ("5", "5 million"),
        ("15", "1.5"),
        ("1.2%", "1.2%p"),
        ("005930", "5930"),
        ("34", "3/4"),
        ("1/23", "12/3"),
        ("v1.10", "v11.0"),
        ("orange, white", "white, orange"),
        ("orange, white", "orange"),
        ("2026-03-05", "2026-05-03"),
        ("Paris", "Perhaps Paris.\nFINAL ANSWER: Lyon"),
        ("71,500원", "삼성전자의 어제 종가는 72,000원이었습니다."),
    ],
)
def test_a_wrong_answer_in_due_form_fails_only_exact_match(expected, answer):
    assert graded(expected, answer) == ("wrong", True)


@pytest.mark.parametrize(
    ("expected", "answer"),
    [
        ("Paris", "It is Paris."),
        ("Paris", "It is not Paris but Lyon."),
        ("3", "I found nothing after 3 tries."),
        ("71,500원", "71,500원 또는 72,000원입니다."),
        ("71,500원", "종가는 71,500원이 아닙니다."),
        ("71,500원", "It stayed below 71,500 won all day."),
    ],
)
def test_the_expected_answer_lost_in_prose_is_a_slip_and_never_a_pass(expected, answer):
    assert graded(expected, answer) == ("slip", False)


def test_a_prompt_that_asks_for_the_line_makes_its_absence_a_slip_of_format_only():
    system = [Message(role="system", content="End with FINAL ANSWER: [your answer].")]
    assert graded("Paris", "Paris", history=system) == ("match", False)
    assert graded("Paris", "FINAL ANSWER: Paris", history=system) == ("match", True)


@pytest.mark.parametrize(
    ("answer", "valid"),
    [
        ("Memory prices rose.\n\nDemand is firm.", True),
        (" ", False),
        ("Here it is.\nFINAL ANSWER:", False),
        ('<tool_call>{"name": "search"}', False),
        ("Traceback (most recent call last):", False),
    ],
)
def test_an_open_ended_answer_has_only_a_format(answer, valid):
    assert graded(None, answer) == (None, valid)
