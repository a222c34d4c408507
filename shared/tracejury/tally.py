"""Counting verdicts. Every pass rate that tracejury shows is defined here."""

from collections.abc import Iterable
from dataclasses import asdict, dataclass, field
from typing import Any

from tracejury.verdict import Kind, Score, Status


@dataclass
class Tally:
    scorer: str
    kind: Kind
    passed: int = 0
    failed: int = 0
    not_applicable: int = 0
    not_assessable: int = 0
    errored: int = 0
    absent: int = 0  # an unknown measurement, or no judge configured
    by_judge: int = 0
    measured: int = 0
    total: float = 0
    elsewhere: int = 0  # verdicts that belong with these and are not counted, as when another run holds them
    labels: dict[str, int] = field(default_factory=dict)

    def add(
        self,
        status: str | None,
        count: int,
        by_judge: int,
        measured: int,
        total: float | None,
        label: str | None = None,
    ) -> None:
        """Adds verdicts of one status: how many, by a judge, and with a value, and the sum of the values."""
        if label is not None:
            self.labels[label] = self.labels.get(label, 0) + count
            return
        counter = status or "absent"
        setattr(self, counter, getattr(self, counter) + (count if status else count - measured))
        self.by_judge += by_judge if status in (Status.PASSED, Status.FAILED) else 0
        self.measured += measured
        self.total += total or 0

    def add_score(self, score: Score) -> None:
        verdict = score.verdict
        self.add(
            verdict.status,
            1,
            bool(score.judge_model),
            verdict.value is not None,
            verdict.value,
            verdict.label,
        )

    @property
    def commonest(self) -> list[tuple[str, int]]:
        """The labels with their counts, most frequent first."""
        return sorted(self.labels.items(), key=lambda each: (-each[1], each[0]))

    @property
    def only_labels(self) -> bool:
        """Whether it gives labels and no passes or fails, and so belongs in no table of rates."""
        return bool(self.labels) and not self.passed + self.failed

    @property
    def has_two_sides(self) -> bool:
        """Whether code decided some of a judge scorer's verdicts: the plain cases, not a fair sample."""
        return self.kind == Kind.JUDGE and self.by_judge < self.passed + self.failed

    @property
    def is_one_sided(self) -> bool:
        """Whether so many verdicts are missing that the other side's could move the rate by over a point.

        The view `daily_scorers` has the same rule.
        """
        missing = self.elsewhere + (self.absent + self.errored if self.has_two_sides else 0)
        return 100 * missing > self.passed + self.failed

    @property
    def rate(self) -> float | None:
        decided = self.passed + self.failed
        return self.passed / decided if decided and not self.is_one_sided else None

    @property
    def mean(self) -> float | None:
        """Of the values if there are any, else the rate."""
        return self.total / self.measured if self.measured else self.rate

    def as_json(self) -> dict[str, Any]:
        inner = ("scorer", "total", "elsewhere", "labels")
        counts = {name: value for name, value in asdict(self).items() if name not in inner}
        labels = {"labels": dict(self.commonest)} if self.labels else {}
        return {**counts, "rate": self.rate, "mean": self.mean, **labels}


def combine(groups: Iterable[Any]) -> list[Tally]:
    """From rows of scorer, kind, and the arguments of `Tally.add`."""
    tallies: dict[str, Tally] = {}
    for scorer, kind, *counts in groups:
        tallies.setdefault(scorer, Tally(scorer, Kind(kind))).add(*counts)
    return sorted(tallies.values(), key=lambda each: (each.kind, each.scorer))
