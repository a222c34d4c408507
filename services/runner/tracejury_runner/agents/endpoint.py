"""An agent behind HTTP."""

import json
from contextlib import suppress
from typing import Any

import httpx

from tracejury.errors import first_line
from tracejury.formats.chat.message import decoded
from tracejury.retry_after import seconds_to_wait
from tracejury.settings.agent import AgentSettings
from tracejury_runner.agents.base import (
    AgentFailed,
    AgentRefused,
    AgentRequest,
    Reply,
    Throttled,
    WrongSetUp,
    parent_span_id,
)
from tracejury_runner.agents.credentials import Credentials
from tracejury_runner.agents.replies import complaint, reply_in, trace_id_in
from tracejury_runner.agents.requests import addresses, api_of, filled, template_of, web_address
from tracejury_runner.agents.streams import events_in, streamed_reply

MAX_REPLY_MB = 20
_NOT_HERE = (404, 405)


class Endpoint:
    def __init__(self, url: str, settings: AgentSettings) -> None:
        self._settings, self._api = settings, api_of(settings)
        self._urls = addresses(web_address(url, "agent_url"), self._api)
        self._template = template_of(settings)
        self._credentials = Credentials(settings)
        # The runner limits time and concurrency, for every kind of agent alike.
        self._client = httpx.AsyncClient(timeout=None, limits=httpx.Limits(max_connections=None))
        self._address = str(self._urls[0].copy_with(username=None, password=None, query=None))
        self.identity = json.dumps([str(self._urls[0]), self._template, settings.agent_answer_path])

    async def sign_in(self) -> None:
        await self._credentials.token(self._client)

    async def close(self) -> None:
        await self._client.aclose()

    async def ask(self, request: AgentRequest) -> Reply:
        token = await self._credentials.token(self._client)
        response, text = await self._post(request, token)
        if response.status_code == 401 and self._credentials.renewable:
            token = await self._credentials.token(self._client, rejected=token)
            response, text = await self._post(request, token)
        status, body = response.status_code, decoded(text)
        if status in (401, 403):
            advice = "check its credentials" if token else "set TRACEJURY_AGENT_TOKEN, or OAuth credentials"
            raise AgentRefused(f"The agent at {self._address} refused the request (HTTP {status}): {advice}.")
        if status == 429:
            raise Throttled(seconds_to_wait(response.headers.get("retry-after")))
        trace_id = trace_id_in(body, response.headers, self._settings.agent_trace_id_path)
        if not response.is_success:
            words = complaint(body).replace(token, "[token]") if token else complaint(body)
            raise AgentFailed(f"HTTP {status} {words}".strip(), status >= 500 or status == 408, trace_id)
        content_type, path = (
            response.headers.get("content-type", "").lower(),
            self._settings.agent_answer_path,
        )
        if not text.strip():
            raise AgentFailed("its reply is empty", trace_id=trace_id)
        if isinstance(body, str):
            if (events := events_in(text, content_type)) is not None:
                return streamed_reply(events, path, trace_id, self._settings.agent_trace_id_path)
            body = self._bare(body, content_type)
        return reply_in(body, path, trace_id)

    def _bare(self, text: str, content_type: str) -> Any:
        """A login page or a cut-off reply must not be graded as an answer."""
        with suppress(ValueError, RecursionError):
            if self._api == "json" and "json" in content_type:
                return json.loads(text)
        if self._api == "json" and content_type.startswith("text/plain"):
            return text
        raise WrongSetUp(
            f"{self._address} sent {content_type or 'no content type'}, which is neither a JSON object nor "
            "a stream of events; check agent_url and agent_api, and that no sign-in page stands in between"
        )

    async def _post(self, request: AgentRequest, token: str | None) -> tuple[httpx.Response, str]:
        headers = {
            "traceparent": f"00-{request.id}-{parent_span_id(request.id)}-01",
            "x-request-id": request.id,
            "x-conversation-id": request.conversation_id,
            "x-mlflow-return-trace-id": "true",
            **({"authorization": f"Bearer {token}"} if token else {}),
        }
        for url in self._urls:
            answered = await self._send(url, headers, filled(self._template, request))
            if answered[0].is_success:
                self._urls = [url]
            if answered[0].status_code not in _NOT_HERE:
                break
        return answered

    async def _send(self, url: httpx.URL, headers: dict[str, str], body: Any) -> tuple[httpx.Response, str]:
        pieces, size = [], 0
        try:
            async with self._client.stream("POST", url, json=body, headers=headers) as response:
                async for piece in response.aiter_text():
                    pieces.append(piece)
                    if (size := size + len(piece)) > MAX_REPLY_MB * 2**20:
                        raise AgentFailed(f"its reply is longer than the limit of {MAX_REPLY_MB} MB")
        except httpx.HTTPError as error:
            raise AgentFailed(f"no reply from {self._address} ({first_line(error)})", True) from None
        return response, "".join(pieces).removeprefix("\ufeff")
