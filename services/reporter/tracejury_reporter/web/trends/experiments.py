"""Comparing two runs, and the ledger. Looking adds nothing to the ledger: `tracejury compare` does."""

from itertools import zip_longest
from typing import Annotated

import sqlalchemy as sa
from fastapi import APIRouter, HTTPException, Query, Response

from tracejury.db.queries.attempts import find_runs
from tracejury.db.tables.attempts import result_runs
from tracejury.db.tables.ledger import ledger
from tracejury.errors import BadInput
from tracejury_reporter.experiments.ledger import entries, load_entry
from tracejury_reporter.web.page import Page

OFFERED = 200  # runs in the form's lists
ENTRIES = 50  # on a page of the ledger
router = APIRouter()


@router.get("/compare")
def comparison(
    page: Page,
    a: str = "",
    b: str = "",
    case: str | None = None,
    target: str | None = None,
    margin: Annotated[float | None, Query(ge=0, lt=1)] = None,
) -> Response:
    """`a` and `b` are run ids or labels, as on the command line."""
    from tracejury_reporter.experiments.comparison import compare  # SciPy is slow to import

    made, refusal = None, None
    with page.db.read() as connection:
        try:
            made = compare(connection, page.settings, a, b, None, target, margin) if a and b else None
        except BadInput as error:
            refusal = str(error)
        chosen = {"a": made.a.run.id, "b": made.b.run.id} if made else {"a": a, "b": b}
        run = result_runs.c
        latest = sa.select(run.id).order_by(run.created_at.desc()).limit(OFFERED)
        runs = find_runs(
            connection, run.finished_at.is_not(None), run.id.in_(latest) | run.id.in_(chosen.values())
        )
        differing = made.differing if made else []
        shown = next((each for each in differing if case in (None, each.case_id)), None)
        both = shown.trajectories(connection) if shown else None
    return page.render(
        "trends/compare.html",
        400 if refusal else 200,
        runs=runs[::-1],
        sides=chosen,
        address=page.url("/compare", **chosen, target=target, margin=margin),
        refusal=refusal,
        made=made and made.summary(),
        differing=differing,
        case=shown,
        both=both,
        steps=list(zip_longest(both.a.steps or (), both.b.steps or ())) if both else [],
    )


@router.get("/ledger")
def all_entries(page: Page, before: Annotated[int, Query(ge=1, lt=2**31)] = 2**31 - 1) -> Response:
    latest = sa.select(ledger.c.id).where(ledger.c.id < before).order_by(ledger.c.id.desc()).limit(ENTRIES)
    with page.db.read() as connection:
        listed = entries(connection, ledger.c.id.in_(latest.correlate(None)))
    return page.render("trends/ledger.html", entries=listed[::-1])


@router.get("/ledger/{number}")
def one_entry(page: Page, number: int) -> Response:
    with page.db.read() as connection:
        try:
            entry = load_entry(connection, number)
        except BadInput:
            raise HTTPException(404) from None
    return page.render("trends/entry.html", entry=entry, made=entry.comparison)
