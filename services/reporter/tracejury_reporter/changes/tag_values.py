"""Values of a tag that are new this week, such as a prompt's version, and do worse than the others.

A value that has always done worse, such as a difficult segment, is no change: a breakdown shows that.
"""

from collections.abc import Iterator, Mapping
from datetime import date, timedelta
from math import prod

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
from tracejury_reporter.tags.answers import NONE, RESERVED, Answers, Division, affordable_since
from tracejury_reporter.tags.breakdown import FAILED, PASSED
from tracejury_reporter.tags.columns import OUTCOME
from tracejury_reporter.trends.drops import Of, Subject, version_of
from tracejury_reporter.trends.figures import DayFigures
from tracejury_reporter.trends.selection import Selection

_SUGGESTIVE = 0.05  # a small canary that looks this bad may be judged with its release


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
    by_day = {
        (tag, subject): _by_day(division, day_of_row, *outcome)
        for tag, division in {each.tag: each for each, _, _ in values}.items()
        for subject, outcome in outcomes.items()
        # A call that failed shows no model, or not the one that would have replied.
        if (tag, subject.of) != (MODEL, Of.CRASHES)
    }
    for division, number, began in values:
        behind = [
            (subject, *counts)
            for (tag, subject), table in by_day.items()
            if tag == division.tag
            and (counts := _compared(division, number, began, *outcomes[subject], table, level))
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
    for tag in (each for each in answers.tags if not is_outcome(each)):
        if not (division := answers.divided_by(tag)).has_few_values:
            continue
        tagged = np.flatnonzero(division.groups.group < division.names.index(NONE))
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


def _by_day(division: Division, day_of_row: Array, rows: Array, failed: Array) -> Array:
    """Answers that passed and that failed, by value and day."""
    shape = (division.groups.size, int(day_of_row.max()) + 1, 2)
    cells = (division.groups.group[rows] * shape[1] + day_of_row[rows]) * 2 + failed
    return np.bincount(cells, minlength=prod(shape)).reshape(shape)


def _compared(
    division: Division, number: int, began: int, rows: Array, failed: Array, by_day: Array, level: float
) -> tuple[Count, Count] | None:
    """The value's count and the rest's, if it is behind beyond chance."""
    own = Count(*by_day[number].sum(0).tolist())
    others = [Count(*each) for each in (by_day.sum(0) - by_day[number]).tolist() if any(each)]
    if not (own.failed and others and may_be_drop(own, others)):
        return None
    groups, since = division.groups, rows >= began
    inside = groups.group[rows] == number
    if _overlaps(inside[since]) and groups.side_by_side(rows[since])[number]:
        # A canary is compared with the answers of the same minutes, which no outage can sway.
        chance = groups.chances(rows[since], failed[since], True).higher[number]
        if chance <= level:
            return own, Count(*np.bincount(failed[since & ~inside], minlength=2).tolist())
        if chance > _SUGGESTIVE:
            return None
    # A release is compared with the days before it, as one day would be, and must be worse throughout.
    usual = ordinary(others)
    is_behind = chance_of_drop(own, usual) <= level and is_step(inside, failed)
    return (own, Count.over(usual)) if is_behind else None


def _overlaps(inside: Array) -> bool:
    """Whether the others went on for more than the minutes that a roll-out takes."""
    return bool(20 * (~inside).sum() >= len(inside))
