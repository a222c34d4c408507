"""Finds what has changed in some days: one for a digest, and a week for the front page."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import date
from typing import NamedTuple

import sqlalchemy as sa

from tracejury.days import bounds_ms, day_of
from tracejury.db.tables.alerts import alerts
from tracejury.db.tables.problems import problem_answers, problems
from tracejury_reporter.alerts.listing import load_alert
from tracejury_reporter.changes.model import Change, Changes, News, Share
from tracejury_reporter.changes.tag_values import worse_values
from tracejury_reporter.changes.wording import path_of
from tracejury_reporter.digest.scope import Scope
from tracejury_reporter.problems.causes import CRASH, DISLIKE
from tracejury_reporter.problems.listing import HEAD, TOP, Listing, list_problems
from tracejury_reporter.problems.model import Problem, State
from tracejury_reporter.statistics.drops import EARLIER_DAYS, Count
from tracejury_reporter.trends.drops import Drop, Observed, Of, Subject, drops, rate_drops, version_of
from tracejury_reporter.trends.figures import DayFigures
from tracejury_reporter.trends.period import Thumbs
from tracejury_reporter.trends.selection import Selection

FEWEST = 3  # answers that make a new problem news
_MOST = 10  # alerts, and problems of each kind


class Findings(NamedTuple):
    changes: Changes
    top: Listing
    daily: dict[int, dict[date, int]]  # each top problem's answers, with the earlier days

    @property
    def busiest_day(self) -> int:
        return max((count for each in self.daily.values() for count in each.values()), default=0)


def find_changes(
    connection: sa.Connection,
    scope: Scope,
    selection: Selection,
    counted: Mapping[date, DayFigures],
    rated: Mapping[date, Thumbs],
    alerts_until: date | None = None,
) -> Findings:
    """`counted` and `rated` have at least the selection's days and the `EARLIER_DAYS` before them."""
    longer, days = selection.with_earlier(EARLIER_DAYS), selection.days
    figures, thumbs = {day: counted[day] for day in longer.days}, {day: rated[day] for day in longer.days}

    answers, scorers = _answers_by_day(connection, longer)
    surges = _surges(answers, scorers, figures)
    unseen = [
        each
        for each, by_day in answers.items()
        if (began := min(by_day)) >= selection.first
        and sum(by_day.values()) >= FEWEST
        and _was_watched(scorers[each], began, figures, thumbs)
    ]
    unseen.sort(key=lambda each: -sum(answers[each].values()))
    listing = list_problems(
        connection,
        scope,
        selection.first,
        selection.last,
        limit=TOP,
        also={*unseen[:_MOST], *list(surges)[:_MOST]},
        may_lag=selection.may_lag,
    )
    found = [
        *_open_alerts(connection, scope, alerts_until or selection.last),
        *worse_values(connection, scope, selection, figures),
        *(
            change
            for each in listing.problems
            if (change := _of_problem(each, days, answers[each.id], surges.get(each.id), each.id in unseen))
        ),
        *(
            _dropped(News.DROP, subject.of, by_day, days, name=subject.name).model_copy(
                update={"latest": _latest(subject, by_day, days, figures, thumbs)}
            )
            for subject, by_day in rate_drops(list(figures.values()), list(thumbs.values())).items()
        ),
    ]
    # What still shows on the last day comes first.
    found.sort(key=lambda each: (each.is_past(selection.last), list(News).index(each.kind)))
    if pages := scope.settings.reporter_url:
        found = [
            each.model_copy(update={"link": pages + path_of(each, scope.experiment.name, days[-1])})
            for each in found
        ]
    has_past = any(each.asked for day, each in figures.items() if day < selection.last)
    top = replace(listing, problems=listing.problems[:TOP])
    daily = {each.id: {day: answers[each.id].get(day, 0) for day in longer.days} for each in top.problems}
    return Findings(Changes(found=found, has_past=has_past), top, daily)


def _answers_by_day(
    connection: sa.Connection, selection: Selection
) -> tuple[defaultdict[int, dict[date, int]], dict[int, str]]:
    """By problem; and each problem's scorer."""
    filed, head = problem_answers.c, problems.alias()
    counts = (
        sa.select(HEAD.label("head"), filed.day, sa.func.count(filed.trace_id.distinct()))
        .join_from(problem_answers, problems)
        .where(
            filed.experiment_id == selection.experiment_id, filed.day.between(selection.first, selection.last)
        )
        .group_by(HEAD, filed.day)
        .subquery()
    )
    answers, scorers = defaultdict[int, dict[date, int]](dict), {}
    rows = connection.execute(sa.select(counts, head.c.scorer).join(head, head.c.id == counts.c.head))
    for problem_id, day, count, scorer in rows:
        answers[problem_id][day], scorers[problem_id] = count, scorer
    return answers, scorers


