"""What stands before every route, so that a new page is closed unless it is listed here."""

from urllib.parse import quote, urlencode

from fastapi import HTTPException, Request, Response
from fastapi.responses import PlainTextResponse, RedirectResponse
from starlette.middleware.base import RequestResponseEndpoint

from tracejury_reporter.web.access import Access

MAX_FORM = 2_000_000
_OPEN = ("/healthz", "/readyz", "/metrics", "/sign-in", "/preferences")
_READING = ("GET", "HEAD")
_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; style-src 'self'; script-src 'self'; img-src 'self'; "
    "form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "private, no-store",
}


async def guard(request: Request, call_next: RequestResponseEndpoint) -> Response:
    access: Access = request.app.state.access
    request.state.visitor = access.visitor(request)
    response = _refusal(request) or await call_next(request)
    for name, value in _HEADERS.items():
        response.headers.setdefault(name, value)
    return response


def _refusal(request: Request) -> Response | None:
    path, headers = request.scope["path"], request.headers
    if not (request.state.visitor or path in _OPEN or path.startswith("/static/")):
        if request.method in _READING and "text/html" in headers.get("accept", ""):
            wanted = f"{quote(path)}?{request.url.query}".rstrip("?")
            return RedirectResponse(f"/sign-in?{urlencode({'next': wanted})}", 303)
        return PlainTextResponse(
            "Sign in at /sign-in, or send the header `Authorization: Bearer <review token>`.",
            401,
            {"WWW-Authenticate": "Bearer"},
        )
    if "transfer-encoding" in headers or int(headers.get("content-length", 0)) > MAX_FORM:
        return PlainTextResponse(f"A form must state its length, and hold at most {MAX_FORM:,} bytes.", 413)
    return None


async def own_forms_only(request: Request) -> None:
    """A browser adds cookies and a proxy adds its header to another site's post too. Neither adds a token."""
    visitor = request.state.visitor
    if request.method not in _READING and visitor and visitor.by != "bearer":
        access, form = request.app.state.access, await request.form()
        # The token itself will do: a sign-in form may have waited in one tab while another signed in.
        key, token = str(form.get("form_key")), str(form.get("token", ""))
        if not (access.is_form_key(visitor, key) or access.is_token(token)):
            raise HTTPException(403)
