"""Everything that the trends page shows of a period."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from typing import NamedTuple

import sqlalchemy as sa

from tracejury.db.queries.judge_spend import spend_by_day
from tracejury.spend import Spend
from tracejury.tally import Tally
from tracejury_reporter.statistics.drops import EARLIER_DAYS
from tracejury_reporter.thumbs import CURRENT, thumbs_between
from tracejury_reporter.trends.drops import Drop, Subject, rate_drops
from tracejury_reporter.trends.figures import DayFigures, ToolUse, tally_over, tools_over, versions_over
from tracejury_reporter.trends.rollup import figures_by_day
from tracejury_reporter.trends.selection import Selection, Stream

WINDOW = 7  # days in a moving average, the day itself included


class Thumbs(NamedTuple):
    likes: int = 0
    dislikes: int = 0

    @property
    def ratio(self) -> float | None:
        return self.likes / sum(self) if sum(self) else None

    @classmethod
    def over(cls, days: Sequence["Thumbs"]) -> "Thumbs":
        return cls(sum(each.likes for each in days), sum(each.dislikes for each in days))


@dataclass(frozen=True)
class RateTrend:
    total: Tally
    daily: list[Tally | None]
    average: list[float | None]  # None on a day without a rate of its own
    new_version: list[bool]


@dataclass(frozen=True)
class Period:
    """Each list has an entry for every day."""

    days: list[date]
    figures: list[DayFigures]
    spend: list[Spend | None]
    thumbs: list[Thumbs]
    like_average: list[float | None]
    scorers: dict[str, RateTrend]
    tools: dict[str, ToolUse]  # most called first
    drops: dict[Subject, dict[int, Drop]]  # by the number of the day
    counted: dict[date, DayFigures]  # with the earlier days that the first are compared with
    rated: dict[date, Thumbs]  # likewise

    @property
    def golden(self) -> list[int]:
        return [each.golden for each in self.figures]

    def total(self, count: str) -> int:
        return sum(getattr(each, count) for each in self.figures)


def period(connection: sa.Connection, selection: Selection) -> Period:
    # Averages and drops reach back before the period, so they do not depend on where it begins.
    longer, lead = selection.with_earlier(EARLIER_DAYS), WINDOW - 1
    by_day, rated = figures_by_day(connection, longer), thumbs_by_day(connection, longer)
    all_thumbs = list(rated.values())
    counted, thumbs = list(by_day.values())[EARLIER_DAYS - lead :], all_thumbs[EARLIER_DAYS - lead :]
    figures = counted[lead:]
    spend = spend_by_day(
        connection, selection.experiment_id, selection.first, selection.last, selection.stream.of_runs
    )
    scorers = {name: _trend(counted, name) for name in {name for day in figures for name in day.tallies}}
    tools = {
        name: tools_over(day.tools[name] for day in figures if name in day.tools)
        for name in {name for day in figures for name in day.tools}
    }
    return Period(
        selection.days,
        figures,
        [spend.get(day) for day in selection.days],
        thumbs[lead:],
        [
            Thumbs.over(thumbs[n : n + WINDOW]).ratio if sum(day) else None
            for n, day in enumerate(thumbs[lead:])
        ],
        dict(sorted(scorers.items(), key=lambda each: (each[1].total.kind, each[0]))),
        dict(sorted(tools.items(), key=lambda each: (-each[1].calls, each[0]))),
        rate_drops(list(by_day.values()), all_thumbs),
        by_day,
        rated,
    )


def thumbs_by_day(connection: sa.Connection, selection: Selection) -> dict[date, Thumbs]:
    """By the day of the answer. Golden traffic has none."""
    found = dict.fromkeys(selection.days, Thumbs())
    if selection.stream == Stream.PRODUCTION:
        counts = (sa.func.count().filter(CURRENT.c.liked), sa.func.count().filter(~CURRENT.c.liked))
        which = thumbs_between(selection.experiment_id, selection.first, selection.last)
        rows = connection.execute(sa.select(CURRENT.c.day, *counts).where(which).group_by(CURRENT.c.day))
        found |= {day: Thumbs(likes, dislikes) for day, likes, dislikes in rows}
    return found


def _trend(counted: Sequence[DayFigures], scorer: str) -> RateTrend:
    lead = WINDOW - 1
    daily = [day.tallies.get(scorer) for day in counted[lead:]]
    windows = [
        tally_over(counted[n : n + WINDOW], scorer) if day and day.rate is not None else None
        for n, day in enumerate(daily)
    ]
    new_version, latest = [], set[str]()
    for day in counted:
        versions = set(versions_over([day], scorer))
        new_version.append(bool(versions - latest) if latest else len(versions) > 1)
        latest = versions or latest
    total = tally_over(counted[lead:], scorer)
    assert total
    return RateTrend(total, daily, [each.rate if each else None for each in windows], new_version[lead:])
