"""Which single cases got worse beyond chance, when many were looked at."""

from collections import Counter
from collections.abc import Sequence
from fractions import Fraction
from functools import cache
from itertools import accumulate
from math import comb

from tracejury.golden.pass_k import Trials

LEVEL = 0.05  # the chance of naming any case when none changed


def corrected_p_values(pairs: Sequence[tuple[Trials, Trials]]) -> list[float]:
    """For each (before, after): Fisher's one-sided exact test, Bonferroni-corrected for discrete data.

    Each case adds its own chance of a p-value that small (Westfall and Wolfinger 1997). One that always
    passes on both sides adds none, so stable cases do not hide a broken one.
    """
    margins = [(old.decided, new.decided, old.successes + new.successes) for old, new in pairs]
    shared = Counter(margins)

    @cache
    def corrected(p_value: Fraction) -> float:
        chances = (
            count * max((tail for tail in _tails(*each) if tail <= p_value), default=0)
            for each, count in shared.items()
        )
        return float(min(1, sum(chances)))

    return [corrected(_tails(*each)[new.successes]) for each, (_, new) in zip(margins, pairs, strict=True)]


@cache
def _tails(before: int, after: int, successes: int) -> list[Fraction]:
    """At index k, the chance that at most k of the successes fall after."""
    ways = (comb(after, k) * comb(before, successes - k) for k in range(min(after, successes) + 1))
    everything = comb(before + after, successes)
    return [Fraction(each, everything) for each in accumulate(ways)]
