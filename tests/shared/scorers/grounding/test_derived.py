"""Figures that the answer works out. Each has a wrong twin."""

import random

import pytest

from tracejury.turn import Message

STATEMENT = {
    "note": "Amounts in millions.",
    "table": [
        ["", "2025", "2024", "2023"],
        ["Products", "$1,452.4", "$1,146.2", "$1,036.9"],
        ["Services", "344.1", "356.7", "270.8"],
        ["Returns", "(41.3)", "(27.9)", "(22.4)"],
        ["Total sales", "$1,755.2", "$1,475.0", "$1,285.3"],
    ],
}
QUOTE = {"close": 71_500, "prev_close": 70_000, "volume": 9300}
HOLDINGS = {
    "holdings": [{"name": "가", "qty": 10, "price": 71_500}, {"name": "나", "qty": 3, "price": 182_300}]
}
TRIP = {
    "flights": [{"no": "HAT1", "price": 136}, {"no": "HAT2", "price": 109}],
    "passengers": [{"name": "A"}, {"name": "B"}, {"name": "C"}],
}


@pytest.mark.parametrize(
    ("question", "right", "wrong"),
    [
        ("How did services change?", "They fell by $12.6 million.", "They rose by $19.6 million."),
        ("How did services change from 2024 to 2025?", "They fell 3.5%.", "They rose 3.5%."),
        ("Growth of products?", "26.7%", "23.7%"),
        ("Average services over the period?", "$323.9 million", "$332.9 million"),
        ("Total products, 2024 and 2025?", "$2.6 billion", "$2.9 billion"),
        ("Services as a percentage of total sales?", "19.6%", "17.6%"),
        ("Ratio of products to services in 2025?", "4.22x", "4.52x"),
        ("By how much did returns change?", "13.4 million", "15.4 million"),
        (
            "Change in the share of services in total sales?",
            "4.58 percentage points",
            "4.85 percentage points",
        ),
    ],
)
def test_a_statement_supports_arithmetic_along_rows_and_columns(tells_apart, question, right, wrong):
    tells_apart(STATEMENT, right, wrong, question)


@pytest.mark.parametrize(
    "table",
    [
        "| 항목 | 2024 | 2025 |\n|---|---|---|\n| 매출 | 1,200 | 1,530 |\n| 비용 | 800 | 910 |",
        "항목,2024,2025\r\n매출,1200,1530\r\n비용,800,910\r\n",
        '항목,2024,2025\n매출,"1,200","1,530"\n비용,800,910',
        "실적 요약\n항목\t2024\t2025\n매출\t1200\t1530\n비용\t800\t910",
        [["항목", 2024, 2025], ["매출", 1200, 1530], ["비용", 800, 910]],
        [{"year": 2024, "매출": 1200, "비용": 800}, {"year": 2025, "매출": 1530, "비용": 910}],
        {"2024": {"매출": 1200, "비용": 800}, "2025": {"매출": 1530, "비용": 910}},
        {"매출": {"2024": 1200, "2025": 1530}, "비용": {"2024": 800, "2025": 910}},
    ],
)
def test_a_table_gives_the_same_verdict_in_any_form(tells_apart, table):
    tells_apart(table, "매출은 27.5% 증가했습니다.", "매출은 27.5% 감소했습니다.")


@pytest.mark.parametrize(
    ("result", "question", "right", "wrong"),
    [
        (QUOTE, "", "1,500원(2.1%) 올랐습니다.", "1,500원(2.1%) 내렸습니다."),
        (QUOTE, "", "전일 대비 +2.14%", "전일 대비 +2.10%"),
        ({"high": 72_000, "low": 70_000}, "", "변동 폭은 2,000원", "현재가는 2,000원"),
        ({"rate": 3.5, "prev": 3.25}, "", "25bp 인상", "25bp 인하"),
        (QUOTE, "", "차이는 1,500원", "합계는 80,800원"),
        (QUOTE, "65,000원에 샀는데 수익률은?", "수익률은 10%입니다.", "수익률은 12%입니다."),
        (
            QUOTE,
            "65,000원에 20주 샀어. 손익은?",
            "평가손익은 130,000원입니다.",
            "평가손익은 150,000원입니다.",
        ),
        (QUOTE, "세 주 사면 얼마야?", "3주는 214,500원입니다.", "3주는 215,400원입니다."),
        (QUOTE, "100만 원으로 몇 주 살 수 있어?", "13주를 살 수 있습니다.", "15주를 살 수 있습니다."),
        ({"rate": 3.25, "prev_rate": 3.5}, "", "0.25%p 인하", "7.14%p 인하"),
        ({"rate": 0.0325, "prev_rate": 0.035}, "", "25bp 내렸습니다", "50bp 내렸습니다"),
        ({"rate": 3.25, "prev_rate": 3.5}, "", "down 25 basis points", "up 25 basis points"),
        ({"rate": 3.5}, "1,000만 원 넣으면 이자는?", "이자는 35만 원입니다.", "이자는 45만 원입니다."),
        ({"exchange_rate": 1385.5}, "$200 in won?", "That is 277,100 won.", "That is 271,700 won."),
        ({"usd_krw": 1385.5, "price": 182.5}, "", "원화로 약 252,854원", "원화로 약 258,254원"),
        ({"price": 32_000, "sale_price": 28_800}, "", "10% 할인", "15% 할인"),
        ({"price": 80}, "What is it with 15% off?", "It costs $68.", "It costs $65."),
        ({"price": 71_500, "eps": 5400}, "", "PER은 13.2배", "PER은 12.3배"),
        ({"price": 71_500, "dividend": 1444}, "", "배당수익률은 2.02%", "배당수익률은 2.20%"),
        ({"revenue": 7.9e13, "profit": 9.2e12}, "", "영업이익률은 11.6%", "영업이익률은 16.1%"),
        ({"domestic_pct": 62.5}, "", "나머지 37.5%는 해외", "나머지 35.7%는 해외"),
        (HOLDINGS, "", "총 평가액은 1,261,900원입니다.", "총 평가액은 1,216,900원입니다."),
        (HOLDINGS, "", "2개 종목, 총 13주", "2개 종목, 총 14주"),
        (HOLDINGS, "", "가의 비중은 56.7%", "가의 비중은 65.7%"),
        (TRIP, "", "The total is $245 each.", "The total is $254 each."),
        (TRIP, "", "$136 and $109, a total of $735 for all.", "$136 and $109, a total of $753 for all."),
        (TRIP, "", "The total for all passengers is $735.", "The total for all passengers is $753."),
        (
            TRIP,
            "I have $500.",
            "The total is $245, which leaves $255.",
            "The total is $245, which leaves $265.",
        ),
        ({"closes": [100 + n * 1.5 for n in range(40)]}, "", "평균은 129.25", "평균은 129.75"),
        ({"closes": [100 + n * 1.5 for n in range(40)]}, "", "58.5% 상승", "56.5% 상승"),
        ({"out": "22:30", "in": "01:15"}, "", "22:30 to 01:15, 2h 45m", "22:30 to 01:15, 3h 45m"),
        ({"departs": "09:00", "arrives": "11:30"}, "", "2시간 30분 걸립니다", "3시간 30분 걸립니다"),
        (
            {"in": "2026-03-05", "out": "2026-03-09"},
            "",
            "March 5 to March 9, 4 days",
            "March 5 to March 9, 7 days",
        ),
        ("Notes of $10.0 billion in 2018 and $14.0 billion in 2017.", "Total?", "$24 billion", "$25 billion"),
        ([{"up": True}, {"up": True}, {"up": False}] * 2, "", "6개 중 4개", "6개 중 5개"),
    ],
)
def test_a_worked_out_figure_passes_when_its_operands_belong_together(
    tells_apart, result, question, right, wrong
):
    tells_apart(result, right, wrong, question)


