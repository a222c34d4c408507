"""A pass rate and its 95% interval, from people's rulings on a stratified random sample."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from itertools import islice
from math import exp, sqrt
from statistics import NormalDist
from typing import NamedTuple

_Z = NormalDist().inv_cdf(0.975)
# Rulings go by a stratum's size to this power. Under 1, the rarer verdict gets more than its share: it is
# wrong more often. Much lower, a scorer whose flags are mostly false would do worse than no scorer.
_ALLOCATION = 0.8
# The part of the skewness correction that is applied. With none, one disagreement makes the interval miss a
# rare failure rate too often; with all of it, the interval covers over 98% far more often.
_SKEW = 0.5


class Stratum(NamedTuple):
    size: int
    passed: float = 0
    failed: float = 0
    undecided: float = 0  # drawn, but people could not say
    presumed: float = 0.5  # its rate in the estimate while none of it is decided; never in the interval

    @property
    def drawn(self) -> float:
        return self.passed + self.failed + self.undecided


def turns(sizes: Sequence[int]) -> Iterator[int]:
    """Which stratum each further ruling goes to, until all are used up. Each gets one before any gets two."""
    taken = [0] * len(sizes)
    while left := [index for index, size in enumerate(sizes) if taken[index] < size]:
        chosen = min(left, key=lambda index: taken[index] / sizes[index] ** _ALLOCATION)
        taken[chosen] += 1
        yield chosen


def estimate(strata: Sequence[Stratum]) -> float:
    """Each stratum's rate among its decided rulings, weighted by its size."""
    passing = (
        each.size
        * (each.passed / (each.passed + each.failed) if each.passed + each.failed else each.presumed)
        for each in strata
    )
    return sum(passing) / sum(each.size for each in strata)


def interval(strata: Sequence[Stratum]) -> tuple[float, float]:
    """An undecided answer fails for the lower end and passes for the upper: hard ones are not typical."""
    low = _lowest([(each.size, each.drawn, each.passed) for each in strata])
    high = 1 - _lowest([(each.size, each.drawn, each.failed) for each in strata])
    rate = estimate(strata)
    return min(low, rate), max(high, rate)


def rulings_to_halve(strata: Sequence[Stratum], most: int) -> int | None:
    """How many more halve the interval, if they go like those so far. None: `most` in all would not."""
    if not (now := _width(strata)):
        return 0
    order = list(islice(turns([each.size for each in strata]), most))

    def is_enough(total: int) -> bool:
        return _width([_grown(each, order[:total].count(n)) for n, each in enumerate(strata)]) <= now / 2

    drawn = round(sum(each.drawn for each in strata))
    total = bisect_left(range(len(order) + 1), True, lo=drawn + 1, key=is_enough)
    return total - drawn if total <= len(order) else None


def _width(strata: Sequence[Stratum]) -> float:
    low, high = interval(strata)
    return round(high - low, 12)


def _grown(stratum: Stratum, drawn: int) -> Stratum:
    if not stratum.drawn:
        return stratum._replace(passed=drawn * stratum.presumed, failed=drawn * (1 - stratum.presumed))
    size, *counts, presumed = stratum
    passed, failed, undecided = (count * drawn / stratum.drawn for count in counts)
    return Stratum(int(size), passed, failed, undecided, presumed)


def _lowest(strata: Sequence[tuple[int, float, float]]) -> float:
    """The lowest share of hits that a score test accepts, given each stratum's size, draws and hits.

    The test takes the variance at the likeliest rates that give that share, as Wilson (1927) does for one
    stratum and Miettinen and Nurminen (1985) for two, so it does not shrink to nothing when people never
    disagree with the scorer. The correction for skewness is from Gart and Nam (1988).
    """
    total = sum(size for size, _, _ in strata)
    known, sampled = 0.0, []  # a stratum's weight, its rate, and its draws as if made with replacement
    for size, drawn, hits in strata:
        if drawn > size - 1e-9:
            known += hits / total
        elif drawn:
            sampled.append((size / total, hits / drawn, drawn * (size - 1) / (size - drawn)))
    seen = sum(weight * rate for weight, rate, _ in sampled)

    # One Lagrange multiplier pulls every stratum's rate down. Its logarithm is found by bisection.
    accepted, rejected, share = -5.0, 25.0, seen
    for _ in range(30):
        pull = (accepted + rejected) / 2
        pulled = variance = third_moment = 0.0
        for weight, rate, trials in sampled:
            p = _pulled(rate, exp(pull) * weight / trials)
            pulled += weight * p
            variance += weight**2 * p * (1 - p) / trials
            third_moment += weight**3 * p * (1 - p) * (1 - 2 * p) / trials**2
        reach = _Z * sqrt(variance)
        skew = _SKEW * (_Z**2 - 1) * third_moment / (6 * variance) if variance else 0
        # The correction is an expansion, which beside 0 and 1 would outgrow what it corrects.
        if seen - pulled > reach + max(skew, -reach / 4) + 1e-9:
            rejected = pull
        else:
            accepted, share = pull, pulled
    # The truth moves in whole answers. Without half of one to spare, a short period's interval misses often.
    spare = 0.5 / total if sampled else 0
    return max(known + share - spare, sum(hits for _, _, hits in strata) / total)


def _pulled(rate: float, pull: float) -> float:
    """The p for which rate - p = pull * p * (1 - p)."""
    return min(1.0, 2 * rate / (1 + pull + sqrt(max(0, (1 + pull) ** 2 - 4 * pull * rate))))
