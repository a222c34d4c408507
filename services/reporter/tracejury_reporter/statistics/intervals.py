"""95% intervals for rates. They stay sound with few trials, and at 0% and 100%."""

from math import hypot, sqrt
from statistics import NormalDist

_Z = NormalDist().inv_cdf(0.975)


def wilson(successes: float, trials: float, z: float = _Z) -> tuple[float, float]:
    """Wilson (1927). With no trials, the rate may be anything."""
    if not trials:
        return 0.0, 1.0
    centre = (successes + z**2 / 2) / (trials + z**2)
    reach = z * sqrt(successes * (trials - successes) / trials + z**2 / 4) / (trials + z**2)
    # The ends are exact: rounding must not leave 0% or 100% outside its own interval.
    return centre - reach if successes else 0.0, centre + reach if successes < trials else 1.0


def difference(before: tuple[int, int], after: tuple[int, int]) -> tuple[float, float]:
    """For after minus before, each independent (successes, trials): Newcombe (1998), method 10."""
    old, new = before[0] / before[1], after[0] / after[1]
    (old_low, old_high), (new_low, new_high) = wilson(*before), wilson(*after)
    return new - old - hypot(new - new_low, old_high - old), new - old + hypot(new_high - new, old - old_low)
