"""Who is asking: a signed-in browser, a script with the token, or someone a configured proxy vouches for."""

import hmac
import secrets
import time
from dataclasses import dataclass
from typing import Literal
from urllib.parse import unquote, urlencode

import sqlalchemy as sa
from starlette.requests import Request

from tracejury.db.database import Database
from tracejury.db.tables.reviews import sign_ins
from tracejury.errors import BadInput
from tracejury.service.tokens import service_token
from tracejury.settings import Settings
from tracejury_reporter.review.reviews import login_name, reviewer_name

SESSION_COOKIE = "tracejury_session"
SESSION_SECONDS = 14 * 86_400


@dataclass(frozen=True)
class Visitor:
    name: str
    by: Literal["session", "bearer", "proxy"]


class Access:
    def __init__(self, settings: Settings, db: Database) -> None:
        self._token = service_token(settings, "review", "your reviewers")
        if settings.feedback_token and self.is_token(settings.feedback_token.get_secret_value()):
            raise BadInput(
                "TRACEJURY_REVIEW_TOKEN equals TRACEJURY_FEEDBACK_TOKEN, so every app that sends thumbs "
                "could read every answer: give each its own value."
            )
        self._header, self._db = settings.review_identity_header, db

    def is_token(self, given: str) -> bool:
        return _same(given.strip(), self._token)

    def begin_session(self, name: str) -> str:
        """Returns the cookie's value."""
        cookie, now = secrets.token_urlsafe(), time.time()
        with self._db.write() as connection:
            connection.execute(sign_ins.delete().where(sign_ins.c.ends_at < now))
            row = {"id": self._signed("session", cookie), "reviewer": name, "ends_at": now + SESSION_SECONDS}
            connection.execute(sign_ins.insert().values(row))
        return cookie

    def end_session(self, request: Request) -> None:
        with self._db.write() as connection:
            connection.execute(sign_ins.delete().where(self._session_of(request)))

    def visitor(self, request: Request) -> Visitor | None:
        headers = request.headers
        if self._header and (name := _header_name(headers.get(self._header, ""))):
            return Visitor(name, "proxy")
        scheme, _, credentials = headers.get("authorization", "").partition(" ")
        if scheme.lower() == "bearer" and self.is_token(credentials):
            return Visitor(_header_name(headers.get("x-reviewer", "")) or "script", "bearer")
        if SESSION_COOKIE not in request.cookies:
            return None
        current = self._session_of(request) & (sign_ins.c.ends_at > time.time())
        with self._db.read() as connection:
            reviewer = connection.scalar(sa.select(sign_ins.c.reviewer).where(current))
        return Visitor(reviewer, "session") if reviewer else None

    def form_key(self, visitor: Visitor) -> str:
        """What a form must send back. Another site can make a browser post, but cannot read this."""
        return self._signed("form", visitor.name)

    def is_form_key(self, visitor: Visitor, given: str) -> bool:
        return _same(given, self.form_key(visitor))

    def _session_of(self, request: Request) -> sa.ColumnElement[bool]:
        return sign_ins.c.id == self._signed("session", request.cookies.get(SESSION_COOKIE, ""))

    def _signed(self, purpose: str, text: str) -> str:
        """Keyed by the token, so that changing it ends every session."""
        return hmac.new(self._token.encode(), f"{purpose}:{text}".encode(), "sha256").hexdigest()


def entry_link(settings: Settings, port: int, path: str = "/") -> str:
    """Signs this machine's user in with one click. A token that was configured is never shown."""
    host = {"0.0.0.0": "127.0.0.1", "::": "::1", "": "127.0.0.1"}.get(settings.host, settings.host)
    address = f"http://{f'[{host}]' if ':' in host else host}:{port}"
    if settings.review_token:
        return (settings.reporter_url or address) + path
    query = {"token": service_token(settings, "review", "your reviewers"), "name": login_name()}
    return f"{address}/sign-in?{urlencode(query if path == '/' else {**query, 'next': path})}"


def _same(given: str, wanted: str) -> bool:
    return hmac.compare_digest(given.encode(errors="replace"), wanted.encode())


def _header_name(value: str) -> str:
    """Proxies send a Korean name as UTF-8, raw or percent-encoded; the server has read it as Latin-1."""
    return reviewer_name(unquote(value.encode("latin-1")))
