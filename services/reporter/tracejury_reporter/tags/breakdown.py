"""Every figure of a period for each value of a tag, and which of them differ from the rest."""

from dataclasses import dataclass
from datetime import date
from math import ceil, sqrt
from typing import Any

import numpy as np
import sqlalchemy as sa

from tracejury.tally import Tally
from tracejury.verdict import Kind, Status
from tracejury_reporter.statistics.groups import Array
from tracejury_reporter.statistics.intervals import wilson
from tracejury_reporter.tags.answers import NOT_RECORDED, RESERVED, Answers, Division
from tracejury_reporter.tags.columns import LABEL, OUTCOME, OUTCOMES, VALUE
from tracejury_reporter.tags.figures import Figure, Part, Reading
from tracejury_reporter.thumbs import CURRENT, thumbs_between

FALSE_ALARMS = 0.05  # the most that a breakdown with no real difference calls out any at all
MAX_LABELS = 10  # of a scorer: the others are counted, and not compared
_GOOD, _BAD = (Reading.BETTER, Reading.WORSE), (Reading.WORSE, Reading.BETTER)  # if higher, and if lower
_NEITHER = (Reading.HIGHER, Reading.LOWER)
PASSED, FAILED = (
    np.array([*(each == status for each, _ in OUTCOMES), False]) for status in (Status.PASSED, Status.FAILED)
)


@dataclass(frozen=True)
class Breakdown:
    tag: str
    first: date
    last: date
    parts: list[Part]  # the commonest value first
    folded: int  # values that are counted together

    def as_json(self) -> dict[str, Any]:
        return {
            "by_tag": self.tag,
            "by_since": self.first,
            "by": {each.value: each.as_json() for each in self.parts},
        }


def break_down(
    connection: sa.Connection,
    experiment_id: str,
    first: date,
    last: date,
    answers: Answers,
    division: Division,
) -> Breakdown:
    counter = _Counter(answers, division)
    asked = np.flatnonzero(answers.column("asked"))
    crashes = counter.figures(
        asked, answers.column("crashed")[asked], _BAD, apart=answers.left_by_crashes(division)
    )

    given = sa.select(CURRENT.c.trace_id, CURRENT.c.liked).where(thumbs_between(experiment_id, first, last))
    thumbs = connection.execute(given).all()
    rated, liked = answers.rows_of([each[0] for each in thumbs]), np.array([each[1] for each in thumbs], bool)
    likes = counter.figures(rated[rated >= 0], liked[rated >= 0], _GOOD)
    if len(unfetched := liked[rated < 0]):  # a thumb counts before its trace is fetched
        count, total = likes[-1].count + len(unfetched), likes[-1].total + int(unfetched.sum())
        likes[-1] = Figure(count, total, wilson(total, count))

    for part, crashed, like_ratio in zip(counter.parts, crashes, likes, strict=True):
        part.crashes, part.likes = crashed, like_ratio
    for scorer in sorted(answers.kinds, key=lambda each: (answers.kinds[each], each)):
        counter.add_scorer(scorer)
    parts = [each for each in counter.parts if each.traces or each.likes.count]
    _correct([each for each in parts if each.value != NOT_RECORDED])
    return Breakdown(
        division.tag, first, last, parts, division.distinct - len(division.names) + len(RESERVED)
    )


