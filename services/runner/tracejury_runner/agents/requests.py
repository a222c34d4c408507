"""Where a question is sent, and in what body, for each kind of endpoint."""

import json
import re
from typing import Any

import httpx

from tracejury.errors import BadInput
from tracejury.settings.agent import AgentSettings
from tracejury.settings.spelling import nearest
from tracejury_runner.agents.base import AgentRequest

_SLOT = re.compile(r"\{\{\s*(\w+)\s*\}\}")
_SLOTS = ("question", "messages", "history", "conversation_id", "request_id", "turn")
_BODIES: dict[str, dict[str, Any]] = {
    # Strict servers refuse unknown fields; `user` is the standard one that may hold an id.
    "chat": {"model": "agent", "messages": "{{messages}}", "user": "{{conversation_id}}"},
    "responses": {"input": "{{messages}}", "context": {"conversation_id": "{{conversation_id}}"}},
    "json": {},
}


def api_of(settings: AgentSettings) -> str:
    asks_in_its_own_way = {"question", "messages"} & set(_SLOT.findall(json.dumps(settings.agent_request)))
    return settings.agent_api or ("json" if asks_in_its_own_way else "chat")


def web_address(text: str, name: str) -> httpx.URL:
    try:
        url = httpx.URL(text.strip())
    except httpx.InvalidURL:
        url = httpx.URL()
    if url.scheme not in ("http", "https") or not url.host or (url.port or 0) > 65535:
        raise BadInput(
            f"{name} is not a web address: write it as http://host:port/path or https://host/path."
        )
    return url


def addresses(url: httpx.URL, api: str) -> list[httpx.URL]:
    """What the user may have meant, likeliest first."""
    path = url.path.rstrip("/")
    if api == "json" or path.endswith(("/chat/completions", "/invocations", "/responses")):
        return [url]
    if api == "responses":
        return [url if path else url.copy_with(path="/invocations")]
    endings = ["/chat/completions"] if path else ["/v1/chat/completions", "/chat/completions"]
    return [*(url.copy_with(path=path + ending) for ending in endings), url]


def template_of(settings: AgentSettings) -> dict[str, Any]:
    model = {"model": settings.agent_model} if settings.agent_model else {}
    template = {**_BODIES[api_of(settings)], **model, **(settings.agent_request or {})}
    used = _SLOT.findall(json.dumps(template))
    for name in used:
        if name not in _SLOTS:
            hint = nearest(name, _SLOTS) or f" The names are {', '.join(_SLOTS)}."
            raise BadInput(f"agent_request has an unknown placeholder, {{{{{name}}}}}.{hint}")
    if "question" not in used and "messages" not in used:
        raise BadInput('agent_request must say where the question goes, as in {"query": "{{question}}"}.')
    return template


def filled(template: Any, request: AgentRequest) -> Any:
    """Values are put into the parsed template, so no question can change the body's shape."""
    values = {
        "question": request.messages[-1]["content"],
        "messages": request.messages,
        "history": request.messages[:-1],
        "conversation_id": request.conversation_id,
        "request_id": request.id,
        "turn": len(request.messages) // 2 + 1,
    }

    def text(slot: re.Match[str]) -> str:
        value = values[slot[1]]
        return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)

    def fill(part: Any) -> Any:
        if isinstance(part, dict):
            return {key: fill(value) for key, value in part.items()}
        if isinstance(part, list):
            return [fill(each) for each in part]
        if not isinstance(part, str):
            return part
        return values[whole[1]] if (whole := _SLOT.fullmatch(part)) else _SLOT.sub(text, part)

    return fill(template)
