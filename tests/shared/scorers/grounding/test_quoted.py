"""Figures that the answer takes from the evidence, in another spelling. Each has a wrong twin."""

import pytest


@pytest.mark.parametrize(
    ("result", "right", "wrong"),
    [
        ({"매출": 1_234_500_000_000}, "1조 2천3백45억 원", "1조 2천3백54억 원"),
        ({"deposit": 35_000_000}, "예금은 3천5백만 원입니다.", "예금은 3천5백 원입니다."),
        ({"deposit": 35_000_000}, "예금은 3,500만원입니다.", "예금은 350만원입니다."),
        ({"deposit": 150_000_000}, "1억 5천 정도예요.", "1억 5백 정도예요."),
        ({"deposit": 150_000_000}, "1.5억입니다.", "15억입니다."),
        ({"price": 71_500}, "7만1500원", "7억 1,500만원"),
        ({"price": 71_500}, "**71,500**원", "**71,050**원"),
        ({"price": 71_500}, "７１，５００원", "７５，１００원"),
        ({"price": 71_500}, "₩71,500", "₩715,000"),
        ({"volume": 12_345_678}, "1,235만 주", "1,253만 주"),
        ({"volume": 12_345_678}, "1,234만여 주", "1,334만여 주"),
        ({"cap": 3.42e12}, "$3.42T", "$3.42B"),
        ({"revenue": 474_600_000_000}, "4,746억 원", "474조 6,000억 원"),
        ({"users": 48_200}, "48.2K users", "48.2M users"),
        ({"revenue": 5_200_000}, "£5.2m", "£5.2bn"),
        ({"revenue": 9.1e10}, "USD 91 bn", "USD 91 mn"),
        ("Revenue reached $2.35 billion.", "2,350 million dollars", "2,350 billion dollars"),
        ("매출은 $2.35 billion", "23억 5천만 달러", "23억 5천만 원"),
        ({"volume": "3.862e-05"}, "0.00003862 BTC", "0.0003862 BTC"),
    ],
)
def test_scale_words_are_read_in_any_mix(tells_apart, result, right, wrong):
    tells_apart(result, right, wrong)


@pytest.mark.parametrize(
    ("result", "right", "wrong"),
    [
        ({"unit": "백만원", "rows": [{"sales": 79_098_700}]}, "매출 79조 987억 원", "매출 7,909억 원"),
        ({"unit": "억원", "operating_profit": 65_670}, "65,670억 원", "65,670원"),
        ({"unit": "억원", "operating_profit": 65_670}, "6.57조원", "65,670백만원"),
        ({"unit": "억원", "sales": 900, "price": 71_500}, "주가 71,500원", "주가 71,500억 원"),
        ({"meta": {"unit": "USD millions"}, "data": {"sales": 2314}}, "$2.3 billion", "$2.3 million"),
        ({"시가총액(억원)": 4_268_340}, "약 427조 원", "약 427억 원"),
        ({"revenue_usd_millions": 2314}, "$2.31 billion", "$2,314"),
        ({"revenue_bn": 2.3}, "$2,300 million", "$2.3 million"),
        ({"unit": 1_000_000, "revenue": 2314}, "$2.3 billion", "$2.3 million"),
        ({"price": 182.5, "currency": "USD"}, "182.5달러", "182.5원"),
        ({"duration": "PT2H30M"}, "2 hours 30 minutes", "2 hours 3 minutes"),
        ({"amount_cents": 1999}, "$19.99", "$1,999"),
        ("(단위: 천원)\n| 항목 | 2025 |\n|---|---|\n| 매출 | 1,250,000 |", "12억 5천만 원", "125억 원"),
        (
            {"note": "in thousands", "table": [["", "2025"], ["Sales", "$ 8,217"]]},
            "$8.2 million",
            "$8,217 million",
        ),
        ({"market_cap": 257_512}, "시가총액 25조 7,512억 원", "시가총액 25조 7,152억 원"),
        ({"duration_ms": 2_511_345}, "41분 51초", "41시간 51분"),
        ({"duration": 8100}, "2h 15m", "2h 50m"),
        ({"duration_minutes": 90}, "1 hour and 30 minutes", "90 seconds"),
        ({"duration_minutes": 90}, "1시간 반", "2시간 반"),
        ({"distance_km": 16.09}, "10 miles", "16 miles"),
        ({"term_months": 36}, "만기는 3년", "만기는 36년"),
        ({"return_3m": 4.1}, "3개월 수익률 4.1%", "6개월 수익률 4.1%"),
    ],
)
def test_a_declared_unit_binds(tells_apart, result, right, wrong):
    tells_apart(result, right, wrong)


