"""Comparing two runs, and the ledger. Looking adds nothing to the ledger: `tracejury compare` does."""

from functools import partial
from itertools import zip_longest
from typing import Annotated

import sqlalchemy as sa
from fastapi import APIRouter, HTTPException, Query, Response

from tracejury.db.queries import turns
from tracejury.db.queries.attempts import find_runs
from tracejury.db.tables.attempts import result_runs
from tracejury.db.tables.ledger import ledger
from tracejury.errors import BadInput
from tracejury_reporter.experiments.choosing import choose_pair
from tracejury_reporter.experiments.ledger import entries, load_entry
from tracejury_reporter.trends.cases import questions_of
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
    no_regressions: bool = False,
) -> Response:
    """`a` and `b` are run ids or labels, as on the command line. Unlike runs pair what they share."""
    from tracejury_reporter.experiments.comparison import compare  # SciPy is slow to import

    made, refusal = None, None
    terms = {"target": target, "margin": margin, "no_regressions": no_regressions or None}
    with page.db.read() as connection:
        if a and b:
            compared = partial(compare, connection, page.settings, a, b, None, target, margin)
            try:
                made = compared(shared=not _are_alike(connection, a, b), no_regressions=no_regressions)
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
        questions = questions_of(connection, made.b.run.set_name, made.b.run.version) if made else {}
        if shown and both and shown.case_id not in questions:
            asked = (turns.load(connection, each) for each in both.b.trace_ids or both.a.trace_ids)
            questions[shown.case_id] = [each.question for each in asked if each]
    return page.render(
        "trends/compare.html",
        400 if refusal else 200,
        runs=runs[::-1],
        sides=chosen,
        address=page.url("/compare", **chosen, **terms),
        terms={name: value for name, value in terms.items() if value not in (None, "")},
        questions=questions,
        missing=case if made and not shown else None,
        refusal=refusal,
        made=made and made.summary(),
        differing=differing,
        case=shown,
        both=both,
        steps=list(zip_longest(both.a.steps or (), both.b.steps or ())) if both else [],
    )


def _are_alike(connection: sa.Connection, a: str, b: str) -> bool:
    try:
        choose_pair(connection, a, b)
    except BadInput:
        return False
    return True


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
