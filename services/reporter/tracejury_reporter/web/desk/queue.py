"""The queue, and stepping through it."""

from dataclasses import asdict
from typing import Annotated

from fastapi import APIRouter, Depends, Query, Response

from tracejury_reporter.digest.scope import item_path
from tracejury_reporter.review.queue import DISLIKE_DAYS, FAILURE_DAYS, NEWEST, Filters, queue
from tracejury_reporter.review.reviews import ReviewStatus
from tracejury_reporter.web.desk.outcome import outcome
from tracejury_reporter.web.page import Page

PER_PAGE = 50

router = APIRouter()


def _filters(
    page: Page,
    status: ReviewStatus = ReviewStatus.OPEN,
    day: str = "",
    scorer: str = "",
    category: str = "",
    owner: str = "",
    left_out: bool = False,
) -> Filters:
    chosen = page.day(day) if day else None
    return Filters(status, chosen, scorer or None, category or None, owner or None, left_out)


Chosen = Annotated[Filters, Depends(_filters)]
Position = Annotated[int, Query(ge=0)]


def carried(filters: Filters) -> dict[str, object]:
    """The filters as a query, so that they last from one item to the next."""
    return {name: value for name, value in asdict(filters).items() if value and value != ReviewStatus.OPEN}


@router.get("/review")
def show_queue(page: Page, filters: Chosen, start: Position = 0) -> Response:
    scope = page.scope
    with page.db.read() as connection:
        found, before = queue(connection, scope, filters), outcome(connection, page, filters)
    entries = found.entries
    start = start if start < len(entries) else 0
    scorers = {name for each in entries for name in each.failed} | {filters.scorer}
    owners = scope.categories.owners | {name for each in entries for name in each.owners} | {filters.owner}
    return page.render(
        "desk/queue.html",
        shown=entries[start : start + PER_PAGE],
        total=len(entries),
        cut=found.cut and NEWEST,
        days={"dislikes": DISLIKE_DAYS, "failures": FAILURE_DAYS},
        start=start,
        per_page=PER_PAGE,
        filters=filters,
        carried=carried(filters),
        scorers=sorted(filter(None, scorers)),
        categories=list(scope.categories.table),
        owners=sorted(filter(None, owners), key=str.casefold),
        left_out=len(found.left_out),
        before=before,
    )


@router.get("/review/next")
def step(
    page: Page, filters: Chosen, after: str = "", at: Position = 0, back: bool = False, decided: str = ""
) -> Response:
    """An item that was decided has left the queue, and the next one has taken its position `at`."""
    scope = page.scope
    with page.db.read() as connection:
        ids = [each.trace_id for each in queue(connection, scope, filters).entries]
    present = after in ids
    at = ids.index(after) if present else at
    at += -1 if back else present
    if 0 <= at < len(ids):
        return page.redirect(item_path(ids[at]), **carried(filters), at=at or None, decided=decided)
    return page.redirect("/review", **carried(filters), decided=decided)
