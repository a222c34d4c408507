"""Accounting ratios that an answer gives by name alone: "the quick ratio is 0.55".

Two digits are too few for a search, but the name says which rows to take, so there is little left to chance.
"""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from itertools import product

from tracejury.scorers.grounding.facts import Fact
from tracejury.scorers.grounding.figures import Amount
from tracejury.scorers.grounding.lookup import window
from tracejury.scorers.grounding.units import DAY, PERCENT, SECONDS, TIMES
from tracejury.scorers.grounding.unshown.operands import Context, Operands, Said
from tracejury.scorers.grounding.unshown.operations import Operand, cue, less, result, total

_ROWS = {
    name: cue(rf"(?:total )?(?:{heading})")
    for name, heading in {
        "sales": r"(?:net |operating )?(?:sales|revenues?)\b|매출액",
        "cost": r"costs? of (?:sales|revenue|goods|products|merchandise)|매출원가",
        "gross": r"gross (?:profit|margin)|매출총이익",
        "ebit": r"operating (?:income|profit|earnings)|(?:income|earnings) from operations|영업이익",
        "depreciation": r"depreciation",
        "interest": r"interest expense|이자비용",
        "pretax": r"(?:income|earnings).{0,40} before.{0,20} tax",
        "tax": r"income tax(?:es$| expense| provision)|provision for (?:income )?tax",
        "profit": r"net (?:income|earnings|profit)(?!.*(?:per |noncontrolling))|당기순이익",
        "cash": r"cash and|cash$",
        "securities": r"short.term investments|marketable securities",
        "receivables": r"(?:trade |accounts )*receivables?\b|매출채권",
        "inventory": r"(?:merchandise )?inventor|재고자산",
        "current_assets": r"current assets|유동자산",
        "property": r"(?:net )?property",
        "assets": r"assets$|자산총계",
        "payables": r"(?:trade )?accounts payable|매입채무",
        "current_liabilities": r"current liabilities|유동부채",
        "short_debt": r"(?:short.term|current (?:portion|maturities) of).{0,12} (?:debt|borrowings)",
        "debt": r"(?:long.term )?debt\b",
        "liabilities": r"liabilities$|부채총계",
        "equity": r"(?:(?:stock|share)holders.? )?equity$|자본총계",
        "operations": r"(?:net )?cash.{0,30} operating activities",
        "capex": r"capital expenditures|(?:purchases? of|additions to) property",
        "dividends": r"(?:cash )?dividends(?!.*per )",
    }.items()
}
# What is divided, in each usual way, and by what. "named" is a row that the words name.
_RATIOS = [
    (cue(name), tops.split(", "), bottom)
    for name, tops, bottom in [
        (r"gross (?:profit )?margin|매출총이익률", "gross, sales - cost", "sales"),
        (r"(?:operating|EBIT) (?:\w+ )?margin|영업이익률", "ebit", "sales"),
        (r"EBITDA", "ebit + depreciation", "sales"),
        (r"(?:net|profit) margin|순이익률", "profit", "sales"),
        (r"of (?:net |total )?(?:sales|revenue)|매출액? 대비", "named", "sales"),
        (r"of (?:total )?assets", "named", "assets"),
        (r"current ratio|working capital ratio|유동비율", "current_assets", "current_liabilities"),
        (
            r"quick ratio|acid.test|당좌비율",
            "current_assets - inventory, cash + receivables, cash + securities + receivables",
            "current_liabilities",
        ),
        (r"\bROA\b|return on (?:average )?assets", "profit", "assets"),
        (r"\bROE\b|return on (?:average )?equity", "profit", "equity"),
        (r"debt.to.equity|D/E|부채비율", "debt, debt + short_debt, liabilities, assets - equity", "equity"),
        (r"(?<!fixed )asset turnover", "sales", "assets"),
        (r"capital intensity", "assets", "sales"),
        (r"fixed.asset turnover", "sales", "property"),
        (r"inventory turn|\bDIO\b|days (?:of )?inventory", "cost", "inventory"),
        (r"receivables? turn|\bDSO\b|days sales", "sales", "receivables"),
        (r"payables? turn|\bDPO\b|days payable", "cost", "payables"),
        (r"interest cover|이자보상", "ebit", "interest"),
        (r"tax rate", "tax", "pretax"),
        (r"payout|배당성향", "dividends", "profit"),
        (r"(?:FCF|cash flow) conversion", "operations - capex", "profit"),
    ]
]
_BALANCES = ("assets", "equity", "property", "inventory", "receivables", "payables")  # may be averaged
_FACTORS = {PERCENT: 100, TIMES: 1, "": 1, SECONDS: DAY}
_MOST_YEARS = 5


class Ratios:
    def __init__(self, operands: Operands) -> None:
        self._operands = operands

    def giving(self, claim: Amount, context: Context) -> tuple[float, str] | None:
        """The unrounded size and the formula of a named ratio that comes to the claim."""
        if claim.unit not in _FACTORS or claim.size < 9.5 * claim.step:
            return None
        low, high = window(claim, 1)
        for top, bottom in self._quotients(context):
            ratio = result(abs(top.value / bottom.value), "{0} / {1}", top, bottom)
            if claim.unit == SECONDS:  # the days that one turn takes
                ratio = result(365 / ratio.value, "365 × {1} / {0}", top, bottom)
            if low <= (size := ratio.value * _FACTORS[claim.unit]) <= high:
                return size, str(ratio)
        return None

    def _quotients(self, context: Context) -> Iterator[tuple[Operand, Operand]]:
        ratios = [(tops, bottom) for name, tops, bottom in _RATIOS if name.search(context.words)]
        for (tops, bottom), year in product(ratios, sorted(self._years)[-_MOST_YEARS:] if ratios else ()):
            bottoms = self._rows(bottom, year)[:2]
            if bottom in _BALANCES:
                both = zip(list(bottoms), self._rows(bottom, year - 1), strict=False)
                bottoms += [result((a.value + b.value) / 2, "({all}) / {count}", a, b) for a, b in both]
            values = [each for top in tops for each in self._values(top, year, context)]
            yield from ((a, b) for a, b in product(values, bottoms) if a.value and b.value)

    def _values(self, formula: str, year: int, context: Context) -> list[Operand]:
        if formula == "named":
            said = Said(context.passage)
            facts = sorted(self._years[year], key=lambda fact: -said.names(_heading(fact)))[:4]
            return [_operand(fact) for fact in facts if said.names(_heading(fact))]
        terms = product(*(self._rows(name, year)[:2] for name in re.split(" [-+] ", formula)))
        return [less(*parts) if "-" in formula else total(*parts) for parts in terms]

    def _rows(self, name: str, year: int) -> list[Operand]:
        facts = {abs(f.value): f for f in self._years.get(year, ()) if _ROWS[name].match(_heading(f))}
        return [_operand(fact) for fact in facts.values()]

    @cached_property
    def _years(self) -> dict[int, list[Fact]]:
        years = defaultdict(list)
        for fact in self._operands.facts:
            if not fact.in_prose and fact.period and fact.unit != PERCENT:
                years[fact.period[0]].append(fact)
        return years


def _heading(fact: Fact) -> str:
    return fact.record.name[:120] if fact.record.is_row else " ".join(fact.field.words)


def _operand(fact: Fact) -> Operand:
    """Accounts bracket a cost or leave it plain, so only a profit keeps its sign."""
    value = fact.value if fact.sign < 0 else abs(fact.value)
    return Operand(value, replace(fact, value=value), "")
