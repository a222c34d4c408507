"""Counting current verdicts. Every rate that tracejury shows is defined here."""

from collections.abc import Iterable
from dataclasses import asdict, dataclass
from typing import Any

import sqlalchemy as sa

from tracejury.db.tables.scoring import traces, verdicts
from tracejury.verdict import Kind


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

    @property
    def rate(self) -> float | None:
        # Without the judge, code can only fail a judge scorer, and those failures alone would read as 0%.
        one_sided = self.kind == Kind.JUDGE and not self.by_judge and self.absent + self.errored > 0
        decided = self.passed + self.failed
        return self.passed / decided if decided and not one_sided else None

    @property
    def mean(self) -> float | None:
        """Of the values if there are any, else the rate."""
        return self.total / self.measured if self.measured else self.rate

    def as_json(self) -> dict[str, Any]:
        counts = {name: value for name, value in asdict(self).items() if name not in ("scorer", "total")}
        return {**counts, "rate": self.rate, "mean": self.mean}


def tally(connection: sa.Connection, which: sa.ColumnElement[bool]) -> list[Tally]:
    """For the traces that `which` selects."""
    count, groups = sa.func.count, (verdicts.c.scorer, verdicts.c.kind, verdicts.c.status)
    sums = (count(), count(verdicts.c.judge_model), count(verdicts.c.value), sa.func.sum(verdicts.c.value))
    return combine(connection.execute(sa.select(*groups, *sums).join(traces).where(which).group_by(*groups)))


def combine(groups: Iterable[Any]) -> list[Tally]:
    """From rows of scorer, kind, status, count, count by a judge, count with a value, and sum of values."""
    tallies: dict[str, Tally] = {}
    for scorer, kind, status, count, by_judge, measured, total in groups:
        each = tallies.setdefault(scorer, Tally(scorer, Kind(kind)))
        counter = status or "absent"
        setattr(each, counter, getattr(each, counter) + (count if status else count - measured))
        each.by_judge += by_judge if status in ("passed", "failed") else 0
        each.measured += measured
        each.total += total or 0
    return sorted(tallies.values(), key=lambda each: (each.kind, each.scorer))
