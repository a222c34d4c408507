"""Explains an amount by arithmetic, but only where a wrong amount would rarely be explained as well.

Operands are tried in circles that widen: the figures beside it in the answer, the records that the talk
names, then all records. Each circle yields rival results near the amount. Together they give the chance
that a wrong figure, written to the same precision, would have hit one. Past a limit the search ends, so
"7%" needs obvious operands and "26.82%" may come from further away.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cached_property

from tracejury_scorer.scorers.grounding.conversion import converts, possible_factors, signs_agree
from tracejury_scorer.scorers.grounding.facts import Fact
from tracejury_scorer.scorers.grounding.figures import Amount
from tracejury_scorer.scorers.grounding.lookup import window
from tracejury_scorer.scorers.grounding.operands import Operands
from tracejury_scorer.scorers.grounding.operations import (
    CHANGE,
    DIFFERENCE,
    MEAN,
    PRODUCT,
    RATIO,
    SHARE,
    SUM,
    Line,
    Operation,
    Result,
)
from tracejury_scorer.scorers.grounding.units import COUNT, MONEY, PERCENT, POINTS, TIMES, dimension

_CHANCE_ANNOUNCED = 0.15  # when words such as "total" or "평균" announce the operation
_CHANCE_UNANNOUNCED = 0.02
_NEAR = 0.4  # rivals are counted within this share of the amount, on either side


class Results:
    """What one operation gives on some lines, sorted by size."""

    def __init__(self, operation: Operation, lines: Iterable[Line]) -> None:
        self.operation = operation
        self._results = sorted(
            (r for line in lines for r in operation.results(line)), key=lambda r: abs(r.value)
        )
        self._sizes = [abs(result.value) for result in self._results]

    def between(self, low: float, high: float) -> list[Result]:
        return self._results[bisect_left(self._sizes, low) : bisect_right(self._sizes, high)]


class Deriver:
    def __init__(self, operands: Operands) -> None:
        self._operands = operands
        self._results: dict[tuple[str, Operation], Results] = {}

    def derive(self, amount: Amount, words: str, beside: list[Fact], worded: bool) -> Result | None:
        """`beside` holds the answer's supported figures, the nearest first. `worded`: a word gave the sign."""
        if not amount.size:
            return None
        operations = _operations_for(amount)
        announced = [
            op for op in operations if op.cue.search(words) or (amount.sign and op in (DIFFERENCE, CHANGE))
        ]
        others = [op for op in operations if op not in announced]
        one_rival = (amount.below + amount.above or amount.step) / (2 * _NEAR * amount.size)
        rivals: set[float] = set()
        # Unannounced, the hit itself counts as a rival: a one-digit figure is never explained that way.
        for chosen, limit in ((announced, _CHANCE_ANNOUNCED), (others, _CHANCE_UNANNOUNCED - one_rival)):
            for circle in self._circles(chosen, beside) if chosen and limit > 0 else ():
                hit = _search(amount, circle, rivals, worded)
                if len(rivals) * one_rival > limit and len(rivals) > (2 if chosen is announced else 0):
                    break
                if hit:
                    return hit
            if len(rivals) * one_rival > _CHANCE_UNANNOUNCED:
                break
        return None

    def _circles(self, operations: list[Operation], beside: list[Fact]) -> Iterator[list[Results]]:
        operands = self._operands
        for count in (2, 4, 10):
            stated = sorted(beside[:count], key=lambda fact: fact.written.start if fact.written else 0)
            yield [Results(op, self._with_givens(op, stated, count > 2)) for op in operations]
        for name in ("named", "related", "all"):
            yield [self._cached(name, op, getattr(operands, name)) for op in operations]
        yield [self._cached("given", op, self._given_pairs) for op in operations]
        yield [self._cached("second step", op, self._second_step) for op in operations]
        totals = [_as_fact(result) for line in self._by_unit(beside[:4]) for result in SUM.results(line)]
        yield [Results(op, [(a, b) for a in beside[:4] + totals for b in self._amounts]) for op in operations]
        yield [self._cached("anywhere", op, operands.anywhere) for op in operations]

    def _cached(self, name: str, operation: Operation, lines: list[Line]) -> Results:
        if (name, operation) not in self._results:
            self._results[name, operation] = Results(operation, lines)
        return self._results[name, operation]

    def _with_givens(self, operation: Operation, stated: list[Fact], widen: bool) -> list[Line]:
        givens = self._operands.given + self._operands.quantities if widen else []
        if operation is PRODUCT:
            totals = (
                [_as_fact(r) for line in self._by_unit(stated[-4:]) for r in SUM.results(line)]
                if widen
                else []
            )
            counts = [fact for fact in stated if fact.unit == COUNT]
            return [stated, *((a, b) for a in stated + totals for b in givens + counts)]
        return [
            *self._by_unit(stated),
            *((a, b) for a in stated for b in givens if a.unit == b.unit != COUNT),
        ]

    @staticmethod
    def _by_unit(facts: list[Fact]) -> list[Line]:
        return [
            [fact for fact in facts if fact.unit == unit] for unit in dict.fromkeys(f.unit for f in facts)
        ]

    @cached_property
    def _amounts(self) -> list[Fact]:
        """The newest amounts of money, and the totals of short lists of them."""
        facts = [fact for fact in self._operands.newest if fact.dimension in (MONEY, "", PERCENT)]
        lists = [line for line in self._operands.all if len(line) < 5 and line[0].field is line[-1].field]
        totals = [
            Result(sum(f.value for f in line), "{all}", line) for line in lists if line[0].dimension == MONEY
        ]
        return facts + [_as_fact(total) for total in totals[:20]]

    @cached_property
    def _given_pairs(self) -> list[Line]:
        return [(a, b) for a in self._amounts for b in self._operands.given + self._operands.quantities]

    @cached_property
    def _second_step(self) -> list[Line]:
        """Results as operands: the gap between two averages, the change in a margin, a portfolio's worth."""
        lines: list[Line] = []
        short = [line for line in self._operands.related if len(line) <= 5][:12]
        for operation in (MEAN, SUM, DIFFERENCE, SHARE):
            facts = [_as_fact(r, operation.gives) for line in short for r in operation.results(line)][:40]
            lines += [(a, b) for number, a in enumerate(facts) for b in facts[:number]]
        for line in short:
            for result in [*SUM.results(line), *DIFFERENCE.results(line)]:
                lines += [(_as_fact(result), fact) for fact in line if fact not in result.operands]
        worths = [
            next(PRODUCT.results(line), None)
            for line in self._operands.all
            if line[0].record is line[-1].record
        ]
        return [*lines, [_as_fact(worth) for worth in worths if worth]]


