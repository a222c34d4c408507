"""The sums that a bank's or a broker's assistant does without showing its work. Each has a wrong twin."""

import pytest

HOLDING = {"holdings": [{"name": "가", "qty": 30, "avg_price": 52_000, "price": 41_300}]}
FALLEN = {"price": 71_500, "change": -1200}


@pytest.mark.parametrize(
    ("question", "result", "answer", "right", "wrong"),
    [
        ("수익률?", HOLDING, "수익률은 {}입니다.", "-20.58%", "+20.58%"),
        ("본전?", HOLDING, "본전까지는 {} 올라야 합니다.", "25.9%", "20.6%"),
        ("Fees?", {"a": 80, "b": 100}, "A is {} than B ($80 vs $100).", "20% lower", "20% higher"),
        ("수급?", {"foreign_net_buy": -2345e8}, "2,345억 원을 {}했습니다.", "순매도", "순매수"),
        ("수급?", {"foreign_net_buy": 2345e8}, "2,345억 원어치를 {}했습니다.", "순매수", "순매도"),
        ("주가?", FALLEN, "71,500원으로 1,200원({}) 내렸습니다.", "1.65%", "1.56%"),
        ("NVDA?", {"price": 138.25, "change": -2.75, "prev_close": 141}, "Down {}.", "1.95%", "1.91%"),
        ("주가?", FALLEN, "전일 종가는 {}이었습니다.", "72,700원", "70,300원"),
        ("10만엔은?", {"JPY(100)": 912.34}, "912.34원이므로 10만 엔은 총 {}.", "912,340원", "921,340원"),
        ("EPS?", {"actual": 1.64, "estimate": 1.6}, "$1.64 beat it by {}.", "4 cents", "6 cents"),
        (
            "15 MSFT?",
            {"price": 415.2, "fee": 4.95},
            "15 at $415.20 plus $4.95: {}.",
            "$6,232.95",
            "$6,323.95",
        ),
        ("Mean?", {"closes": [101.2, 103.8, 99.5, 104.1, 102.9]}, "5-day average: {}.", "$102.30", "$103.20"),
        ("Growth?", {"2021": 1200, "2024": 1850}, "That is a CAGR of {}.", "15.5%", "18.5%"),
        ("Dividend?", {"dividend": 0.26}, "It pays $0.26 quarterly, or {} a year.", "$1.04", "$1.40"),
        ("연봉 5400만원이면?", {}, "월 {}입니다.", "450만 원", "480만 원"),
        ("대출 3억 원 월 이자?", {"rate": 4.2}, "월 이자는 {}입니다.", "105만 원", "150만 원"),
        ("적금 월 50만원 12개월", {"rate": 3.8}, "원금은 총 {}입니다.", "600만 원", "650만 원"),
        ("$10,000 for 3 years, compounded?", {"apy": 5.0}, "You get {}.", "$11,576.25", "$11,756.25"),
        ("A $300,000 mortgage over 30 years?", {"rate": 0.065}, "{} a month.", "$1,896.20", "$1,869.20"),
        ("120만원 6개월 할부", {}, "매월 {}씩입니다.", "20만 원", "25만 원"),
        ("수익?", {"buy_price": 61_000, "price": 71_500, "qty": 20}, "이익은 {}.", "210,000원", "201,000원"),
        ("ROE?", {"net_income": 154_871, "equity": 3_636_779}, "ROE는 {}입니다.", "4.26%", "4.62%"),
        ("P/E?", {"price": 227.48, "eps": 6.08}, "The P/E is {}.", "37.4", "34.7"),
        ("Card?", {"limit": 5000, "balance": 1834.22}, "You have {} available.", "$3,165.78", "$3,156.78"),
    ],
)
def test_everyday_finance_is_worked_out(tells_apart, question, result, answer, right, wrong):
    tells_apart(result, answer.format(right), answer.format(wrong), question)
