"""Finding messages in a value.

The formats: OpenAI chat and Responses, Anthropic, Bedrock Converse, Gemini, LangChain (plain and both
serialised forms), LlamaIndex, AutoGen, Vercel's AI SDK, ShareGPT, and the OpenTelemetry GenAI conventions.
"""

from dataclasses import replace
from typing import Any

from tracejury.formats.chat.answers import without_thinking
from tracejury.formats.chat.message import Call, Chat, Role, as_text, decoded, first, label, literal, records
from tracejury.formats.chat.parts import (
    call_in,
    citations_in,
    holds_results,
    is_definition,
    read_content,
    result_in,
)

ROLES: dict[str, Role] = {
    **dict.fromkeys(("system", "developer"), "system"),
    **dict.fromkeys(("user", "human"), "user"),
    **dict.fromkeys(("assistant", "ai", "model", "bot", "chatbot", "gpt", "chatgpt"), "assistant"),
    **dict.fromkeys(("tool", "function", "tool-response", "observation", "function_response"), "tool"),
}
_SYSTEM_FIELDS = ("system", "instructions", "system_instruction", "systemInstruction")
_BODIES = ("parts", "content", "blocks", "refusal", "text")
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
    chat, prompt = Chat("system"), first(request, *_SYSTEM_FIELDS)
    read_content(chat, first(prompt, "parts") or prompt)
    return [chat] if chat.text and " object at 0x" not in chat.text[:80] else []  # a client's "not given"


def read_message(value: Any) -> list[Chat] | None:
    """None when the value is no message. One message can hold several: a call and its result."""
    if isinstance(value, list):  # LangChain's ("user", "text")
        is_pair = len(value) == 2 and all(isinstance(each, str) for each in value) and value[0] in ROLES
        return _spoken(ROLES[value[0]], {"content": value[1]}) if is_pair else None
    if not isinstance(value, dict):
        return None
    record = _unwrapped(value)
    kind = label(record, "type") or ""
    if "role" not in record and (items := _response_item(kind, record) or _autogen(kind, record)):
        return items
    name = (label(record, "role") or kind).strip().lower().removesuffix("chunk").removesuffix("message")
    role = ROLES.get(name)
    if role is None or record.keys().isdisjoint((*_BODIES, "tool_calls", "function_call", "audio")):
        return None
    if role != "tool" or "parts" in record or holds_results(record.get("content")):
        return _spoken(role, record)
    if not label(record, "tool_call_id") and is_definition(decoded(record.get("content"))):
        return []
    if "blocks" in record:  # LlamaIndex
        record = {"content": record["blocks"], "id": first(record.get("additional_kwargs"), "tool_call_id")}
    return [result_in(record)]


def _unwrapped(record: dict[str, Any]) -> dict[str, Any]:
    if "lc" in record and isinstance(record.get("kwargs"), dict):
        path = record.get("id")
        return {"type": path[-1] if isinstance(path, list) and path else None, **record["kwargs"]}
    if "type" in record and "role" not in record and isinstance(record.get("data"), dict):
        return {"type": record["type"], **record["data"]}
    if "role" not in record and "value" in record and (speaker := label(record, "from")):  # ShareGPT
        if speaker == "function_call":
            calls = literal(record["value"])
            return {"role": "assistant", "tool_calls": calls if isinstance(calls, list) else [calls]}
        return {"role": speaker, "content": record["value"]}
    return record


def _spoken(role: Role, record: dict[str, Any]) -> list[Chat]:
    if role == "assistant" and (steps := _around_tools(records(record.get("parts")))):
        return [chat for parts in steps for chat in _spoken(role, {**record, "parts": parts})]
    chat, extra = Chat(role, name=label(record, "name", "source")), record.get("additional_kwargs")
    results = read_content(chat, next(filter(None, map(record.get, _BODIES)), record.get("content")))
    chat.citations += citations_in(record)
    if used := records(record.get("toolInvocations")) if not record.get("parts") else None:  # Vercel's UI
        results += read_content(tools := Chat(role), [{"type": "tool", **each} for each in used])
        chat.calls += tools.calls
    listed = records(decoded(first(record, "tool_calls", "toolCalls"))) or records(
        [record.get("function_call")]
    )
    if listed := listed or ([] if chat.calls else records(first(extra, "tool_calls"))):
        chat.calls = [call_in(each) for each in listed]  # LangChain repeats here what the content holds
    if role == "assistant":
        spoken = label(first(record, "audio") or first(extra, "audio"), "transcript")
        chat.text = without_thinking(chat.text) or spoken or label(extra, "refusal") or ""
        return _split(chat, results)
    if role == "tool" and not results:
        if chat.calls:  # Koog gives a call the role of its tool
            return [replace(chat, role="assistant")]
        return [Chat("tool", name=chat.name, result=first(record, "parts", "content"))]
    if results:  # text beside a tool's result comes from the agent's loop, and not from the user
        return [*results, replace(chat, role="system")] if chat.text else results
    return [chat]


def _around_tools(parts: list[dict[str, Any]]) -> list[list[dict[str, Any]]]:
    """Vercel's UI keeps a whole turn in one message. The answer is the text after the last tool."""
    texts = [place for place, part in enumerate(parts) if part.get("type") == "text" and part.get("text")]
    used = (place for place, part in enumerate(parts) if "state" in part or "toolInvocation" in part)
    tools = [place for place in used if "text" not in parts[place] and texts and texts[0] < place < texts[-1]]
    return [parts[: tools[-1] + 1], parts[tools[-1] + 1 :]] if tools else []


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
