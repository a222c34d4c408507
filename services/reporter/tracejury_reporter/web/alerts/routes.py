"""Open and recent alerts."""

from fastapi import APIRouter, Response

from tracejury_reporter.alerts.listing import list_alerts
from tracejury_reporter.web.page import Page
from tracejury_reporter.web.trends.window import RunWindow

LISTED = 30

router = APIRouter()


@router.get("/alerts")
def show_alerts(page: Page, window: RunWindow) -> Response:
    with page.db.read() as connection:
        found = list_alerts(connection, page.scope, window.first, window.last, page.language, LISTED + 1)
    return page.render("alerts/list.html", window=window, alerts=found[:LISTED], has_more=len(found) > LISTED)
