"""Signing in and out, the language and theme, and static files."""

import re
from typing import Annotated
from urllib.parse import urlencode

from fastapi import APIRouter, Form, HTTPException, Query, Response
from fastapi.responses import FileResponse, RedirectResponse

from tracejury.catalog import LANGUAGES
from tracejury_reporter.review.reviews import reviewer_name
from tracejury_reporter.web.access import SESSION_COOKIE, SESSION_SECONDS
from tracejury_reporter.web.page import THEMES, Page
from tracejury_reporter.web.rendering import static_files

# Browsers read "//host" and "/\host" as other sites, and drop tabs and line breaks before they look.
_OWN_PATH = re.compile(r"/(?![/\\])[^\s\\]*")
Field = Annotated[str, Form()]

router = APIRouter()


def _own(path: str) -> str:
    return path if _OWN_PATH.fullmatch(path) and path.isprintable() else "/"


@router.get("/sign-in")
def sign_in_form(
    page: Page,
    token: str | None = None,
    name: str = "",
    onward: Annotated[str, Query(alias="next")] = "/",
    stale: bool = False,
) -> Response:
    if token is None:
        return _form(page, onward, page.visitor.name if page.visitor else "", "stale_link" if stale else None)
    # Right or wrong, a redirect takes the token out of the address bar.
    if page.access.is_token(token) and reviewer_name(name):
        return _admit(page, name, onward)
    return RedirectResponse(f"/sign-in?{urlencode({'next': _own(onward), 'stale': 1})}", 303)


@router.post("/sign-in")
def sign_in(page: Page, token: Field = "", name: Field = "", onward: Field = "/") -> Response:
    if not (_renaming(page) or page.access.is_token(token)):
        return _form(page, onward, name, "wrong_token", 401)
    if not reviewer_name(name):
        return _form(page, onward, name, "no_name", 400)
    return _admit(page, name, onward)


def _renaming(page: Page) -> bool:
    return page.visitor is not None and page.visitor.by == "session"


def _form(page: Page, onward: str, name: str, fault: str | None, status: int = 200) -> Response:
    return page.render(
        "sign_in.html", status, onward=_own(onward), name=name, fault=fault, renaming=_renaming(page)
    )


def _admit(page: Page, name: str, onward: str) -> Response:
    response = RedirectResponse(_own(onward), 303)
    page.remember(response, "session", page.access.session_for(reviewer_name(name)), SESSION_SECONDS)
    return response


@router.post("/sign-out")
def sign_out() -> Response:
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
