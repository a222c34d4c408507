"""A real value that is given for another period, row, record or field."""

import pytest

from tests.support.traces import make_turn
from tracejury.scorers.grounding import NumericGrounding

TABLE = [["", "2023", "2022"], ["Revenue", "8,420", "7,910"], ["Net income", "1,312", "1,407"]]
QUOTES = [
    {"name": "삼성전자", "price": 71_500, "high": 72_300, "low": 70_900},
    {"name": "SK하이닉스", "price": 182_000, "high": 184_500, "low": 180_100},
]


@pytest.mark.parametrize(
    ("result", "answer", "right", "wrong"),
    [
        (TABLE, "In 2023, revenue was {}.", "8,420", "7,910"),
        (TABLE, "In 2023, revenue was {}.", "8,420", "1,312"),
        (TABLE, "For FY2022:\n- Revenue: {}", "7,910", "8,420"),
        (TABLE, "| | 2022 |\n|---|---|\n| Revenue | {} |", "7,910", "8,420"),
        (TABLE, "It {} from 7,910 in 2022 to 8,420 in 2023.", "rose", "fell"),
        (TABLE, "It was 1,312, {} from 1,407.", "down", "up"),
        (TABLE, "순이익은 1,407에서 1,312로 {}했습니다.", "감소", "증가"),
        (TABLE, "Net income {} 6.8%.", "fell", "rose"),
        (TABLE, "Revenue grew {}.", "6.45%", "6.06%"),
        ("USD m\n2023\n2022\nRevenue\n$\n8,420 \n \n$\n7,910 \n", "2023 revenue: ${}", "8,420", "7,910"),
        ([{"year": 2022, "sales": 7910}, {"year": 2023, "sales": 8420}], "2023년: {}", "8,420", "7,910"),
        (QUOTES, "삼성전자는 {}원입니다.", "71,500", "182,000"),
        (QUOTES, "### SK하이닉스\n- 현재가: {}원", "182,000", "71,500"),
        (QUOTES, "| 항목 | 삼성전자 |\n|---|---|\n| 현재가 | {} |", "71,500", "182,000"),
        (QUOTES, "The high was {}.", "72,300", "70,900"),
    ],
)
def test_a_figure_must_belong_to_what_its_words_name(tells_apart, result, answer, right, wrong):
    tells_apart(result, answer.format(right), answer.format(wrong))


def test_the_question_names_the_owner_of_a_lone_figure(tells_apart):
    tells_apart(TABLE, "It was 8,420.", "It was 7,910.", "What was revenue in 2023?")


def test_a_call_s_arguments_say_whose_its_result_is():
    calls = [("price", {"ticker": "AAPL"}, {"last": 227.5}), ("price", {"ticker": "MSFT"}, {"last": 415.2})]
    verdicts = [NumericGrounding().score(make_turn("?", f"AAPL: ${n}", calls)) for n in (227.5, 415.2)]
    assert [verdict.status for verdict in verdicts] == ["passed", "failed"]


def test_the_reason_names_both_owners(score):
    reason = score("삼성전자는 182,000원입니다.", QUOTES).reason
    assert "삼성전자 is 71,500 in the evidence, and 182,000원 is SK하이닉스" in reason


@pytest.mark.parametrize(
    ("result", "answer"),
    [
        (TABLE, "Revenue in 2023 was 8,420, up from 7,910."),
        (TABLE, "In 2023 revenue rose from 7,910 to 8,420."),
        (TABLE, "Revenue in 2023 and 2022 was 8,420 and 7,910, respectively."),
        (TABLE, "Compared with 2022, revenue rose to 8,420."),
        (TABLE, "Relative to revenue, the bottom line is thin at 1,312."),
        (TABLE, "In the year before 2023 it was 7,910."),
        ([["", "January 28, 2023", "January 29, 2022"], ["Sales", "942", "815"]], "Fiscal 2022 sales: 942"),
        (QUOTES, "삼성전자보다 비싼 종목은 182,000원입니다."),
        (QUOTES, "삼성전자와 SK하이닉스는 각각 71,500원, 182,000원입니다."),
    ],
)
def test_where_the_owner_is_unclear_it_passes(score, result, answer):
    verdict = score(answer, result)
    assert verdict.status == "passed", verdict.reason


JACKETS = {
    "name": "Rain Jacket",
    "variants": [
        {"options": {"color": "navy", "size": "M"}, "price": 84.37},
        {"options": {"color": "red", "size": "L"}, "price": 91.12},
        {"options": {"color": "red", "size": "S"}, "price": 88.59},
    ],
}


@pytest.mark.parametrize(
    "answer",
    [
        "1. Red, size L: ${}",
        "The jacket (red, L) costs ${}.",
        "Option 1\n- Color: red\n- Size: L\n- Price: ${}",
    ],
)
def test_a_variant_is_known_by_its_options(tells_apart, answer):
    tells_apart(JACKETS, answer.format(91.12), answer.format(88.59))


@pytest.mark.parametrize(
    "answer", ["- Red: $88.59", "- Instead of navy: $91.12", "Navy is out. It's $91.12."]
)
def test_options_that_leave_the_variant_open_pass(score, answer):
    assert score(answer, JACKETS).status == "passed"


def test_a_list_item_s_label_speaks_for_its_later_sentences(tells_apart):
    orders = [{"order_id": "#W5512093", "amount": 131.22}, {"order_id": "#W8830417", "amount": 236.77}]
    answer = "1. Order #W5512093: It is cancelled. You get ${} back."
    tells_apart(orders, answer.format(131.22), answer.format(236.77))


@pytest.mark.parametrize("answer", ["- Yours: $84.37 (red costs more)", "- Upgrade of your navy one: $91.12"])
def test_a_remark_on_another_variant_does_not_describe_the_price(score, answer):
    assert score(answer, JACKETS).status == "passed"
