"""The figures of one value of a tag."""

from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any

from tracejury.tally import Tally


class Reading(StrEnum):
    """How a value's figure stands to that of all other traces whose tags are known."""

    BETTER = "better"
    WORSE = "worse"
    HIGHER = "higher"  # of a measurement or a label, which is neither good nor bad
    LOWER = "lower"
    WITHIN_CHANCE = "within chance"
    SCORER_CHANGED = "scorer changed"

    @property
    def differs(self) -> bool:
        return self not in (Reading.WITHIN_CHANCE, Reading.SCORER_CHANGED)


@dataclass
class Figure:
    """A rate, or the mean of a measurement."""

    count: int  # of what it is a rate or a mean
    total: float
    interval: tuple[float, float] | None = None
    rest: float | None = None
    p_value: float | None = None  # two-sided; once all are known, corrected for their number
    reading: Reading | None = None  # None: there is nothing to compare it with
    percentiles: dict[str, float] = field(default_factory=dict)

    @property
    def mean(self) -> float | None:
        return self.total / self.count if self.count else None

    @property
    def mean_disagrees(self) -> bool:
        """A measurement is read by rank, and a few extreme values can pull its mean the other way."""
        return self.reading == (Reading.LOWER if (self.mean or 0) > (self.rest or 0) else Reading.HIGHER)

    def as_json(self) -> dict[str, Any]:
        names = ("interval", "rest", "p_value", "reading")
        return {**self.percentiles, **{name: getattr(self, name) for name in names}}


@dataclass
class Part:
    value: str
    traces: int
    side_by_side: bool  # it ran at the same time as the rest
    crashes: Figure = field(init=False)
    likes: Figure = field(init=False)
    tallies: dict[str, Tally] = field(default_factory=dict)
    rates: dict[str, Figure] = field(default_factory=dict)
    measurements: dict[str, Figure] = field(default_factory=dict)
    labels: dict[tuple[str, str], Figure] = field(default_factory=dict)  # by scorer and label

    @property
    def figures(self) -> list[Figure]:
        by_scorer = (self.rates.values(), self.measurements.values(), self.labels.values())
        return [self.crashes, self.likes, *(each for figures in by_scorer for each in figures)]

    def as_json(self) -> dict[str, Any]:
        likes, crashes, nothing = self.likes, self.crashes, Figure(0, 0)
        shares: dict[str, dict[str, Any]] = {}
        for (scorer, label), each in self.labels.items():
            shares.setdefault(scorer, {})[label] = {
                "answers": int(each.total),
                "share": each.mean,
                **each.as_json(),
            }
        return {
            "traces": self.traces,
            "side_by_side": self.side_by_side,
            "scorers": {
                name: {**each.as_json(), **self.rates.get(name, nothing).as_json()}
                for name, each in self.tallies.items()
            },
            "measurements": {
                name: {"measured": each.count, "total": each.total, "mean": each.mean, **each.as_json()}
                for name, each in self.measurements.items()
            },
            "labels": shares,
            "crashed": int(crashes.total),
            "asked": crashes.count,
            "crash_rate": {"rate": crashes.mean, **crashes.as_json()},
            "likes": int(likes.total),
            "dislikes": likes.count - int(likes.total),
            "like_ratio": {"rate": likes.mean, **likes.as_json()},
        }
