"""Each day's digest, where Slack's links land."""

from datetime import timedelta
from typing import TypeVar

import sqlalchemy as sa
from fastapi import APIRouter, Response

from tracejury.days import parse_day, today
from tracejury.db.tables.digests import digests
from tracejury_reporter.delivery import editions
from tracejury_reporter.digest.build import build_digest
from tracejury_reporter.digest.model import Answer
from tracejury_reporter.digest.outline import outline
from tracejury_reporter.digest.scope import item_path
from tracejury_reporter.trends.period import thumbs_by_day
from tracejury_reporter.trends.rollup import figures_by_day
from tracejury_reporter.web.page import Page
from tracejury_reporter.web.trends.window import TraceWindow

LISTED = 50  # of the lists that need not be complete
_LISTS = ("dislikes", "judge_missed", "judge_doubted", "candidates")
Listed = TypeVar("Listed", bound=Answer)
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
    linked = {name: [_linked(each) for each in getattr(shown, name)] for name in _LISTS}
    return page.render(
        "trends/digest.html",
        day=day,
        partial=shown.partial,
        outline=outline(shown.model_copy(update=linked), page.language),
        issued_at=edition.issued_at if edition and issued else None,
        earlier=day - timedelta(days=1),
        later=day + timedelta(days=1) if day < today(page.settings.zone) else None,
        listed=LISTED,
    )


def _linked(answer: Listed) -> Listed:
    """To our own review page, whatever address the reporter had when the digest was made."""
    return answer.model_copy(update={"review_link": item_path(answer.trace_id)})
