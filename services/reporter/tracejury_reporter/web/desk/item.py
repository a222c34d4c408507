"""One answer under review. The whole page is one form, so that no button loses what was typed elsewhere."""

import zlib
from dataclasses import asdict
from typing import Annotated

import sqlalchemy as sa
from fastapi import APIRouter, Depends, HTTPException, Request, Response

from tracejury.db.queries import golden
from tracejury.errors import BadInput
from tracejury.masking import TOKEN
from tracejury_reporter.digest.scope import item_path
from tracejury_reporter.review import calibration, decisions
from tracejury_reporter.review.cases import FIRST_SET
from tracejury_reporter.review.item import Item, load_item
from tracejury_reporter.review.marks import marked
from tracejury_reporter.review.queue import Filters
from tracejury_reporter.review.refusals import ActionRefused
from tracejury_reporter.web.desk.queue import Chosen, Position, carried
from tracejury_reporter.web.page import Page, Visit

_SAVED = ("revision", "seen", "category", "owner")  # shown as they are stored, once they are

router = APIRouter()


async def _typed(request: Request) -> dict[str, str]:
    return {name: value for name, value in (await request.form()).items() if isinstance(value, str)}


# Ids in Unity Catalog hold slashes.
@router.get("/review/{trace_id:path}")
def show_item(page: Page, trace_id: str, filters: Chosen, at: Position = 0, done: str = "") -> Response:
    if not trace_id:
        return page.redirect("/review", **carried(filters))
    return _render(page, trace_id, filters, at, {}, done=done)


@router.post("/review/{trace_id:path}")
def act(
    page: Page,
    trace_id: str,
    filters: Chosen,
    typed: Annotated[dict[str, str], Depends(_typed)],
    at: Position = 0,
) -> Response:
    action, _, scorer = typed.get("action", "").partition(":")
    try:
        with page.db.write() as connection:
            item = load_item(connection, page.settings, page.runtime.masker, trace_id)
            _apply(connection, page.reviewer, item, action, scorer, _as_stored(item) | typed)
    except BadInput as problem:
        conflict = isinstance(problem, ActionRefused) and problem.key == "conflict"
        cause = problem.worded(page.language) if isinstance(problem, ActionRefused) else str(problem)
        kept = _changed(typed) if conflict else typed
        return _render(
            page, trace_id, filters, at, kept, 409 if conflict else 422, fault=cause, conflict=conflict
        )
    page.choose(item.scope.experiment)
    if action in ("accept", "turn_down"):
        return page.redirect("/review/next", **carried(filters), after=trace_id, at=at, done=action)
    if action in decisions.ACTIONS:
        unsaved = {name: text for name, text in typed.items() if name not in _SAVED}
        return _render(page, trace_id, filters, at, unsaved, saved=action)
    typed.pop(f"note:{scorer}", None)  # shown as it is stored, which is masked
    return _render(page, trace_id, filters, at, typed)


def _apply(
    connection: sa.Connection, reviewer: str, item: Item, action: str, scorer: str, typed: dict[str, str]
) -> None:
    opinion = item.opinion(scorer, reviewer)
    note = typed.get(f"note:{scorer}", (opinion and opinion.note) or "")
    if action in ("passes", "fails"):
        decisions.judge(connection, item, scorer, reviewer, action == "passes", note)
    elif action == "propose":
        if opinion and note != (opinion.note or ""):  # typed, but not saved yet
            decisions.judge(connection, item, scorer, reviewer, opinion.passed, note)
            item = load_item(connection, item.scope.settings, item.scope.masker, item.entry.trace_id)
        calibration.propose(connection, item, scorer, reviewer)
    elif action in decisions.ACTIONS and typed["revision"].isdecimal():
        revision, set_name = int(typed["revision"][:9]), typed["set"].strip() or None
        decisions.decide(connection, item, action, reviewer, revision, typed, set_name)
    else:
        raise HTTPException(400)


def _as_stored(item: Item) -> dict[str, str]:
    seen = " ".join(_stamp(*each) for each in item.form.items())
    return {**item.form, "seen": seen, "revision": str(item.revision), "set": ""}


def _changed(typed: dict[str, str]) -> dict[str, str]:
    """Only the fields that this reviewer touched. In the rest, another's work stands."""
    seen = typed.get("seen", "").split()
    return {
        name: text
        for name, text in typed.items()
        if name not in ("revision", "seen") and _stamp(name, text) not in seen
    }


def _stamp(name: str, text: str) -> str:
    return f"{zlib.crc32(' '.join([name, *text.split()]).encode(errors='replace')):x}"


def _render(
    page: Visit,
    trace_id: str,
    filters: Filters,
    at: int,
    typed: dict[str, str],
    status: int = 200,
    **said: object,
) -> Response:
    with page.db.read() as connection:
        item = load_item(connection, page.settings, page.runtime.masker, trace_id)
        sets = golden.set_names(connection)
    if item.scope.experiment in page.experiments:
        page.choose(item.scope.experiment)
    form, query = _as_stored(item) | typed, {**carried(filters), "at": at or None}
    unsaid = dict.fromkeys(("fault", "conflict", "done", "saved"))
    return page.render(
        "desk/item.html",
        status,
        here=page.url(item_path(trace_id), **query),
        item=item,
        form=form,
        unsaved=bool(_changed(form).keys() & item.form.keys()),
        theirs=item.filed and asdict(item.cells),
        pieces=marked(item.turn.answer, item.figures) if item.turn else [],
        tokens=list(dict.fromkeys(each[0] for each in TOKEN.finditer(form["question"]))),
        graders=decisions.graders(item),
        teachable=[each for each in item.verdicts if calibration.can_propose(item, each, page.reviewer)],
        sets=sets,
        first_set=FIRST_SET,
        owners=sorted(item.scope.categories.owners, key=str.casefold),
        carried=carried(filters),
        at=at,
        **unsaid | said,
    )
