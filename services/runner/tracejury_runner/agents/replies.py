"""Finding the answer, the tool calls, the usage and the trace id in what an agent returns."""

import re
from collections.abc import Mapping
from typing import Any

from tracejury.formats import without_thinking
from tracejury.formats.chat.message import Chat, as_text, first, label
from tracejury.formats.chat.parts import citations_in
from tracejury.formats.chat.reading import messages_in
from tracejury.formats.chat.turns import closing_steps, steps_of
from tracejury.turn import Usage
from tracejury_runner.agents.base import AgentFailed, Reply, Unreadable

_ID_HOLDERS = ("", "metadata", "custom_outputs", "databricks_output.trace.info")
_ID_HEADERS = ("x-mlflow-trace-id", "mlflow-trace-id", "x-trace-id", "trace-id")
_W3C = re.compile(r"00-([0-9a-f]{32})-[0-9a-f]{16}-[0-9a-f]{2}")


def at(value: Any, path: str) -> Any:
    """`data.choices[0].text`, with or without JSONPath's `$.`. None when nothing is there."""
    for key in re.findall(r"[^.\[\]]+", path.strip().removeprefix("$")):
        if isinstance(value, list) and re.fullmatch(r"-?[0-9]+", key):
            value = value[int(key)] if -len(value) <= int(key) < len(value) else None
        else:
            value = first(value, key)
    return value


def reply_in(body: Any, answer_path: str | None = None, trace_id: str | None = None) -> Reply:
    said = body if answer_path is None else at(body, answer_path)
    is_text = isinstance(said, str | int | float)  # text that looks like JSON is still the answer
    chats = [] if is_text else messages_in(said)
    if not chats and (is_text or answer_path):
        chats = [Chat("assistant", without_thinking(as_text(said)))]
    has_messages = bool(chats) and said is not None
    # Graphs return the whole conversation. Only what follows the question is new.
    asked = max((index for index, chat in enumerate(chats) if chat.role == "user"), default=-1)
    chats = chats[asked + 1 :]
    answer = next((chat for chat in reversed(chats) if chat.is_answer), None)
    if answer is None:
        raise _lack(body, answer_path, has_messages, trace_id)
    answer.citations += citations_in(body)
    # A bare answer shows nothing of how it was reached: not even that no tool was called.
    work = steps_of(chats) if any(chat.calls or chat.role == "tool" for chat in chats) else []
    *citations, response = closing_steps(answer)
    response = response.model_copy(update={"name": label(body, "model") or ""})
    return Reply(answer.text, (*work, *citations, response), _usage(body), trace_id)


def trace_id_in(body: Any, headers: Mapping[str, str], path: str | None) -> str | None:
    """In MLflow's spelling: a bare OpenTelemetry id gets its prefix."""
    named = [as_text(at(body, path))] if path else []
    named += [label(at(body, each), "trace_id", "traceId", "mlflow_trace_id") or "" for each in _ID_HOLDERS]
    named += [headers.get(name, "") for name in _ID_HEADERS]
    named += _W3C.findall(headers.get("traceresponse", "") + headers.get("traceparent", ""))
    found = next((each.strip() for each in named if re.fullmatch(r"\s*[\w:/.\-]{1,200}\s*", each)), None)
    return f"tr-{found.lower()}" if found and re.fullmatch(r"[0-9a-fA-F]{32}", found) else found


def complaint(body: Any) -> str:
    error = first(body, "error", "errorText", "detail", "message") or body
    return label(error, "message") or as_text(error)


def _lack(body: Any, answer_path: str | None, has_messages: bool, trace_id: str | None) -> AgentFailed:
    if first(body, "error"):
        return AgentFailed(f"it replied with an error: {complaint(body)}", trace_id=trace_id)
    if has_messages:
        return AgentFailed("its reply has no answer text", trace_id=trace_id)
    fields = f" (its fields are {', '.join(map(str, list(body)[:12]))})" if isinstance(body, dict) else ""
    lack = f"has no text at {answer_path}" if answer_path else "holds no chat message"
    return Unreadable(f"its reply {lack}{fields}; set agent_answer_path to the answer's field", trace_id)


def _usage(body: Any) -> Usage:
    usage = first(body, "usage")

    def count(record: Any, *keys: str) -> int | None:
        value = first(record, *keys)
        return value if type(value) is int and 0 <= value < 10**12 else None

    read = count(usage, "prompt_tokens", "input_tokens")
    written = count(usage, "completion_tokens", "output_tokens")
    total = count(usage, "total_tokens") or (None if read is None or written is None else read + written)
    cost = first(usage, "cost_usd", "cost", "total_cost")
    dollars = cost if type(cost) in (int, float) and 0 < cost < 1e9 else None
    if not total:  # zeros are what a server sends when it does not count
        return Usage(cost_usd=dollars)
    cached = count(first(usage, "prompt_tokens_details", "input_tokens_details"), "cached_tokens")
    return Usage(
        input_tokens=read, cached_tokens=cached, output_tokens=written, total_tokens=total, cost_usd=dollars
    )
