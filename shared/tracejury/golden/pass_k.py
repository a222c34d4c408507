"""How often an agent succeeds at least once, and every time, in k tries.

Both are the unbiased estimators over all k-subsets of a case's n trials: pass@k from Chen et al. 2021
(arXiv:2107.03374), pass^k from Yao et al. 2024 (arXiv:2406.12045).
"""

from collections.abc import Callable, Collection
from fractions import Fraction
from math import comb
from typing import NamedTuple


class Trials(NamedTuple):
    """Of one case. An undecided attempt is in neither count."""

    decided: int
    successes: int


def pass_at_k(cases: Collection[Trials], k: int) -> float | None:
    """None when no case has k decided trials."""
    return _mean(cases, k, lambda n, c: 1 - Fraction(comb(n - c, k), comb(n, k)))


def pass_all_k(cases: Collection[Trials], k: int) -> float | None:
    return _mean(cases, k, lambda n, c: Fraction(comb(c, k), comb(n, k)))


def _mean(cases: Collection[Trials], k: int, chance: Callable[[int, int], Fraction]) -> float | None:
    # Exact fractions, so that a rate of exactly 0.7 never falls a rounding error short of a gate at 0.7.
    chances = [chance(*case) for case in cases if case.decided >= k]
    return float(sum(chances) / len(chances)) if chances else None
