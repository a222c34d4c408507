"""A streamed reply, put together as the body that it would have been."""

import re
from collections.abc import Sequence
from itertools import pairwise
from typing import Any

from tracejury.formats.chat.events import END, Event, event_of, server_events
from tracejury.formats.chat.message import as_text, first, label, records
from tracejury_runner.agents.base import AgentFailed, Reply, Unreadable
from tracejury_runner.agents.replies import at, complaint, reply_in, trace_id_in

_STARTS_AS_EVENTS = re.compile(r"\s*(?:data|event):")
_NOT_THE_ANSWER = re.compile(r"reason|think|thought|tool|status|ping|heartbeat|metadata", re.IGNORECASE)
_BESIDE_THE_ANSWER = ("usage", "model", "citations")
_SHORTEST_REPEAT = 4  # characters; "1", "2", "12" are three pieces of a number


def events_in(text: str, content_type: str) -> list[Event] | None:
    """Of server-sent events or JSON Lines. None if the reply is no stream."""
    if re.search(r"ndjson|jsonl|json-lines", content_type):
        return [event_of(line) for line in re.split(r"[\r\n]", text) if line.strip()]
    if content_type.startswith("text/event-stream") or _STARTS_AS_EVENTS.match(text):
        return server_events(text)
    return None


def streamed_reply(
    events: Sequence[Event], answer_path: str | None, trace_id: str | None, id_path: str | None = None
) -> Reply:
    objects = records([each.data for each in events])
    objects += records([each.get("response") for each in objects])
    trace_id = trace_id or next(filter(None, (trace_id_in(each, {}, id_path) for each in objects)), None)
    for event in events:
        if {event.name, event.kind} & {"error", "response.failed"} or first(event.data, "error"):
            cause = complaint(first(event.data, "response") or event.data)
            raise AgentFailed(f"its stream ended in an error: {cause}", trace_id=trace_id)
    if _is_cut_off(events):
        raise AgentFailed("its stream broke off", True, trace_id)
    beside = {name: each[name] for each in objects for name in _BESIDE_THE_ANSWER if each.get(name)}
    body = _from_responses(events) or _from_chunks(objects)
    if (answer_path or not body) and (text := _by_path(events, answer_path)) is not None:
        return reply_in({**beside, "messages": [{"role": "assistant", "content": text}]}, None, trace_id)
    if body:
        return reply_in(body | beside, answer_path, trace_id)
    if all(each is END for each in events):
        raise AgentFailed("its reply has no answer text", trace_id=trace_id)
    fields = ", ".join(list(dict.fromkeys(str(name) for each in objects for name in each))[:12])
    lack = f"no text at {answer_path}" if answer_path else "no known format"
    advice = "set agent_answer_path to the field that holds each piece of the answer"
    raise Unreadable(f"its streamed events have {lack} (their fields are {fields}); {advice}", trace_id)


def _is_cut_off(events: Sequence[Event]) -> bool:
    kinds = {each.kind for each in events}
    if "response.created" in kinds and not kinds & {"response.completed", "response.incomplete"}:
        return True
    # OpenAI's protocol ends in any of three ways. A proxy may close the connection cleanly before that.
    chunks = [each.data for each in events if label(each.data, "object") == "chat.completion.chunk"]
    reasons = (choice.get("finish_reason") for each in chunks for choice in records(each.get("choices")))
    if chunks and not (END in events or any(reasons) or chunks[-1].get("usage")):
        return True
    sent = [each.data for each in events if each is not END] or [None]
    return isinstance(sent[0], dict) and isinstance(sent[-1], str) and sent[-1].startswith("{")


def _from_responses(events: Sequence[Event]) -> dict[str, Any] | None:
    """The Responses API's events. MLflow's agents send the finished items, and no whole response."""

    def parts(field: str, *kinds: str) -> list[Any]:
        return [part for each in events if each.kind in kinds and (part := first(each.data, field))]

    ended = records(parts("response", "response.completed", "response.incomplete"))
    items = records(first(ended[-1], "output") if ended else None)
    items = items or records(parts("item", "response.output_item.done"))
    deltas = parts("delta", "response.output_text.delta", "response.refusal.delta")
    if deltas and not any(each.get("type") == "message" or "role" in each for each in items):
        items.append({"role": "assistant", "content": "".join(map(as_text, deltas))})
    return {"output": items or [{"role": "assistant", "content": ""}]} if items or ended else None


def _from_chunks(chunks: Sequence[dict[str, Any]]) -> dict[str, Any] | None:
    """OpenAI's chat chunks, and those of MLflow's ChatAgent, which have the delta at the top."""
    messages: list[dict[str, Any]] = []
    is_open = False
    for chunk in chunks:
        choice = next((each for each in records(chunk.get("choices")) if not each.get("index")), chunk)
        delta = first(choice, "delta")
        if not isinstance(delta, dict) or (choice is chunk and "content" not in delta):
            continue
        role, text = (
            delta.get("role") or "assistant",
            as_text(first(delta, "content") or delta.get("refusal")),
        )
        last = messages[-1] if is_open else {}
        if last.get("role") != role or role == "tool" or delta.get("id") != last.get("id"):
            messages.append(last := {**delta, "role": role, "content": "", "tool_calls": []})
        last["content"] += text
        for call in records(delta.get("tool_calls")):
            _add_to_call(last["tool_calls"], call)
        is_open = not choice.get("finish_reason")
    return {"choices": [{"message": each} for each in messages]} if messages else None


def _add_to_call(calls: list[dict[str, Any]], piece: dict[str, Any]) -> None:
    same = (each for each in reversed(calls) if each["index"] == piece.get("index"))
    call = next(same, None)
    if call is None or (piece.get("id") or call["id"]) != call["id"]:
        function = {"name": "", "arguments": ""}
        calls.append(call := {"index": piece.get("index"), "id": piece.get("id"), "function": function})
    call["function"]["name"] = label(piece.get("function"), "name") or call["function"]["name"]
    call["function"]["arguments"] += as_text(first(piece.get("function"), "arguments"))


def _by_path(events: Sequence[Event], answer_path: str | None) -> str | None:
    """The text at `PATH` or `KIND:PATH` of each event, joined. With no path, events that are bare text."""
    wanted, _, path = (answer_path or "").rpartition(":")
    by_kind: dict[str, list[str]] = {}
    for event in events:
        names = (event.kind, event.name)
        chosen = wanted in names if wanted else not any(map(_NOT_THE_ANSWER.search, names))
        piece = at(event.data, path)
        if chosen and type(piece) in (str, int, float) and piece != "":
            by_kind.setdefault(event.kind, []).append(as_text(piece))
    texts = {kind: _joined(pieces) for kind, pieces in by_kind.items()}
    if len({text.strip() for text in texts.values()}) > 1:
        kinds = ", ".join(texts)
        advice = f"name one in agent_answer_path, as in {next(iter(texts))}:{path}"
        raise Unreadable(f"its stream has text in several kinds of event ({kinds}); {advice}")
    return next(iter(texts.values()), None)


def _joined(pieces: list[str]) -> str:
    """Some servers send all the text so far each time, and some end with the whole of it once more."""
    *earlier, last = pieces
    grows = all(new.startswith(old) for old, new in pairwise(pieces)) and len(last) > len(pieces[0])
    repeats = len(earlier) > 1 and last == "".join(earlier)
    return last if (grows or repeats) and len(last) >= _SHORTEST_REPEAT else "".join(pieces)
