"""The list of problems, and the page on which people act on one."""

from datetime import timedelta
from typing import Annotated, Any

import sqlalchemy as sa
from fastapi import APIRouter, Query, Response

from tracejury.db.queries import golden
from tracejury.errors import BadInput
from tracejury_reporter.problems.decisions import Decisions
from tracejury_reporter.problems.detail import Detail, accept, load_detail
from tracejury_reporter.problems.listing import list_problems
from tracejury_reporter.review.refusals import Conflict
from tracejury_reporter.web import forms
from tracejury_reporter.web.forms import Edits, Sent
from tracejury_reporter.web.page import Page, Visit
from tracejury_reporter.web.trends.window import TraceWindow

LISTED = 100
_FIELDS = ("name", "owner", "guideline")
_TICKED = "example."  # before the trace id, in the name of its checkbox

router = APIRouter()


@router.get("/problems")
def show_problems(
    page: Page, window: TraceWindow, closed_too: Annotated[bool, Query(alias="all")] = False
) -> Response:
    with page.db.read() as connection:
        listing = list_problems(
            connection, page.scope, window.first, window.last, closed_too, LISTED, may_lag=True
        )
    return page.render("problems/list.html", window=window, listing=listing, closed_too=closed_too)


@router.get("/problems/{problem_id}")
def show_problem(page: Page, problem_id: int) -> Response:
    with page.db.read() as connection:
        row = _decisions(connection, page).find(problem_id)
        if row.id != problem_id:
            return page.redirect(f"/problems/{row.id}")
        detail, edits = _detail(connection, page, row), forms.kept(connection, page, f"/problems/{row.id}")
        last = detail.listing.last
        others = list_problems(
            connection, detail.scope, last - timedelta(days=6), last, True, LISTED // 2, may_lag=True
        )
        sets = golden.set_names(connection)
    stored = _form(row)
    return page.render(
        "problems/problem.html",
        forms.status_of(edits.refusal),
        detail=detail,
        problem=detail.problem,
        others=[each for each in others.problems if each.id != row.id],
        sets=sets,
        form=stored | edits.typed,
        seen=edits.stamps_over(stored),
        refusal=edits.refusal,
    )


@router.post("/problems/{problem_id}")
def change_problem(page: Page, sent: Sent, problem_id: int) -> Response:
    path, edits = f"/problems/{problem_id}", Edits.of(sent, lambda name: name in _FIELDS)

    def change(connection: sa.Connection) -> str:
        decisions = _decisions(connection, page)
        row = decisions.find(problem_id)
        match sent.get("action"):
            case "save":
                _save(decisions, row, edits)
            case "resolve":
                decisions.resolve(row.id)
            case "ignore":
                decisions.ignore(row.id)
            case "reopen":
                decisions.reopen(problem_id)
            case "merge" if (into := sent.get("into", "").strip()).isdecimal():
                decisions.merge(row.id, int(into[:20]))
            case "accept":
                ticked = [name.removeprefix(_TICKED) for name in sent if name.startswith(_TICKED)]
                items = [page.item(connection, each) for each in ticked]
                accept(
                    connection, items, row.scorer, page.reviewer, sent.get("guideline", ""), sent.get("set")
                )
            case _:
                raise BadInput(page.t("problems.no_action"))
        forms.keep(connection, page, path, Edits())
        return path

    def unsaved(_connection: sa.Connection) -> Edits:
        masker = page.runtime.masker
        return Edits(typed={name: masker.text(text[:2_000]) for name, text in edits.typed.items()})

    return forms.submit(page, sent, path, path, change, unsaved)


def _save(decisions: Decisions, row: sa.Row[Any], edits: Edits) -> None:
    """Only what was touched, and not over somebody else's unseen change."""
    stored = _form(row)
    typed = edits.beyond(stored).typed
    if edits.is_stale({name: stored[name] for name in typed}):
        raise Conflict(row.changed_by)
    if "name" in typed:
        decisions.rename(row.id, typed["name"])
    if "owner" in typed:
        decisions.assign(row.id, typed["owner"])


def _form(row: sa.Row[Any]) -> dict[str, str]:
    return {"name": row.name or "", "owner": row.owner or "", "guideline": ""}


def _decisions(connection: sa.Connection, page: Visit) -> Decisions:
    return Decisions(connection, page.runtime.masker, page.reviewer, page.language)


def _detail(connection: sa.Connection, page: Visit, row: sa.Row[Any]) -> Detail:
    detail = load_detail(connection, page.runtime.settings, page.runtime.masker, row, may_lag=True)
    page.choose(detail.scope.experiment)
    return detail
