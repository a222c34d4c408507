"""The operands to try for one claim, in circles that widen from the obvious to the far-fetched."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import chain, combinations, product

from tracejury.scorers.grounding.baselines import against_baseline
from tracejury.scorers.grounding.facts import Fact
from tracejury.scorers.grounding.figures import Amount
from tracejury.scorers.grounding.interest import INTEREST
from tracejury.scorers.grounding.operands import Operands
from tracejury.scorers.grounding.operations import (
    CHANGE,
    DIFFERENCE,
    MEAN,
    PER_PERIOD,
    PRODUCT,
    QUOTIENT,
    REMAINDER,
    SHARE,
    SUM,
    Line,
    Operation,
    Result,
    Results,
    total_of,
)
from tracejury.scorers.grounding.units import COUNT, MONEY, PERCENT


@dataclass(frozen=True)
class Context:
    """What stands around a claim."""

    words: str  # its sentence, the heading above it, and for a short answer the question
    passage: str  # the paragraph that it closes
    beside: list[Fact]  # the answer's supported figures, the nearest first
    sign_is_worded: bool


class Circles:
    def __init__(self, operands: Operands) -> None:
        self._operands = operands
        self._shared = cache(self._results)  # the evidence's circles serve every claim of the answer

    def around(self, context: Context) -> Iterator[Callable[[Operation], Results]]:
        def shared(lines: Callable[[Operation], list[Line]]) -> Callable[[Operation], Results]:
            return lambda operation: self._shared(operation, lines)

        beside = context.beside
        if compared := against_baseline(context.words, chain(beside, self._operands.of_cited_records)):
            yield lambda op: Results(op, compared if op in (CHANGE, DIFFERENCE) else [])
        yield lambda op: Results(op, self._stated(op, beside, 2))
        yield lambda op: Results(op, self._described(op, context.passage))
        yield lambda op: Results(op, self._stated(op, beside, 4) + self._with_givens(op, beside[:4]))

        yield shared(self._whole_lists)
        yield shared(self._pinpointed)
        yield shared(self._named)
        yield shared(self._sentences)
        yield lambda op: Results(op, self._stated(op, beside, 10) + self._with_givens(op, beside[:10]))
        yield lambda op: Results(op, list(product(_nearest(beside, 2), self._at_hand)))
        yield lambda op: Results(op, self._with_charges(op, beside[:4]))
        yield shared(self._related)
        if MEAN.cue.search(context.words):
            yield shared(self._averages)
        yield shared(self._parts_and_wholes)
        yield shared(self._all)
        yield shared(self._at_hand_with_givens)
        yield shared(self._second_steps)
        yield shared(self._any_two)

    @staticmethod
    def _results(operation: Operation, lines: Callable[[Operation], list[Line]]) -> Results:
        return Results(operation, lines(operation))

    @staticmethod
    def _stated(operation: Operation, beside: list[Fact], count: int) -> list[Line]:
        if operation in (PRODUCT, QUOTIENT):
            return [_in_order(beside[:count])]
        return [_in_order(line[:count]) for line in _by_unit(beside)]

    def _with_givens(self, operation: Operation, stated: list[Fact]) -> list[Line]:
        """The answer's figures with the user's: a budget less a price, two fares times three passengers."""
        if operation not in (PRODUCT, QUOTIENT):
            return [(a, b) for a, b in product(stated, self._operands.given) if a.unit == b.unit]
        steps = [r for line in _by_unit(stated[:3]) for op in (SUM, DIFFERENCE) for r in op.results(line)]
        steps = steps if operation is PRODUCT else []
        counts = [fact for fact in stated if fact.unit == COUNT]
        return list(product(stated + [_as_fact(step) for step in steps], counts + self._givens))

    def _with_charges(self, operation: Operation, stated: list[Fact]) -> list[Line]:
        """Price times quantity, with a fee on top or taken off."""
        if operation not in (SUM, DIFFERENCE):
            return []
        money = [fact for fact in stated if fact.dimension == MONEY]
        worths = (r for pair in product(money, self._operands.quantities) for r in PRODUCT.results(pair))
        return [(_as_fact(worth), fee) for worth in worths for fee in money if fee not in worth.operands]

    def _described(self, operation: Operation, passage: str) -> list[Line]:
        """What the passage is about: the total of these two flights, or this one's fare times the party."""
        if operation is SUM:
            return self._operands.lists_named_in(passage)
        if operation is INTEREST:
            return [[*self._operands.given, *self._at_hand]]
        if operation is PRODUCT:
            return list(product(self._operands.prices_named_in(passage), self._operands.quantities))
        return []

    def _whole_lists(self, operation: Operation) -> list[Line]:
        """The legs of one trip, the items of one order."""
        return self._operands.lists if operation in (SUM, MEAN) else []

    def _pinpointed(self, _: Operation) -> list[Line]:
        return self._operands.pinpointed

    def _sentences(self, _: Operation) -> list[Line]:
        return self._operands.sentences

    def _named(self, _: Operation) -> list[Line]:
        return self._operands.named

    def _related(self, _: Operation) -> list[Line]:
        return self._operands.related

    def _all(self, _: Operation) -> list[Line]:
        return self._operands.all

    def _any_two(self, _: Operation) -> list[Line]:
        return list(combinations(self._operands.few, 2))

    def _at_hand_with_givens(self, operation: Operation) -> list[Line]:
        if operation in (REMAINDER, *PER_PERIOD):
            return [[fact] for fact in self._at_hand]
        lines: list[Line] = list(product(self._at_hand, self._givens))
        if operation is PRODUCT:  # today's price less the user's, times the user's shares
            gains = [
                r
                for pair in product(self._at_hand[:4], self._operands.given)
                for r in DIFFERENCE.results(pair)
            ]
            lines += product(map(_as_fact, gains), self._operands.quantities)
        return lines

    def _averages(self, operation: Operation) -> list[Line]:
        """The gap or change between two averages, which is also the average of the gaps."""
        if operation not in (DIFFERENCE, CHANGE):
            return []
        means = [r for line in self._short_lines if _is_row(line) for r in MEAN.results(line)][:30]
        pairs = combinations(means, 2)
        return [(_as_fact(a), _as_fact(b)) for a, b in pairs if len(a.operands) == len(b.operands)]

    def _parts_and_wholes(self, operation: Operation) -> list[Line]:
        """Two parts together, or all but one, as a share of the largest number in their line."""
        lines: list[Line] = []
        for line in self._short_lines if operation is SHARE else []:
            *parts, whole = sorted(line, key=lambda fact: fact.value)
            steps = [*SUM.results(parts), *(r for part in parts for r in DIFFERENCE.results((whole, part)))]
            lines += [(_as_fact(step), whole) for step in steps]
        return lines

    def _second_steps(self, operation: Operation) -> list[Line]:
        """Results as operands: the change in a total or a margin, a profit on shares, a portfolio's worth."""
        lines: list[Line] = []
        short = [line for line in self._short_lines if len(line) <= 4]
        if operation is PRODUCT and not short:  # a profit that is given alone quotes and names no record
            short = [line for line in self._operands.all if len(line) <= 4][:4]
        for first in {DIFFERENCE: (SUM, SHARE), CHANGE: (SUM,)}.get(operation, ()):
            steps = [r for line in short for r in first.results(line)][:40]
            lines += [
                (_as_fact(a, first.gives), _as_fact(b, first.gives))
                for a, b in combinations(steps, 2)
                if a.template == b.template
                and len(a.operands) == len(b.operands)
                and not {*a.operands} & {*b.operands}
            ]
        for line in short:
            for step in [*SUM.results(line), *DIFFERENCE.results(line)]:
                lines += [
                    (_as_fact(step), fact) for fact in (*line, *self._givens) if fact not in step.operands
                ]
        worths = [next(PRODUCT.results(line), None) for line in self._operands.all if _is_row(line)]
        return [*lines, [_as_fact(worth) for worth in worths if worth]]

    @cached_property
    def _short_lines(self) -> list[Line]:
        return [line for line in self._operands.related if len(line) <= 8][:16]

    @cached_property
    def _givens(self) -> list[Fact]:
        return self._operands.given + self._operands.quantities

    @cached_property
    def _at_hand(self) -> list[Fact]:
        """The newest amounts of the evidence, and what its short lists add up to."""
        totals = [total_of(line) for line in self._operands.lists if line[0].dimension == MONEY]
        newest = [fact for fact in self._operands.newest if fact.dimension in (MONEY, PERCENT, "")]
        return newest[:12] + [_as_fact(total) for total in totals[:6]]


def _by_unit(facts: list[Fact]) -> list[list[Fact]]:
    return [
        [fact for fact in facts if fact.unit == unit] for unit in dict.fromkeys(fact.unit for fact in facts)
    ]


def _nearest(beside: list[Fact], count: int) -> list[Fact]:
    return [fact for line in _by_unit(beside) for fact in line[:count]]


def _in_order(stated: list[Fact]) -> Line:
    return sorted(stated, key=lambda fact: fact.written.start if fact.written else 0)


def _is_row(line: Line) -> bool:
    return line[0].record is line[-1].record


def _as_fact(result: Result, unit: str = "") -> Fact:
    first = result.operands[0]
    written = Amount(0, 0, abs(result.value), 1, unit) if unit else first.written
    return Fact(result.value, first.field, first.record, written, result)
