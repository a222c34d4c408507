"""One answer under review. The whole page is one form, so that no button loses what was typed elsewhere.

Every button saves the notes, the category and the owner. Only accepting saves the case.
"""

from dataclasses import asdict, fields

import sqlalchemy as sa
from fastapi import APIRouter, HTTPException, Response

from tracejury.db.queries import golden
from tracejury.erasure.rereading import read_again
from tracejury.errors import TracejuryError
from tracejury.masking import TOKEN
from tracejury_reporter.digest.scope import item_path
from tracejury_reporter.review import calibration, decisions
from tracejury_reporter.review.cases import Cells
from tracejury_reporter.review.filing import FIRST_SET, last_used_set
from tracejury_reporter.review.item import Item
from tracejury_reporter.review.refusals import NotReadAgain
from tracejury_reporter.web import forms
from tracejury_reporter.web.desk.outcome import outcome
from tracejury_reporter.web.desk.queue import Chosen, Position, carried
from tracejury_reporter.web.forms import Edits, Sent
from tracejury_reporter.web.page import Page, Visit

_CASE = (*(each.name for each in fields(Cells)), "set")
_TRIAGE = ("category", "owner")
_NOTE = "note:"
_ON_A_VERDICT = ("passes", "fails", "note", "propose")

router = APIRouter()


# Ids in Unity Catalog hold slashes.
@router.get("/review/{trace_id:path}")
def show_item(page: Page, trace_id: str, filters: Chosen, at: Position = 0, done: str = "") -> Response:
    if not trace_id:
        return page.redirect("/review", **carried(filters))
    with page.db.read() as connection:
        item, sets = page.item(connection, trace_id), golden.set_names(connection)
        stored = _shared(item) | _own(connection, page, item, sets)
        edits = forms.kept(connection, page, trace_id).beyond(stored)
        before = outcome(connection, page, filters)
    if item.scope.experiment in page.experiments:
        page.choose(item.scope.experiment)
    form, refusal = stored | edits.typed, edits.refusal
    conflict = forms.status_of(refusal) == 409
    return page.render(
        "desk/item.html",
        forms.status_of(refusal),
        here=page.url(item_path(trace_id), **carried(filters), at=at or None),
        item=item,
        form=form,
        # A conflict shows the other's work, so what is sent from there may replace it.
        seen=(Edits() if conflict else edits).stamps_over(stored),
        unsaved=bool(edits.typed),
        refusal=refusal,
        conflict=conflict,
        theirs=asdict(item.cells) if item.filed else {},
        before=before,
        done=done,
        pieces=item.pieces,
        tokens={name: sorted({each[0] for each in TOKEN.finditer(form[name])}) for name in _CASE},
        graders=decisions.graders(item),
        teachable=[each for each in item.verdicts if calibration.can_propose(item, each, page.reviewer)],
        owners=sorted(item.scope.categories.owners, key=str.casefold),
        sets=sets,
        carried=carried(filters),
        at=at,
    )


@router.post("/review/{trace_id:path}")
def act(page: Page, trace_id: str, filters: Chosen, sent: Sent, at: Position = 0) -> Response:
    action, _, scorer = sent.get("action", "").partition(":")
    if action not in (*decisions.ACTIONS, *_ON_A_VERDICT, "revert", "reread"):
        raise HTTPException(400)
    edits = Edits.of(sent, lambda name: name in (*_CASE, *_TRIAGE) or name.startswith(_NOTE))
    place = {**carried(filters), "at": at or None, "experiment": page.request.query_params.get("experiment")}

    def unsaved(connection: sa.Connection, saved: list[str]) -> Edits:
        if not edits.seen:  # a lone button, which knows nothing of what was typed
            return forms.kept(connection, page, trace_id)
        mask, left = page.runtime.masker.text, edits.without(saved)
        typed = {name: text if name in _CASE else mask(text) for name, text in left.typed.items()}
        return left.model_copy(update={"typed": typed})

    def change(connection: sa.Connection) -> str:
        if action == "reread":
            if problem:
                raise NotReadAgain(problem)
            forms.keep(connection, page, trace_id, unsaved(connection, []))
            return page.url(item_path(trace_id), **place, done=action)
        item = page.item(connection, trace_id)
        # Dropping what is not saved concerns the case and the triage beside it. Notes are saved as ever.
        dropped = [*_CASE, *_TRIAGE] if action == "revert" else []
        saved = [*dropped, *_apply(connection, page, item, edits.without(dropped), sent)]
        forms.keep(connection, page, trace_id, unsaved(connection, saved))
        if action in ("accept", "turn_down"):
            return page.url("/review/next", **place, after=trace_id, decided=trace_id)
        if sent.get("onward") == "draft":
            return page.url("/review/draft", decided=trace_id)
        part = f"verdict-{scorer}" if scorer else "decision"
        return f"{page.url(item_path(trace_id), **place, done=action)}#{part}"

    back = page.url(item_path(trace_id), **place)
    # Before the transaction, so that no lock waits on MLflow.
    problem = _read_again(page, trace_id) if action == "reread" and not sent.get("interrupted") else None
    return forms.submit(page, sent, trace_id, back, change, lambda connection: unsaved(connection, []))


def _read_again(page: Visit, trace_id: str) -> str | None:
    """Why it could not be done, if so."""
    try:
        read_again(page.db, page.runtime.store, page.settings, page.runtime.masker, trace_id)
    except TracejuryError as problem:
        return page.translated(str(problem))
    return None


def _apply(
    connection: sa.Connection, page: Visit, item: Item, edits: Edits, sent: dict[str, str]
) -> list[str]:
    """Does what the button says, and returns the fields that are saved."""
    (action, _, chosen), reviewer = sent["action"].partition(":"), page.reviewer
    saved = [*_TRIAGE, *(_CASE if action == "accept" else ())]
    said = {
        each.scorer: (each.passed, each.note or "") for each in item.opinions if each.reviewer == reviewer
    }
    judging = action in ("passes", "fails")
    if judging:
        said[chosen] = (action == "passes", said.get(chosen, (None, ""))[1])
    for scorer, (passed, note) in said.items():
        if (judging and scorer == chosen) or _NOTE + scorer in edits.typed:
            decisions.judge(connection, item, scorer, reviewer, passed, edits.typed.get(_NOTE + scorer, note))
            saved.append(_NOTE + scorer)
    # A lone button has no stamps, and names the revision that it was shown with.
    stale = edits.is_stale(_shared(item)) or sent.get("revision", str(item.revision)) != str(item.revision)
    decision = action if action in decisions.ACTIONS else "assign"
    decisions.decide(
        connection, item, decision, reviewer, edits.typed, stale, sent.get("set", "").strip() or None
    )
    if action == "propose":
        calibration.propose(connection, page.item(connection, item.entry.trace_id), chosen, reviewer)
    return saved


def _shared(item: Item) -> dict[str, str]:
    """What any reviewer can change."""
    return {**item.form, "status": item.entry.status}


def _own(connection: sa.Connection, page: Visit, item: Item, sets: list[str]) -> dict[str, str]:
    """This reviewer's notes, and the set that they are offered. Among several, none is guessed."""
    offered = last_used_set(connection, item.scope.experiment.id, page.reviewer) if sets[1:] else None
    notes = {_NOTE + each.scorer: each.note or "" for each in item.opinions if each.reviewer == page.reviewer}
    return {**notes, "set": offered or ("" if sets[1:] else sets[0] if sets else FIRST_SET)}
