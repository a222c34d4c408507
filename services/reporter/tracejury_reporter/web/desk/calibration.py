"""Judges' examples: what a replay showed, and adopting or discarding one."""

from typing import Annotated, Literal

from fastapi import APIRouter, Form, Response

from tracejury_reporter.agreement import ENOUGH
from tracejury_reporter.review import calibration
from tracejury_reporter.review.item import load_item
from tracejury_reporter.web.page import Page

router = APIRouter()


@router.get("/review/calibration")
def show_examples(page: Page) -> Response:
    with page.db.read() as connection:
        proposals = calibration.standing_proposals(connection)
        stale = {each.id for each in proposals if calibration.is_stale(connection, each)}
    return page.render("desk/calibration.html", proposals=proposals, stale=stale, enough=ENOUGH)


@router.post("/review/calibration/{example_id}")
def decide(
    page: Page, example_id: int, action: Annotated[Literal["adopt", "discard", "replay"], Form()]
) -> Response:
    with page.db.write() as connection:
        if action == "replay":
            proposal = calibration.load_proposal(connection, example_id)
            item = load_item(connection, page.settings, page.runtime.masker, proposal.trace_id)
            calibration.propose(connection, item, proposal.scorer, proposal.proposed_by)
        elif action == "adopt":
            calibration.adopt(connection, example_id, page.reviewer)
        else:
            calibration.discard(connection, example_id, page.reviewer)
    return page.redirect("/review/calibration")
