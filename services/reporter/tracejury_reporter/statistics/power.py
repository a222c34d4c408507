"""How large a paired experiment must be to show a difference four times in five."""

from collections.abc import Sequence
from math import ceil, sqrt
from statistics import NormalDist, fmean, pvariance, variance
from typing import NamedTuple

MAX_REPEATS = 100
_FEWEST_CASES = 6  # with fewer, even a clean sweep has p above 0.05
_Z_TEST, _Z_POWER = NormalDist().inv_cdf(0.975), NormalDist().inv_cdf(0.8)

Pair = tuple[Sequence[float], Sequence[float]]  # one case's values on each side


class Size(NamedTuple):
    cases: int  # in all, at the present repeats
    repeats: int | None  # on the present cases; None if no number would do


def size_for(pairs: Sequence[Pair], effect: float, bounded: bool, changed: bool = True) -> Size:
    """By the normal approximation. `bounded` allows for the unseen case that the test of rates adds.

    `changed` is false when the effect is a margin to stay within, not a difference to find. A single
    attempt at each case cannot tell noise from real differences, so it is all taken for noise.
    """
    differences = [fmean(after) - fmean(before) for before, after in pairs]
    spread = variance(differences) if len(pairs) > 1 else 0.0
    repeats = fmean(len(side) for pair in pairs for side in pair)
    within = [pvariance(side) * len(side) / (len(side) - 1) for pair in pairs for side in pair if side[1:]]
    if bounded and changed:  # a rate moves only in steps of one attempt
        spread = max(spread, effect * (1 / repeats - effect))
    noise = min(spread, 2 * fmean(within) / repeats) if within else spread
    unseen = float(bounded)

    def is_enough(cases: int, each: float) -> bool:
        reach = _Z_TEST * sqrt(cases * each + 2 * unseen) + _Z_POWER * sqrt(cases * each) + unseen
        return cases >= _FEWEST_CASES and cases * effect >= reach

    cases = len(pairs) + 1
    while not is_enough(cases, spread):
        cases = ceil(cases * 1.02)
    more = range(int(repeats) + 1, MAX_REPEATS + 1)
    return Size(
        cases, next((k for k in more if is_enough(len(pairs), spread - noise + noise * repeats / k)), None)
    )
