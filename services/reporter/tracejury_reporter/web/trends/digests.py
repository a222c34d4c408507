"""Each day's digest, where Slack's links land."""

from datetime import timedelta

import sqlalchemy as sa
from fastapi import APIRouter, Response

from tracejury.days import parse_day, today
from tracejury.db.tables.digests import digests
from tracejury_reporter.delivery import editions
from tracejury_reporter.digest.build import build_digest
from tracejury_reporter.digest.outline import outline
from tracejury_reporter.trends.period import thumbs_by_day
from tracejury_reporter.trends.rollup import figures_by_day
from tracejury_reporter.web.page import Page
from tracejury_reporter.web.trends.window import TraceWindow

LISTED = 50  # of the lists that need not be complete
router = APIRouter()


@router.get("/digests")
def days(page: Page, window: TraceWindow) -> Response:
    selection = window.selection
    issued = sa.select(digests.c.day, digests.c.final, digests.c.slack).where(
        digests.c.experiment_id == selection.experiment_id, digests.c.day.between(window.first, window.last)
    )
    with page.db.read() as connection:
        figures, thumbs = figures_by_day(connection, selection), thumbs_by_day(connection, selection)
        latest = {row.day: row for row in connection.execute(issued.order_by(digests.c.final))}
    rows = [
        (day, figures[day], thumbs[day], latest.get(day))
        for day in reversed(selection.days)
        if figures[day].found or sum(thumbs[day]) or day in latest
    ]
    return page.render("trends/digests.html", window=window, rows=rows)


@router.get("/digests/{date}")
def digest(page: Page, date: str) -> Response:
    """A final edition as it was sent. Until there is one, the day as it stands."""
    day, scope = parse_day(date, page.settings.zone), page.scope
    with page.db.read() as connection:
        edition = editions.latest(connection, scope.experiment.id, day)
        issued = editions.content(connection, edition) if edition and edition.final else None
        shown = issued or build_digest(connection, scope, day)
    return page.render(
        "trends/digest.html",
        day=day,
        partial=shown.partial,
        outline=outline(shown, page.language, own_pages=True),
        issued_at=edition.issued_at if edition and issued else None,
        earlier=day - timedelta(days=1),
        later=day + timedelta(days=1) if day < today(page.settings.zone) else None,
        listed=LISTED,
    )
