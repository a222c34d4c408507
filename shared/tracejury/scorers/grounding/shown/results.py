"""What a piece of arithmetic comes to, and whether a figure states that.

Writers are free with scale words and percent signs: "$8,420 million / 1,000 = $8.42 billion" and
"1,240 / 8,000 = 15.5%" are both right. So arithmetic is read in each way that it may be meant.
"""

import math
from collections.abc import Collection, Iterator, Mapping
from functools import cached_property
from itertools import product
from typing import NamedTuple

from tracejury.scorers.grounding.figures import Amount
from tracejury.scorers.grounding.lookup import window
from tracejury.scorers.grounding.shown.arithmetic import Node
from tracejury.scorers.grounding.units import COUNT, MONEY, PERCENT, dimension

_DIGITS_OF_A_QUOTIENT = 5e-4  # nobody divides to the sixth digit, though models write that many


class Match(NamedTuple):
    size: float  # unrounded, in the figure's own terms
    is_off: bool  # by one in its last digit


class Reading(NamedTuple):
    is_full: bool  # with scale words multiplied out; else the numerals as they stand
    as_written: float
    unrounded: float


class Worked:
    def __init__(
        self, trees: Collection[Node], exact: Mapping[int, float], scales: Collection[float]
    ) -> None:
        """`exact` has the unrounded sizes of figures, by their start; `scales` are the evidence's."""
        self._trees, self._exact, self._scales = trees, exact, scales
        self.tree = next(iter(trees))
        self._amounts = self.tree.amounts
        self.end = self._amounts[-1].end

    @cached_property
    def readings(self) -> list[Reading]:
        brackets = (1, -1) if any(node.op == "()" for node in self.tree.walk()) else (1,)
        readings = (
            Reading(is_full, *(self._value(tree, is_full, sign, sizes) for sizes in ({}, self._exact)))
            for tree, sign, is_full in product(self._trees, brackets, (True, False))
        )
        return [each for each in dict.fromkeys(readings) if math.isfinite(each.as_written + each.unrounded)]

    def match(self, claim: Amount, sign: int = 0, may_be_off: bool = False) -> Match | None:
        """A step may have been rounded or not, so anything between the two results is right."""
        low, high = window(claim, 1)
        slack = last_digit_slack(claim) if may_be_off else 0
        if may_be_off and claim.step < claim.scale and any(node.op in "/^" for node in self._operations):
            slack = max(slack, claim.size * _DIGITS_OF_A_QUOTIENT * (claim.step < claim.scale / 500))
        for margin in dict.fromkeys((0, slack)):
            for reading, factor in self._conversions(claim):
                least, most = sorted((abs(reading.as_written) * factor, abs(reading.unrounded) * factor))
                is_count = claim.is_whole and claim.size < 100 and least.is_integer()  # 12 x 7 is not 85
                reach = 0 if is_count else margin
                if low - reach <= most and least <= high + reach and sign * reading.as_written >= 0:
                    return Match(abs(reading.unrounded) * factor, margin > 0)
        return None

    def comes_to(self, claim: Amount) -> float | None:
        """Its value, in the terms in which the claim is written."""
        values = [reading.as_written * factor for reading, factor in self._conversions(claim)]
        return values[0] / claim.scale if values else None

    def restates(self, other: "Worked", rounded: Collection[Amount]) -> bool:
        """Whether this is the other one a step further on, given that those of its figures are rounded."""
        for mine, theirs in product(self.readings[:2], other.readings):
            nudged = ({each.start: each.size + 1.5 * each.step} for each in rounded)
            values = (self._value(self.tree, mine.is_full, 1, sizes) for sizes in nudged)
            leeway = min(sum(abs(value - mine.as_written) for value in values), abs(mine.as_written) / 20)
            if any(abs(abs(theirs.as_written) * f - abs(mine.as_written)) <= leeway for f in (1, 100, 0.01)):
                return True
        return False

    @cached_property
    def _operations(self) -> list[Node]:
        return [node for node in self.tree.walk() if len(node.parts) == 2]

    def _conversions(self, claim: Amount) -> Iterator[tuple[Reading, float]]:
        """Each reading, with a factor that may turn it into the claim's size. The plainest comes first."""
        has_percent = any(dimension(each.unit) == PERCENT for each in self._amounts)
        rescales = any(each.is_bare and math.log10(each.size or 2) % 1 == 0 for each in self._amounts)
        divisors = [node.parts[1].amount for node in self._operations if node.op == "/"]
        is_ratio = any(not each or each.size > 12 or not each.is_whole for each in divisors)
        scaled = [_has_scale_word(each) for each in self._amounts if each.size > 12 or not each.is_bare]
        for reading in self.readings:
            if dimension(claim.unit) == PERCENT:
                factors = [100.0, claim.scale] if rescales or not (has_percent or is_ratio) else [100.0]
                factors.sort(reverse=has_percent or not rescales)
            elif reading.is_full:
                factors = [1.0]
                factors += [100.0] * (claim.is_bare and (has_percent or is_ratio))
                factors += [1e-3, 1e-6, 1e-9] * (claim.scale == 1 and any(scaled))
                factors += (
                    self._scales if not any(scaled) and (not is_ratio or _has_scale_word(claim)) else ()
                )
            else:  # "$5 million + $3 million" is not "$8 billion"
                is_spelled_out = all(scaled) and _has_scale_word(claim) and not rescales and not is_ratio
                is_from_nowhere = _has_scale_word(claim) and not (any(scaled) or rescales or self._scales)
                factors = [] if is_spelled_out or is_from_nowhere else [claim.scale]
                factors += {each.scale for each in self._amounts if _has_scale_word(each)}
            yield from ((reading, factor) for factor in factors)

    @staticmethod
    def _value(tree: Node, is_full: bool, brackets: int, sizes: Mapping[int, float]) -> float:
        def of(amount: Amount) -> float:
            size = sizes.get(amount.start, amount.size)
            if dimension(amount.unit) == PERCENT:
                return size / 100
            return size if is_full else size / amount.scale

        return tree.value(of, brackets)


def last_digit_slack(claim: Amount) -> float:
    """How much further a worked-out result may lie from the truth. One digit is all that "7%" has."""
    return claim.step if claim.size >= 9.5 * claim.step else 0


def _has_scale_word(amount: Amount) -> bool:
    return amount.scale >= 1000 and dimension(amount.unit) in (MONEY, "", COUNT)
