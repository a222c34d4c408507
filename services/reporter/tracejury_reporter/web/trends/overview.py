"""The front page, and the traces behind a click on it."""

from dataclasses import replace
from datetime import timedelta
from difflib import get_close_matches
from math import ceil
from typing import Annotated

from fastapi import APIRouter, Query, Response

from tracejury.days import today
from tracejury_reporter.changes import wording
from tracejury_reporter.changes.finding import find_changes
from tracejury_reporter.problems.listing import WEEK
from tracejury_reporter.review.audit.results import audits_for
from tracejury_reporter.trends.failures import PAGE, Fault, failures
from tracejury_reporter.trends.figures import tools_over
from tracejury_reporter.trends.period import Period, period
from tracejury_reporter.trends.rollup import figures_by_day, latest_day
from tracejury_reporter.trends.selection import Selection, Stream
from tracejury_reporter.web.page import Page
from tracejury_reporter.web.trends.cards import Cards
from tracejury_reporter.web.trends.window import TraceWindow, Window

MAX_TOOLS = 100
router = APIRouter()


@router.get("/")
def trends(page: Page, window: TraceWindow) -> Response:
    with page.db.read() as connection:
        counted = period(connection, window.selection)
        latest = latest_day(connection, page.experiment.id)
        week = _latest_week(window, counted)
        until = window.last if window.fixed else today(page.settings.zone)
        findings = week and find_changes(connection, page.scope, week, counted.counted, counted.rated, until)
        totals = {name: each.total for name, each in counted.scorers.items()}
        audits = audits_for(connection, window.selection, totals)
    return page.render(
        "trends/overview.html",
        window=window,
        streams=list(Stream),
        period=counted,
        latest=latest,
        week=week,
        findings=findings,
        news=wording,
        audits=audits,
        cards=Cards(window, counted, audits),
        tools=list(counted.tools.items())[:MAX_TOOLS],
        all_tools=tools_over(counted.tools.values()),
    )


def _latest_week(window: Window, counted: Period) -> Selection | None:
    """The days that the page leads with. They end with the last that has traces or thumbs."""
    days = zip(counted.days, counted.figures, counted.thumbs, strict=True)
    last = max((day for day, figures, thumbs in days if figures.found or sum(thumbs)), default=None)
    if last is None or window.stream != Stream.PRODUCTION:
        return None
    return replace(window.selection, first=max(window.first, last - timedelta(days=WEEK - 1)), last=last)


@router.get("/failures")
def failing_traces(
    page: Page,
    window: TraceWindow,
    scorer: str | None = None,
    tool: str | None = None,
    crashed: bool = False,
    number: Annotated[int, Query(alias="page", ge=1)] = 1,
) -> Response:
    fault = Fault(scorer) if scorer else Fault(tool=tool, crashed=crashed)
    with page.db.read() as connection:
        listed, total = failures(connection, window.selection, fault, number)
        days = () if total else figures_by_day(connection, window.selection).values()
    # Where nothing was judged or called under that name, "none failed" would be no news.
    judged = {name for day in days for name, each in day.tallies.items() if each.passed}
    known, name = (judged, scorer) if scorer else ({name for day in days for name in day.tools}, tool)
    is_unknown = bool(name and not total and name not in known)
    return page.render(
        "trends/failures.html",
        window=window,
        fault=fault,
        listed=listed,
        total=total,
        is_unknown=is_unknown,
        similar=get_close_matches(str(name).lower()[:200], known) if is_unknown else [],
        number=number,
        pages=ceil(total / PAGE),
    )
