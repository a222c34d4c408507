"""The days on which a rate dropped beyond chance. The digest, the front page and the charts all ask here."""

from collections.abc import Hashable, Mapping, Sequence
from enum import StrEnum
from typing import NamedTuple, TypeVar

from tracejury.verdict import Kind
from tracejury_reporter.problems.causes import TOOLS
from tracejury_reporter.statistics.drops import (
    EARLIER_DAYS,
    Count,
    chance_of_drop,
    limit,
    may_be_drop,
    ordinary,
)
from tracejury_reporter.trends.figures import DayFigures, versions_over

Key = TypeVar("Key", bound=Hashable)


class Of(StrEnum):
    SCORER = "scorer"
    CRASHES = "crashes"
    LIKES = "likes"
    TOOL = "tool"


class Subject(NamedTuple):
    of: Of
    name: str = ""


class Observed(NamedTuple):
    """One day of one rate. Versions are compared apart: a stricter rubric is no worse agent."""

    versions: Mapping[str, Count]
    owed: int = 0  # verdicts that the judge has not given, which get the benefit of the doubt


class Drop(NamedTuple):
    day: Count
    usual: Count


def rate_drops(
    figures: Sequence[DayFigures], thumbs: Sequence[tuple[int, int]]
) -> dict[Subject, dict[int, Drop]]:
    """Of scorers, crashes, likes and tools. Both lists begin `EARLIER_DAYS` before the first day to test."""
    rates, tools = [], []
    for day, liked in zip(figures, thumbs, strict=True):
        counts = {Of.CRASHES: Count(day.asked - day.crashed, day.crashed), Of.LIKES: Count(*liked)}
        rates.append(
            {Subject(Of.SCORER, name): of_scorer(day, name) for name in day.versions}
            | {Subject(of): Observed({"": count}) for of, count in counts.items() if count.total}
        )
        # By answers and not by calls, since an agent that tries three times has failed once.
        reader = version_of(day, TOOLS)
        tools.append(
            {
                Subject(Of.TOOL, name): Observed({reader: use.answers})
                for name, use in day.tools.items()
                if use.traces
            }
        )
    return drops(rates) | drops(tools)


def drops(days: Sequence[Mapping[Key, Observed]], tested: int = 0) -> dict[Key, dict[int, Drop]]:
    """By the number of the day, counted from the first that has `EARLIER_DAYS` before it."""
    found: dict[Key, dict[int, Drop]] = {}
    for number, day in enumerate(days[EARLIER_DAYS:]):
        before = days[number : number + EARLIER_DAYS]
        for key, observed in day.items():
            if not any(each.failed for each in observed.versions.values()):
                continue
            if not (compared := comparable(observed, [each[key] for each in before if key in each])):
                continue
            count, earlier = compared
            if may_be_drop(count, earlier):
                usual = ordinary(earlier)
                if chance_of_drop(count, usual) <= limit(tested or len(day)):
                    own = Count(count.passed - observed.owed, count.failed)
                    found.setdefault(key, {})[number] = Drop(own, Count.over(usual))
    return found


def comparable(day: Observed, before: Sequence[Observed]) -> tuple[Count, list[Count]] | None:
    """The day's and each earlier day's count, of the day's commonest version that an earlier day has too."""
    for version, count in sorted(day.versions.items(), key=lambda each: -each[1].total):
        if earlier := [each.versions[version] for each in before if version in each.versions]:
            return Count(count.passed + day.owed, count.failed), earlier
    return None


def of_scorer(day: DayFigures, scorer: str) -> Observed:
    if not (tally := day.tallies.get(scorer)) or tally.rate is None:
        return Observed({})
    versions = {version: Count(*each) for version, each in versions_over([day], scorer).items()}
    # Code can fail a judge scorer's answers but never pass them, so an outage would look like a drop.
    return Observed(versions, tally.errored + tally.absent if tally.kind == Kind.JUDGE else 0)


def version_of(day: DayFigures, scorer: str) -> str:
    """Equal for two days on which the same versions of the scorer ruled."""
    return " ".join(versions_over([day], scorer))
