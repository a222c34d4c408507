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
