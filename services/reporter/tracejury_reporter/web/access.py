"""Who is asking: a signed-in browser, a script with the token, or someone a configured proxy vouches for."""

import hmac
from dataclasses import dataclass
from hashlib import sha256
from typing import Literal
from urllib.parse import unquote, urlencode

from itsdangerous import BadData, URLSafeTimedSerializer
from starlette.requests import Request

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
    def __init__(self, settings: Settings) -> None:
        self._token = service_token(settings, "review", "your reviewers")
        if settings.feedback_token and self.is_token(settings.feedback_token.get_secret_value()):
            raise BadInput(
                "TRACEJURY_REVIEW_TOKEN equals TRACEJURY_FEEDBACK_TOKEN, so every app that sends thumbs "
                "could read every answer: give each its own value."
            )
        self._header = settings.review_identity_header
        # Keyed by the token, so that changing it ends every session.
        self._sessions = URLSafeTimedSerializer(
            self._token, "session", signer_kwargs={"digest_method": sha256}
        )

    def is_token(self, given: str) -> bool:
        return _same(given.strip(), self._token)

    def session_for(self, name: str) -> str:
        return self._sessions.dumps(name)

    def visitor(self, request: Request) -> Visitor | None:
        headers = request.headers
        if self._header and (name := _header_name(headers.get(self._header, ""))):
            return Visitor(name, "proxy")
        scheme, _, credentials = headers.get("authorization", "").partition(" ")
        if scheme.lower() == "bearer" and self.is_token(credentials):
            return Visitor(_header_name(headers.get("x-reviewer", "")) or "script", "bearer")
        try:
            name = self._sessions.loads(request.cookies.get(SESSION_COOKIE, ""), max_age=SESSION_SECONDS)
        except BadData:
            return None
        return Visitor(name, "session")

    def form_key(self, visitor: Visitor) -> str:
        """What a form must send back. Another site can make a browser post, but cannot read this."""
        return hmac.new(self._token.encode(), f"form:{visitor.name}".encode(), "sha256").hexdigest()

    def is_form_key(self, visitor: Visitor, given: str) -> bool:
        return _same(given, self.form_key(visitor))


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