@pytest.mark.parametrize(
    ("result", "right", "wrong"),
    [
        ({"yield": 0.0325}, "3.25%", "32.5%"),
        ({"yield": 0.0325}, "3.25퍼센트", "0.325퍼센트"),
        ({"change_pct": 0.5}, "0.5% 상승", "50% 상승"),
        ({"spread_bp": 25}, "0.25%p", "25%p"),
        ("기준금리를 0.25%포인트 인하", "25bp 인하", "25% 인하"),
        ("기준금리를 0.25%포인트 인하", "0.25%p 내렸습니다", "0.25%p 올렸습니다"),
        ("Margin was 12%.", "a margin of 12 percent", "a margin of $12"),
        ("Gate 20 is open.", "gate 20", "$20"),
        ({"page": 2, "seats": 5, "fee_rate": 1.5}, "수수료 1.5%", "수수료 5%"),
    ],
)
def test_percent_ratio_and_basis_points_convert(tells_apart, result, right, wrong):
    tells_apart(result, right, wrong)


@pytest.mark.parametrize(
    ("result", "right", "wrong"),
    [
        ({"change_pct": -2.4}, "It fell 2.4%.", "It rose 2.4%."),
        ({"change_pct": -2.4}, "down by about 2.4%", "up by about 2.4%"),
        ({"change_pct": -2.4}, "a 2.4% decline", "a 2.4% gain"),
        ({"change_pct": -2.4}, "2.4% lower", "2.4% higher"),
        ({"change_pct": -2.4}, "−2.4%", "+2.4%"),
        ({"change_pct": -2.4}, "▼2.4%", "▲2.4%"),
        ({"change_pct": -2.4}, "- 등락률: 2.4% 하락", "- 등락률: 2.4% (상승)"),
        ({"change_pct": 2.4}, "- 2.4% 올랐어요", "2.4% 떨어졌어요"),
        ({"change_pct": 2.4}, "등락률 +2.4%", "등락률 -2.4%"),
        ({"change_pct": -2.4}, "하락률은 2.4%", "상승률은 2.4%"),
        ({"change_pct": -2.4}, "2.4%의 약세", "2.4% 가량 소폭 상승"),
        ({"change": -1500}, "1,500원 내린 가격", "1,500원 오른 가격"),
        ({"change": -3.2}, "-$3.20", "+$3.20"),
        ({"change": "FALL", "change_rate": 0.0139}, "1.39% 하락", "1.39% 상승"),
        ({"sign": "5", "change": 1000, "price": 70_000}, "1,000원 하락", "1,100원 하락"),
        ({"price": 70_000, "change": 500}, "70,000원으로 하락 후 500원 반등", "500원 하락"),
        ({"price": 70.25, "change": -2}, "It rose to $70.25 and then fell $2.", "It rose $2."),
        ("매출은 17.1% 감소했다", "매출 17.1% 줄었습니다", "매출 17.1% 증가했습니다"),
        ({"net_income": -52e9}, "520억 원 적자", "520억 원 흑자"),
        ({"net_income": "(1,250)"}, "a loss of $1,250", "a profit of $1,250"),
        ({"net_income": "△1,250"}, "-1,250", "+1,250"),
        ({"net_income": -1250}, "Net income: $(1,250)", "Net income: $(1,520)"),
        ({"discount": 50}, "Discount: -$50", "Discount: -$55"),
    ],
)
def test_signs_and_direction_words_must_agree(tells_apart, result, right, wrong):
    tells_apart(result, right, wrong)


@pytest.mark.parametrize(
    ("result", "right", "wrong"),
    [
        ({"per": 13.25}, "13.3배", "13.4배"),
        ({"per": 13.28}, "13배", "13.2배"),
        ({"price": 71_520}, "약 71,500원", "71,500원"),
        ({"price": 71_520}, "7만 원대", "6만 원대"),
        ({"price": 249}, "about $250", "about $200"),
        ({"reviews": 1260}, "over 1,200 reviews", "over 1,300 reviews"),
        ({"price": 19.99}, "under $20", "under $19"),
        ({"low": 30_000, "high": 50_000}, "3~5만 원", "3~6만 원"),
        ({"low": 1.2, "high": 2.8}, "1.2-2.8%", "1.2-3.8%"),
        ({"low": 1e7, "high": 2e7}, "between $10 and $20 million", "between $15 and $20 million"),
        ({"low": 1500, "high": 1800}, "1500-1800원", "1500-1900원"),
        ({"before": 204, "after": 250}, "from $204 to $250", "from $200 to $250"),
        ("환불은 5~7 영업일", "5 to 7 business days", "3 to 7 business days"),
        ("가격은 5,000원~3만원", "5천 원부터", "5천만 원부터"),
    ],
)
def test_a_figure_is_right_to_the_precision_written(tells_apart, result, right, wrong):
    tells_apart(result, right, wrong)


