"""Whether a day's rate is lower than the days before make likely.

A rate moves by the luck of the draw, and because no two days' questions are alike. With many answers a day
the first vanishes and the second does not, so a drop must stand out from both. `benchmarks/drops.py` measures
how often a day is marked.
"""

from collections.abc import Sequence
from math import inf, log, sqrt
from typing import NamedTuple

import numpy as np

EARLIER_DAYS = 14  # that a day is compared with
_FALSE_MARKS, _IN_DAYS = 0.05, 30
# How much days may differ, as the deviation of their log odds, and how likely each is before any is seen.
_SWINGS = np.array([0.03, 0.06, 0.1, 0.14, 0.2, 0.27, 0.36, 0.5, 0.75])
_PRIOR = np.log([0.16, 0.2, 0.2, 0.17, 0.13, 0.08, 0.04, 0.018, 0.002])
_MANY = 2_000  # answers, passes and failures, among which Fisher's test is slow and decides nothing
_INCIDENT = log(3)  # an earlier day with three times the odds of failing was no ordinary one


class Count(NamedTuple):
    passed: int
    failed: int

    @property
    def total(self) -> int:
        return self.passed + self.failed

    @property
    def rate(self) -> float:
        return self.passed / self.total

    @classmethod
    def over(cls, counts: Sequence["Count"]) -> "Count":
        return cls(sum(each.passed for each in counts), sum(each.failed for each in counts))


def limit(tested: int) -> float:
    """Bonferroni's: a month in which nothing changes has a mark among that many rates one time in twenty."""
    return _FALSE_MARKS / _IN_DAYS / max(tested, 1)


def ordinary(earlier: Sequence[Count]) -> list[Count]:
    """Without the days of an incident, which would hide the next one and the second day of this one."""
    middle = _better_half(earlier)[-1]
    gaps = (_gap(each, middle) for each in earlier)
    return [each for each, (gap, noise) in zip(earlier, gaps, strict=True) if gap < max(_INCIDENT, 3 * noise)]


def may_be_drop(day: Count, earlier: Sequence[Count]) -> bool:
    """A quick look, far more lenient than the test, which spares most days that."""
    better = _better_half(earlier)
    gap, noise = _gap(day, together := Count.over(better))
    return gap > 2 * noise and gap > 2 * _gap(better[-1], together)[0]


def _better_half(days: Sequence[Count]) -> list[Count]:
    return sorted(days, key=lambda each: each.failed / (each.passed + each.failed))[: (len(days) + 1) // 2]


def _gap(day: Count, other: Count) -> tuple[float, float]:
    """How much higher the day's log odds of failing are, or 0; and the deviation of that by the draw alone.

    The deviation follows from the likelihood ratio, since the usual formula fails where a count is zero.
    """
    gap = log((day.failed + 0.5) * (other.passed + 0.5) / (day.passed + 0.5) / (other.failed + 0.5))
    if gap <= 0 or day.rate >= other.rate:
        return 0, inf
    both = Count.over([day, other])
    ratio = 2 * sum(
        n * log(n * both.total / (each.total * of_both))
        for each in (day, other)
        for n, of_both in zip(each, both, strict=True)
        if n
    )
    return gap, gap / sqrt(ratio) if ratio > 0 else inf


def chance_of_drop(day: Count, earlier: Sequence[Count]) -> float:
    """One-sided. Fisher's exact test decides among few answers, and the days' own variation among many."""
    before = Count.over(earlier)
    if day.rate >= before.rate:
        return 1.0
    if min(day.total, *Count.over([day, before])) > _MANY:
        return _among_days(day, earlier)
    return max(_fisher(day, before), _among_days(day, earlier))


def _fisher(day: Count, before: Count) -> float:
    """The hypergeometric tail. `scipy.stats` has it too, but takes a second to import."""
    from scipy.special import betaln

    failed = day.failed + before.failed
    own = np.arange(max(0, failed - before.total), min(failed, day.total) + 1)
    ways = -betaln(own + 1, day.total - own + 1) - betaln(failed - own + 1, before.total - failed + own + 1)
    weights = np.exp(ways - ways.max())
    return float(weights[own >= day.failed].sum() / weights.sum())


def _among_days(day: Count, earlier: Sequence[Count]) -> float:
    """Under each swing, which counts by how well a beta-binomial with it explains the earlier days."""
    from scipy.special import betaln, ndtr

    passed, failed = np.array(earlier, float).T
    sizes = passed + failed
    usual = (failed.sum() + 0.5) / (sizes.sum() + 1)
    alike = (_SWINGS**2 * usual * (1 - usual))[:, None]  # the correlation of two answers of one day
    worth = (sizes / (1 + (sizes - 1) * alike)).sum(1)
    a, b = usual * (1 / alike - 1), (1 - usual) * (1 / alike - 1)
    # The last term pays for the mean that was fitted.
    fit = _PRIOR + (betaln(a + failed, b + passed) - betaln(a, b)).sum(1) - np.log(worth) / 2
    weights = np.exp(fit - fit.max())

    gap, noise = _gap(day, Count.over(earlier))
    swings = _SWINGS**2 * (
        1 + (sizes**2).sum() / sizes.sum() ** 2
    )  # the day's own, and the earlier days' mean's
    return float((weights * ndtr(-gap / np.sqrt(noise**2 + swings))).sum() / weights.sum())
