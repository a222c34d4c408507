"""The like ratio and the scorers' rates over equal periods before and after a release."""

from dataclasses import dataclass
from datetime import date, timedelta
from typing import Any, NamedTuple

import sqlalchemy as sa

from tracejury.days import days_between
from tracejury.db.queries.accounting import JudgeState, judge_state
from tracejury.db.tables.scoring import fetches
from tracejury.errors import BadInput
from tracejury.tracking.trace import Experiment
from tracejury.verdict import Kind
from tracejury_reporter.digest.answers import production_between
from tracejury_reporter.statistics.intervals import difference, wilson
from tracejury_reporter.trends.figures import tally_over, versions_over
from tracejury_reporter.trends.period import Thumbs, thumbs_by_day
from tracejury_reporter.trends.rollup import figures_by_day
from tracejury_reporter.trends.selection import Selection, Stream


class Share(NamedTuple):
    good: int = 0
    total: int = 0

    @property
    def rate(self) -> float | None:
        return self.good / self.total if self.total else None

    @property
    def interval(self) -> tuple[float, float] | None:
        return wilson(*self) if self.total else None

    def as_json(self) -> dict[str, Any]:
        return {**self._asdict(), "rate": self.rate, "interval": self.interval}


@dataclass(frozen=True)
class Change:
    before: Share
    after: Share
    scorer_changed: bool = False

    @property
    def delta(self) -> float | None:
        old, new = self.before.rate, self.after.rate
        return None if old is None or new is None else new - old

    @property
    def interval(self) -> tuple[float, float] | None:
        return None if self.delta is None else difference(self.before, self.after)

    @property
    def reading(self) -> str:
        if self.interval is None:
            return "no data"
        if self.scorer_changed:
            return "scorer changed"
        low, high = self.interval
        return "better" if low > 0 else "worse" if high < 0 else "within chance"

    def as_json(self) -> dict[str, Any]:
        sides = {"before": self.before.as_json(), "after": self.after.as_json()}
        return {**sides, "delta": self.delta, "interval": self.interval, "reading": self.reading}


@dataclass(frozen=True)
class Around:
    experiment: str
    before: tuple[date, date]
    after: tuple[date, date]  # from the day of the release
    like_ratio: Change
    scorers: dict[str, Change]
    incomplete_days: list[date]  # not fully fetched, or with traces pending
    judge: JudgeState

    def as_json(self) -> dict[str, Any]:
        return {
            "experiment": self.experiment,
            "around": self.after[0],
            "days": (self.after[0] - self.before[0]).days,
            "before": self.before,
            "after": self.after,
            "like_ratio": self.like_ratio.as_json(),
            "scorers": {name: each.as_json() for name, each in self.scorers.items()},
            "incomplete_days": self.incomplete_days,
            "judge_status": self.judge.status,
        }


def periods(release: date, days: int, today: date) -> tuple[tuple[date, date], tuple[date, date]]:
    """The day of the release is the first day after it. Both shrink when fewer days have passed."""
    if release > today:
        raise BadInput(f"{release} is still to come: give --around the first day of the release.")
    length, one = timedelta(days=min(days, (today - release).days + 1)), timedelta(days=1)
    return (release - length, release - one), (release, release + length - one)


def compare_around(
    connection: sa.Connection, experiment: Experiment, before: tuple[date, date], after: tuple[date, date]
) -> Around:
    whole = Selection(experiment.id, Stream.PRODUCTION, before[0], after[1])
    figures, thumbs = figures_by_day(connection, whole), thumbs_by_day(connection, whole)

    def like_ratio(period: tuple[date, date]) -> Share:
        total = Thumbs.over([thumbs[day] for day in days_between(*period)])
        return Share(total.likes, sum(total))

    def rate(scorer: str, period: tuple[date, date]) -> Share:
        total = tally_over((figures[day] for day in days_between(*period)), scorer)
        return (
            Share() if not total or total.rate is None else Share(total.passed, total.passed + total.failed)
        )

    daily = [each for day in figures.values() for each in day.tallies.values() if not each.only_labels]
    tallies = sorted((each.kind, each.scorer) for each in daily)
    scorers = {
        name: Change(rate(name, before), rate(name, after), len(versions_over(figures.values(), name)) > 1)
        for name in dict.fromkeys(name for kind, name in tallies if kind != Kind.MEASUREMENT)
    }
    fetched = sa.select(fetches.c.day).where(
        fetches.c.experiment_id == experiment.id, fetches.c.complete_at.is_not(None)
    )
    complete = set(connection.scalars(fetched))
    return Around(
        experiment.name,
        before,
        after,
        Change(like_ratio(before), like_ratio(after)),
        scorers,
        [day for day, each in figures.items() if each.pending or day not in complete],
        judge_state(connection, production_between(experiment.id, whole.first, whole.last)),
    )
