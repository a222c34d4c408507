"""The arithmetic that an answer may have done on a line of facts that belong together."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import NamedTuple

from tracejury.scorers.grounding.facts import Fact
from tracejury.scorers.grounding.units import COUNT, CURRENCIES, MONEY, PERCENT

Line = Sequence[Fact]
MOST_PAIRED = 28  # up to this length, every pair of a line is tried
_SHORT_LINE = 12  # and up to this, every stretch of neighbours


class Result(NamedTuple):
    value: float
    template: str  # "{0} / {1}"; "{all}" stands for the operands joined by plus signs
    operands: Line
    sign: int = 0  # which way it went, where the arithmetic itself tells

    def __str__(self) -> str:
        shown = [f"({fact})" if fact.formula or fact.value < 0 else str(fact) for fact in self.operands[:6]]
        added = " + ".join(shown) + (f" + … ({len(self.operands)})" if len(self.operands) > 6 else "")
        return self.template.format(*shown, all=added, count=len(self.operands))


@dataclass(frozen=True)
class Operation:
    results: Callable[[Line], Iterator[Result]]
    cue: re.Pattern[str]  # words that announce it
    gives: str = ""  # a dimension; by default that of the operands


class Results:
    """What one operation gives on some lines, sorted by size."""

    def __init__(self, operation: Operation, lines: Iterable[Line]) -> None:
        self.operation = operation
        results = (result for line in lines for result in operation.results(line) if abs(result.value) < 1e40)
        self._results = sorted(results, key=lambda result: abs(result.value))
        self._sizes = [abs(result.value) for result in self._results]

    def between(self, low: float, high: float) -> list[Result]:
        return self._results[bisect_left(self._sizes, low) : bisect_right(self._sizes, high)]


def total_of(line: Line) -> Result:
    return Result(sum(fact.value for fact in line), "{all}", line)


def _alike(a: Fact, b: Fact) -> bool:
    """A price and a volume are not added, nor won and dollars."""
    if a.unit and b.unit and a.dimension == MONEY:
        return a.unit == b.unit
    if a.record.is_row and b.record.is_row:  # headings are too free to tell what a cell measures
        return (a.unit == PERCENT) == (b.unit == PERCENT) or a.record is not b.record
    first, second = a.dimension, b.dimension
    is_same_thing = a.field.is_earlier or b.field.is_earlier  # `rate` and `prev`
    return first == second or (
        not (first and second) and (is_same_thing or (first or second) in (MONEY, COUNT))
    )


def _pairs(line: Line) -> Iterator[tuple[Fact, Fact]]:
    if len(line) <= MOST_PAIRED:
        pairs = list(combinations(line, 2))
    else:  # a series: its ends, its extremes, and the steps at either end
        marks = [line[0], line[-1], min(line, key=lambda f: f.value), max(line, key=lambda f: f.value)]
        pairs = [*combinations(dict.fromkeys(marks), 2), (line[0], line[1]), (line[-2], line[-1])]
    return ((a, b) for a, b in pairs if a is not b and _alike(a, b))


def _runs(line: Line) -> Iterator[Line]:
    """Pairs, stretches of neighbours, and the whole line."""
    yield from _pairs(line)
    spans = [(0, len(line))] if len(line) > _SHORT_LINE else combinations(range(len(line) + 1), 2)
    for start, end in spans:
        if end - start > 2 and all(_alike(line[start], fact) for fact in line[start + 1 : end]):
            yield line[start:end]


def _differences(line: Line) -> Iterator[Result]:
    for a, b in _pairs(line):
        yield Result(a.value - b.value, "{0} − {1}", (a, b))
        # Accounts bracket an outflow, which is still compared by its size. A quote's change is no outflow.
        if a.value * b.value < 0 and (a.record.is_row or a.field.is_per_share == b.field.is_per_share):
            yield Result(abs(a.value) - abs(b.value), "|{0}| − |{1}|", (a, b))


def _sums(line: Line) -> Iterator[Result]:
    return map(total_of, _runs(line))


def _means(line: Line) -> Iterator[Result]:
    return (
        Result(sum(fact.value for fact in run) / len(run), "({all}) / {count}", run) for run in _runs(line)
    )


def _both_ways(line: Line) -> Iterator[tuple[Fact, Fact]]:
    for a, b in _pairs(line):
        if a.value and b.value:
            yield a, b
            yield b, a


def _changes(line: Line) -> Iterator[Result]:
    for new, old in _both_ways(line):
        if not new.field.is_earlier or old.field.is_earlier:
            change = (new.value - old.value) / abs(old.value) * 100
            # Its size tells which operand is the base: from 50 to 40 is -20%, and never +20%.
            sign = 0 if min(new.value, old.value) < 0 else 1 if change > 0 else -1
            yield Result(change, "({0} − {1}) / {1}", (new, old), sign)
        level, move = new, old  # a quote often gives today's level and move, and not yesterday's level
        is_move = move.sign and move.dimension != PERCENT and abs(move.value) < level.value / 2
        if is_move and not (level.sign or level.field.is_earlier):
            moved = move.sign * abs(move.value)
            template = "{1} / ({0} − {1})" if moved == move.value else "−{1} / ({0} + {1})"
            yield Result(moved / (level.value - moved) * 100, template, (level, move), move.sign)


def _yearly_growth(line: Line) -> Iterator[Result]:
    for new, old in _both_ways(line):
        years = int(new.when[:4]) - int(old.when[:4]) if new.when and old.when else 0
        if years > 1 and min(new.value, old.value) > 0:
            rate = ((new.value / old.value) ** (1 / years) - 1) * 100
            yield Result(rate, f"({{0}} / {{1}})^(1/{years}) − 1", (new, old), 1 if rate > 0 else -1)


def _shares(line: Line) -> Iterator[Result]:
    for part, whole in _both_ways(line):
        yield Result(part.value / whole.value * 100, "{0} / {1}", (part, whole))
    is_whole = len({bool(fact.formula) for fact in line}) == 1  # not a total beside one of its parts
    if 1 < len(line) <= 6 and is_whole and all(_alike(line[0], fact) and fact.value > 0 for fact in line):
        total = sum(fact.value for fact in line)
        for index, part in enumerate(line):
            yield Result(part.value / total * 100, f"{{{index}}} / ({{all}})", line)


def _ratios(line: Line) -> Iterator[Result]:
    return (Result(a.value / b.value, "{0} / {1}", (a, b)) for a, b in _both_ways(line))


def _priced(line: Line) -> Iterator[tuple[Fact, Fact]]:
    for a, b in combinations(line[:_SHORT_LINE], 2):
        for price, by in ((a, b), (b, a)):
            if price.dimension in (MONEY, "") and by.value not in (0, 1):
                yield price, by


def _is_exchange_rate(price: Fact, by: Fact) -> bool:
    return by.field.is_exchange_rate or (price.unit != by.unit and {price.unit, by.unit} <= CURRENCIES)


def _products(line: Line) -> Iterator[Result]:
    """Price times quantity, an amount in another currency, an amount with tax or discount."""
    for price, by in _priced(line):
        if by.dimension == COUNT or _is_exchange_rate(price, by):
            yield Result(price.value * by.value, "{0} × {1}", (price, by))
        if price.unit == "JPY" and _is_exchange_rate(price, by):  # Korean banks quote 100 yen
            yield Result(price.value * by.value / 100, "{0} × {1} / 100", (price, by))
        if by.dimension == PERCENT and abs(by.value) <= 100:
            is_fraction = not by.unit and abs(by.value) < 1
            rate = abs(by.value) if is_fraction else abs(by.value) / 100
            shown = "{1}" if by.unit or is_fraction else "{1}%"
            yield Result(price.value * rate, f"{{0}} × {shown}", (price, by))
            yield Result(price.value * (1 + rate), f"{{0}} × (1 + {shown})", (price, by))
            yield Result(price.value * (1 - rate), f"{{0}} × (1 − {shown})", (price, by))


def _quotients(line: Line) -> Iterator[Result]:
    """An amount per head, or back from another currency."""
    for price, by in _priced(line):
        if by.dimension == COUNT or _is_exchange_rate(price, by):
            yield Result(price.value / by.value, "{0} / {1}", (price, by))


def _affordable(line: Line) -> Iterator[Result]:
    for budget, price in _both_ways(line):
        if budget.record.source.is_user and budget.dimension == MONEY:
            yield Result(budget.value // price.value, "floor({0} / {1})", (budget, price))


def _remainders(line: Line) -> Iterator[Result]:
    parts = [fact for fact in line[:_SHORT_LINE] if fact.dimension == PERCENT and 1 <= fact.value < 100]
    for run in [*((part,) for part in parts), *_runs(parts)]:
        yield Result(100 - total_of(run).value, "100% − ({all})", run)


def _cue(words: str) -> re.Pattern[str]:
    return re.compile(words, re.IGNORECASE)


def _per_period(in_a_year: int, period: str) -> Operation:
    """A year's amount from a month's or a quarter's, or back. The words must name both periods."""

    def results(line: Line) -> Iterator[Result]:
        for fact in line[:_SHORT_LINE]:
            if fact.dimension in (MONEY, ""):
                yield Result(fact.value * in_a_year, f"{{0}} × {in_a_year}", (fact,))
                yield Result(fact.value / in_a_year, f"{{0}} / {in_a_year}", (fact,))

    year = r"annual|yearly|(?:\ba|per|/) ?year|연[간봉 ]|매년|(?<!\d)1년"
    return Operation(results, _cue(rf"(?s)\A(?=.*(?:{year}))(?=.*(?:{period}))"))


