"""Looks a figure up in the evidence as it stands, with no arithmetic."""

import re
from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import cached_property
from math import log10

from tracejury.scorers.grounding.conversion import converts, possible_factors, signs_agree
from tracejury.scorers.grounding.evidence import Evidence
from tracejury.scorers.grounding.facts import Fact
from tracejury.scorers.grounding.fields import CODE, Field
from tracejury.scorers.grounding.figures import Amount
from tracejury.scorers.grounding.spelled import spelled_numbers
from tracejury.scorers.grounding.units import MONEY, PERCENT, SECONDS, dimension

_MOST_TRIED = 100  # facts of nearly one size; in a huge result there can be any number of them
_MOST_ALIKE = 25
_ORDINAL = re.compile(r"\b(\d\d?)(?:st|nd|rd|th) (?:consecutive|straight|year|anniversary)")
_NUMERAL = re.compile(r"\d+(?:[,.]\d+)*")


def window(amount: Amount, factor: float) -> tuple[float, float]:
    """The sizes that, times the factor, round to the amount. The margin absorbs floating-point error."""
    return (amount.size - amount.below) / factor * (1 - 1e-13), (amount.size + amount.above) / factor * (
        1 + 1e-13
    )


class Lookup:
    def __init__(self, evidence: Evidence) -> None:
        self._evidence = evidence
        distinct: dict[tuple[float, Field, str], Fact] = {}
        self._again: dict[Fact, list[Fact]] = defaultdict(list)  # the same value in further records
        for fact in evidence.facts:
            if (first := distinct.setdefault((fact.value, fact.field, fact.unit), fact)) is not fact:
                self._again[first].append(fact)
        self._facts = sorted(distinct.values(), key=lambda fact: abs(fact.value))
        self._sizes = [abs(fact.value) for fact in self._facts]

    def facts(self, amount: Amount) -> Iterator[Fact]:
        """All that the amount may quote, the likeliest first."""
        return (fact for fact in self._of_its_size(amount) if signs_agree(fact.sign, amount))

    def opposite(self, amount: Amount) -> Fact | None:
        """A fact of the right size that went the other way."""
        return next((fact for fact in self._of_its_size(amount) if not signs_agree(fact.sign, amount)), None)

    def mention(self, amount: Amount) -> str | None:
        """A source that has the number in words ("three"), or inside a name ("card_7091239")."""
        number = amount.size / amount.scale
        if amount.sign or amount.step != amount.scale:  # it may be part of a link: "abs/2507.12806"
            return self._numerals.get(f"{number:.5f}") if amount.is_bare and amount.step < 1e-4 else None
        if amount.is_bare and number >= 100:
            return self._evidence.identifiers.get(number) or self._numerals.get(f"{number:.0f}")
        may_be_spelled = number <= 100 and dimension(amount.unit) not in (PERCENT, MONEY)
        return self._spelled.get(number) if may_be_spelled else None

    def count(self, number: float) -> str | None:
        """A list with that many items, or that many items of a list that share a value."""
        return self._counts.get(number)

    def nearest(self, amount: Amount) -> Fact | None:
        """The closest number that could be meant: for a price, a price is a better guess than a volume."""
        candidates = []
        for factor in possible_factors(amount):
            size = amount.size / factor
            middle = bisect_left(self._sizes, size)
            for fact in self._facts[max(middle - 15, 0) : middle + 15]:
                is_measure = fact.dimension != CODE and (
                    amount.unit == SECONDS or not fact.field.is_about_time
                )
                if is_measure and fact.may_be_quoted and converts(fact, factor, amount):
                    gap = abs(abs(fact.value) - size) / (max(abs(fact.value), size) or 1)
                    if fact.value and size:  # or ten times off would be about as far as a trillion times
                        gap += 0.02 * abs(log10(abs(fact.value)) - log10(size))
                    doubt = 0 if fact.dimension == dimension(amount.unit) else 0.5 if fact.dimension else 0.25
                    candidates.append((gap + doubt + 0.1 * (factor != 1), fact))
        return min(candidates, key=lambda candidate: candidate[0])[1] if candidates else None

    def _of_its_size(self, amount: Amount) -> Iterator[Fact]:
        for factor in possible_factors(amount):
            low, high = window(amount, factor)
            first, last = bisect_left(self._sizes, low), bisect_right(self._sizes, high)
            middle = bisect_left(self._sizes, amount.size / factor * (1 - 1e-13), first, last)
            at_or_above = self._facts[middle : min(last, middle + _MOST_TRIED)]
            below = self._facts[max(first, middle - _MOST_TRIED) : middle]
            for first_alike in at_or_above + below[::-1]:
                alike = [first_alike, *self._again.get(first_alike, [])[:_MOST_ALIKE]]
                yield from (fact for fact in alike if converts(fact, factor, amount))

    @cached_property
    def _numerals(self) -> dict[str, str]:
        return {
            numeral.replace(",", ""): source.name
            for source in reversed(self._evidence.sources)
            for numeral in _NUMERAL.findall(source.text)
        }

    @cached_property
    def _spelled(self) -> dict[float, str]:
        return {
            number: source.name
            for source in reversed(self._evidence.sources)
            for number in (*spelled_numbers(source.text), *map(float, _ORDINAL.findall(source.text)))
        }

    @cached_property
    def _counts(self) -> dict[float, str]:
        counts: dict[float, str] = {}
        shared: dict[float, str] = {}
        for record in self._evidence.collections:
            items = record.content
            if isinstance(items, dict):
                if not all(isinstance(item, dict) for item in items.values()):
                    continue  # the fields of one thing are not several things
                items = list(items.values())
            place = f"{record.source.name}: {record.name[:40]}".removesuffix(": ")
            counts.setdefault(len(items), place)
            if items and isinstance(items[0], list):
                counts.setdefault(len(items) - 1, place)  # a table, less its header
            values = Counter(
                (key, value)
                for item in items[:200]
                if isinstance(item, dict)
                for key, value in item.items()
                if isinstance(value, str | bool)
            )
            for (key, value), count in values.items():
                shared.setdefault(count, f"{place}, {str(key)[:40]} = {str(value)[:40]}")
        return shared | counts
