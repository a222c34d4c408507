"""How often days are marked as dropped when nothing has changed, and when something has. It is seeded.

Usage: python -m benchmarks.drops
"""

import numpy as np

from tracejury_reporter.statistics.drops import EARLIER_DAYS, Count
from tracejury_reporter.trends.drops import Observed, drops

RATES = (0.999, 0.98, 0.95, 0.9, 0.8)  # one scorer each
MONTH = 30


def simulated(chance, days, answers, swing, last_rate=None):
    """Each day's log odds of failing swing by that deviation, and weekends have a third of the answers."""
    found = []
    for day in range(days):
        size = answers // 3 if (days - day) % 7 in (3, 4) else answers
        rates = np.array(
            [last_rate if last_rate and day == days - 1 and each == 0.95 else each for each in RATES]
        )
        odds = (1 - rates) / rates * np.exp(chance.normal(0, swing, len(RATES)))
        failed = chance.binomial(size, odds / (1 + odds)).tolist()
        found.append(
            {rate: Observed({"v1": Count(size - n, n)}) for rate, n in zip(RATES, failed, strict=True)}
        )
    return found


def months_with_a_false_mark(answers, swing, months, seed=0):
    chance = np.random.default_rng(seed)
    return (
        sum(bool(drops(simulated(chance, EARLIER_DAYS + MONTH, answers, swing))) for _ in range(months))
        / months
    )


def drops_found(answers, swing, to, tries, seed=0):
    chance = np.random.default_rng(seed)
    return (
        sum(0.95 in drops(simulated(chance, EARLIER_DAYS + 1, answers, swing, to)) for _ in range(tries))
        / tries
    )


if __name__ == "__main__":
    print(
        "| Answers a day | Ordinary days | Months with a false mark | Marked: 95 to 90% | to 80% | to 60% |"
    )
    print("|---:|---|---:|---:|---:|---:|")
    for answers in (50, 1_000, 100_000):
        for swing, days in ((0, "all alike"), (0.1, "94 to 96%"), (0.3, "91 to 97%")):
            found = " | ".join(f"{drops_found(answers, swing, to, 200, 7):.0%}" for to in (0.9, 0.8, 0.6))
            print(
                f"| {answers:,} | {days} | {months_with_a_false_mark(answers, swing, 100, 7):.0%} | {found} |"
            )