class _Counter:
    def __init__(self, answers: Answers, division: Division) -> None:
        self._answers, self._groups = answers, division.groups
        self._same_time = self._groups.side_by_side(np.flatnonzero(answers.known))
        each_part = zip(division.names, division.counts.tolist(), self._same_time.tolist(), strict=True)
        self.parts = [Part(*each) for each in each_part]

    def add_scorer(self, scorer: str) -> None:
        answers, group, kind = self._answers, self._groups.group, self._answers.kinds[scorer]
        outcomes, values = answers.column(OUTCOME + scorer), answers.column(VALUE + scorer, np.nan)
        given, measured = np.flatnonzero(outcomes >= 0), np.flatnonzero(np.isfinite(values))
        tallies, cells = [Tally(scorer, kind) for _ in self.parts], group * len(OUTCOMES) + outcomes
        counts = np.bincount(cells[given])
        known, totals = (np.bincount(cells[measured], each, len(counts)) for each in (None, values[measured]))
        for cell in np.flatnonzero(counts):
            (status, by_judge), count = OUTCOMES[cell % len(OUTCOMES)], int(counts[cell])
            tallies[cell // len(OUTCOMES)].add(
                status, count, count * by_judge, int(known[cell]), float(totals[cell])
            )

        names, labels = answers.words(LABEL + scorer)
        labelled = np.flatnonzero(labels >= 0)
        for cell, count in zip(
            *np.unique(group[labelled] * len(names) + labels[labelled], return_counts=True), strict=True
        ):
            tallies[cell // len(names)].labels[names[cell % len(names)].as_py()] = int(count)
        for number in np.argsort(-np.bincount(labels[labelled]), kind="stable")[:MAX_LABELS]:
            shares = self.figures(labelled, labels[labelled] == number, _NEITHER, scorer)
            for part, share in zip(self.parts, shares, strict=True):
                part.labels[scorer, names[number].as_py()] = share

        if len(measured):
            for part, mean in zip(
                self.parts, self.figures(measured, values[measured], _NEITHER, scorer), strict=True
            ):
                part.measurements[scorer] = mean
        if kind == Kind.MEASUREMENT and not len(labelled):
            return
        for part, tally in zip(self.parts, tallies, strict=True):
            part.tallies[scorer] = tally
        has_rate = np.array([each.rate is not None for each in tallies])
        decided = np.flatnonzero((PASSED | FAILED)[outcomes] & has_rate[group])
        if len(decided) or not len(labelled):
            for part, rate in zip(
                self.parts, self.figures(decided, PASSED[outcomes[decided]], _GOOD, scorer), strict=True
            ):
                part.rates[scorer] = rate

    def figures(
        self,
        rows: Array,
        outcome: Array,
        readings: tuple[Reading, Reading],
        scorer: str = "",
        apart: Array | None = None,
    ) -> list[Figure]:
        """One for each part. Until `_correct`, a reading says only on which side of the rest it lies.

        The parts that are `apart` are counted, and neither compared nor among the rest.
        """
        groups, group = self._groups, self._groups.group[rows]
        counts, totals = (np.bincount(group, each, groups.size).tolist() for each in (None, outcome))
        figures = [Figure(*each) for each in zip(counts, totals, strict=True)]
        effects = groups.design_effects(rows, outcome).tolist()
        if outcome.dtype == bool:
            for figure, effect in zip(figures, effects, strict=True):
                figure.interval = (
                    wilson(figure.total / effect, figure.count / effect) if figure.count else None
                )
        else:
            outcome = _describe(figures, effects, group, outcome)
        known = self._answers.known[rows]
        if apart is not None:
            known = known & ~apart[group]
            counts, totals = (np.where(apart, 0, each).tolist() for each in (counts, totals))
        compared = [number for number, count in enumerate(counts[:-1]) if 0 < count < sum(counts[:-1])]
        tests = {
            same_time: groups.chances(rows[known], outcome[known], same_time)
            for same_time in {self.parts[number].side_by_side for number in compared}
        }
        for number in compared:
            figure, same_time = figures[number], self.parts[number].side_by_side
            figure.rest = (sum(totals[:-1]) - figure.total) / (sum(counts[:-1]) - figure.count)
            higher, lower = (float(each[number]) for each in tests[same_time])
            figure.p_value, figure.reading = min(2 * higher, 2 * lower, 1), readings[lower < higher]
            if higher == lower == 1:  # all outcomes are the same, which is no comparison to correct for
                figure.reading = Reading.WITHIN_CHANCE
            if (
                not same_time and len(self._answers.versions[scorer]) > 1
            ):  # a stricter rubric is no worse agent
                figure.p_value, figure.reading = None, Reading.SCORER_CHANGED
        return figures


def _describe(figures: list[Figure], effects: list[float], group: Array, values: Array) -> Array:
    """Adds percentiles and the mean's interval. Returns ranks to compare, which no slow answer can sway."""
    from scipy.special import stdtrit

    distinct, places, counts = np.unique(values, return_inverse=True, return_counts=True)
    ordered = distinct[np.sort(group * len(distinct) + places) % max(len(distinct), 1)]
    parts = np.split(ordered, np.cumsum([each.count for each in figures])[:-1])
    for figure, effect, own in zip(figures, effects, parts, strict=True):
        if len(own):
            figure.percentiles = {f"p{n}": float(own[ceil(len(own) * n / 100) - 1]) for n in (50, 95)}
        if (worth := len(own) / effect) >= 2:
            mean, reach = own.mean(), stdtrit(worth - 1, 0.975) * own.std(ddof=1) / sqrt(worth)
            figure.interval = (
                float(max(mean - reach, 0) if own[0] >= 0 else mean - reach),
                float(mean + reach),
            )
    return np.asarray(((counts.cumsum() - counts / 2) / len(values))[places])


def _correct(parts: list[Part]) -> None:
    """Bonferroni's correction over the whole table. Two values make one comparison, seen from both sides."""
    tested = [each for part in parts for each in part.figures if each.p_value is not None]
    tested = [each for each in tested if each.reading != Reading.WITHIN_CHANCE]
    for each in tested:
        each.p_value = min((each.p_value or 0) * len(tested) / (2 if len(parts) == 2 else 1), 1)
        if each.p_value > FALSE_ALARMS:
            each.reading = Reading.WITHIN_CHANCE
