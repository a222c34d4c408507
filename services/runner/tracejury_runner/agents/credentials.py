"""The bearer token: a fixed one, or one from OAuth's client-credentials grant (RFC 6749, 4.4)."""

import asyncio
import math
import re
import time

import httpx

from tracejury.errors import Unavailable, first_line
from tracejury.formats.chat.message import decoded, label
from tracejury.settings.agent import AgentSettings
from tracejury_runner.agents.base import AgentRefused
from tracejury_runner.agents.requests import web_address

_OAUTH = ("agent_token_url", "agent_client_id", "agent_client_secret")
_TOKEN_SECONDS = 30


class Credentials:
    def __init__(self, settings: AgentSettings) -> None:
        self._settings = settings
        missing = [f"TRACEJURY_{name.upper()}" for name in _OAUTH if not getattr(settings, name)]
        self.renewable = not missing
        if missing and len(missing) < len(_OAUTH):
            raise AgentRefused(f"The agent's OAuth credentials are incomplete: set {' and '.join(missing)}.")
        self._url = web_address(settings.agent_token_url or "", "agent_token_url") if self.renewable else None
        given = settings.agent_token.get_secret_value() if settings.agent_token else ""
        self._token = re.sub(r"(?i)^bearer\s+", "", given.strip()) or None
        if not re.fullmatch(r"[!-~]*", self._token or ""):
            raise AgentRefused(
                "TRACEJURY_AGENT_TOKEN holds spaces or other signs that no token has: copy it again."
            )
        self._renew_at = 0 if self.renewable else math.inf
        self._one_at_a_time = asyncio.Lock()

    async def token(self, client: httpx.AsyncClient, rejected: str | None = None) -> str | None:
        """However many requests a token was rejected for, it is replaced once."""
        async with self._one_at_a_time:
            if self._url and (time.monotonic() >= self._renew_at or rejected == self._token):
                await self._renew(client, self._url)
            return self._token

    async def _renew(self, client: httpx.AsyncClient, url: httpx.URL) -> None:
        settings = self._settings
        assert settings.agent_client_id
        assert settings.agent_client_secret
        pair = (settings.agent_client_id, settings.agent_client_secret.get_secret_value())
        form = {"grant_type": "client_credentials"}
        form |= {"scope": settings.agent_scope} if settings.agent_scope else {}
        server = f"The token server at {url.netloc.decode()}"
        try:
            response = await client.post(url, data=form, auth=pair, timeout=_TOKEN_SECONDS)
            # The RFC allows both ways, and some servers know only the second.
            if response.status_code in (400, 401):
                form |= {"client_id": pair[0], "client_secret": pair[1]}
                response = await client.post(url, data=form, timeout=_TOKEN_SECONDS)
        except httpx.HTTPError as error:
            raise Unavailable(f"{server} cannot be reached ({first_line(error)}): try again.") from None
        if response.status_code == 429 or response.is_server_error:
            raise Unavailable(f"{server} answered HTTP {response.status_code}: try again.")
        grant = decoded(response.text)
        if not response.is_success or not (token := label(grant, "access_token")):
            names = ", ".join(f"TRACEJURY_{name.upper()}" for name in _OAUTH)
            raise AgentRefused(f"{server} gave no token (HTTP {response.status_code}): check {names}.")
        lifetime = re.match(r"[0-9]+", str(grant.get("expires_in")))
        self._token = token
        self._renew_at = time.monotonic() + (0.9 * float(lifetime[0]) if lifetime else math.inf)