def test_a_count_may_be_of_the_answers_own_list(score):
    assert score("방법은 3가지입니다.\n\n1. 가\n2. 나\n3. 다").status == "passed"
    assert score("방법은 4가지입니다.\n\n1. 가\n2. 나\n3. 다").status == "failed"


def test_an_unsupported_figure_is_no_operand(score):
    figures = score("$121 and $190, a total of $311.", {"fare": 121}).details["figures"]
    assert [figure["supported"] for figure in figures] == [True, False, False]


def test_many_prices_do_not_explain_an_invented_total(score):
    chance = random.Random(7)
    fares = chance.sample(range(100, 300), 40)
    result = [{"flight": f"F{number}", "price": fare} for number, fare in enumerate(fares)]
    invented = [score(f"The total is ${total}.", result).status for total in range(301, 500, 5)]
    assert invented.count("passed") <= 2


def test_a_comparison_is_made_against_the_baseline_that_it_names(tells_apart):
    quote = {
        "price": 379_000,
        "open": 381_500,
        "high": 384_000,
        "low": 371_000,
        "high52w": 527_000,
        "low52w": 266_000,
    }
    facts = "- 현재가: 379,000원\n- 52주 최고가: 527,000원\n- 52주 최저가: 266,000원\n- 시가: 381,500원\n"
    tells_apart(quote, facts + "최고가 대비 약 28% 하락", facts + "최고가 대비 약 28% 상승")
    tells_apart(
        quote, "379,000 won is 42% above its 52-week low.", "379,000 won is 52% above its 52-week low."
    )


@pytest.mark.parametrize(("total", "status"), [("$305", "passed"), ("$315", "failed")])
def test_an_earlier_turns_working_is_checked_again_and_not_believed(score, total, status):
    fares = [{"price": price} for price in (121, 184, *range(130, 180, 3))]
    earlier = Message(role="assistant", content=f"The legs are $121 and $184, a total of {total}.")
    assert score(f"Your card was charged {total}.", fares, history=[earlier]).status == status


def test_a_total_is_of_the_items_that_its_own_passage_names(tells_apart):
    trips = [
        [{"flight": f"AB{n}1", "price": 101 + 7 * n}, {"flight": f"AB{n}2", "price": 140 + 2 * n}]
        for n in range(10, 50)
    ]
    tells_apart(trips, "AB201 and AB202\n- Total: $421", "AB201 and AB202\n- Total: $424")
    tells_apart(trips, "AB201 costs $482 in total.", "AB201 costs $496 in total.", "It is for two people.")


@pytest.mark.parametrize(
    ("question", "right", "wrong"),
    [
        ("Can you delay it by one day?", "Now on May 19.", "Now on May 21."),
        ("사흘 뒤로 바꿔줘", "5월 21일로 바꿨습니다.", "5월 19일로 바꿨습니다."),
        ("Move it to the 6th.", "Now on May 6th.", "Now on May 7th."),
    ],
)
def test_a_date_may_move_by_as_much_as_the_user_asked(tells_apart, question, right, wrong):
    tells_apart({"date": "2024-05-18"}, right, wrong, question)


@pytest.mark.parametrize(
    ("result", "right", "wrong"),
    [("Clear, 68°F", "20°C", "25°C"), ({"temp_c": 23.4}, "74°F", "47°F"), ("23°F", "-5°C", "5°C")],
)
def test_a_temperature_may_be_given_on_the_other_scale(tells_apart, result, right, wrong):
    tells_apart(result, f"It is {right}.", f"It is {wrong}.")
