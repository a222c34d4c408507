"""LangChain's messages as Python prints them, which is how instrumentations logged them until mid 2025."""

import re
from typing import Any

from tracejury.formats.chat.message import decoded, first, literal
from tracejury.formats.tree import Node

_QUOTED = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
_PRINTED = re.compile(
    rf"(?:(\w+?)Message(?:Chunk)?\()?content=({_QUOTED}|\[.*?\]),? "
    r"(?=additional_kwargs=|name=|id=|tool_call_id=)"
)
_CALLS = re.compile(r" tool_calls=(\[\{.*?'type': 'tool_call'\}\])")
_CALL_ID = re.compile(r" tool_call_id='([^']*)'")


def recognises(node: Node) -> bool:
    return any(_printed(side) for side in (node.inputs, node.outputs))


def read(node: Node) -> None:
    """A printed message seldom shows its role, so only the last is read. The model calls have the others."""
    if not node.is_model and not node.is_tool and (given := _printed(node.inputs)):
        heard = _message(given, "user")
        node.fill(_with(node.inputs, heard))
    if not node.is_model and (returned := _printed(node.outputs)):
        said = _message(returned, "assistant")
        is_unchanged = any(chat.text == said["content"] for chat in node.heard if chat.role == "user")
        node.fill(outputs=said if node.is_tool else _with(node.outputs, None if is_unchanged else said))


def _printed(value: Any) -> re.Match[str] | None:
    value = first(decoded(value), "messages", "output") or value
    last = value[-1] if isinstance(value, list) and value else value
    return _PRINTED.match(last) if isinstance(last, str) else None


def _message(printed: re.Match[str], usual_role: str) -> dict[str, Any]:
    rest = printed.string[printed.end() - 1 :]
    content = first(literal(f"{{'content': {printed[2]}}}"), "content")
    if call_id := _CALL_ID.search(rest):
        status = "error" if " status='error'" in rest else None
        return {"role": "tool", "content": content, "tool_call_id": call_id[1], "status": status}
    calls = _CALLS.search(rest)
    role = printed[1] or ("assistant" if calls or " usage_metadata=" in rest else usual_role)
    return {"role": role, "content": content, "tool_calls": calls and (literal(calls[1]) or [{}])}


def _with(state: Any, message: dict[str, Any] | None) -> dict[str, Any]:
    others = decoded(state) if first(decoded(state), "messages") else {}
    return {**others, "messages": [message] if message else []}
