"""Whether a group of answers differs from the rest, given that answers are not independent.

One user's answers resemble each other, and so do the answers of one moment. The first is allowed for with a
design effect (Rao and Scott 1981), and the second by comparing within short stretches of time (Mantel and
Haenszel 1959).
"""

from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
_STRETCH_MS, _STRETCH_ANSWERS, _MOST_STRETCHES = 600_000, 8, 2_000
_BETTER_FIT = 5.3  # a log-likelihood ratio that the true time of a change loses by once in a hundred


class Chances(NamedTuple):
    """For each group, one-sided p-values."""

    higher: Array
    lower: Array


def stretches(started_ms: Array) -> Array:
    """Numbers the stretch of each of the sorted times. A stretch has enough answers to compare."""
    least, starts = max(_STRETCH_ANSWERS, len(started_ms) // _MOST_STRETCHES), np.zeros(len(started_ms), int)
    at = 0
    while at < len(started_ms):
        starts[at] = at > 0
        at = max(at + least, int(started_ms.searchsorted(started_ms[at] + _STRETCH_MS)))
    return starts.cumsum()


class Groups:
    """Answers in order of time, each with the numbers of its group, its user and its stretch.

    The methods take the `rows` that have an outcome, and those outcomes.
    """

    def __init__(self, group: Array, size: int, user: Array, stretch: Array) -> None:
        self.group, self.size, self._user, self._stretch = group, size, user, stretch

    def side_by_side(self, rows: Array) -> Array:
        """Whether each group mostly ran at the same time as the rest, as a canary does and a release not."""
        cells = self._cells(self._stretch[rows], self.group[rows])
        return np.asarray(2 * _contrast(cells) >= _contrast(cells.sum(0, keepdims=True)))

    def chances(self, rows: Array, outcome: Array, same_time: bool, within: bool = False) -> Chances:
        """Outcomes that are not booleans should be ranks, since their sum is taken to be normal.

        A real difference makes a user's answers look alike too, which hides it among few users. `within`
        judges their likeness inside each group. That errs the other way, so it needs a second test beside it.
        """
        from scipy.special import ndtr

        is_count = outcome.dtype == bool
        if is_count and 2 * outcome.sum() > len(outcome):  # the binomial fits the rarer outcome
            return Chances(*reversed(self.chances(rows, ~outcome, same_time, within)))
        group, stretch = self.group[rows], self._stretch[rows] * same_time
        cells = self._cells(stretch, group)
        sizes = cells.sum(1)
        usual = _over(np.bincount(stretch, outcome, len(sizes)), sizes)
        residual = outcome - usual[stretch]
        spread = _over(np.bincount(stretch, residual**2, len(sizes)), sizes - 1)
        pairs = _over(cells * (sizes[:, None] - cells), sizes[:, None])
        excess, variance = np.bincount(group, residual, self.size), (spread[:, None] * pairs).sum(0)
        telling = (pairs > 0) & (spread[:, None] > 0)

        together, apart = self._squares(rows, residual * telling[stretch, group])
        share = _over(cells.sum(0), len(rows))

        def against_rest(squares: Array) -> Array:
            return np.asarray((1 - share) ** 2 * squares + share**2 * (squares.sum() - squares))

        effect = np.maximum(_over(against_rest(together), against_rest(apart)), 1)
        if within:
            effect = np.minimum(effect, self.design_effects(rows, outcome))
        if is_count:
            expected = (cells * telling * usual[:, None]).sum(0)
            found = _binomial(expected + excess, expected, variance, effect)
        else:
            z = _over(excess, np.sqrt(variance * effect))
            found = Chances(ndtr(-z), ndtr(z))
        return Chances(*(np.where(variance > 1e-9, each, 1) for each in found))

    def design_effects(self, rows: Array, outcome: Array) -> Array:
        """For each group, how many of its answers say as much of its mean as one independent answer."""
        group = self.group[rows]
        counts = np.bincount(group, minlength=self.size)
        means = _over(np.bincount(group, outcome, self.size), counts)
        users = np.bincount(self._pairs[1], np.bincount(self._pairs[0][rows], None, len(self._pairs[1])) > 0)
        users = np.pad(users, (0, self.size - len(users)))
        together, apart = self._squares(rows, outcome - means[group])
        effect = _over(together * _over(users, users - 1), apart * _over(counts, counts - 1))
        # One user, or one outcome throughout, cannot show how alike a user's answers are: assume the worst.
        return np.maximum(np.where((users > 1) & (apart > 1e-18), effect, _over(counts, users)), 1)

    @cached_property
    def _pairs(self) -> tuple[Array, Array]:
        """Numbers each pair of a user and a group: every answer's pair, and every pair's group."""
        pairs, numbers = np.unique(self._user.astype(np.int64) * self.size + self.group, return_inverse=True)
        return numbers, pairs % self.size

    def _squares(self, rows: Array, residual: Array) -> tuple[Array, Array]:
        """Each group's sum of squares: with a user's answers added up first, and one by one."""
        numbers, groups = self._pairs
        by_user = np.bincount(numbers[rows], residual, len(groups))
        return np.bincount(groups, by_user**2, self.size), np.bincount(
            self.group[rows], residual**2, self.size
        )

    def _cells(self, stretch: Array, group: Array) -> Array:
        length = (int(stretch.max(initial=0)) + 1) * self.size
        return np.bincount(stretch * self.size + group, minlength=length).reshape(-1, self.size)


def is_on_time(inside: Array, outcome: Array) -> bool:
    """Whether the outcomes changed when the group's time began, and not clearly before or after.

    That time is moved to every other place, and none may explain the outcomes much better.
    """
    from scipy.fft import irfft, next_fast_len, rfft
    from scipy.special import xlogy

    def likelihood(hits: Array, size: Array) -> Array:
        return np.asarray(xlogy(hits, hits) + xlogy(size - hits, size - hits) - xlogy(size, size))

    count = len(inside)
    # What ran at either end is taken to have run before and after.
    before, after = (np.full(count, 2 * each.sum() > len(each)) for each in (inside[:9], inside[-9:]))
    longer, length = np.concatenate([before, inside, after]), next_fast_len(3 * count, real=True)
    hits = irfft(rfft(longer, length) * rfft(outcome, length).conj(), length)[: 2 * count + 1].round()
    so_far = np.concatenate([[0], longer.cumsum()])
    sizes = so_far[count:] - so_far[:-count]
    fits = likelihood(hits, sizes) + likelihood(outcome.sum() - hits, count - sizes)
    return bool(fits.max() - fits[count] <= _BETTER_FIT)


def is_step(inside: Array, outcome: Array) -> bool:
    """Whether the group's outcomes last through its time, and are more than a steady drift would give it."""
    if 5 * min(half.sum() for half in np.array_split(outcome[inside], 2)) < outcome[inside].sum():
        return False
    time = np.linspace(-1, 1, len(inside))
    unexplained = inside - inside.mean() - time * (time * inside).sum() / (time**2).sum()
    deviation = outcome.std() * np.sqrt((unexplained**2).sum())
    return bool((unexplained * outcome).sum() > 1.96 * deviation)  # p < 0.025


def _binomial(seen: Array, expected: Array, variance: Array, effect: Array) -> Chances:
    """The tails of the binomial with that mean and variance. A normal one overrates a few rare failures."""
    from scipy.special import betainc

    trials = np.maximum(_over(expected**2, expected - variance), seen)
    rate = _over(expected, trials).clip(0, 1)
    hits, misses = (np.maximum(each / effect, 1e-12) for each in (seen, trials - seen))
    return Chances(betainc(hits, misses + 1, rate), betainc(misses, hits + 1, 1 - rate))


def _contrast(cells: Array) -> Array:
    """How much each group can be compared with the rest within the stretches."""
    sizes = cells.sum(1, keepdims=True)
    return np.asarray(_over(cells * (sizes - cells), sizes).sum(0))


def _over(part: Array, whole: Array | int) -> Array:
    """Zero where there is nothing to divide by."""
    return np.asarray(part / np.where(whole > 0, whole, np.inf))
