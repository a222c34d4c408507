"""Signing in and out, the language and theme, and static files."""

import re
from typing import Annotated
from urllib.parse import urlencode

from fastapi import APIRouter, Form, HTTPException, Query, Response
from fastapi.responses import FileResponse, RedirectResponse

from tracejury.catalog import LANGUAGES
from tracejury_reporter.review.reviews import reviewer_name
from tracejury_reporter.web.access import SESSION_COOKIE, SESSION_SECONDS
from tracejury_reporter.web.forms import Sent
from tracejury_reporter.web.page import THEMES, Page
from tracejury_reporter.web.rendering import static_files

# Browsers read "//host" and "/\host" as other sites, and drop tabs and line breaks before they look.
_OWN_PATH = re.compile(r"/(?![/\\])[^\s\\]*")
Field = Annotated[str, Form()]
_OWN_FIELDS = ("form_key", "token", "name", "onward")

router = APIRouter()


def _own(path: str) -> str:
    return path if _OWN_PATH.fullmatch(path) and path.isprintable() else "/"


def carried_from(path: str, sent: dict[str, str]) -> dict[str, str]:
    """The fields that put a form of the desk back in its page. Other forms hold nothing to lose."""
    held = {name: text for name, text in sent.items() if name not in _OWN_FIELDS}
    return {**held, "interrupted": "1"} if held and path.startswith("/review/") else {}


@router.get("/sign-in")
def sign_in_form(
    page: Page,
    token: str | None = None,
    name: str = "",
    onward: Annotated[str, Query(alias="next")] = "/",
    stale: bool = False,
) -> Response:
    if token is None:
        known = page.visitor.name if page.visitor else ""
        return sign_in_page(page, onward, known, "stale_link" if stale else None, 200, {})
    # Right or wrong, a redirect takes the token out of the address bar.
    if page.access.is_token(token) and reviewer_name(name):
        return _admit(page, name, onward, 303)
    return RedirectResponse(f"/sign-in?{urlencode({'next': _own(onward), 'stale': 1})}", 303)


@router.post("/sign-in")
def sign_in(page: Page, sent: Sent, token: Field = "", name: Field = "", onward: Field = "/") -> Response:
    carried = carried_from(onward, sent)
    if not (_renaming(page) or page.access.is_token(token)):
        return sign_in_page(page, onward, name, "wrong_token", 401, carried)
    if not reviewer_name(name):
        return sign_in_page(page, onward, name, "no_name", 400, carried)
    # With 307 the browser posts the carried form on to its own page.
    return _admit(page, name, onward, 307 if carried and "interrupted" in sent else 303)


def _renaming(page: Page) -> bool:
    return page.visitor is not None and page.visitor.by == "session"


def sign_in_page(
    page: Page, onward: str, name: str, fault: str | None, status: int, carried: dict[str, str]
) -> Response:
    shown = {"onward": _own(onward), "name": name, "fault": fault, "renaming": _renaming(page)}
    return page.render("sign_in.html", status, carried=carried, **shown)


def _admit(page: Page, name: str, onward: str, status: int) -> Response:
    response = RedirectResponse(_own(onward), status)
    page.access.end_session(page.request)
    page.remember(response, "session", page.access.begin_session(reviewer_name(name)), SESSION_SECONDS)
    return response


@router.post("/sign-out")
def sign_out(page: Page) -> Response:
    page.access.end_session(page.request)
    response = RedirectResponse("/sign-in", 303)
    response.delete_cookie(SESSION_COOKIE)
    return response


@router.get("/preferences")
def preferences(
    page: Page, language: str = "", theme: str = "", onward: Annotated[str, Query(alias="next")] = "/"
) -> Response:
    response = RedirectResponse(_own(onward), 303)
    if language in LANGUAGES:
        page.remember(response, "language", language)
    if theme in (*THEMES, "auto"):
        page.remember(response, "theme", theme)
    return response


@router.get("/static/{name:path}")
def static(name: str) -> Response:
    if name not in static_files():
        raise HTTPException(404)
    return FileResponse(
        static_files()[name], headers={"Cache-Control": "public, max-age=31536000, immutable"}
    )
