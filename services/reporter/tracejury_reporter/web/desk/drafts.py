"""The drafts of golden sets, and publishing one."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Annotated

import sqlalchemy as sa
from fastapi import APIRouter, Form, Query, Response

from tracejury.db.tables.reviews import reviews
from tracejury.golden.cases import Case
from tracejury_reporter.review.cases import Cells
from tracejury_reporter.review.drafts import drafted_counts, load_draft, publish_draft, published_draft
from tracejury_reporter.review.queue import Filters
from tracejury_reporter.web import forms
from tracejury_reporter.web.desk.outcome import outcome
from tracejury_reporter.web.forms import Sent
from tracejury_reporter.web.page import Page

PATH = "/review/draft"

router = APIRouter()


@router.get(PATH)
def show_drafts(
    page: Page, set_name: Annotated[str, Query(alias="set")] = "", published: str = ""
) -> Response:
    def cells(turns: Sequence[Case]) -> dict[str, str]:
        return {**asdict(Cells.of(turns)), "category": page.category(turns[-1].category or "")}

    with page.db.read() as connection:
        drafts = {name: load_draft(connection, name) for name in drafted_counts(connection)}
        cases = {name: each.cases for name, each in drafts.items()}
        origins = {turns[-1].origin for listed in cases.values() for _, turns in listed}
        origin = "trace " + reviews.c.trace_id
        found = sa.select(origin.label("origin"), reviews.c.trace_id, reviews.c.revision).where(
            origin.in_(origins)
        )
        reviewed = {row.origin: row for row in connection.execute(found)}
        refusal, before = forms.kept(connection, page, PATH).refusal, outcome(connection, page, Filters())
        version = published_draft(connection, set_name, published) if published else None
    return page.render(
        "desk/drafts.html",
        forms.status_of(refusal),
        here=PATH,
        drafts=[(each, cases[name]) for name, each in drafts.items() if cases[name]],
        cells=cells,
        reviewed=reviewed,
        refusal=refusal,
        before=before,
        published=version,
    )


@router.post(PATH)
def publish(
    page: Page, sent: Sent, set_name: Annotated[str, Form(alias="set")], code: Annotated[str, Form()]
) -> Response:
    def change(connection: sa.Connection) -> str:
        publish_draft(connection, set_name, code, page.reviewer)
        return page.url(PATH, set=set_name, published=code)

    return forms.submit(page, sent, PATH, PATH, change)
