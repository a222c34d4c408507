"""Long answers about pages that a PDF reader has flattened, each with a wrong twin (model-labelled)."""

import pytest

PAGES = """Statements of Income
(In millions, except per share data)
2022 2021 2020
Net sales 24,229 25,355 22,184
Cost of sales 13,232 12,795 11,605
Research and development 11,381 12,046 11,988
Restructuring and other charges 24 90 61
Gain on divestitures 717 — 289
Operating income 5,139 6,269 4,861
Income before income taxes 4,992 6,104 4,495
Consolidated net income 4,466 5,011 3,554
Weighted average shares outstanding 467.6 485.3 482.2
48\fBalance Sheets
2022 2021
Inventories 3,972 3,685
Goodwill 9,790 10,486
Intangible assets 3,699 4,288
Total assets 34,455 36,072
Long-term debt 10,001 12,056
Total equity 11,770 11,117
50\fCash Flows
2022 2021 2020
Net cash provided by operating activities 4,191 5,454 6,113
Net cash used in investing activities (846) (1,017) (480)
Dividends paid (2,569) (2,620) (2,588)
Net cash used in financing activities (4,150) (5,145) (4,300)
52"""
SEGMENTS = """(In thousands)
2022 2021
Resorts $ 2,197,113 $ 1,706,681
Regional 951,517 879,868
$ 3,148,630 $ 2,586,549
"""
SHARES = "2023 2022\nNet sales $ 9,208,580 100.0% $ 7,630,889 100.0%\n"
SQUASHED = "$inmillions\nFebruary2,2019 February3,2018\nCashandcashequivalents $ 1,780 $ 1,101\n"
QUARTERS = "(In millions)\n2023 2022 2023 2022\nNet income (loss) 989 (341) 1,744 168\nSales 69 65 137 126\n"
TERMS = "(단위: 백만원)\n구분 제41기 제40기\n2024년 2023년\n부채 902 955\n매출액 2,876 2,541\n- 14 -"
CENTS = "($ million, EPS in cents)\n2023 2022\nAdjusted EPS 73.3 80.5\nNet income 1,089 1,224\n"


@pytest.mark.parametrize(
    ("evidence", "answer", "right", "wrong"),
    [
        (PAGES, "Net cash used in financing activities was ${} million in 2022.", "4,150", "5,145"),
        (f"{SEGMENTS}2022 2021 2020\nProfit\n$1,666\n$422\n880\n", "Profit was {} in 2020.", "880", "422"),
        (SEGMENTS, "Resorts are {} of the total.", "70%", "74%"),
        (SHARES, "Net sales were ${} billion in 2023.", "9.21", "7.63"),
        (SQUASHED, "Cash was $1.8 billion on February {}, 2019.", "2", "9"),
        ("Sales for the 24 Weeks Ended June 17 rose.", "Sales rose over {} weeks.", "24", "26"),
        (TERMS, "2023년 매출액은 {}백만원입니다.", "2,541", "2,876"),
        ("We pay a quarterly dividend of $0.55.", "A quarterly $0.55 is ${} for the year.", "2.20", "2.40"),
        ("Forty-five states joined.", "{} states joined.", "45", "40"),
        (CENTS, "Adjusted EPS was {} cents.", "73.3", "75.3"),
        ("It is the 65th consecutive year of increases.", "It has risen for {} years.", "65", "56"),
    ],
)
def test_a_page_is_read_as_its_author_laid_it_out(tells_apart, evidence, answer, right, wrong):
    tells_apart(evidence, answer.format(right), answer.format(wrong))


@pytest.mark.parametrize(
    ("answer", "right", "wrong"),
    [
        ("Goodwill and intangibles ($13,489 million) make up {} of the assets.", "39%", "44%"),
        ("Without the gain, pre-tax income would have been ${} million.", "4,275", "4,725"),
        ("Restructuring fell by ${} million.", "66", "56"),
        ("Dividends came to ${} per share.", "5.49", "5.94"),
        ("Asset turnover is 0.7x and ROA is {}.", "13.0%", "15.5%"),
        ("Debt is {} of total capital.", "46%", "57%"),
        ("Inventory sits for {} days.", "106", "126"),
        ("Inventory sits for 106 days, or {} months.", "3.5", "4.5"),
        ("R&D has stayed at ${}-12 billion, averaging $11,805 million.", "11", "8"),
        ("The figures cover {} years.", "3", "6"),
        ("Operating margins of 21.2% and 24.7% lie within 21-{}%.", "25", "29"),
        ("It paid out 58% of net income as dividends, and kept the other {}.", "42%", "47%"),
        (
            "Operations gave $4,191 million, investing used $846 million and financing used $4,150 million."
            " The net change was ${} million.",
            "805",
            "850",
        ),
    ],
)
def test_a_figure_in_passing_follows_from_what_its_words_name(tells_apart, answer, right, wrong):
    tells_apart(PAGES, answer.format(right), answer.format(wrong), question="How is it doing?")


@pytest.mark.parametrize(
    ("answer", "right", "wrong"),
    [
        (r"\frac{21.21 + 24.72}{2} = \frac{45.93}{2} \approx ?\%", "22.97", "23.97"),
        (r"\frac{1}{2}\left(5,139 + 6,269\right) = ?", "5,704", "5,804"),
        ("$5,139 million * 0.001 = $? billion", "5.139", "5.319"),
    ],
)
def test_an_equation_is_read_as_chat_models_write_it(tells_apart, answer, right, wrong):
    lead = "Operating margins were 21.21% and 24.72%.\n"
    tells_apart(PAGES, lead + answer.replace("?", right), lead + answer.replace("?", wrong))


@pytest.mark.parametrize(
    ("evidence", "answer"),
    [
        (PAGES, "Net sales were $24.2 billion, $25.4 billion and $22.2 billion in 2022, 2021 and 2020."),
        (PAGES, "Net sales rose between 2020 and 2022 ($22.2B to $24.2B)."),
        (QUARTERS, "It earned $989 million in 2023, against a net loss of $341 million."),
    ],
)
def test_a_year_does_not_claim_a_figure_that_belongs_to_its_neighbour(score, evidence, answer):
    verdict = score(answer, evidence)
    assert verdict.status == "passed", verdict.reason


def test_references_and_fiscal_labels_are_no_claims(score):
    answer = "FY'22 was a 53-week year: see Note 19 or 20, filed under the Exchange Act of 1934."
    assert score(answer, PAGES).status == "not_applicable"


def test_two_digits_do_not_quote_a_row_that_the_answer_never_mentions(tells_apart):
    tells_apart(PAGES, "Goodwill is $9.8 billion.", "The backlog is $9.8 billion.", question="How much?")


def test_a_list_s_total_passes_over_the_remarks_in_its_items(tells_apart):
    deals = "A cost $100 a share, or $6.6 billion. B cost $68 a share, or $5.7 billion. C, $2.4 billion."
    answer = "1. A: $100 each, $6.6 billion\n2. B: $68 each, $5.7 billion\n3. C: $2.4 billion\n\nTotal: {}."
    tells_apart(deals, answer.format("$14.7 billion"), answer.format("$15.7 billion"))


def test_a_pasted_page_is_no_part_of_the_question(score):
    question = f"Answer this question: Assess the debt.\n{PAGES * 2}"
    assert score("It is $9.8 billion.", question=question).status == "failed"
    assert score("It is $10.0 billion.", question=question).status == "passed"
