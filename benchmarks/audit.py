"""How often an audit's interval holds the true rate, on seeded simulated scorers.

Usage: python -m benchmarks.audit [AUDITS]
It exits 1 if any setting is covered under 93% of the time.
"""

import sys
from functools import cache
from itertools import islice, product
from typing import NamedTuple

import numpy as np

from tracejury_reporter.statistics.intervals import wilson
from tracejury_reporter.statistics.stratified import Stratum, estimate, interval, turns

RULINGS = 100
TRUE_RATES = (0.4, 0.6, 0.8, 0.9, 0.96, 0.985, 0.995)
# The share of bad answers that it passes, and of good ones that it fails.
SCORERS = {
    "lenient": (0.6, 0.01),
    "strict": (0.03, 0.3),
    "noisy": (0.25, 0.15),
    "useless": (0.8, 0.2),
    "good": (0.15, 0.04),
    "near-perfect": (0.03, 0.01),
}


class Outcome(NamedTuple):
    scorer_rate: float
    covered: float
    bias: float
    width: float
    width_alone: float  # of Wilson's interval on as many rulings, drawn with no scorer
    disagreements: float  # in a sample, on average


def simulate(true_rate, scorer, audits, answers=10_000, ruled=RULINGS, skipped=0.0):
    """People stop after `ruled` of the sample, and skip the share `skipped` of the bad answers."""
    (missed, flagged), good = SCORERS[scorer], round(true_rate * answers)
    chance = np.random.default_rng([good, answers, ruled, list(SCORERS).index(scorer)])
    good_failed, bad_passed = round(flagged * good), round(missed * (answers - good))
    strata = [(good - good_failed, bad_passed), (good_failed, answers - good - bad_passed)]
    sizes = [sum(each) for each in strata]
    in_failed = sum(islice(turns(sizes), RULINGS))
    reached = chance.hypergeometric(in_failed, RULINGS - in_failed, ruled, audits)
    counts = []
    for (good_ones, bad_ones), drawn in zip(strata, (ruled - reached, reached), strict=True):
        passed = chance.hypergeometric(good_ones, bad_ones, drawn)
        skips = chance.binomial(drawn - passed, skipped)
        counts += [passed, drawn - passed - skips, skips]

    @cache
    def audited(*row):
        sample = [Stratum(sizes[0], *row[:3], presumed=1), Stratum(sizes[1], *row[3:], presumed=0)]
        return estimate(sample), *interval(sample)

    truth = good / answers
    rate, low, high = np.transpose([audited(*row) for row in np.transpose(counts).tolist()])
    alone = [
        wilson(each, ruled) for each in chance.hypergeometric(good, answers - good, ruled, audits).tolist()
    ]
    return Outcome(
        sizes[0] / answers,
        np.mean((low - 1e-12 <= truth) & (truth <= high + 1e-12)),
        np.mean(rate) - truth,
        np.mean(high - low),
        np.mean(np.diff(alone)),
        np.mean(counts[1] + counts[3]),
    )


def main(audits=10_000):
    titles = ("true", "scorer's", "disagree", "covered", "bias", "width", "alone")
    print(f"{'':14}" + "".join(f"{title:>10}" for title in titles))
    found = []
    for scorer, true_rate in product(SCORERS, TRUE_RATES):
        found.append(each := simulate(true_rate, scorer, audits))
        shares = "".join(f"{share:10.1%}" for share in each[1:5])
        print(f"{scorer:14}{true_rate:10.1%}{each.scorer_rate:10.1%}{each.disagreements:10.1f}{shares}")
    under, over = sum(each.covered < 0.93 for each in found), sum(each.covered > 0.98 for each in found)
    ratios = [each.width / each.width_alone for each in found]
    print(f"\nOf {len(found)} settings, {under} are covered under 93% of the time, and {over} over 98%.")
    print(f"Width against rulings alone: {min(ratios):.2f} to {max(ratios):.2f}, mean {np.mean(ratios):.2f}.")
    for title, options in {
        "30 of the 100 ruled": {"ruled": 30},
        "a period of 150 answers": {"answers": 150},
        "a period of 250 answers": {"answers": 250},
        "a third of the bad answers skipped": {"skipped": 1 / 3},
    }.items():
        covered = [simulate(*each, audits // 5, **options).covered for each in product(TRUE_RATES, SCORERS)]
        print(f"With {title}: covered {min(covered):.1%} to {max(covered):.1%}.")
    return bool(under)


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
