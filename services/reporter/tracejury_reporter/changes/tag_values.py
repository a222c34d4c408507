"""Values of a tag that are new this week, such as a prompt's version, and do worse than the others.

A value that has always done worse, such as a difficult segment, is no change: a breakdown shows that.
"""

from collections.abc import Iterator, Mapping
from datetime import date, timedelta

import numpy as np
import sqlalchemy as sa

from tracejury.days import bounds_ms
from tracejury.erasure import GONE
from tracejury.tags import MODEL
from tracejury_reporter.changes.model import Change, News, Share
from tracejury_reporter.digest.scope import Scope
from tracejury_reporter.problems.concentration import is_outcome
from tracejury_reporter.problems.listing import WEEK
from tracejury_reporter.statistics.drops import Count, chance_of_drop, limit, may_be_drop, ordinary
from tracejury_reporter.statistics.groups import Array, is_step
from tracejury_reporter.tags.answers import RESERVED, Answers, Division, affordable_since
from tracejury_reporter.tags.breakdown import FAILED, PASSED
from tracejury_reporter.tags.columns import OUTCOME, TAG
from tracejury_reporter.trends.drops import Of, Subject, version_of
from tracejury_reporter.trends.figures import DayFigures
from tracejury_reporter.trends.selection import Selection


def worse_values(
    connection: sa.Connection, scope: Scope, selection: Selection, figures: Mapping[date, DayFigures]
) -> Iterator[Change]:
    """Each value once, with the rate in which it is furthest behind."""
    experiment_id, last, days = selection.experiment_id, selection.last, list(figures)
    period = (experiment_id, affordable_since(connection, experiment_id, days[0], last), last)
    midnights = np.array([bounds_ms(day, scope.settings.zone)[0] for day in days])

    def numbered(answers: Answers) -> Array:
        return np.asarray(midnights.searchsorted(answers.column("started_ms"), "right") - 1).clip(0)

    since = (days.index(last - timedelta(days=WEEK - 1)), days.index(selection.first))
    answers = Answers.read(connection, *period, may_lag=selection.may_lag)
    if not any(_new_values(answers, numbered(answers), *since)):
        return  # the verdicts take longer to read
    answers = Answers.read(connection, *period, verdicts=True, may_lag=selection.may_lag)
    day_of_row = numbered(answers)
    values = list(_new_values(answers, day_of_row, *since))
    outcomes = dict(_outcomes(answers, day_of_row, list(figures.values())))
    level = limit(len(values) * len(outcomes))
    for division, number, began in values:
        behind = [
            (subject, *counts)
            for subject, (rows, failed) in outcomes.items()
            # A call that failed shows no model, or not the one that would have replied.
            if (division.tag, subject.of) != (MODEL, Of.CRASHES)
            and (counts := _compared(division, number, began, rows, failed, day_of_row, level))
        ]
        if behind:
            subject, own, rest = max(behind, key=lambda each: each[2].rate - each[1].rate)
            yield Change(
                kind=News.TAG,
                of=subject.of,
                name=subject.name,
                days=[days[day_of_row[began]]],
                share=Share.of(own),
                usual=Share.of(rest),
                tag=division.tag,
                value=division.names[number],
            )


def _new_values(
    answers: Answers, day_of_row: Array, week: int, first: int
) -> Iterator[tuple[Division, int, int]]:
    """With the row of its first answer. Another came before it, and it is in use from day `first` on."""
    for tag in answers.tags:
        if is_outcome(tag) or not (division := answers.divided_by(tag)).has_few_values:
            continue
        tagged = np.flatnonzero(answers.words(TAG + tag)[1] >= 0)
        for number, name in enumerate(division.names[: -len(RESERVED)]):
            own = np.flatnonzero(division.groups.group == number)
            if not len(own) or name in GONE or is_outcome(name):
                continue
            # Among the first answers of all, each value comes after some other.
            earlier = tagged.searchsorted(own[0])
            is_late = earlier * len(own) > 10 * (len(tagged) - earlier)
            if is_late and day_of_row[own[0]] >= week and day_of_row[own[-1]] >= first:
                yield division, number, int(own[0])


def _outcomes(
    answers: Answers, day_of_row: Array, figures: list[DayFigures]
) -> Iterator[tuple[Subject, tuple[Array, Array]]]:
    """The rows that can be compared, and whether each failed."""
    asked = np.flatnonzero(answers.known & answers.column("asked"))
    yield Subject(Of.CRASHES), (asked, answers.column("crashed")[asked])
    for scorer in answers.kinds:
        versions = [version_of(day, scorer) for day in figures]
        if not (current := next(filter(None, reversed(versions)), "")) or " " in current:
            continue  # it gives no passes and fails, or it changed in the middle of its last day
        alike = np.array(
            [
                each == current and day.tallies[scorer].rate is not None
                for each, day in zip(versions, figures, strict=True)
            ]
        )
        said = answers.column(OUTCOME + scorer)
        rows = np.flatnonzero((PASSED | FAILED)[said] & alike[day_of_row] & answers.known)
        yield Subject(Of.SCORER, scorer), (rows, FAILED[said[rows]])


def _compared(
    division: Division, number: int, began: int, rows: Array, failed: Array, day_of_row: Array, level: float
) -> tuple[Count, Count] | None:
    """The value's count and the rest's, if it is behind beyond chance."""
    groups, since = division.groups, rows >= began
    inside = groups.group[rows] == number

    def count(which: Array) -> Count:
        return Count(int((which & ~failed).sum()), int((which & failed).sum()))

    own, beside = count(inside), count(since & ~inside)
    if not own.failed:
        return None
    if beside.total and groups.side_by_side(rows[since])[number] and _overlaps(inside[since]):
        # A canary is compared with the answers of the same minutes, which no outage can sway.
        is_behind = (
            may_be_drop(own, [beside])
            and groups.chances(rows[since], failed[since], True).higher[number] <= level
        )
        return (own, beside) if is_behind else None
    # A release is compared with the days before it, as one day would be, and must be worse throughout.
    totals, failures = (np.bincount(day_of_row[rows[~inside]], each) for each in (None, failed[~inside]))
    earlier = [
        Count(int(total - bad), int(bad)) for total, bad in zip(totals, failures, strict=True) if total
    ]
    if not (earlier and may_be_drop(own, earlier)):
        return None
    usual = ordinary(earlier)
    is_behind = chance_of_drop(own, usual) <= level and is_step(inside, failed)
    return (own, Count.over(usual)) if is_behind else None


def _overlaps(inside: Array) -> bool:
    """Whether the others went on for more than the minutes that a roll-out takes."""
    return bool(20 * (~inside).sum() >= len(inside))
