"""The HTTP API, and the bearer token that it asks for."""

import hmac
from importlib.metadata import version
from typing import Annotated, Any

import structlog
from fastapi import Depends, FastAPI, HTTPException, Request, Response
from fastapi.responses import HTMLResponse, JSONResponse
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer
from jinja2 import Environment, PackageLoader
from prometheus_client import Counter
from pydantic import BaseModel
from starlette.requests import ClientDisconnect

from tracejury.db.database import DatabaseError
from tracejury.errors import BadInput
from tracejury.service.tokens import service_token
from tracejury.settings import Settings
from tracejury_feedback.inbox import Inbox
from tracejury_feedback.submission import MAX_BODY, Submission, parse

REQUESTS = Counter("tracejury_feedback_requests", "Feedback requests, by HTTP status.", ["status"])
_REFUSALS = {
    401: "The bearer token is missing or wrong: send the header `Authorization: Bearer <token>`.",
    413: f"The body is larger than {MAX_BODY:,} bytes: shorten the reason.",
    422: "The body is not a valid thumb; `detail` says why.",
    503: "The database is down and the thumb may not be stored: send it again.",
}
Credentials = Annotated[HTTPAuthorizationCredentials | None, Depends(HTTPBearer(auto_error=False))]

log = structlog.get_logger()


class Accepted(BaseModel):
    id: str


class ErrorBody(BaseModel):
    detail: str


def feedback_token(settings: Settings) -> str:
    return service_token(settings, "feedback", "your app")


def feedback_app(inbox: Inbox, token: str) -> FastAPI:
    # FastAPI's own pages load their scripts from a CDN.
    app = FastAPI(title="tracejury feedback", version=version("tracejury"), docs_url=None, redoc_url=None)

    # The body is read by hand: a declared one would be read whole before the token is looked at.
    @app.post(
        "/v1/feedback",
        summary="Give, change or withdraw a thumb",
        status_code=202,
        response_model=Accepted,
        response_description="The thumb is stored. It counts as soon as its trace is found.",
        responses={status: {"description": text, "model": ErrorBody} for status, text in _REFUSALS.items()},
        openapi_extra={"requestBody": _described_body()},
    )
    async def give(request: Request, credentials: Credentials) -> Response:
        """A user's latest thumb on an answer replaces the earlier one, so a request is safe to repeat."""
        if not credentials or not hmac.compare_digest(credentials.credentials.encode(), token.encode()):
            raise _refusal(401, headers={"WWW-Authenticate": "Bearer"})
        try:
            thumb_id = await inbox.accept(parse(await _body(request)))
        except BadInput as problem:
            raise _refusal(422, str(problem)) from None
        except DatabaseError as outage:
            log.warning("A thumb was refused", cause=str(outage))
            raise _refusal(503, headers={"Retry-After": "5"}) from None
        REQUESTS.labels(202).inc()
        return JSONResponse({"id": thumb_id}, 202)

    pages = Environment(loader=PackageLoader("tracejury_feedback", "."), autoescape=True)
    page = pages.get_template("docs.html").render(app.openapi())

    @app.get("/docs", include_in_schema=False)
    async def docs() -> Response:
        return HTMLResponse(page)

    return app


async def _body(request: Request) -> bytes:
    """Counted as it arrives, because a chunked body declares no length."""
    body = bytearray()
    try:
        async for chunk in request.stream():
            body += chunk
            if len(body) > MAX_BODY:
                raise _refusal(413)
    except ClientDisconnect:
        raise BadInput("The body was cut short.") from None
    return bytes(body)


def _refusal(status: int, detail: str | None = None, headers: dict[str, str] | None = None) -> HTTPException:
    REQUESTS.labels(status).inc()
    return HTTPException(status, detail or _REFUSALS[status], headers)


def _described_body() -> dict[str, Any]:
    example = {
        "trace_id": "tr-0123456789abcdef0123456789abcdef",
        "liked": False,
        "user": "u-1042",
        "reason": "The price is out of date.",
    }
    content = {"schema": Submission.model_json_schema(), "example": example}
    return {"required": True, "content": {"application/json": content}}