def _operations_for(amount: Amount) -> list[Operation]:
    if amount.unit == POINTS:
        return [DIFFERENCE]
    if amount.unit == PERCENT:
        return [CHANGE, SHARE, DIFFERENCE, MEAN, SUM]
    if amount.unit == TIMES:
        return [RATIO, MEAN, DIFFERENCE]
    return [DIFFERENCE, SUM, MEAN, PRODUCT, *([RATIO] if amount.is_bare or amount.unit == COUNT else [])]


def _search(amount: Amount, circle: list[Results], rivals: set[float], worded: bool) -> Result | None:
    """The first result that rounds to the amount. Those that come near and miss join the rivals."""
    hit = None
    for results in circle:
        operation = results.operation
        for factor in [1.0] if operation.gives else possible_factors(amount):
            low, high = window(amount, factor)
            size = amount.size / factor
            for result in results.between(min(low, size * (1 - _NEAR)), max(high, size * (1 + _NEAR)))[:5000]:
                if not operation.gives and not _in_unit(result, operation, factor, amount):
                    continue
                if not low <= abs(result.value) <= high:
                    rivals.add(round(abs(result.value) * factor / amount.step))
                elif not hit and signs_agree(_sign(result, operation, worded), amount):
                    hit = result
    return hit


def _in_unit(result: Result, operation: Operation, factor: float, amount: Amount) -> bool:
    first = result.operands[0]
    if operation is PRODUCT and result.operands[1].dimension != COUNT and first.written:
        first = replace(
            first, written=replace(first.written, unit=amount.unit)
        )  # it may have changed currency
        return dimension(amount.unit) in (MONEY, "") and converts(first, factor, amount)
    if dimension(amount.unit) == PERCENT and first.dimension in (MONEY, COUNT) and not first.record.is_row:
        return False
    return converts(first, factor, amount)


def _sign(result: Result, operation: Operation, worded: bool) -> int:
    """Which way a change went, if the evidence tells which operand came first."""
    if operation not in (DIFFERENCE, CHANGE) or not result.value:
        return 0
    a, b = result.operands
    if a.field.is_earlier != b.field.is_earlier:
        a_is_later = b.field.is_earlier
    elif worded and a.when and b.when and a.when != b.when:  # "the difference" may be signed either way
        a_is_later = a.when > b.when
    else:
        return 0
    return 0 if min(a.value, b.value) < 0 else 1 if (a.value > b.value) == a_is_later else -1


def _as_fact(result: Result, unit: str = "") -> Fact:
    first = result.operands[0]
    written = Amount(0, 0, abs(result.value), 1, unit) if unit else first.written
    return Fact(result.value, first.field, first.record, written, result.formula)
