"""Golden runs over time."""

from collections.abc import Sequence
from datetime import date

from fastapi import APIRouter, Response

from tracejury.days import days_between
from tracejury_reporter.trends.golden import RunResult, golden_runs
from tracejury_reporter.web.page import Page
from tracejury_reporter.web.trends.cards import Card
from tracejury_reporter.web.trends.charts import Chart, Series
from tracejury_reporter.web.trends.formats import UNKNOWN, number, percent
from tracejury_reporter.web.trends.window import RunWindow, Window

router = APIRouter()


@router.get("/golden")
def golden(page: Page, window: RunWindow) -> Response:
    # Results of other harnesses can be imported before any experiment is known.
    experiment_id = page.experiment.id if page.experiments else None
    with page.db.read() as connection:
        runs = golden_runs(connection, experiment_id, window.first, window.last, page.settings.zone)
    cards = [_card(window, *key, nights) for key, nights in runs.nightly.items()]
    return page.render("trends/golden.html", window=window, cards=cards, runs=runs)


def _card(window: Window, set_name: str, kind: str, variant: str, nights: dict[date, RunResult]) -> Card:
    page, t = window.page, window.page.t
    days = days_between(window.first, window.last)
    results = [nights.get(day) for day in days]
    # A run that was cut off has asked only some cases, and their rate is not the set's.
    finished = [each if each and each.run.finished_at else None for each in results]
    marks, links, before = list[bool](), list[str | None](), None
    for each in finished:
        marks.append(bool(each and before and each.run.version != before.run.version))
        links.append(
            page.url("/compare", a=before.run.id, b=each.run.id)
            if each and before and not marks[-1]
            else None
        )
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
    notes = [t("trends.latest_night", night=max(nights), version=latest.run.version, count=latest.cases)]
    if latest.undecided:
        notes.append(f"{t('trends.undecided')} {latest.undecided:,}")
    if not latest.run.finished_at:
        return Card(chart, UNKNOWN, " · ".join([*notes, t("trends.unfinished")]))
    link = links[days.index(max(nights))]
    against = (t("trends.against_previous"), link) if link else None
    return Card(chart, percent(latest.pass_at_1), " · ".join(notes), against)
