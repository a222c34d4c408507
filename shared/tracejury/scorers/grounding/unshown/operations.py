"""The arithmetic that an answer may have done without showing it, and the words that announce each kind."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple

from tracejury.scorers.grounding.facts import Fact
from tracejury.scorers.grounding.fields import UNNAMED
from tracejury.scorers.grounding.units import COUNT, CURRENCIES, MONEY, PERCENT, TIMES

_QUANTITY = re.compile(r"shares|units|number|quantity|qty|price|per share|수량|주식수|단가", re.IGNORECASE)


@dataclass(eq=False, slots=True)
class Operand:
    """A number, or a result with the parts that it was worked out from."""

    value: float
    fact: Fact  # gives its unit and scale
    kind: str  # its dimension, as far as that is known
    cost: float = 0  # how far-fetched it is
    origin: Fact | None = None  # where the evidence files it
    template: str = ""  # "{0} / {1}"; "{all}" stands for the parts joined by plus signs
    parts: Sequence["Operand"] = ()
    sign: int = 0  # which way it went, where the arithmetic tells
    is_backwards: bool = False  # a change that is taken over the later value

    def __str__(self) -> str:
        if not self.template:
            return str(self.fact)
        shown = [
            f"({part})" if len(part.parts) > 1 or part.value < 0 else str(part) for part in self.parts[:6]
        ]
        added = " + ".join(shown) + (f" + … ({len(self.parts)})" if len(self.parts) > 6 else "")
        return self.template.format(*shown, all=added, count=len(self.parts))


Group = Sequence[Operand]


class Operation(NamedTuple):
    results: Callable[..., Iterator[Operand]]  # of two operands, or of any number if it `takes_many`
    cue: re.Pattern[str]
    gives: str = ""  # a dimension; by default that of its first operand
    takes_many: bool = False


def result(value: float, template: str, *parts: Operand, kind: str | None = None, sign: int = 0) -> Operand:
    return Operand(
        value, parts[0].fact, parts[0].kind if kind is None else kind, 0, None, template, parts, sign
    )


def total(*parts: Operand) -> Operand:
    return result(sum(part.value for part in parts), "{all}", *parts) if len(parts) > 1 else parts[0]


def less(a: Operand, b: Operand) -> Operand:
    return result(a.value - b.value, "{0} − {1}", a, b)


def order_in_time(a: Fact | None, b: Fact | None) -> int:
    """1 if the first is the later one, -1 if it is the earlier, 0 if the evidence does not say."""
    if not a or not b:
        return 0
    if a.field.is_earlier != b.field.is_earlier:
        return 1 if b.field.is_earlier else -1
    # "December 31, 2021" may head one column, and "2020" the next.
    return next((1 if x > y else -1 for x, y in zip(a.period, b.period, strict=False) if x != y), 0)


def _is_implied(operand: Operand) -> bool:
    return bool(operand.fact.written and not operand.fact.written.end and not operand.parts)


def _alike(a: Operand, b: Operand) -> bool:
    """A price and a volume are not added, nor won and dollars."""
    if _is_implied(a) != _is_implied(b) and a.kind != b.kind:  # 365 days are not added to a balance
        return False
    x, y = a.origin or a.fact, b.origin or b.fact
    if x.record.is_row and y.record.is_row and x.record.is_per_share != y.record.is_per_share:
        return False
    if a.kind == b.kind:
        return a.kind != MONEY or a.fact.unit == b.fact.unit or not (a.fact.unit and b.fact.unit)
    # A table may give its percent sign in the first row only.
    is_one_thing = (
        a.fact.field is b.fact.field is not UNNAMED or a.fact.field.is_earlier or b.fact.field.is_earlier
    )
    return not (a.kind and b.kind) and (is_one_thing or (a.kind or b.kind) in (MONEY, COUNT))


def _differences(a: Operand, b: Operand) -> Iterator[Operand]:
    if not _alike(a, b):
        return
    order = order_in_time(a.origin, b.origin)
    gap = less(b, a) if order < 0 else less(a, b)
    gap.sign = 0 if not order or min(a.value, b.value) < 0 else 1 if gap.value > 0 else -1
    yield gap
    if (
        a.value * b.value < 0 and a.fact.record.is_row and b.fact.record.is_row
    ):  # accounts bracket an outflow, but compare its size
        yield result(abs(a.value) - abs(b.value), "|{0}| − |{1}|", a, b)


def _sums(*parts: Operand) -> Iterator[Operand]:
    if (len(parts) > 1 or parts[0].parts) and all(_alike(parts[0], part) for part in parts[1:]):
        yield total(*parts)
        if len(parts) > 2 and any(map(_is_outflow, parts)):  # "used $500" is (500) in the accounts
            signs = (f"{'−' if _is_outflow(part) else '+'} {{{at}}}" for at, part in enumerate(parts[:6]))
            net = sum(-part.value if _is_outflow(part) else part.value for part in parts)
            yield from [result(net, " ".join(signs).removeprefix("+ "), *parts)] * (len(parts) <= 6)


def _is_outflow(operand: Operand) -> bool:
    return bool(operand.origin and operand.origin.value < 0 < operand.value)


def _means(*parts: Operand) -> Iterator[Operand]:
    for whole in islice(_sums(*parts), len(parts) > 1):
        yield result(whole.value / len(parts), "({all}) / {count}", *parts)


def _both_ways(a: Operand, b: Operand) -> Sequence[tuple[Operand, Operand]]:
    return ((a, b), (b, a)) if a.value and b.value else ()


def _changes(a: Operand, b: Operand) -> Iterator[Operand]:
    for new, old in _both_ways(a, b) if _alike(a, b) else ():
        size = (new.value - old.value) / abs(old.value) * 100
        # Its size tells which operand is the base: from 50 to 40 is -20%, and never +20%.
        sign = 0 if min(a.value, b.value) < 0 else 1 if size > 0 else -1
        change = result(size, "({0} − {1}) / {1}", new, old, kind=PERCENT, sign=sign)
        change.is_backwards = order_in_time(new.origin, old.origin) < 0
        yield change


def _yearly_growth(a: Operand, b: Operand) -> Iterator[Operand]:
    for new, old in (
        _both_ways(a, b) if order_in_time(a.origin, b.origin) and min(a.value, b.value) > 0 else ()
    ):
        years = sum(new.origin.period[:1]) - sum(old.origin.period[:1]) if new.origin and old.origin else 0
        if years > 1:
            rate = ((new.value / old.value) ** (1 / years) - 1) * 100
            yield result(rate, f"({{0}} / {{1}})^(1/{years}) − 1", new, old, sign=1 if rate > 0 else -1)


def _shares(a: Operand, b: Operand) -> Iterator[Operand]:
    for part, whole in _both_ways(a, b) if _alike(a, b) else ():
        if part in whole.parts and "−" in whole.template:  # a quote gives today's level and move
            is_plausible = bool(part.fact.sign) and not any(
                each.fact.field.is_earlier for each in whole.parts
            )
        else:  # a change has its own rules
            is_plausible = not (whole in part.parts and (part.sign or whole.fact.in_prose))
        if is_plausible:
            yield result(part.value / whole.value * 100, "{0} / {1}", part, whole, kind=PERCENT)


def _ratios(a: Operand, b: Operand) -> Iterator[Operand]:
    for top, bottom in _both_ways(a, b) if _alike(a, b) else ():
        yield result(top.value / bottom.value, "{0} / {1}", top, bottom, kind=TIMES)


def _is_multiplier(price: Operand, by: Operand) -> bool:
    """A quantity or an exchange rate. Headings are too free to tell which cell of a table is one."""
    units = {price.fact.unit, by.fact.unit}
    is_exchanged = by.fact.field.is_exchange_rate or (len(units) == 2 and units <= CURRENCIES)
    is_cell = (
        by.fact.record.is_row and not by.kind and not price.parts and by.fact.field is not price.fact.field
    )
    is_one_row = by.fact.record is price.fact.record
    heading = f"{price.fact.field.name if is_one_row else by.fact.record.name} {by.fact.field.name}"
    is_priced = (is_one_row or price.kind == MONEY) and _QUANTITY.search(heading) is not None
    return (
        by.kind == COUNT
        or is_exchanged
        or (is_cell and is_priced and not order_in_time(price.origin, by.origin))
    )


def _products(a: Operand, b: Operand) -> Iterator[Operand]:
    """Price times quantity, an amount in another currency, an amount with tax or discount."""
    for price, by in _both_ways(a, b):
        if price.kind not in (MONEY, TIMES, "") or by.value == 1:
            continue
        if _is_multiplier(price, by):
            yield result(price.value * by.value, "{0} × {1}", price, by)
            if price.fact.unit == "JPY":  # Korean banks quote 100 yen
                yield result(price.value * by.value / 100, "{0} × {1} / 100", price, by)
        if by.kind == PERCENT and abs(by.value) < 100 and not any(p.kind == PERCENT for p in price.parts):
            is_fraction = not by.fact.unit and abs(by.value) < 1
            rate, shown = (
                abs(by.value) / (1 if is_fraction else 100),
                "{1}" if by.fact.unit or is_fraction else "{1}%",
            )
            for factor, formula in (
                (rate, shown),
                (1 + rate, f"(1 + {shown})"),
                (1 - rate, f"(1 − {shown})"),
            ):
                yield result(price.value * factor, f"{{0}} × {formula}", price, by)


def _quotients(a: Operand, b: Operand) -> Iterator[Operand]:
    """An amount per head, or back from another currency."""
    for price, by in _both_ways(a, b):
        if price.kind in (MONEY, "") and by.value != 1 and _is_multiplier(price, by):
            yield result(price.value / by.value, "{0} / {1}", price, by)
        elif price.value == 365 and by.kind in (TIMES, ""):  # the days that one turn takes
            yield result(price.value / by.value, "{0} / {1}", price, by, kind=TIMES)


def _affordable(a: Operand, b: Operand) -> Iterator[Operand]:
    for budget, price in _both_ways(a, b):
        source = budget.fact.record.source
        if (source.is_user or source.name == "answer") and budget.kind == MONEY and not budget.parts:
            yield result(budget.value // price.value, "floor({0} / {1})", budget, price)


def cue(words: str) -> re.Pattern[str]:
    return re.compile(words, re.IGNORECASE)


MOVED = cue(
    r"chang|differ|increas|decreas|\bgr[eo]w|\bros?e\b|\bris|\bfell|\bfall"
    r"|drop|declin|\bgain|\brais|\bcut|narrow|widen|varia|improv|reduc"
    r"|expand|contracted|shr[aiu]nk|climb|jump|surg|slip"
    r"|\blos[st]|\bup\b|\bdown\b|\bmore\b|\bless\b|higher|lower|above|below|cheaper|\bsav|discount|\boff\b"
    r"|return|compared|\bvs\b|\bbeat|\bmiss(?:ed|es)?\b|short of|shortfall|upside|downside"
    r"|yoy|year.o[vn]|exceed"
    r"|상회|하회|웃[돌도]|밑[돌도]|대비|보다|차이|차액|변[동화]|증[가감]|감소|상승|하락|등락|올[랐라]|오른"
    r"|내[렸린]|늘|줄|인[상하]|할인|절[약감]|수익|손[실익]|[높낮]|성장|개선"
)
_DIVIDES = r"ratio|proportion|divi[ds]|in relation|represent|portion|fraction|relative to|비율|나[누눈]"
_EXCHANGES = r"convert|exchange|equivalent|\bin (?:dollars|won|USD|KRW|euros)|환[산전율]|원화|달러[로는]"
DIFFERENCE = Operation(
    _differences,
    cue(
        MOVED.pattern + r"|repa[iy]|remain|\bleft\b|leaves|additional|extra|refund"
        r"|\bnet (?!inc|earn|sales|rev|cash)|spread|gap|available|\bback\b"
        r"|previous close|subtract|minus|without|exclud|\brest\b|the other"
        r"|\bpay|charge|\bfree\b|working capital"
        r"|남|잔|추가|환불|폭|전일 ?종가|나머지|제외|빼|뺀|차감"
    ),
)
SUM = Operation(
    _sums,
    cue(
        r"total|\bsum|fare|combin|together|\bboth\b|overall|in all|refund|\bpaid\b|\bplus\b|\badd"
        r"|includ|cumulat|\bnet (?:effect|change|cash flow|[id][ne]crease)|총|합|모두|전체|누적|더[하해한]"
    ),
    takes_many=True,
)
MEAN = Operation(_means, cue(r"averag|\bmean\b|\bavg|midpoint|중간값|divided by \d|평균"), takes_many=True)
CHANGE = Operation(_changes, MOVED, PERCENT)
YEARLY_GROWTH = Operation(
    _yearly_growth, cue(r"CAGR|compound|annual|(?:per|\ba) year(?! [aeb])|연 ?평균"), PERCENT
)
SHARE = Operation(
    _shares,
    cue(
        _DIVIDES
        + r"|percent(?!(?:age)? (?:chang|incr|decr|point))|%\)?(?: [a-z]+)? of|out of|contribut|share"
        r"|margin|yield|account|weight|allocat|ma[kd]es? up|utili[sz]ation|\brate\b|(?-i:RO[EAI]|LTV|DSR|DTI)"
        r"|의 (?:약 )?[\d.]+%|비중|차지|[률율]|수준|성향"
    ),
    PERCENT,
)
RATIO = Operation(
    _ratios,
    cue(
        _DIVIDES + r"|\$1(?:\.00)? (?:of|in)|times|multiple|\bper\b|turnover|cover"
        r"|\dx|배|회전|P/[EBS]\b|(?-i:P[EBS]R|RO[EA])"
    ),
    TIMES,
)
PRODUCT = Operation(
    _products,
    cue(
        _EXCHANGES + r"|total|cost(?!s? of (?:sales|rev|goods))"
        r"|worth|value|\bfor (?:\d|both|all|two|three|four)|\btax|\bfee|interest|refund"
        r"|% of|how much|discount|\boff\b|multipl|times|twice|doubl|[×*] ?\d|annual|(?:a|the|full) year|days"
        r"|총|[금가]액|필요|사려|사면|매[수도]"
        r"|이자|세[금후]|수수료|할인|배당|손익|이익|얼마|연간"
    ),
)
QUOTIENT = Operation(
    _quotients,
    cue(_EXCHANGES + r"|\beach\b|\bper\b|average|divid|half|days|month|quarter|[인주개]당|평균|단가|월|분기"),
)
AFFORDABLE = Operation(_affordable, cue(r"\bbuy|afford|살 수|매수|구매"), COUNT)
