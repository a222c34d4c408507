"""What the name of a JSON key or a column says about its numbers. Worked out on first use."""

import re
from functools import cached_property, lru_cache

from tracejury.scorers.grounding.figures import Date
from tracejury.scorers.grounding.reader import read
from tracejury.scorers.grounding.units import (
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
Period = tuple[int, ...]  # a year, with its month and day if they are known; empty for none

_PACKED = re.compile(r"^((?:19|20)\d\d)([01]\d)([0-3]\d)$")
_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|[가-힣]+|\d+|%")
_HINTS = {
    MONEY: r".*(?:price|fare)s?|prc|costs?|amount|paid|fees?|balance|close|open|high|low|revenue|sales"
    r"|profit|income|cap|assets|debt|cash|equity|.*(?:가격|금액|요금|[종시고저재정균주]가|매출액?|이익)",
    PERCENT: r".*(?:rate|ratio)|pct|percent(?:age)?|yield|margin|ap[ry]|%|.*[률율]|금리|비중",
    COUNT: r"count|cnt|qty|quantity|shares|seats|.*volume|units|nights|.*baggages|.*(?:수량|거래량|개수)",
    METRES: r"distance|dist|length|거리",
    SECONDS: r"duration|time|elapsed|eta|latency|.*시간",
    CODE: r"id|code|type|index|idx|sign|no|zip|version|page|status|lat|lon|lng|latitude|longitude|timestamp"
    r"|ticker|symbol|.*코드",
}
_HINT = re.compile("|".join(f"({words})" for words in _HINTS.values()))
_IDENTIFIES = re.compile(
    r"(?:id|code|no|num|number|rrn|ssn|tel|fax|iban|isbn|pan|passport|licen[sc]e|resident|cano|acno|.*phone"
    r"|mobile|contact)s?|.*(?:번호|코드|전화|연락처|휴대폰)[은는이가]?"
)
_MAY_IDENTIFY = re.compile(r"(?:.*card|.*account|acct)s?|.*(?:계좌|카드)[은는이가]?")
# What a tool may count in millions without saying so.
_LARGE = re.compile(
    r"revenue|sales|profit|income|earnings|ebit|cap\b|capex|assets|liabilit|debt|cash|equity|expens|gdp|aum"
    r"|amount|value|total|volume|usd|krw|eur|매출|이익|총액|시총|자산|부채|자본|대금|금액|순매"
)
_PERIOD = re.compile(r"(?<![\d,.])(?:19|20)\d\d(?!\d)|(?<=FY)\d\d\b")
_SIGNED = re.compile(
    r"change|chg|diff|delta|return|growth|pnl|profit|income|\beps|등락|증감|변동|대비|수익률|손익|이익"
    r"|net buy|ntby|순매수"
)
_PER_SHARE = re.compile(r"price|close|\beps|\bdps|per share|[종주재]가|주당")
_EARLIER = re.compile(
    r"\b(?:prev|prior|yesterday|old\b|before|last (?:year|month|quarter|week))|전일|전년|전월|전기|이전"
)
_TIME_KEY = re.compile(
    r"time|hour|date|month|period|stamp|epoch|creat|opens|closes|\b(?:at|ts|tm|dt|t|ym)$|시[각간]"
    r"|일자|[년연]월"
)
_EXCHANGE_RATE = re.compile(r"exchange rate|\bfx\b|환율|(?:usd|eur|jpy|gbp|cny) ?(?:to )?(?:krw|usd|jpy)")
_LINKING = frozenset(["is", "was", "at", "to", "on", "1", "2"])
_FILLER = frozenset(
    re.findall(r"\S+", "the of and in for to a an on at by from is was what as it its s that this %")
)
_KEY_UNITS = UNITS | {"s": (SECONDS, 1.0)}


def words_of(label: str) -> list[str]:
    return [word.lower() for word in _WORD.findall(label[:200])]


@lru_cache(maxsize=4096)
def stems_of(text: str) -> frozenset[str]:
    """Its telling words, cut so that "inventory" and "inventories" are one."""
    words = (word.lower() for word in _WORD.findall(text[:4000]))
    return frozenset(
        word if word.isdigit() else word.replace("taxes", "tax").removesuffix("s")[:6]
        for word in words
        if word not in _FILLER
    )


def initials_of(label: str) -> str:
    return "".join(word[0] for word in words_of(label) if word not in _FILLER)


@lru_cache(maxsize=4096)
def period_of(label: str) -> Period:
    """The one year, month or day that a label names."""
    years = set(_PERIOD.findall(label := _PACKED.sub(r"\1-\2-\3", label)))
    if len(years) != 1:
        return ()
    year = int(years.pop())
    dates = [figure for figure in read(label) if isinstance(figure, Date) and figure.month]
    parts = (year if year > 99 else 2000 + year, *((dates[0].month, dates[0].day) if dates else ()))
    return tuple(part for part in parts if part)


class Field:
    def __init__(self, name: str, parent: str = "") -> None:
        self.name = name
        self.parent = parent  # "prices", for {"prices": {"economy": 112}}
        self.holds_amounts = False  # a table's column with sums of money in it, and no percent sign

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
        """What the number seems to measure: only a hint, since an exchange rate is no percentage."""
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
            and (len(self.words[-1]) > 1 or self.is_large)  # "revenue_b", but not "plan_b"
        ):
            return frozenset({ENGLISH_SCALES[self.words[-1]]})
        return declared_scales(self.name.replace("_", " "))

    @cached_property
    def is_large(self) -> bool:
        return bool(_LARGE.search(" ".join([*words_of(self.parent), *self.words])))

    def identifies(self, number: float) -> bool:
        """By its last word, or its parent's: "card_no" does, "card_limit" does not, and "card" may."""
        words = [word for word in self.words or words_of(self.parent) if word not in _LINKING]
        if not words or self._hint(words) in (MONEY, COUNT):
            return False
        is_too_odd_for_a_balance = number >= 1e9 and number % 1000 > 0
        return bool(
            _IDENTIFIES.fullmatch(words[-1])
            or (is_too_odd_for_a_balance and _MAY_IDENTIFY.fullmatch(words[-1]))
        )

    @cached_property
    def is_signed(self) -> bool:
        """A positive change or profit means up. A positive fee says nothing about direction."""
        return bool(_SIGNED.search(" ".join(self.words))) and "exchange" not in self.words

    @cached_property
    def is_exchange_rate(self) -> bool:
        return bool(_EXCHANGE_RATE.search(" ".join(self.words))) or self.words == ["rate"]

    @cached_property
    def is_about_time(self) -> bool:
        return bool(_TIME_KEY.search(" ".join(self.words)))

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


UNNAMED = Field("")
