"""Lists that a convention spreads over attributes, as in `llm.input_messages.0.message.role`."""

from collections import defaultdict
from typing import Any

from tracejury.formats.chat.message import as_text, first
from tracejury.formats.chat.parts import call_in


def spread(attributes: dict[str, Any], prefix: str) -> list[dict[str, Any]]:
    """For each index after the prefix, in order, the rest of each key with its value."""
    items: defaultdict[int, dict[str, Any]] = defaultdict(dict)
    for key, value in attributes.items():
        if key.startswith(prefix):
            index, _, rest = key.removeprefix(prefix).partition(".")
            if index.isascii() and index.isdigit() and len(index) < 9:
                items[int(index)][rest] = value
    return [items[index] for index in sorted(items)]


def spread_messages(attributes: dict[str, Any], prefix: str) -> list[dict[str, Any]]:
    """In OpenAI's chat format."""
    messages = []
    for item in spread(attributes, prefix):
        fields = {key.removeprefix("message."): value for key, value in item.items()}
        message = {key: value for key, value in fields.items() if "." not in key}
        parts = [_last_names(part) for part in spread(fields, "contents.")]
        if parts and not message.get("content"):
            texts = (part for part in parts if part.get("type", "text") == "text")
            message["content"] = "".join(as_text(part.get("text")) for part in texts)
        elif "content" not in message and (pieces := spread(fields, "content.")):
            message["content"] = [piece.get("") for piece in pieces]
        calls = [_last_names(call) for call in spread(fields, "tool_calls.")]
        if name := first(fields, "function_call_name", "function_call.name"):
            calls.append({"name": name, "arguments": first(fields, "function_call_arguments_json")})
        if calls:
            message["tool_calls"] = [call for call in calls if call_in(call).name]
        messages.append(message)
    return messages


def _last_names(fields: dict[str, Any]) -> dict[str, Any]:
    return {key.rpartition(".")[2]: value for key, value in fields.items()}
