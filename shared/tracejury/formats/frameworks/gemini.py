"""Google's Gemini and Vertex AI clients."""

from tracejury.formats.chat.message import decoded, first, prose, records
from tracejury.formats.chat.reading import messages_in, system_in
from tracejury.formats.tree import Node
from tracejury.formats.usage import either, usage_in


def recognises(node: Node) -> bool:
    return node.is_model and first(node.inputs, "contents") is not None


def read(node: Node) -> None:
    request, response = node.inputs, decoded(node.outputs)
    # When the client runs the tools itself, the response has the calls and their results.
    contents = first(response, "automatic_function_calling_history") or request["contents"]
    listed = contents if isinstance(contents, list) else [contents]
    if any("parts" in each for each in records(listed)):
        chats = messages_in([{**each, "role": each.get("role") or "user"} for each in records(listed)])
    else:  # one message's parts
        chats = messages_in({"role": "user", "parts": listed})
    if any(chat.role == "user" and prose(chat.text) for chat in chats):
        prompts = system_in(request) or system_in(request.get("config"))
        node.heard = (prompts or [chat for chat in node.heard if chat.role == "system"]) + chats
    node.usage = either(node.usage, usage_in(first(response, "usage_metadata", "usageMetadata")))
