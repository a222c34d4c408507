"""What stands before every route, so that a new page is closed unless it is listed here."""

from urllib.parse import quote, urlencode

from fastapi import Request, Response
from fastapi.responses import PlainTextResponse, RedirectResponse
from starlette.middleware.base import RequestResponseEndpoint

from tracejury.db.database import DatabaseError
from tracejury.threads import in_thread
from tracejury_reporter.web.access import Access
from tracejury_reporter.web.entrance import carried_from, sign_in_page
from tracejury_reporter.web.forms import fields_of
from tracejury_reporter.web.notices import ForeignForm, explain
from tracejury_reporter.web.page import Visit

MAX_FORM = 2_000_000
_FOR_ANYONE = ("/healthz", "/readyz", "/metrics")  # with the static files; they never wait for a sign-in
_ENTRANCE = ("/sign-in", "/preferences")
_READING = ("GET", "HEAD")
_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; style-src 'self'; script-src 'self'; img-src 'self'; "
    "form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "private, no-store",
}


async def guard(request: Request, call_next: RequestResponseEndpoint) -> Response:
    response = await _refusal(request) or await call_next(request)
    for name, value in _HEADERS.items():
        response.headers.setdefault(name, value)
    return response


async def _refusal(request: Request) -> Response | None:
    access: Access = request.app.state.access
    path, headers, request.state.visitor = request.scope["path"], request.headers, None
    if "transfer-encoding" in headers or int(headers.get("content-length", 0)) > MAX_FORM:
        return PlainTextResponse(Visit(request).t("form_too_large", limit=MAX_FORM), 413)
    if path in _FOR_ANYONE or path.startswith("/static/"):
        return None
    try:
        request.state.visitor = await in_thread(access.visitor, request)
    except DatabaseError as error:
        return explain(request, error)
    return None if request.state.visitor or path in _ENTRANCE else await _to_sign_in(request)


async def _to_sign_in(request: Request) -> Response:
    if "text/html" not in request.headers.get("accept", ""):
        return PlainTextResponse(
            "Sign in at /sign-in, or send the header `Authorization: Bearer <review token>`.",
            401,
            {"WWW-Authenticate": "Bearer"},
        )
    wanted = f"{quote(request.scope['path'])}?{request.url.query}".rstrip("?")
    if request.method in _READING:
        return RedirectResponse(f"/sign-in?{urlencode({'next': wanted})}", 303)
    if carried := carried_from(wanted, await fields_of(request)):
        return sign_in_page(Visit(request), wanted, "", "signed_out", 401, carried)
    return RedirectResponse("/sign-in", 303)


async def own_forms_only(request: Request) -> None:
    """A browser adds cookies and a proxy adds its header to another site's post too. Neither adds a token."""
    visitor = request.state.visitor
    if request.method not in _READING and visitor and visitor.by != "bearer":
        access, sent = request.app.state.access, await fields_of(request)
        # The token itself will do: a sign-in form may have waited in one tab while another signed in.
        if not (
            access.is_form_key(visitor, sent.get("form_key", "")) or access.is_token(sent.get("token", ""))
        ):
            raise ForeignForm(carried_from(request.scope["path"], sent))
