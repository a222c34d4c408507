"""The trends page, and the traces behind a click on it."""

from math import ceil
from typing import Annotated

from fastapi import APIRouter, Query, Response

from tracejury_reporter.trends.failures import PAGE, Fault, failures
from tracejury_reporter.trends.figures import tools_over
from tracejury_reporter.trends.period import period
from tracejury_reporter.trends.rollup import latest_day
from tracejury_reporter.trends.selection import Stream
from tracejury_reporter.web.page import Page
from tracejury_reporter.web.trends.cards import Cards
from tracejury_reporter.web.trends.window import TraceWindow

MAX_TOOLS = 100
router = APIRouter()


@router.get("/")
def trends(page: Page, window: TraceWindow) -> Response:
    with page.db.read() as connection:
        counted = period(connection, window.selection)
        latest = latest_day(connection, page.experiment.id)
    return page.render(
        "trends/overview.html",
        window=window,
        streams=list(Stream),
        period=counted,
        latest=latest,
        cards=Cards(window, counted),
        tools=list(counted.tools.items())[:MAX_TOOLS],
        all_tools=tools_over(counted.tools.values()),
    )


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
    return page.render(
        "trends/failures.html",
        window=window,
        fault=fault,
        listed=listed,
        total=total,
        number=number,
        pages=ceil(total / PAGE),
    )
