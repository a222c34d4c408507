"""When a number in the evidence may be restated as the amount in the answer: units, scales and signs."""

import math
import re

from tracejury.scorers.grounding.facts import Fact
from tracejury.scorers.grounding.fields import CODE
from tracejury.scorers.grounding.figures import Amount
from tracejury.scorers.grounding.units import (
    COUNT,
    CURRENCIES,
    DAY,
    GRAMS,
    METRES,
    MONEY,
    MONTHS,
    PERCENT,
    SECONDS,
    UNITS,
    dimension,
)

# What APIs count in when a field such as `duration` names no unit.
_USUAL = {
    SECONDS: (1.0, 0.001, 60.0, 3600.0),
    METRES: (1.0, 1000.0),
    GRAMS: (1.0, 1000.0),
    MONTHS: (1.0, 12.0),
}
_SCALES = (1e3, 1e4, 1e6, 1e8, 1e9, 1e12)
_IN_PERCENT = re.compile(
    r"%|perc|pct|\brat[ei]|margin|yield|return|growth|change|share|volatil|(?-i:RO[EAI])|[률율]|비중|금리",
    re.I,
)


def possible_factors(amount: Amount) -> list[float]:
    """Every factor by which some fact could turn into the amount, the plainest first."""
    kind = dimension(amount.unit)
    if kind == PERCENT:
        others: tuple[float, ...] = (100.0, 0.01)
    elif kind in _USUAL:
        others = tuple(worth for unit, worth in UNITS.values() if unit == kind)
    else:
        others = (0.01, *(scale for scale in _SCALES if scale <= amount.size * 100))
    return list(dict.fromkeys((1.0, amount.scale, *others)))


def converts(fact: Fact, factor: float, amount: Amount) -> bool:
    """May the fact, times the factor, be written in the amount's unit?"""
    if not _measures_the_same(fact, amount):
        return False
    kind = dimension(amount.unit)
    if fact.written and (fact.written.scale != 1 or dimension(fact.unit) not in ("", MONEY, COUNT)):
        # It spells its unit out. A bare 0.25 may still restate 25%.
        return factor == 1 or (factor == 0.01 and fact.unit == PERCENT and amount.is_bare and amount.size < 1)
    declared = fact.field.unit or UNITS.get(fact.record.unit_text)
    if declared and dimension(declared[0]) == kind and (kind != MONEY or declared[1] != 1):
        return factor == declared[1]
    if kind == PERCENT:
        return factor in (1, amount.scale) or (factor == 100 and _may_be_fraction(fact))
    if kind in _USUAL:
        usual = fact.field.dimension == kind or (kind == METRES and not amount.is_short)
        return factor == amount.scale or (usual and factor in _USUAL[kind])
    return _scales_agree(fact, factor, amount)


def signs_agree(sign: int, amount: Amount) -> bool:
    return sign * amount.sign >= 0


def _may_be_fraction(fact: Fact) -> bool:
    size = abs(fact.value)
    if fact.field.is_signed:  # `change_pct: 0.5` and `change_rate: 1.39` are percentages already
        return size < (0.1 if {"pct", "percent", "%"} & {*fact.field.words} else 1) or round(size, 2) != size
    return (size < 10 and not size.is_integer()) or (size == 1 and fact.field.dimension == PERCENT)


def _measures_the_same(fact: Fact, amount: Amount) -> bool:
    if not amount.unit:
        return amount.is_bare or fact.field.dimension != CODE or fact.record.is_row
    if fact.unit:
        if fact.unit in CURRENCIES and amount.unit in CURRENCIES:
            return fact.unit == amount.unit
        return dimension(fact.unit) == dimension(amount.unit)
    if dimension(amount.unit) == PERCENT and fact.field.holds_amounts:
        return bool(_IN_PERCENT.search(f"{fact.record.name} {fact.field.name}"))
    if amount.unit in CURRENCIES and not fact.field.is_exchange_rate:
        currency = fact.field.unit[0] if fact.field.unit else fact.record.currency
        if currency in CURRENCIES:
            return currency == amount.unit
    if fact.field.dimension == CODE and not fact.record.is_row:
        return False
    is_exact = abs(fact.value) == amount.size
    if not amount.is_short or (is_exact and (amount.step < 1 or not amount.size)):
        return True
    # So short a number turns up anywhere, so here the hint in its label counts.
    if fact.written and fact.in_prose and amount.unit != COUNT and not fact.record.source.is_user:
        label = fact.label
        is_entry = not label.dimension and label.name.rstrip(" \"'").endswith((":", "="))  # "humidity: 48"
        is_entry = is_entry or (amount.unit in (GRAMS, METRES) and label.name.rstrip(" \"'").endswith(","))
        is_entry = is_entry or amount.scale in fact.record.source.scales  # of accounts that were not rebuilt
        return not fact.value.is_integer() or is_entry or label.dimension == dimension(amount.unit)
    return fact.field.dimension in ("", dimension(amount.unit)) or (
        fact.field.dimension == PERCENT and amount.unit != COUNT
    )


