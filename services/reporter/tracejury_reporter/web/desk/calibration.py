"""Judges' examples: what a replay showed, and adopting, discarding or withdrawing one."""

from typing import Annotated, Literal

import sqlalchemy as sa
from fastapi import APIRouter, Form, Response

from tracejury_reporter.agreement import ENOUGH
from tracejury_reporter.review import calibration
from tracejury_reporter.web import forms
from tracejury_reporter.web.forms import Sent
from tracejury_reporter.web.page import Page

PATH = "/review/calibration"
_DECISIONS = {"adopt": calibration.adopt, "discard": calibration.discard, "withdraw": calibration.withdraw}

router = APIRouter()


@router.get(PATH)
def show_examples(page: Page) -> Response:
    experiment_id = page.experiment.id
    with page.db.read() as connection:
        proposals = calibration.proposals(connection, experiment_id)
        past = calibration.proposals(connection, experiment_id, past=True)
        stale = {each.id for each in proposals if calibration.is_stale(connection, each)}
        refusal = forms.kept(connection, page, PATH).refusal
    return page.render(
        "desk/calibration.html",
        forms.status_of(refusal),
        here=page.url(PATH),
        proposals=proposals,
        past=past,
        stale=stale,
        refusal=refusal,
        enough=ENOUGH,
    )


@router.post(PATH + "/{example_id}")
def decide(
    page: Page,
    sent: Sent,
    example_id: int,
    action: Annotated[Literal["adopt", "discard", "withdraw", "replay"], Form()],
) -> Response:
    with page.db.read() as connection:
        trace_id = calibration.load_proposal(connection, example_id).trace_id
        page.choose(page.item(connection, trace_id).scope.experiment)
    here = page.url(PATH)

    def change(connection: sa.Connection) -> str:
        if action == "replay":
            proposal = calibration.load_proposal(connection, example_id)
            calibration.replay_again(connection, page.item(connection, trace_id), proposal)
            return here
        _DECISIONS[action](connection, example_id, page.reviewer)
        return f"{here}#example-{example_id}"

    return forms.submit(page, sent, PATH, here, change)
