"""What a deposit earns and a loan costs, from the user's amount, a yearly rate and a term."""

import re
from collections.abc import Iterator
from itertools import product

from tracejury.scorers.grounding.facts import Fact
from tracejury.scorers.grounding.operations import Line, Operation, Result
from tracejury.scorers.grounding.units import MONEY, MONTHS, PERCENT

_LONGEST_TERM = 1200  # months


def _results(line: Line) -> Iterator[Result]:
    amounts = [fact for fact in line if fact.record.source.is_user and _is_money(fact)]
    rates = [fact for fact in line if fact.dimension == PERCENT and 0.001 <= fact.value < 100][:3]
    terms = [fact for fact in line if fact.unit == MONTHS and 1 <= fact.value <= _LONGEST_TERM]
    for amount, term in product(amounts, terms):  # paid in monthly, or paid off
        yield Result(amount.value / term.value, f"{{0}} / {term.value:g}", (amount, term))
        yield Result(amount.value * term.value, f"{{0}} × {term.value:g}", (amount, term))
    for amount, rate in product(amounts, rates):
        for factor, formula in _factors(rate, [term.value for term in terms]):
            yield Result(amount.value * factor, f"{{0}} × {formula}", (amount, rate))


def _is_money(fact: Fact) -> bool:
    return fact.dimension == MONEY or (not fact.unit and fact.value >= 10_000)  # "대출 3억"


def _factors(rate: Fact, terms: list[float]) -> Iterator[tuple[float, str]]:
    yearly = rate.value if not rate.unit and rate.value < 0.25 else rate.value / 100
    monthly, shown = yearly / 12, f"{yearly * 100:g}%"
    yield monthly, f"{shown} / 12"
    for months in terms:
        years = months / 12
        for grown, formula in (
            (1 + yearly * years, f"(1 + {shown} × {years:g})"),
            ((1 + yearly) ** years, f"(1 + {shown})^{years:g}"),
            ((1 + monthly) ** months, f"(1 + {shown} / 12)^{months:g}"),
        ):
            yield grown, formula
            yield grown - 1, f"({formula} − 1)"
        instalment = monthly / (1 - (1 + monthly) ** -months)
        yield instalment, f"({shown} / 12) / (1 − (1 + {shown} / 12)^−{months:g})"


INTEREST = Operation(
    _results,
    re.compile(
        r"interest|compound|mortgage|\bloan|deposit|monthly payment|instal+ment"
        r"|할부|이자|복리|원리?금|만기|상환|[예적]금",
        re.IGNORECASE,
    ),
)
