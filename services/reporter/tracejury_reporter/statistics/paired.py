"""Whether per-case differences have a mean other than zero.

Each interval is the set of means that its own test accepts, so the two cannot disagree.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import brentq

TAIL = 0.025  # on each side
_ALL_SUBSETS_UP_TO = 14
_BATCHES, _BATCH = 200, 100  # of random subsets

Floats = NDArray[np.float64]


class Estimate(NamedTuple):
    delta: float
    interval: tuple[float, float] | None  # 95%; None when there are too few cases to bound it
    p_value: float  # two-sided

    @property
    def sign(self) -> int:
        """1 if above zero beyond chance, -1 if below, else 0."""
        low, high = self.interval or (0, 0)
        return (low > 0) - (high < 0)


def of_rates(differences: Sequence[float]) -> Estimate:
    """For differences between -1 and 1: the test of Gaffke (2005), and its interval.

    The cases get random (Dirichlet) weights, along with one unseen case that is as bad as can be
    (Learned-Miller and Thomas 2019, arXiv:1905.06208). When every difference is -1, 0 or 1, this is
    the exact McNemar test. Cases that all agree still leave a wide interval if they are few.
    """
    values, counts = np.unique(np.round(differences, 12), return_counts=True)
    low, p_up = _lower_bound(values, counts)
    high, p_down = _lower_bound(-values, counts)
    return Estimate(_mean(differences), (low, 0.0 - high), min(1.0, 2 * min(p_up, p_down)))


def of_amounts(differences: Sequence[float]) -> Estimate:
    """For unbounded differences: the sign-flip test, and its interval of subsets' means (Hartigan 1969)."""
    values, size = np.sort(np.asarray(differences, dtype=float)), len(differences)
    if size <= _ALL_SUBSETS_UP_TO:
        batches = iter([(np.arange(1, 2**size)[:, None] >> np.arange(size)) & 1])
    else:
        chance = np.random.default_rng(0)  # the same runs always give the same figures
        batches = (chance.integers(0, 2, (_BATCH, size), dtype=np.int8) for _ in range(_BATCHES))
    chosen = (batch[batch.any(axis=1)] for batch in batches)
    means = np.sort(np.concatenate([batch @ values / batch.sum(axis=1) for batch in chosen]))
    means[np.abs(means) <= 1e-12 * np.abs(values).max()] = 0  # a tie must not be broken by rounding
    flips = len(means) + 1
    against = 1 + min(int((means <= 0).sum()), int((means >= 0).sum()))
    rank = int(np.ceil(TAIL * flips)) - 1
    interval = (float(means[rank - 1]), float(means[-rank])) if rank else None
    return Estimate(_mean(differences), interval, min(1.0, 2 * against / flips))


def _mean(differences: Sequence[float]) -> float:
    return round(float(np.mean(differences)), 12) + 0.0


def _lower_bound(values: Floats, counts: NDArray[np.intp]) -> tuple[float, float]:
    """With the one-sided p-value for a mean of zero or less."""
    values, shapes = np.append(values, -1.0), np.append(counts, 1.0)

    def excess(mean: float) -> float:
        return _chance_positive(mean - values, shapes) - TAIL

    if values.max() == -1:
        return -1.0, 1.0
    p_value = _chance_positive(-values, shapes)
    bracket = (0, 1) if p_value < TAIL else (-1, 0)
    return float(brentq(excess, *bracket, xtol=1e-10)), p_value


def _chance_positive(scales: Floats, shapes: Floats) -> float:
    """That a sum of independent gamma variables, each times its scale, is above zero."""
    if scales.max() <= 0 or scales.min() >= 0:
        return float(scales.max() > 0)
    if scales @ shapes > 0:
        return 1 - _chance_positive(-scales, shapes)
    # Inverts the moment generating function along a line through its saddle point, where even a tiny
    # tail keeps its digits (Rice 1980).
    scales = scales / scales.max()
    saddle = brentq(lambda s: shapes @ (scales / (1 - scales * s)) - 1 / s, 1e-15, 1 - 1e-15)
    width = (shapes @ (scales / (1 - scales * saddle)) ** 2 + saddle**-2) ** -0.5
    step = min(0.1, 0.5 / np.sqrt(shapes.sum()))
    grid = np.arange(step / 2, 20, step)
    line = saddle + 1j * width * np.sinh(grid)
    heights = np.exp(-(np.log(1 - np.outer(line, scales)) * shapes).sum(axis=1)) / line
    return max(0.0, float(heights.real @ np.cosh(grid) * width * step / np.pi))
