"""Golden runs over time."""

from collections.abc import Sequence
from datetime import date
from typing import NamedTuple

import sqlalchemy as sa
from fastapi import APIRouter, Response

from tracejury.days import days_between
from tracejury.db.queries.attempts import Attempt, ResultRun, attempts_of
from tracejury_reporter.trends.cases import Night, nights_with_changes, questions_of
from tracejury_reporter.trends.golden import RunResult, golden_runs
from tracejury_reporter.web.page import Page
from tracejury_reporter.web.trends.cards import Card
from tracejury_reporter.web.trends.charts import Chart, Series
from tracejury_reporter.web.trends.formats import UNKNOWN, number, percent
from tracejury_reporter.web.trends.window import RunWindow, Window

NIGHTS = 30  # whose changes are listed, which bounds the page's work
router = APIRouter()


class Trend(NamedTuple):
    """The nightly runs of one set, kind and variant."""

    card: Card
    latest: ResultRun | None  # that finished
    failing: list[Attempt]  # one for each case that it failed
    changed: list[Night]  # latest first
    older: date | None  # the latest night that those do not cover
    questions: dict[int | None, dict[str, list[str]]]  # by version, and then by case


@router.get("/golden")
def golden(page: Page, window: RunWindow) -> Response:
    # Results of other harnesses can be imported before any experiment is known.
    experiment_id = page.experiment.id if page.experiments else None
    with page.db.read() as connection:
        runs = golden_runs(connection, experiment_id, window.first, window.last, page.settings.zone)
        trends = [_trend(connection, _card(window, *key, each), each) for key, each in runs.nightly.items()]
    return page.render("trends/golden.html", window=window, trends=trends, runs=runs)


def _trend(connection: sa.Connection, card: Card, nights: dict[date, RunResult]) -> Trend:
    finished = [each.run for _, each in sorted(nights.items(), reverse=True) if each.run.finished_at]
    if not finished:
        return Trend(card, None, [], [], None, {})
    latest, changed = finished[0], nights_with_changes(connection, finished[:NIGHTS])
    failing = {each.case_id: each for each in attempts_of(connection, latest.id) if each.success is False}
    versions = {latest.version, *(each.run.version for each in changed)}
    questions = {each: questions_of(connection, latest.set_name, each) for each in versions}
    older = finished[NIGHTS].night if finished[NIGHTS:] else None
    return Trend(card, latest, list(failing.values()), changed, older, questions)


def _card(window: Window, set_name: str, kind: str, variant: str, nights: dict[date, RunResult]) -> Card:
    page, t = window.page, window.page.t
    days = days_between(window.first, window.last)
    results = [nights.get(day) for day in days]
    # A run that was cut off has asked only some cases, and their rate is not the set's.
    finished = [each if each and each.run.finished_at else None for each in results]
    marks, links, before = list[bool](), list[str | None](), None
    for each in finished:
        marks.append(bool(each and before and each.run.version != before.run.version))
        earlier = each and (before.run.id if before else each.run.baseline_id)
        links.append(page.url("/compare", a=earlier, b=each.run.id) if each and earlier else None)
        before = each or before
    series = [Series("pass@1", "line", "main", [each.pass_at_1 if each else None for each in finished])]
    if any(each.run.repeats > 1 for each in nights.values()):
        series.append(
            Series("pass^k", "line", "quiet", [each.pass_all if each else None for each in finished])
        )
    counts: dict[str, Sequence[str]] = {
        t("trends.version"): [f"v{each.run.version}" if each else UNKNOWN for each in results],
        t("trends.cases"): [number(each.cases if each else None) for each in results],
        "k": [number(each.run.repeats if each else None) for each in results],
        t("trends.undecided"): [number(each.undecided if each else None) for each in results],
    }
    if finished != results:
        counts[t("trends.unfinished")] = [
            "✓" if one != other else UNKNOWN for one, other in zip(results, finished, strict=True)
        ]
    title, labels = f"{set_name} · {t(f'trends.kind_{kind}')} · {variant}", list(map(str, days))
    chart = Chart(title, t("trends.night"), labels, series, percent, counts=counts, links=links, marks=marks)
    latest = nights[max(nights)]
    notes = [
        t("trends.night_started", night=max(nights), moment=page.moment(latest.run.created_at)),
        t("trends.version_and_cases", version=latest.run.version, count=latest.cases),
    ]
    if latest.undecided:
        notes.append(f"{t('trends.undecided')} {latest.undecided:,}")
    if not latest.run.finished_at:
        return Card(chart, UNKNOWN, " · ".join([*notes, t("trends.unfinished")]))
    link = links[days.index(max(nights))]
    against = (t("trends.against_previous"), link) if link else None
    return Card(chart, percent(latest.pass_at_1), " · ".join(notes), against)
