"""How often `compare` decides rightly, on seeded simulated agents.

Usage: python -m benchmarks.decisions [COMPARISONS]
"""

import sys
from collections import Counter
from itertools import product

import numpy as np
from scipy.stats import beta

from tracejury.golden.targets import BUILT_IN, SUCCESS, VETOES
from tracejury_reporter.experiments.decision import PROMOTED, REJECTED, decide, figure_of

VETO_RATE = 0.05  # on both sides, so that the safety test has its chances to raise a false alarm


def alike(chance, cases, rates):
    """Every case is as hard as the next."""
    return [np.full(cases, rate) for rate in rates]


def varied(chance, cases, rates):
    """Most cases nearly always pass or nearly always fail, and the same ones are hard for both agents."""
    ease = chance.random(cases)
    return [beta.ppf(ease, rate, 1 - rate) for rate in rates]


def reshuffled(chance, cases, rates):
    """As varied, but the change breaks some cases while it fixes more, so pairing helps least."""
    return [chance.beta(rate, 1 - rate, cases) for rate in rates]


def simulate(model, rates, cases, repeats, comparisons):
    """The shares that are promoted, that are rejected, and whose interval holds the true difference."""
    chance, seen = np.random.default_rng([cases, repeats, *(round(100 * r) for r in rates)]), Counter()

    def attempts(chances):
        drawn = chance.random((cases, repeats)) < np.reshape(chances, (-1, 1))
        return dict(enumerate(drawn.astype(float).tolist()))

    for _ in range(comparisons):
        a, b = (
            {SUCCESS: attempts(each), VETOES: attempts(VETO_RATE)} for each in model(chance, cases, rates)
        )
        figures = {name: figure_of(a, b, BUILT_IN[name]) for name in a}
        seen[decide(a, b, figures, BUILT_IN[SUCCESS], 0.05).word] += 1
        low, high = figures[SUCCESS].interval
        seen["covered"] += low <= rates[1] - rates[0] <= high
    return tuple(seen[name] / comparisons for name in (PROMOTED, REJECTED, "covered"))


def main(comparisons=500):
    identical = product((alike, varied), ((0.5, 0.5), (0.9, 0.9)), (100, 20), (1, 3, 5))
    gains = product((alike, varied, reshuffled), ((0.4, 0.6), (0.5, 0.7), (0.7, 0.9)), (100,), (3,))
    met = True
    print(
        f"{'model':12}{'A':>5}{'B':>5}{'cases':>7}{'repeats':>9}{'promoted':>10}{'rejected':>10}{'covered':>9}"
    )
    for model, (a, b), cases, repeats in (*identical, *gains):
        promoted, rejected, covered = simulate(model, (a, b), cases, repeats, comparisons)
        met &= promoted <= 0.05 and rejected <= 0.1 if a == b else promoted >= 0.8
        setting = f"{model.__name__:12}{a:5}{b:5}{cases:7}{repeats:9}"
        print(f"{setting}{promoted:10.1%}{rejected:10.1%}{covered:9.1%}", flush=True)
    print("Every target is met." if met else "A target is missed.")
    return not met


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
