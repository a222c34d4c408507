"""Looks a figure up in the evidence as it stands, with no arithmetic."""

import re
from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Iterator
from functools import cached_property

from tracejury_scorer.scorers.grounding.conversion import converts, possible_factors, signs_agree
from tracejury_scorer.scorers.grounding.evidence import Evidence
from tracejury_scorer.scorers.grounding.facts import Fact
from tracejury_scorer.scorers.grounding.fields import CODE
from tracejury_scorer.scorers.grounding.figures import Amount
from tracejury_scorer.scorers.grounding.units import MONEY, PERCENT, dimension

_MOST_TRIED = 100  # facts of nearly one size; in a huge result there can be any number of them
_NUMERAL = re.compile(r"\d+(?:[,.]\d+)*")
_ENGLISH = ["one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten", "eleven", "twelve"]
_KOREAN = ["한", "두", "세", "네", "다섯", "여섯", "일곱", "여덟", "아홉", "열"]
_WORDS = {
    **{word: number for words in (_ENGLISH, _KOREAN) for number, word in enumerate(words, 1)},
    "fifteen": 15,
    "twenty": 20,
    "thirty": 30,
    "forty": 40,
    "fifty": 50,
    "hundred": 100,
    "하루": 1,
    "이틀": 2,
    "사흘": 3,
    "일주일": 7,
    "보름": 15,
}
_SPELLED = re.compile(
    rf"\b(?:({'|'.join(word for word in _WORDS if word.isascii())})\b"
    rf"|({'|'.join(_KOREAN)}) ?(?:[개명권주곳달번배건]|가지|시간|종목)|(하루|이틀|사흘|일주일|보름))"
)


def window(amount: Amount, factor: float) -> tuple[float, float]:
    """The sizes that, times the factor, round to the amount. The margin absorbs floating-point error."""
    return (amount.size - amount.below) / factor * (1 - 1e-13), (amount.size + amount.above) / factor * (
        1 + 1e-13
    )


class Lookup:
    def __init__(self, evidence: Evidence) -> None:
        self._evidence = evidence
        distinct = {(f.value, f.field, f.written and f.written.unit): f for f in reversed(evidence.facts)}
        self._facts = list(distinct.values())[::-1]
        self._facts.sort(key=lambda fact: abs(fact.value))
        self._sizes = [abs(fact.value) for fact in self._facts]

    def fact(self, amount: Amount) -> Fact | None:
        return next((fact for fact in self._of_its_size(amount) if signs_agree(fact.sign, amount)), None)

    def opposite(self, amount: Amount) -> Fact | None:
        """A fact of the right size that went the other way."""
        return next((fact for fact in self._of_its_size(amount) if not signs_agree(fact.sign, amount)), None)

    def mention(self, amount: Amount) -> str | None:
        """A source that has the number in words ("three"), or inside a name ("card_7091239")."""
        number = amount.size / amount.scale
        if amount.sign or amount.step != amount.scale:
            return None
        if amount.is_bare and number >= 100:
            return self._numerals.get(f"{number:.0f}")
        may_be_spelled = number in _WORDS.values() and dimension(amount.unit) not in (PERCENT, MONEY)
        return self._spelled.get(number) if may_be_spelled else None

    def count(self, number: float) -> str | None:
        """A list with that many items, or that many items of a list that share a value."""
        return self._counts.get(number)

    def nearest(self, amount: Amount) -> Fact | None:
        best: tuple[float, Fact] | None = None
        for factor in possible_factors(amount):
            size = amount.size / factor
            middle = bisect_left(self._sizes, size)
            for fact in self._facts[max(middle - 10, 0) : middle + 10]:
                gap = abs(abs(fact.value) - size) / (max(abs(fact.value), size) or 1)
                is_alike = fact.dimension != CODE and (
                    fact.dimension in ("", dimension(amount.unit)) or amount.is_bare
                )
                gap += not is_alike  # a price is a better candidate for a price than a volume is
                if (not best or gap < best[0]) and converts(fact, factor, amount):
                    best = gap, fact
        return best[1] if best else None

    def _of_its_size(self, amount: Amount) -> Iterator[Fact]:
        for factor in possible_factors(amount):
            low, high = window(amount, factor)
            first, last = bisect_left(self._sizes, low), bisect_right(self._sizes, high)
            middle = bisect_left(self._sizes, amount.size / factor * (1 - 1e-13), first, last)
            at_or_above = self._facts[middle : min(last, middle + _MOST_TRIED)]
            below = self._facts[max(first, middle - _MOST_TRIED) : middle]
            yield from (fact for fact in at_or_above + below[::-1] if converts(fact, factor, amount))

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
            _WORDS["".join(groups)]: source.name
            for source in reversed(self._evidence.sources)
            for groups in _SPELLED.findall(source.text.lower())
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
