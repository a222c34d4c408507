"""OpenTelemetry's GenAI conventions, with messages in attributes or in events.

Microsoft's Agent Framework and .NET libraries, Semantic Kernel, Spring AI and OpenLIT need no more than this.
"""

import re
from typing import Any

from tracejury.formats.chat.message import as_text, decoded, first, label, literal, records
from tracejury.formats.chat.reading import messages_in, system_in
from tracejury.formats.tree import Kind, Node
from tracejury.formats.usage import either, usage_in

_KINDS: dict[str, Kind] = {
    **dict.fromkeys(("chat", "chat.completions", "generate_content", "text_completion"), "model"),
    **dict.fromkeys(("invoke_agent", "create_agent"), "agent"),
    "invoke_workflow": "step",
    "execute_tool": "tool",
    "retrieval": "retriever",
    "embeddings": "aside",
}
_MESSAGE_EVENT = re.compile(r"gen_ai\.(system|user|assistant|tool)\.message")
_SPEAKER = re.compile(r"^(system|user|assistant|tool): ", re.MULTILINE)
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
        asked = [
            _message(match[1], body) for name, body in events if (match := _MESSAGE_EVENT.fullmatch(name))
        ]
        chosen = [_choice(body) for name, body in events if name == "gen_ai.choice"][:1]
        node.fill(_spoken(first(facts, *_INPUTS)) or asked or None, first(facts, *_OUTPUTS) or chosen or None)
        prompts = system_in({"system": decoded(facts.get("gen_ai.system_instructions"))})
        node.heard = [each for each in prompts if each not in node.heard] + node.heard


def _events(node: Node) -> list[tuple[str, dict[str, Any]]]:
    """Logfire and Pydantic AI keep them in an attribute."""
    listed = records(node.get("events", "all_messages_events"))
    return [*node.span.events, *((label(each, "event.name") or "", each) for each in listed)]


def _body(event: dict[str, Any]) -> dict[str, Any]:
    body = decoded(event.get("gen_ai.event.content"))
    return body if isinstance(body, dict) else event


def _message(role: str, event: dict[str, Any]) -> dict[str, Any]:
    body = _body(event)
    return {"role": role, **body, "content": decoded(body.get("content"))}


def _choice(event: dict[str, Any]) -> dict[str, Any]:
    body = _body(event)
    message = decoded(body.get("message", body))
    is_message = isinstance(message, dict) and message.keys() & {"role", "content", "tool_calls"}
    return {"role": "assistant", **message} if is_message else {"role": "assistant", "content": message}


def _spoken(prompt: Any) -> Any:
    """OpenLIT writes the messages as one text, each after its role."""
    prompt = literal(prompt)
    if messages_in(prompt) or not _SPEAKER.match(as_text(prompt)):
        return prompt
    _, *pieces = _SPEAKER.split(prompt)
    return [
        {"role": role, "content": text.strip()} for role, text in zip(pieces[::2], pieces[1::2], strict=True)
    ]