@pytest.mark.parametrize(
    ("result", "right", "wrong"),
    [
        ({"date": "2026-03-05"}, "March 5th, 2026", "March 5th, 2025"),
        ({"date": "2026-03-05"}, "5 March 2026", "3 May 2026"),
        ({"date": "2026-03-05"}, "2026. 3. 5. 기준", "2026. 3. 6. 기준"),
        ({"date": "2026-03-05"}, "26년 3월", "26년 4월"),
        ({"date": "2026-03-05"}, "03/05/2026", "03/06/2026"),
        ({"date": "2026-03-05"}, "3/5 기준", "3/6 기준"),
        ({"date": "2026-03-05"}, "on the 5th, in 2026", "in 2025"),
        ({"date": "2026-03-05"}, "5일 종가", "6일 종가"),
        ({"date": 20260305}, "3월 5일", "3월 4일 종가는 전일 대비 보합"),
        ({"date": "Thu, 05 Mar 2026 06:24:22 GMT"}, "한국 시간 15:24", "한국 시간 16:24"),
        ({"from": "2026-03-05", "to": "2026-03-09"}, "3월 5~9일", "3월 5~8일"),
        ({"from": "2026-03-05", "to": "2026-03-09"}, "March 5-9", "March 5-8"),
        ({"departs": "2026-03-31"}, "the next day, April 1", "April 1"),
        ({"timestamp": 1_772_691_840_000}, "3월 5일 오후 3시 24분", "3월 5일 오후 4시 24분"),
        ({"at": "2026-03-05T09:30:00+09:00"}, "오전 9시 반", "오후 9시 반"),
        ({"trade_time": "152407"}, "15:24:07", "15:24:17"),
        ({"hours": "11:0-17:0"}, "11 am - 5 p.m.", "11 am - 7 p.m."),
        ({"hours": "14:00-17:00"}, "2-5pm", "3-5pm"),
        ("i fly on may 20", "May 20", "May 21"),
        ({"closes": "00:00"}, "12:00 AM", "12:00 PM"),
        ({"2026-03-05": 71_500}, "3월 5일 71,500원", "3월 6일 71,500원"),
    ],
)
def test_dates_and_times_match_across_spellings(tells_apart, result, right, wrong):
    tells_apart(result, right, wrong)


@pytest.mark.parametrize(
    ("header", "cell", "wrong"),
    [
        ("매출(억원)", "4,746", "4,476"),
        ("Revenue (KRW bn)", "474.6", "47.46"),
        ("매출", "4,746억", "4,746만"),
    ],
)
def test_a_markdown_table_declares_its_unit_in_the_header(tells_apart, header, cell, wrong):
    table = f"| 순위 | 회사 | {header} | 주가(원) |\n|---|---|---:|---|\n| 1 | 가 | {{}} | 71,500 |"
    tells_apart({"revenue": 474_600_000_000, "price": 71_500}, table.format(cell), table.format(wrong))


@pytest.mark.parametrize(
    "answer",
    [
        "1. 첫째\n2) 둘째\n### 3. 셋째\n**4.** 넷째\n(5) 다섯째",
        "Steps: (1) sign in, (2) pay. See [3] and Option 2.",
        "삼성전자(005930)와 LG에너지솔루션(373220), 종목코드 247540, 005930.KS, 7203.T",
        "S&P 500, 코스피200, KODEX 200, Nasdaq-100, Russell 2000",
        "iPhone 17 Pro, 아이폰 17, 갤럭시 S25, GPT-4o, COVID-19, 5G, B2B, Form 10-K, 401(k), 3M",
        "Q3 and 3분기, 2호선, 제1터미널, 1위, 2차전지, the 3rd, Top 10, 1주택자",
        "52주 최고가, 52-week high, 24시간 거래량, 1분봉, 20일 이동평균, 24/7",
        "02-534-8036, 1588-1234, +82-10-1234-5678, (415) 555-0132, 010 1234 5678",
        "010-****-5678, ****-****-****-1234, **** 1234, card ending in 7334, 900101-1******",
        "[PHONE_3fa291], <CARD_77aa01>, kim1937@example.com, 10.0.0.1, v2.1.3",
        "[report](https://example.com/2025/10?id=77) www.example.com/88213",
        "HAT069, reservation M20IZO, 4WQ150, order #88213, gift_card_7480005",
        "기간을 알려주세요 (예: 3개월, 6개월).",
        "",
    ],
)
def test_names_codes_and_numbering_are_not_claims(score, answer):
    verdict = score(answer, {"price": 1})
    assert verdict.status == "not_applicable", verdict.reason


@pytest.mark.parametrize(
    ("answer", "figure"),
    [
        ("코스피 2,650 돌파", "2,650"),
        ("S&P 500 closed at 6120.", "6120"),
        ("PER 12", "12"),
        ("PER12.4배", "12.4배"),
        ("현재가는71500원", "71500원"),
        ("Rated 4 out of 5.", "4"),
        ("It seats 50 people.", "50 people"),
        ("1. 배당금은 361원", "361원"),
        ("3.5% is the rate.", "3.5%"),
        ("52주 최고가는 88,800원", "88,800원"),
        ("수수료 10,000원", "10,000원"),
        ("NT$1,200", "$1,200"),
        ("직원은 30명이다", "30명"),
        ("| 가 | 12 |", "12"),
    ],
)
def test_a_figure_beside_a_name_is_still_a_claim(score, answer, figure):
    assert [found["text"] for found in score(answer).details["figures"]] == [figure]