_MOVED = (
    r"chang|differ|increas|decreas|\bgr[eo]w|\bros?e\b|\bris|\bfell|\bfall|drop|declin|gain"
    r"|\blos[st]|\bup\b|\bdown\b"
    r"|\bmore\b|\bless\b|higher|lower|above|below|cheaper|\bsav|discount|\boff\b|return|compared|\bvs\b"
    r"|\bbeat|\bmiss(?:ed|es)?\b|short of|upside|downside|상회|하회|웃[돌도]|밑[돌도]"
    r"|대비|보다|차이|차액|변[동화]|증[가감]|감소|상승|하락|등락|올[랐라]|오른|내[렸린]|늘|줄"
    r"|인[상하]|할인|절[약감]|수익|손[실익]|[높낮]"
)
DIFFERENCE = Operation(
    _differences,
    _cue(
        _MOVED + r"|remain|\bleft\b|additional|extra|refund|\bnet\b|spread|gap|available|previous close"
        r"|남|잔|추가|환불|폭|전일 ?종가"
    ),
)
SUM = Operation(
    _sums,
    _cue(
        r"total|\bsum\b|combined|together|\bboth\b|overall|in all|refund|\bpaid\b|\bplus\b"
        r"|총|합|모두|전체|누적|더하|더해"
    ),
)
MEAN = Operation(_means, _cue(r"average|\bmean\b|\bavg|평균"))
CHANGE = Operation(_changes, _cue(_MOVED), PERCENT)
SHARE = Operation(
    _shares,
    _cue(
        r"(?:percent(?:age)?|%)(?: [a-z]+)? of|out of|contribut|proportion|ratio|share|margin|yield"
        r"|account|weight|allocat|ma[kd]es? up|utili[sz]ation|(?-i:RO[EAI]|LTV|DSR|DTI)"
        r"|비[중율]|차지|[률율]|수준"
    ),
    PERCENT,
)
YEARLY_GROWTH = Operation(_yearly_growth, _cue(r"CAGR|compound|annuali[sz]ed|연 ?평균"), PERCENT)
PER_PERIOD = (
    _per_period(12, r"monthly|(?:\ba|per|/) ?month|(?<![\d개])월[ 급세간평]|매[월달]|한 달"),
    _per_period(4, r"quarterly|(?:\ba|per|/) ?quarter|(?<!\d)분기"),
)
RATIO = Operation(
    _ratios, _cue(r"ratio|times|multiple|proportion|\bper\b|\dx|배|비율|P/[EBS]\b|(?-i:P[EBS]R)"), "x"
)
REMAINDER = Operation(_remainders, _cue(r"remain|\brest\b|\bother|나머지|제외|그 ?외"), PERCENT)
AFFORDABLE = Operation(_affordable, _cue(r"\bbuy|afford|살 수|매수|구매"), COUNT)
_EXCHANGED = r"convert|exchange|equivalent|\bin (?:dollars|won|USD|KRW|euros)|환[산전율]|원화|달러[로는]"
PRODUCT = Operation(
    _products,
    _cue(
        r"total|cost|worth|value|\bfor (?:\d|both|all|two|three|four)|\btax|\bfee|interest|refund|how much"
        r"|discount|[×*] ?\d|총|[금가]액|필요|사려|사면|매[수도]|이자|세[금후]|수수료|할인|배당|손익|얼마|"
        + _EXCHANGED
    ),
)
QUOTIENT = Operation(_quotients, _cue(r"\beach\b|\bper\b|average|[인주개]당|평균|단가|" + _EXCHANGED))
