"""Each day's digest, where Slack's links land."""

from datetime import timedelta
from typing import Literal

import sqlalchemy as sa
from fastapi import APIRouter, Response

from tracejury.days import today
from tracejury.db.states import Reason
from tracejury.db.tables.digests import digests
from tracejury_reporter.delivery import editions
from tracejury_reporter.digest.build import build_digest
from tracejury_reporter.digest.outline import outline
from tracejury_reporter.trends.period import thumbs_by_day
from tracejury_reporter.trends.rollup import figures_by_day
from tracejury_reporter.web.page import Page
from tracejury_reporter.web.trends.revisions import revisions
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
def digest(page: Page, date: str, edition: Literal["issued"] | None = None) -> Response:
    """The day as it stands, with what has changed since its digest was issued; or that edition itself."""
    scope = page.scope
    day = page.day(date)
    with page.db.read() as connection:
        latest = editions.latest(connection, scope.experiment.id, day)
        issued = editions.content(connection, latest) if latest else None
        shown = issued if issued and edition else build_digest(connection, scope, day)
    worded = outline(shown, page.language, own_pages=True)
    as_issued = shown is issued
    changed = (
        revisions(outline(issued, page.language, own_pages=True), worded) if issued and not as_issued else []
    )
    return page.render(
        "trends/digest.html",
        day=day,
        partial=shown.partial,
        outline=worded,
        golden=shown.accounting.skipped[Reason.GOLDEN],
        found=shown.accounting.found,
        edition=latest,
        as_issued=as_issued,
        changed=changed,
        earlier=day - timedelta(days=1),
        later=day + timedelta(days=1) if day < today(page.settings.zone) else None,
        listed=LISTED,
    )
