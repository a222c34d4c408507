"""A number in the evidence, with what its surroundings say about it.

Every fact stands in a record (a JSON object, a table's row, a paragraph) under a field (a key, a column).
What those imply is worked out on first use, because most facts are never looked at.
"""

import re
from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice
from typing import Any

from tracejury_scorer.scorers.grounding.direction import sign_of_word, worded_sign
from tracejury_scorer.scorers.grounding.figures import Amount
from tracejury_scorer.scorers.grounding.units import (
    COUNT,
    ENGLISH_SCALES,
    METRES,
    MONEY,
    PERCENT,
    SECONDS,
    UNITS,
    declared_scales,
    dimension,
)

CODE = "code"  # the dimension of a number that measures nothing

_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|[가-힣]+|\d+|%")
_HINTS = {
    MONEY: r".*(?:price|fare)s?|prc|costs?|amount|fees?|balance|close|open|high|low|revenue|sales|profit|income"
    r"|.*(?:가격|금액|요금|[종시고저재정균주]가|매출액?|이익)",
    PERCENT: r".*(?:rate|ratio)|pct|percent(?:age)?|yield|margin|%|.*[률율]|금리|비중",
    COUNT: r"count|cnt|qty|quantity|shares|seats|.*volume|units|nights|.*baggages|.*(?:수량|거래량|개수)",
    METRES: r"distance|dist|length|거리",
    SECONDS: r"duration|time|elapsed|eta|latency|.*시간",
    CODE: r"id|code|type|index|idx|sign|no|zip|version|page|status|lat|lon|lng|latitude|longitude|timestamp",
}
_HINT = re.compile("|".join(f"({words})" for words in _HINTS.values()))
_SIGNED = re.compile(
    r"change|chg|diff|delta|return|growth|pnl|profit|income|\beps|등락|증감|변동|대비|수익률|손익|이익"
)
_PER_SHARE = re.compile(r"price|close|\beps|\bdps|per share|[종주재]가|주당")
_EARLIER = re.compile(
    r"\b(?:prev|prior|yesterday|old\b|before|last (?:year|month|quarter|week))|전일|전년|전월|전기|이전"
)
_UNIT_KEY = re.compile(r"(?:.*_)?(?:units?|scale|denomination)|.*단위", re.IGNORECASE)
_WHEN = re.compile(r"(?<!\d)(?:19|20)\d\d(?:-?[01]\d(?:-?[0-3]\d(?:[T ][\d:]{5,8})?)?)?(?!\d)")
_YEAR_KEY = re.compile(r"year|date|[연년]도|일자", re.IGNORECASE)
_EXCHANGE_RATE = re.compile(r"exchange rate|\bfx\b|환율|(?:usd|eur|jpy|gbp|cny) ?(?:to )?(?:krw|usd|jpy)")
_KEY_UNITS = UNITS | {"s": (SECONDS, 1.0)}


def words_of(label: str) -> list[str]:
    return [word.lower() for word in _WORD.findall(label[:200])]


class Field:
    def __init__(self, name: str, parent: str = "") -> None:
        self.name = name
        self.parent = parent  # "prices", for {"prices": {"economy": 112}}

    @cached_property
    def words(self) -> list[str]:
        return words_of(self.name)

    @cached_property
    def unit(self) -> tuple[str, float] | None:
        """The unit that ends the name, as in "distance_m", "change_bp" or "거리(km)"."""
        if len(self.words) < 2 or any(word.isdigit() for word in self.words[-2:]):  # "return_1m" is a window
            return None
        unit = _KEY_UNITS.get(self.words[-1]) or _KEY_UNITS.get(self.words[-1].upper())
        hint = self._hint(self.words[:-1])
        # "price_min" is no duration, "revenue_m" no length, and "change_pct" may still be a fraction.
        return unit if unit and hint in ("", dimension(unit[0])) and unit[0] not in (PERCENT, COUNT) else None

    @cached_property
    def dimension(self) -> str:
        """What the name suggests that the number measures: a hint, since an exchange rate is no percentage."""
        if self.unit:
            return dimension(self.unit[0])
        return self._hint(self.words) or self._hint(words_of(self.parent))

    @cached_property
    def scales(self) -> frozenset[float]:
        if (
            len(self.words) > 1
            and not self.unit
            and self.words[-1] in ENGLISH_SCALES
            and not self.words[-2].isdigit()
        ):
            return frozenset({ENGLISH_SCALES[self.words[-1]]})
        return declared_scales(self.name.replace("_", " "))

    @cached_property
    def is_signed(self) -> bool:
        """A positive change or profit means up. A positive fee says nothing about direction."""
        return bool(_SIGNED.search(" ".join(self.words))) and "exchange" not in self.words

    @cached_property
    def is_exchange_rate(self) -> bool:
        return bool(_EXCHANGE_RATE.search(" ".join(self.words))) or self.words == ["rate"]

    @cached_property
    def is_per_share(self) -> bool:
        return bool(_PER_SHARE.search(" ".join(self.words)))

    @cached_property
    def is_earlier(self) -> bool:
        return bool(_EARLIER.search(" ".join(self.words)))

    @staticmethod
    def _hint(words: list[str]) -> str:
        found = next(filter(None, map(_HINT.fullmatch, reversed(words))), None)
        return list(_HINTS)[(found.lastindex or 1) - 1] if found else ""