def _surges(
    answers: Mapping[int, Mapping[date, int]], scorers: Mapping[int, str], figures: Mapping[date, DayFigures]
) -> dict[int, dict[int, Drop]]:
    """A problem surges when the share of answers that are free of it drops."""
    tested = [each for each, by_day in answers.items() if max(by_day.values()) >= FEWEST]
    days: list[dict[int, Observed]] = []
    for day, counted in figures.items():
        versions = {each: version_of(counted, each) for each in set(scorers.values())}
        days.append({})
        for each in tested:
            own = answers[each].get(day, 0)
            if total := _looked_at(counted, scorers[each]):
                days[-1][each] = Observed({versions[scorers[each]]: Count(max(total - own, 0), own)})
    return drops(days, len(answers))


def _looked_at(day: DayFigures, scorer: str) -> int:
    """The answers in which the scorer could have found a problem."""
    if scorer in (CRASH, DISLIKE):
        return day.asked
    tally = day.tallies.get(scorer)
    return tally.passed + tally.failed if tally and tally.rate is not None else 0


def _was_watched(
    scorer: str, began: date, figures: Mapping[date, DayFigures], thumbs: Mapping[date, Thumbs]
) -> bool:
    """Whether it could have been seen before. All is new to a new installation, and to a new scorer."""
    earlier = [day for day in figures if day < began]
    if scorer == DISLIKE:
        return any(sum(thumbs[day]) for day in earlier)
    versions = set(version_of(figures[began], scorer).split())
    return any(
        figures[day].asked and versions <= set(version_of(figures[day], scorer).split()) for day in earlier
    )


def _of_problem(
    problem: Problem,
    days: Sequence[date],
    answers: Mapping[date, int],
    surge: dict[int, Drop] | None,
    unseen: bool,
) -> Change | None:
    if problem.state == State.REGRESSED or (problem.state == State.NEW and unseen):
        shown = [day for day in days if day in answers] or list(days[-1:])
        return Change(kind=News(problem.state.value), of="problem", days=shown, problem=problem)
    return _dropped(News.SURGING, "problem", surge, days, problem=problem) if surge else None


def _dropped(
    kind: News,
    of: str,
    by_day: Mapping[int, Drop],
    days: Sequence[date],
    name: str = "",
    problem: Problem | None = None,
) -> Change:
    share, usual = Count.over([each.day for each in by_day.values()]), by_day[min(by_day)].usual
    shown = [days[number] for number in by_day]
    return Change(
        kind=kind, of=of, name=name, problem=problem, days=shown, share=Share.of(share), usual=Share.of(usual)
    )


def _latest(
    subject: Subject,
    by_day: Mapping[int, Drop],
    days: Sequence[date],
    figures: Mapping[date, DayFigures],
    thumbs: Mapping[date, Thumbs],
) -> Share | None:
    last = figures[days[-1]]
    if len(days) - 1 in by_day:
        return None
    if subject.of == Of.SCORER:
        tally = last.tallies.get(subject.name)
        count = Count(tally.passed, tally.failed) if tally and tally.rate is not None else None
    elif subject.of == Of.TOOL:
        count = last.tools[subject.name].answers if subject.name in last.tools else None
    else:
        count = (
            Count(*thumbs[days[-1]])
            if subject.of == Of.LIKES
            else Count(last.asked - last.crashed, last.crashed)
        )
    return Share.of(count) if count and count.total else None


def _open_alerts(connection: sa.Connection, scope: Scope, until: date) -> Iterator[Change]:
    zone = scope.settings.zone
    query = alerts.select().filter_by(experiment_id=scope.experiment.id, closed_at=None)
    query = query.where(alerts.c.opened_at < bounds_ms(until, zone)[1] / 1000)
    for row in connection.execute(query.order_by(alerts.c.opened_at.desc()).limit(_MOST)).all():
        alert = load_alert(connection, scope, row)
        lead = alert.signals[0]
        yield Change(
            kind=News.ALERT,
            of=lead.kind,
            name=lead.name,
            days=[day_of(int(alert.opened_at * 1000), zone)],
            share=Share(failed=lead.failed, total=lead.total) if lead.failed and lead.total else None,
            problem=alert.problem if lead.problem_id else None,
            alert_id=alert.id,
        )
