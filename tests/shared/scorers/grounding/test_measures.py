"""Figures that an answer mentions in passing, each with a wrong twin (model-labelled)."""

import pytest

FILING = """December 31, 2022 and 2021
2022
2021
(in millions)
Cash and cash equivalents 1,374 943
Restricted cash 536 304
Short-term investments 730 232
Current portion of long-term debt 1,211 1,853
Total current liabilities 7,244 7,687
Long-term debt 13,411 12,096
Net sales 31,265 29,857
Cost of sales 16,682 15,301
Operating income 5,707 6,646
Depreciation and amortization 1,488 1,544
Net cash provided by operating activities 5,439 6,240
Purchases of property and equipment (1,677) (1,373)
"""
DART = """제 55 기 2023.01.01 부터 2023.12.31 까지
제 54 기 2022.01.01 부터 2022.12.31 까지
(단위 : 백만원)
제 55 기 제 54 기
매출액 4,812,337 4,205,918
판매비와관리비 802,519 731,206
유동자산 2,104,663 1,877,021
유동부채 1,402,985 1,366,204
"""


@pytest.mark.parametrize(
    ("evidence", "answer", "right", "wrong"),
    [
        (FILING, "Net debt is roughly ${} billion.", "13.2", "14.1"),
        (FILING, "Free cash flow fell {}.", "22.7%", "29.4%"),
        (FILING, "Cumulative free cash flow was ${} million.", "8,629", "8,269"),
        (FILING, "The average EBITDA margin is {}.", "25.2%", "26.1%"),
        (FILING, "The operating cash flow ratio is {}.", "0.75", "0.68"),
        (FILING, "Gross margin narrowed by {} basis points.", "210", "260"),
        (FILING, "Cash, restricted cash and short-term investments together are ${}M.", "2,640", "2,460"),
        (FILING, "Cost of sales was ${} million in 2022.", "16,682", "15,301"),
        (DART, "유동비율은 150.0%(전기 {})입니다.", "137.4%", "134.7%"),
        (FILING, "FCF는 {}M입니다.", "$3,762", "$3,672"),
        (FILING, "That gives a cost-to-sales ratio of {}.", "53%", "57%"),
        (DART, "판관비는 매출 대비 {}입니다.", "16.7%", "15.7%"),
        (DART, "2023년 매출액은 {}백만원입니다.", "4,812,337", "4,205,918"),
    ],
)
def test_a_measure_is_worked_out_from_the_rows_that_its_name_stands_for(
    tells_apart, evidence, answer, right, wrong
):
    tells_apart(evidence, answer.format(right), answer.format(wrong))


def test_a_change_in_two_steps_is_taken_over_the_earlier_value(tells_apart):
    answer = (
        "Operating income was $6,646 million in 2021 and $5,707 million in 2022. The difference is"
        " $939 million. Dividing gives a percentage change of {}."
    )
    tells_apart(FILING, answer.format("14.1%"), answer.format("16.5%"))


@pytest.mark.parametrize(
    ("aside", "claim"),
    [
        ("Retail companies spend around 35%.", "It spends 35%, which is usually a risk."),
        ("If sales were $40 million, the margin would change.", "If you use your $40, you would owe $1,374."),
    ],
)
def test_a_rule_of_thumb_or_a_premise_is_told_from_a_claim(tells_apart, aside, claim):
    tells_apart({"sales": 1374}, f"Sales are $1,374. {aside}", claim)


def test_the_legs_of_a_journey_add_up_to_its_fare(tells_apart):
    def leg(number):
        return {"flight": f"AB{number}", "prices": {"economy": 100 + 7 * number, "first": 300 + number}}

    options = [[leg(number), leg(number + 11)] for number in range(100, 108)]
    answer = "Flights AB103 and AB114 cost ${} in total."
    tells_apart(options, answer.format("1,719"), answer.format("1,791"))


def test_a_total_s_change_is_taken_against_the_same_total_a_year_before(tells_apart):
    members = [["", "2017", "2016"], ["Domestic", "52,810", "47,905"], ["Abroad", "57,834", "41,185"]]
    answer = "52,810 + 57,834 = 110,644 year-end members, up {}."
    tells_apart(members, answer.format("24.2%"), answer.format("19.5%"))
