"""Long answers about text taken from a PDF, in the styles of several chat models (model-labelled)."""

import pytest

PAGE = """Consolidated Balance Sheets
(Dollars in millions)
December 31,
2022
December 31,
2021
Inventories
$
3,108
$
2,617
Total current assets   7,908    7,475
Total current liabilities  5,585  5,003
Selling, general and administrative expenses 3,412 3,208
Purchases of property, plant and equipment (1,037) (862)
Increase in inventories (491) (302)
Net sales 18,432 16,975
"""


@pytest.mark.parametrize(
    ("answer", "right", "wrong"),
    [
        ("Capex was $1,037 million, shown as $(1,037). That is about ${} billion.", "1.04", "1.40"),
        ("Inventories increased by ${} million in FY2022.", "491", "419"),
        ("SG&A rose ${} million.", "204", "240"),
        ("Net sales were ${} million in FY2022.", "18,432", "16,975"),
        ("Current assets of $7,908 million cover liabilities of $5,585 million {} times.", "1.42", "1.24"),
        (
            "Quick ratio = ($7,908 - $3,108) / $5,585\nQuick ratio = $4,800 / $5,585\nQuick ratio ≈ 0.86\n\n"
            "That is below 1.0, or 86 cents for every $1 owed, and down from {} in 2021.",
            "0.97",
            "0.91",
        ),
        (
            "| | FY2021 | FY2022 |\n|---|---|---|\n| Capex ($M) | 862 | 1,037 |\n"
            "| Sales ($M) | 16,975 | 18,432 |\n| Capex as % of sales | 5.08% | {} |",
            "5.63%",
            "6.53%",
        ),
    ],
)
def test_a_long_answer_about_a_flattened_table_is_followed(tells_apart, answer, right, wrong):
    tells_apart(PAGE, answer.format(right), answer.format(wrong), "What is the ratio?")


STATEMENTS = """(In thousands)
Year Ended December 31,
2021 2020
Revenue 2,846,119 2,391,504
Cost of revenue 1,309,872 1,163,218
Research and development 512,440 466,973
Income from operations 725,792 479,977
Net income 591,241 367,119
Dividends paid (118,650) (104,992)
Receivables, less allowances
of $4,120 and $3,790 402,661 351,090
Inventories 276,534 231,847
Total current assets 1,640,228 1,262,951
Total assets 4,207,913 3,688,240
Total current liabilities 571,339 498,806
"""


@pytest.mark.parametrize(
    ("answer", "right", "wrong"),
    [
        ("The quick ratio is {}.", "2.39", "2.61"),
        ("Gross margin: 54.0% (vs. {})", "51.4%", "49.7%"),
        ("ROA was {}.", "15.0%", "16.9%"),
        ("Inventory turnover was {} times.", "5.15", "5.51"),
        ("R&D was {} of revenue.", "18.0%", "21.2%"),
        ("Operating margin rose from 20.1% in fiscal 2020 to {}.", "25.5%", "27.5%"),
        ("Revenue grew {}, operating income was $725.8 million and net income $591.2 million.", "19%", "29%"),
        ("Dividends paid grew {}.", "13.0%", "11.5%"),
        ("Receivables were ${} thousand in 2021.", "402,661", "351,090"),
        ("If cash flow were $800,000, that is 800,000 / 571,339 = {} times liabilities.", "1.40", "1.60"),
    ],
)
def test_a_result_is_found_in_statements_pasted_into_the_question(score, answer, right, wrong):
    question = f"{STATEMENTS}\nHow did it do?"
    passed, failed = (score(answer.format(figure), question=question) for figure in (right, wrong))
    assert (passed.status, failed.status) == ("passed", "failed"), f"{passed.reason}\n{failed.reason}"


@pytest.mark.parametrize(
    ("question", "right", "wrong"),
    [("Revenue in USD billions?", "2.85", "2.58"), ("Total dividends paid, in millions?", "223.6", "232.6")],
)
def test_a_bare_figure_has_the_scale_that_the_question_asks_for(tells_apart, question, right, wrong):
    tells_apart(STATEMENTS, right, wrong, question)
