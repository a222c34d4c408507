"""Finding messages in a value.

The formats: OpenAI chat and Responses, Anthropic, Bedrock Converse, Gemini, LangChain (plain and both
serialised forms), AutoGen, and the OpenTelemetry GenAI conventions.
"""

from typing import Any

from tracejury.formats.chat.message import Call, Chat, Role, as_text, decoded, first, label, records
from tracejury.formats.chat.parts import call_in, citations_in, read_content, result_in

ROLES: dict[str, Role] = {
    **dict.fromkeys(("system", "developer"), "system"),
    **dict.fromkeys(("user", "human"), "user"),
    **dict.fromkeys(("assistant", "ai", "model", "bot"), "assistant"),
    **dict.fromkeys(("tool", "function", "tool-response"), "tool"),
}
_SYSTEM_FIELDS = ("system", "instructions", "system_instruction")
_ENVELOPES = (
    *("messages", "choices", "generations", "candidates", "chat_message", "message"),
    *("output", "input", "contents", "content", "request"),
)
_DEEPEST = 8  # real envelopes nest four deep


def messages_in(value: Any, depth: int = 0) -> list[Chat]:
    """The messages of a request, a reply, a graph's state or a bare list. Empty when there are none."""
    value = decoded(value)
    if depth > _DEEPEST or not isinstance(value, list | dict):
        return []
    if (chats := read_message(value)) is not None:
        return chats
    if isinstance(value, list):
        return [chat for each in value for chat in messages_in(each, depth + 1)]
    for key in _ENVELOPES:
        if chats := messages_in(value.get(key), depth + 1):
            return system_in(value) + chats
    return []


def system_in(request: Any) -> list[Chat]:
    """Several APIs take the system prompt beside the messages."""
    chat = Chat("system")
    read_content(chat, first(request, *_SYSTEM_FIELDS))
    return [chat] if chat.text else []


def read_message(value: Any) -> list[Chat] | None:
    """None when the value is no message. One message can hold several: a call and its result."""
    if isinstance(value, list):  # LangChain's ("user", "text")
        is_pair = len(value) == 2 and all(isinstance(each, str) for each in value) and value[0] in ROLES
        return [Chat(ROLES[value[0]], value[1])] if is_pair else None
    if not isinstance(value, dict):
        return None
    record = _unwrapped(value)
    kind = label(record, "type") or ""
    if "role" not in record and (items := _response_item(kind, record) or _autogen(kind, record)):
        return items
    name = (label(record, "role") or kind).strip().lower().removesuffix("chunk").removesuffix("message")
    role = ROLES.get(name)
    if role is None or record.keys().isdisjoint(("content", "parts", "tool_calls", "function_call")):
        return None
    if role == "tool" and "parts" not in record:
        return [result_in(record)]
    return _spoken(role, record)


def _unwrapped(record: dict[str, Any]) -> dict[str, Any]:
    if "lc" in record and isinstance(record.get("kwargs"), dict):
        path = record.get("id")
        return {"type": path[-1] if isinstance(path, list) and path else None, **record["kwargs"]}
    if "type" in record and "role" not in record and isinstance(record.get("data"), dict):
        return {"type": record["type"], **record["data"]}
    return record


def _spoken(role: Role, record: dict[str, Any]) -> list[Chat]:
    chat = Chat(role, name=label(record, "name", "source"))
    results = read_content(chat, first(record, "content", "parts", "refusal"))
    chat.citations += citations_in(record)
    listed = records(decoded(record.get("tool_calls"))) or records([record.get("function_call")])
    if listed:  # LangChain repeats in this field the calls that the content holds
        chat.calls = [call_in(each) for each in listed]
    if role == "assistant":
        return _split(chat, results)
    # A "user" message that only carries tool results is not the user speaking.
    return [*results, chat] if role != "tool" and (chat.text or not results) else results


def _split(chat: Chat, results: list[Chat]) -> list[Chat]:
    """A tool that the provider ran is called, answered and reported on in one message."""
    answered = {result.call_id for result in results}
    ran = [call for call in chat.calls if call.id in answered]
    chat.calls = [call for call in chat.calls if call.id not in answered]
    return [Chat("assistant", calls=ran), *results, chat] if results else [chat]


def _response_item(kind: str, item: dict[str, Any]) -> list[Chat]:
    if kind.endswith("_call_output"):
        return [result_in(item)]
    if kind in ("function_call", "custom_tool_call"):
        return [Chat("assistant", calls=[call_in(item)])]
    if kind not in ("mcp_call", "web_search_call", "file_search_call", "code_interpreter_call"):
        return []
    arguments = decoded(first(item, "arguments", "action", "queries", "code"))
    call = Call(label(item, "id"), label(item, "name") or kind.removesuffix("_call"), arguments)
    result, error = first(item, "output", "outputs", "results"), as_text(item.get("error")) or None
    reply = [Chat("tool", call_id=call.id, result=result, error=error)]
    return [Chat("assistant", calls=[call]), *(reply if result is not None or error else [])]


def _autogen(kind: str, record: dict[str, Any]) -> list[Chat]:
    content, source = record.get("content"), label(record, "source")
    if kind in ("ToolCallExecutionEvent", "FunctionExecutionResultMessage"):
        return [result_in(each) for each in records(content)]
    if kind in ("ToolCallRequestEvent", "AssistantMessage") and isinstance(content, list):
        return [Chat("assistant", name=source, calls=[call_in(each) for each in records(content)])]
    if kind in ("TextMessage", "MultiModalMessage", "StructuredMessage"):
        return _spoken("user" if source in ("user", "user_proxy") else "assistant", record)
    return []
