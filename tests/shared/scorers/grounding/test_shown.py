"""Arithmetic that the answer shows. Each right answer has a wrong twin."""

import pytest

BOOKS = {"revenue": 8000, "income": 1240, "cost": 5308, "old_assets": 2530, "new_assets": 2820, "staff": 31}


@pytest.mark.parametrize(
    ("answer", "right", "wrong"),
    [
        ("Margin = (1,240 / 8,000) * 100 = {}%", "15.5", "16.5"),
        ("1240/8000={}", "0.155", "0.165"),
        ("**$8,000** minus **$5,308** equals **${}**", "2,692", "2,962"),
        ("Revenue $8,000 (net) - cost $5,308 (gross) = ${}", "2,692", "13,308"),
        ("${} = $8,000 + $1,240", "9,240", "6,760"),
        ("$8,000 million / 1,000 = ${} billion", "8.0", "8.8"),
        ("$8,000 million + $1,240 million = $9,240 {}", "million", "billion"),
        ("$8,000 + ($5,308) = ${}", "2,692", "2,629"),
        ("1,240 - 8,000 = {}", "-6,760", "-7,660"),
        ("8,000 - 1,240 = {}", "6,760", "-6,760"),
        ("1,240 / 8,000 = {}%", "15.5", "0.155"),
        ("(8,000 / 5,308)^(1/3) - 1 = {}%", "14.65", "16.45"),
        ("8,000 / (2,530 + 2,820) / 2 = {}", "2.99", "2.19"),
        ("31 x 1,240 = {} kg", "38,440", "34,880"),
        ("영업이익 1,240억 원 ÷ 매출 8,000억 원 × 100 = 약 {}%입니다.", "15.5", "6.45"),
        (
            r"\[ \text{{Turns}} = \frac{{8{{,}}000}}{{\frac{{2,530 + 2,820}}{{2}}}} \approx {} \]",
            "2.99",
            "2.89",
        ),
        (r"$$\left(\frac{{\$1,240}}{{\$8,000}}\right) \times 100 = \boxed{{{}\%}}$$", "15.5", "14.5"),
        (
            "Days = 365 * ((2,530 + 2,820) / 2) / 5,308\n= 365 * 2,675 / 5,308\n= 365 * 0.504\n= {}",
            "183.96",
            "193.96",
        ),
        ("Turns = Revenue / Average assets\nTurns = 8,000 / 2,675\nTurns = {}", "2.99", "3.99"),
        ("It is {}.\n\n(2,530 + 2,820) / 2 = 2,675\n8,000 / 2,675 = 2.9907", "2.99", "2.79"),
        ("1 - 1,240 / 8,000 = 0.845, so about {}% is spent", "85", "58"),
    ],
)
def test_a_result_must_follow_from_its_working(tells_apart, answer, right, wrong):
    tells_apart(BOOKS, answer.format(right), answer.format(wrong))


def test_a_wrong_equation_fails_even_if_its_result_stands_in_the_evidence(score):
    verdict = score("$8,000 + $1,240 = $5,308", BOOKS)
    assert verdict.reason == "Unsupported figures (1 of 3): $5,308, but $8,000 + $1,240 = 9,240."


def test_an_invented_operand_supports_no_result(score):
    figures = score("8,000 - 1,777 = 6,223", BOOKS).details["figures"]
    assert [figure["supported"] for figure in figures] == [True, False, False]


def test_one_off_in_the_last_digit_passes_for_a_result_and_never_for_a_quote(score):
    *_, result = score("5,308 / 8,000 = 66.36%", BOOKS).details["figures"]
    assert (result["supported"], result["last_digit_off"]) == (True, True)
    assert score("5,308 / 8,000 = 66.38%", BOOKS).status == "failed"
    assert score("Revenue was 8,001.", BOOKS).status == "failed"


def test_a_change_that_is_shown_over_the_later_value_fails(tells_apart):
    table = [["", "2023", "2022"], ["revenue", "1,250", "1,000"]]
    working = "It grew: 1,250 - 1,000 = 250\n250 / {}"
    tells_apart(table, working.format("1,000 = 25%"), working.format("1,250 = 20%"))


def test_figures_in_latex_point_at_what_was_written(score):
    answer = r"\frac{\$1{,}240}{8000} = 15.5\%"
    figures = score(answer, BOOKS).details["figures"]
    assert [answer[each["start"] : each["end"]] for each in figures] == ["$1{,}240", "8000", r"15.5\%"]


@pytest.mark.parametrize(
    "answer",
    [
        "Margin = (Income / Revenue) × 100",
        "Take the average: (opening + closing) / 2, and multiply by 365.",
        "A current ratio above 1 means that it can pay. A ratio of 1.5 to 2 is generally considered healthy.",
        "부채비율은 일반적으로 200% 이하가 적정합니다.",
        "Rounded to 2 decimal places.",
        "Please wait 30 seconds and try again.",
        "Give me address line 2. See Note 14 and Item 7.",
        "```python\ntime.sleep(45)\n```",
    ],
)
def test_constants_rules_of_thumb_advice_labels_and_code_are_no_claims(score, answer):
    assert score(answer, BOOKS).status == "not_applicable"


@pytest.mark.parametrize(
    "answer",
    ["The fee is typically $30.", "Refunds take 30 days.", "The margin is above 40%.", "It is $100."],
)
def test_a_round_figure_about_the_case_is_still_a_claim(score, answer):
    assert score(answer, BOOKS).status == "failed"
