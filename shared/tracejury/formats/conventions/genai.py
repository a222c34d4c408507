"""OpenTelemetry's GenAI conventions, with messages in attributes or in events.

Microsoft's Agent Framework and .NET libraries need no more than this.
"""

import re
from typing import Any

from tracejury.formats.chat.message import decoded, first, label, literal, records
from tracejury.formats.chat.reading import system_in
from tracejury.formats.tree import Kind, Node
from tracejury.formats.usage import either, usage_in

_KINDS: dict[str, Kind] = {
    **dict.fromkeys(("chat", "generate_content", "text_completion"), "model"),
    **dict.fromkeys(("chat.completions", "chat.streaming_completions"), "model"),
    **dict.fromkeys(("invoke_agent", "create_agent"), "agent"),
    "invoke_workflow": "step",
    "execute_tool": "tool",
    "retrieval": "retriever",
    "embeddings": "aside",
}
_MESSAGE_EVENT = re.compile(r"gen_ai\.(system|user|assistant|tool)\.message")
_INPUTS = ("gen_ai.input.messages", "gen_ai.prompt", "gen_ai.content.prompt")
_OUTPUTS = ("gen_ai.output.messages", "gen_ai.completion", "gen_ai.content.completion")


def recognises(node: Node) -> bool:
    return node.has("gen_ai.") or any(name.startswith("gen_ai.") for name, _ in _events(node))


def read(node: Node) -> None:
    events = _events(node)
    facts = {key: value for _, body in events for key, value in body.items()} | node.span.attributes
    operation = label(facts, "gen_ai.operation.name") or ""
    node.kind = _KINDS.get(operation, "tool" if label(facts, "gen_ai.tool.name") else node.kind)
    tokens = {
        key.removeprefix("gen_ai.usage."): facts[key] for key in facts if key.startswith("gen_ai.usage.")
    }
    node.usage = either(node.usage, usage_in(tokens))
    if node.kind == "retriever":
        node.name = label(facts, "gen_ai.data_source.id")
        node.fill(node.get("gen_ai.retrieval.query.text"), node.get("gen_ai.retrieval.documents"))
    elif node.kind == "tool":
        node.name, node.call_id = label(facts, "gen_ai.tool.name"), label(facts, "gen_ai.tool.call.id")
        node.fill(node.get("gen_ai.tool.call.arguments"), node.get("gen_ai.tool.call.result"))
        node.error = node.error or label(facts, "error.type")
    else:
        asked, chosen = _sides(events)
        node.fill(literal(first(facts, *_INPUTS)) or asked or None, first(facts, *_OUTPUTS) or chosen or None)
        prompts = system_in({"system": decoded(facts.get("gen_ai.system_instructions"))})
        node.heard = [each for each in prompts if each not in node.heard] + node.heard


def _events(node: Node) -> list[tuple[str, dict[str, Any]]]:
    """Logfire and Pydantic AI keep them in an attribute."""
    listed = records(node.get("events", "all_messages_events"))
    return [*node.span.events, *((label(each, "event.name") or "", each) for each in listed)]


def _sides(events: list[tuple[str, dict[str, Any]]]) -> tuple[list[Any], list[Any]]:
    """The request and the reply. A choice whose calls are answered by the next message is an earlier one."""
    asked: list[Any] = []
    chosen: list[Any] = []
    for name, body in events:
        if name == "gen_ai.choice":
            chosen.append(_choice(body))
        elif match := _MESSAGE_EVENT.fullmatch(name):
            if match[1] == "tool" and all(each.get("tool_calls") for each in chosen):
                asked, chosen = asked + chosen, []
            asked.append(_message(match[1], body))
    # Further choices are other answers to pick from, or parallel calls.
    is_parallel = all(each.get("tool_calls") and not each.get("content") for each in chosen)
    return asked, chosen if is_parallel else chosen[:1]


def _body(event: dict[str, Any]) -> dict[str, Any]:
    body = decoded(first(event, "gen_ai.event.content", "body"))
    return body if isinstance(body, dict) else {} if "gen_ai.event.content" in event else event


def _message(role: str, event: dict[str, Any]) -> dict[str, Any]:
    body = _body(event)
    return {"role": role, **body, "content": decoded(body.get("content"))}


def _choice(event: dict[str, Any]) -> dict[str, Any]:
    body = _body(event)
    message = decoded(body.get("message", body))
    is_message = isinstance(message, dict) and message.keys() & {"role", "content", "tool_calls"}
    return (
        {**message, "role": "assistant"} if is_message else {"role": "assistant", "content": message or None}
    )
