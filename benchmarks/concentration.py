"""How often a problem is said to be concentrated in a tag's value, in simulated traffic.

Usage: python -m benchmarks.concentration [--runs 400] [--answers 1000] [--seed 0]

Every day has a release at a random time, and five more tags. No scenario "by chance" depends on any of them.
"""

import argparse
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from tracejury_reporter.problems.concentration import concentrations
from tracejury_reporter.tags.answers import Answers

HOUR = 3_600_000


@dataclass
class Day:
    chance: np.random.Generator
    hour: np.ndarray
    user: np.ndarray
    conversation: np.ndarray
    tags: dict

    def each(self, rate):
        return self.chance.random(len(self.hour)) < rate

    def answers(self):
        count = len(self.hour)
        columns = {"id": [str(n) for n in range(count)], "started_ms": (self.hour * HOUR).astype(int)}
        columns |= {"user": self.user, "conversation": self.conversation, "crashed": np.zeros(count, bool)}
        columns |= dict.fromkeys(("tags_known", "asked"), np.ones(count, bool))
        tags = {
            f"tag:{name}": pa.array(each.astype(str)).dictionary_encode() for name, each in self.tags.items()
        }
        return Answers([pa.table(columns | tags)])


def simulated(chance, count):
    """Conversations of three turns on average, more of them by day, and a few users who have many."""
    conversation = np.cumsum(chance.random(count) < 1 / 3)
    conversations = conversation[-1] + 1
    began = 24 * chance.beta(2, 2, conversations)
    turn = np.arange(count) - np.searchsorted(conversation, conversation)
    hour = began[conversation] + turn / 60
    order = hour.argsort()
    hour, conversation = hour[order], conversation[order]
    user = (conversations * chance.random(conversations) ** 3).astype(int)[conversation]
    tags = {
        "release": np.where(hour < chance.uniform(8, 16), "old", "new"),
        "prompt": np.where(chance.random(conversations)[conversation] < 0.1, "canary", "stable"),
        "segment": chance.choice(5, conversations, p=[0.5, 0.25, 0.15, 0.07, 0.03])[user],
        "app": chance.choice(4, conversations)[user],
        "pod": chance.choice(8, count),
        "rollout": chance.random(count) < hour / 24,
    }
    return Day(chance, hour, user, conversation, tags)


def outage(day, longest=6):
    start = day.chance.uniform(2, 22)
    return day.each(
        np.where((day.hour > start) & (day.hour < start + day.chance.uniform(0.1, longest)), 0.5, 0.01)
    )


def by(day, unit, share):
    return (day.chance.random(unit.max() + 1) < share)[unit] & day.each(0.8) | day.each(0.005)


BY_CHANCE = {
    "Independent failures, 1%": lambda day: day.each(0.01),
    "Independent failures, 10%": lambda day: day.each(0.1),
    "Whole conversations fail": lambda day: by(day, day.conversation, 0.05),
    "A few users always fail": lambda day: by(day, day.user, 0.04),
    "The busiest user always fails": lambda day: (
        (day.user == np.bincount(day.user).argmax()) | day.each(0.01)
    ),
    "An outage of up to 6 hours": outage,
    "A fault that begins and stays": lambda day: day.each((day.hour > day.chance.uniform(4, 20)) * 0.2),
    "Failures that rise through the day": lambda day: day.each(0.2 * (day.hour / 24) ** 2),
}
# The tag and its value, and the failure rate with it and without.
REAL = {
    "A canary of 10% fails 30%, the rest 2%": ("prompt", "canary", 0.3, 0.02),
    "A canary of 10% fails 15%, the rest 2%": ("prompt", "canary", 0.15, 0.02),
    "A canary of 10% fails 8%, the rest never": ("prompt", "canary", 0.08, 0),
    "A segment of 15% fails 25%, the rest 2%": ("segment", "2", 0.25, 0.02),
    "A midday release fails 20%, before it 1%": ("release", "new", 0.2, 0.01),
    "A midday release fails 5%, before it never": ("release", "new", 0.05, 0),
}


def named(failing, runs, count=1000, seed=0):
    """For each run, the tag and value that were named, or None."""
    chance = np.random.default_rng(seed)
    for _ in range(runs):
        day = simulated(chance, count)
        found = concentrations(day.answers(), {1: [str(n) for n in np.flatnonzero(failing(day))]}).get(1)
        yield found and (found.tag, found.value)


def caused_by(tag, value, inside, outside):
    return lambda day: day.each(np.where(day.tags[tag].astype(str) == value, inside, outside))


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    for flag, usual in (("--runs", 400), ("--answers", 1000), ("--seed", 0)):
        parser.add_argument(flag, type=int, default=usual)
    runs, count, seed = vars(parser.parse_args()).values()
    print("| Scenario | Rightly named | Wrongly named |\n|---|---:|---:|")
    for title, scenario in (*BY_CHANCE.items(), *REAL.items()):
        cause = scenario[:2] if title in REAL else ()
        found = list(named(caused_by(*scenario) if cause else scenario, runs, count, seed))
        right = found.count(cause)
        wrong = runs - right - found.count(None)
        print(f"| {title} | {f'{right / runs:.0%}' if cause else ''} | {wrong / runs:.1%} |", flush=True)
