"""Audits: drawing a sample, ruling on its answers blind, and the corrected rates."""

import time
from typing import Annotated, Literal

import sqlalchemy as sa
from fastapi import APIRouter, Form, Response

from tracejury.erasure.rereading import read_again
from tracejury.errors import TracejuryError
from tracejury_reporter.review.audit import drawing, ruling
from tracejury_reporter.review.audit.results import latest_audits
from tracejury_reporter.review.audit.sample import MAX_SIZE, USUAL_SIZE, audit_row
from tracejury_reporter.review.refusals import ActionRefused, NotReadAgain
from tracejury_reporter.web import forms
from tracejury_reporter.web.forms import Edits, Sent
from tracejury_reporter.web.page import Page, Visit

PATH = "/review/audit"
_FIELDS = {"scorer": "", "since": "", "until": "", "size": str(USUAL_SIZE)}

router = APIRouter()


@router.get(PATH)
def show_audits(page: Page, existing: int | None = None) -> Response:
    scope = page.scope
    with page.db.read() as connection:
        audits, scorers = latest_audits(connection, scope.experiment.id), drawing.auditable(connection, scope)
        edits = forms.kept(connection, page, PATH)
    return page.render(
        "desk/audits.html",
        forms.status_of(edits.refusal),
        here=page.url(PATH),
        audits=audits,
        scorers=scorers,
        form=_FIELDS | (edits.typed if edits.refusal else {}),
        refusal=edits.refusal,
        existing=existing,
        most=MAX_SIZE,
    )


@router.post(PATH + "/draw")
def draw(page: Page, sent: Sent) -> Response:
    scope, typed = page.scope, {name: sent.get(name, usual).strip()[:100] for name, usual in _FIELDS.items()}
    drawn: drawing.Draw | ActionRefused
    try:
        since, until = (page.day(typed[name]) if typed[name] else None for name in ("since", "until"))
        with page.db.read() as connection:
            drawn = drawing.draw(connection, scope, typed["scorer"], since, until, _size(typed["size"]))
    except ActionRefused as refusal:
        drawn = refusal

    def change(connection: sa.Connection) -> str:
        if isinstance(drawn, ActionRefused):
            raise drawn
        number, is_new = drawing.save(connection, drawn, page.reviewer)
        return page.url(PATH, existing=None if is_new else number)

    return forms.submit(page, sent, PATH, page.url(PATH), change, lambda _: Edits(typed=typed))


@router.post(PATH + "/{number}")
def continue_audit(
    page: Page, sent: Sent, number: int, action: Annotated[Literal["next", "enlarge"], Form()]
) -> Response:
    _choose_experiment(page, number)

    def change(connection: sa.Connection) -> str:
        if action == "next":
            return _next(connection, page, number)
        drawing.enlarge(connection, number, _size(sent.get("size", "")))
        return f"{page.url(PATH)}#audit-{number}"

    return forms.submit(page, sent, PATH, page.url(PATH), change)


@router.get(PATH + "/{number}/{position}")
def show_item(page: Page, number: int, position: int, after: int | None = None) -> Response:
    _choose_experiment(page, number)
    with page.db.read() as connection:
        (item,) = ruling.blind_items(connection, number, page.reviewer, position)
        refusal = forms.kept(connection, page, f"{PATH}/{number}").refusal
    return page.render(
        "desk/audit_item.html",
        forms.status_of(refusal),
        here=page.url(f"{PATH}/{number}/{position}"),
        item=item,
        previous=after and page.url(f"{PATH}/{number}/{after}"),
        refusal=refusal,
    )


@router.post(PATH + "/{number}/{position}")
def rule(
    page: Page,
    sent: Sent,
    number: int,
    position: int,
    action: Annotated[Literal["pass", "fail", "skip", "reread"], Form()],
) -> Response:
    _choose_experiment(page, number)
    here = page.url(f"{PATH}/{number}/{position}")
    with page.db.read() as connection:
        trace_id = ruling.drawn_at(connection, number, position).trace_id
    # Before the transaction, so that no lock waits on MLflow.
    problem = _read_again(page, trace_id) if action == "reread" and not sent.get("interrupted") else None

    def change(connection: sa.Connection) -> str:
        if problem:
            raise NotReadAgain(problem)
        if action == "reread":
            return here
        ruling.rule(connection, number, position, page.reviewer, action)
        return _next(connection, page, number, after=position)

    return forms.submit(page, sent, f"{PATH}/{number}", here, change)


def _next(connection: sa.Connection, page: Visit, number: int, after: int | None = None) -> str:
    if position := ruling.take_next(connection, number, page.reviewer, time.time()):
        return page.url(f"{PATH}/{number}/{position}", after=after)
    return f"{page.url(PATH)}#audit-{number}"


def _choose_experiment(page: Visit, number: int) -> None:
    with page.db.read() as connection:
        experiment_id = audit_row(connection, number).experiment_id
    page.choose(next(each for each in page.experiments if each.id == experiment_id))


def _read_again(page: Visit, trace_id: str) -> str | None:
    """Why it could not be done, if so."""
    try:
        read_again(page.db, page.runtime.store, page.settings, page.runtime.masker, trace_id)
    except TracejuryError as problem:
        return str(problem).replace(trace_id, "…")
    return None


def _size(typed: str) -> int:
    """0, which is refused, for what is no number."""
    digits = typed.strip().replace(",", "")
    return int(digits) if digits.isdecimal() and len(digits) < 10 else 0