@dataclass(eq=False)
class Source:
    """One tool result, document list or message."""

    name: str
    is_user: bool = False
    texts: list[str] = field(default_factory=list)

    @cached_property
    def scales(self) -> frozenset[float]:
        """Declared anywhere in its words, so they may or may not hold for a given number."""
        return declared_scales("\n".join(self.texts))


@dataclass(eq=False)
class Record:
    source: Source
    name: str = ""  # its key, its index, or a row's heading
    parent: "Record | None" = None
    content: Any = None  # the JSON object or list, or the paragraph
    is_row: bool = False

    @cached_property
    def entries(self) -> list[tuple[str, Any]]:
        return (
            [(str(k), v) for k, v in islice(self.content.items(), 200)]
            if isinstance(self.content, dict)
            else []
        )

    @cached_property
    def lineage(self) -> list["Record"]:
        """Itself and its nearest ancestors."""
        records = [self]
        while len(records) < 5 and (parent := records[-1].parent):
            records.append(parent)
        return records

    @cached_property
    def labels(self) -> list[str]:
        """What a question might call it."""
        entries = self.entries[:8]
        if self.parent and isinstance(
            self.parent.content, dict
        ):  # a flight's "prices" go by the flight's name
            entries = entries + self.parent.entries[:8]
        return [self.name, *(value for _, value in entries if isinstance(value, str) and len(value) < 40)]

    @cached_property
    def unit_text(self) -> str:
        """The nearest `unit` entry, its own or an ancestor's."""
        for record in self.lineage:
            for key, value in record.entries:
                if isinstance(value, str) and _UNIT_KEY.fullmatch(key[-30:]):
                    return value[:60]
        return ""

    @cached_property
    def scales(self) -> frozenset[float]:
        return declared_scales(self.unit_text)

    @cached_property
    def sign_of_changes(self) -> int:
        """What a positive change means here. Many APIs give its size, and the direction in another field."""
        for _, value in self.entries:
            if isinstance(value, str) and len(value) < 10 and (sign := sign_of_word(value)):
                return sign
        keys = [key.lower() for key, _ in self.entries]
        return 0 if any("sign" in key or "direction" in key or "부호" in key for key in keys) else 1


@dataclass(eq=False)
class Fact:
    value: float
    field: Field
    record: Record
    written: Amount | None = None  # None for a JSON number
    formula: object = None  # how it was worked out from other facts; spelled out only if it is shown

    @property
    def unit(self) -> str:
        return self.written.unit if self.written else ""

    @cached_property
    def dimension(self) -> str:
        return dimension(self.unit) or self.field.dimension

    @property
    def in_prose(self) -> bool:
        return isinstance(self.record.content, str)

    @property
    def sign(self) -> int:
        """0 when the evidence does not say which way it went."""
        if self.value < 0:
            return -1
        if self.written and (self.written.sign or self.in_prose):
            return self.written.sign or worded_sign(self.record.content, self.written)
        return self.record.sign_of_changes if self.field.is_signed and self.value else 0

    @property
    def when(self) -> str:
        """The year or date that it is filed under, in a spelling that sorts."""
        years = [str(value) for key, value in self.record.entries if _YEAR_KEY.search(key)]
        labels = [self.field.name, *years, *self.record.labels]
        return next((found[0] for label in labels if (found := _WHEN.search(label))), "")

    @property
    def place(self) -> str:
        names = [record.name for record in reversed(self.record.lineage)] + [self.field.name]
        path = ".".join(name[:40] for name in names if name).replace(".[", "[")
        return f"{self.record.source.name}: {path}" if path else self.record.source.name

    def __str__(self) -> str:
        if self.formula:
            return str(self.formula)
        if self.written and self.in_prose:
            return str(self.record.content[self.written.start : self.written.end])
        return f"{self.value:,.{2 if abs(self.value) >= 1e6 else 8}f}".rstrip("0").rstrip(".")
