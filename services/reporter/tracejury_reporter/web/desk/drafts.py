"""The drafts of golden sets, and publishing one."""

from dataclasses import asdict
from typing import Annotated

from fastapi import APIRouter, Form, Response

from tracejury_reporter.review.cases import Cells
from tracejury_reporter.review.drafts import drafted_counts, load_draft, publish_draft
from tracejury_reporter.review.refusals import ActionRefused
from tracejury_reporter.web.page import Page, Visit

router = APIRouter()


@router.get("/review/draft")
def show_drafts(page: Page) -> Response:
    return _render(page)


@router.post("/review/draft")
def publish(
    page: Page, set_name: Annotated[str, Form(alias="set")], code: Annotated[str, Form()]
) -> Response:
    try:
        with page.db.write() as connection:
            published = publish_draft(connection, set_name, code, page.reviewer)
    except ActionRefused as refusal:
        return _render(page, 409, fault=refusal.worded(page.language))
    return _render(page, published=published)


def _render(page: Visit, status: int = 200, fault: str | None = None, published: object = None) -> Response:
    with page.db.read() as connection:
        drafts = [load_draft(connection, name) for name in drafted_counts(connection)]
    return page.render(
        "desk/drafts.html",
        status,
        here="/review/draft",
        drafts=[each for each in drafts if each.changes],
        cells=lambda case: {**asdict(Cells.of(case)), "category": page.category(case.category or "")},
        fault=fault,
        published=published,
    )