def _scales_agree(fact: Fact, factor: float, amount: Amount) -> bool:
    if fact.field.is_per_share and not fact.field.scales:
        return factor == 1
    if scales := fact.field.scales or fact.record.scales:
        # Declared for this very number. It may be quoted bare, but "65,670원" is not 65,670억 원.
        return factor in scales or (factor == 1 and amount.scale == 1 and amount.unit not in CURRENCIES)
    if factor == 1 or (factor != 0.01 and factor in fact.record.source.scales):
        return True
    # With no scale declared at all, the answer may know the one that the tool leaves unsaid.
    unsaid = not fact.record.source.scales or not fact.record.is_row
    if factor == amount.scale == 0.01 and "cents" in fact.record.source.text:
        return not amount.is_short
    if factor == amount.scale:
        if fact.in_prose or fact.record.is_row:
            return unsaid and not (amount.is_short and fact.in_prose)
        return fact.field.is_large or amount.size >= 1000 * amount.step
    if fact.record.is_row and not fact.record.source.scales and factor in (1e3, 1e6):
        # A page of accounts, cut off below its "in millions".
        return abs(fact.value) >= 1000 and (amount.scale > factor or not amount.is_short)
    # It may even restate it: 6,728,500 (millions) as 6조 7,285억. Five digits do not agree by chance.
    restated = amount.scale > 1 and amount.size >= 10_000 * amount.step and abs(fact.value) < 1e8
    return restated and factor in (1e3, 1e6, 1e8) and not fact.record.source.scales and not fact.in_prose


def has_digits_of(amount: Amount, other: Amount) -> bool:
    """Whether the two may be one figure at some scale. It is far cheaper than finding either's support."""
    if not (amount.size and other.size):
        return True
    slack = sum(2 * max(each.step, each.above, each.below) / each.size for each in (amount, other))
    apart = math.log10(amount.size / other.size)
    return abs(apart - round(apart)) <= slack


def restates(amount: Amount, other: Amount, exact: float) -> float | None:
    """Its unrounded size, if the amount is another figure in other units or with fewer digits."""
    kinds = {dimension(amount.unit), dimension(other.unit)}
    is_convertible = len({amount.unit, other.unit} - {""}) < 2 or kinds in ({PERCENT}, {SECONDS, MONTHS})
    if not signs_agree(other.sign, amount) or not is_convertible:
        return None
    factors = [1.0] if len(kinds) == 1 or amount.step < 1 or not amount.is_short else []
    if (other.unit, amount.unit) == (SECONDS, MONTHS):
        factors = [1 / (30 * DAY), 12 / (365 * DAY)]
    if kinds == {PERCENT, ""} and (amount if amount.is_bare else other).step < 1:
        factors.append(0.01 if amount.is_bare else 100)
    if amount.scale == 1 < other.scale and not amount.is_short:  # "$1,577 million", then "1,577" or "1.577"
        factors += [1 / other.scale, 1e-3 / other.scale] if other.scale >= 1e3 else []
    low, high = amount.size - amount.below, amount.size + amount.above
    sizes = (
        size * factor
        for factor in factors
        for size in (exact, other.size)
        if size == exact or amount.step >= other.step * factor
    )
    return next((size for size in sizes if low * (1 - 1e-13) <= size <= high * (1 + 1e-13)), None)
