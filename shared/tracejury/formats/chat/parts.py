"""What a message holds: text, attachments, tool calls, tool results and citations."""

from typing import Any

from tracejury.formats.chat.message import Call, Chat, Citation, as_text, decoded, first, label, records

_TEXT = {"text", "input_text", "output_text", "refusal"}
_WRAPPING = {"type", "text", "id", "annotations", "meta", "cache_control"}
_CALL = {"tool_use", "server_tool_use", "mcp_tool_use", "tool_call", "server_tool_call", "function_call"}
_RESULT = ("tool_result", "tool_call_response", "function_response")
_ATTACHMENTS = {
    **dict.fromkeys(("image", "image_url", "input_image"), "[image]"),
    **dict.fromkeys(("audio", "input_audio"), "[audio]"),
    **dict.fromkeys(("file", "input_file", "document", "blob", "uri", "inline_data"), "[file]"),
}
# Bedrock and Gemini name a part by its only key.
_KEYED = {
    "toolUse": "tool_use",
    "toolResult": "tool_result",
    "function_call": "function_call",
    "function_response": "function_response",
}


def read_content(chat: Chat, content: Any) -> list[Chat]:
    """Fills the message. Returns the tool results in it, which some formats keep inside other messages."""
    if not isinstance(content, list):
        chat.text = as_text(first(content, "text") if _kind(content) in _TEXT else content)
        return []
    texts, results = [], []
    for part in content:
        kind = _kind(part)
        body = next((part[key] for key in _KEYED if first(part, key)), part)
        if isinstance(part, str):
            texts.append(part)
        elif kind in _TEXT:
            texts.append(as_text(first(part, "text", "content", "refusal")))
            chat.citations += citations_in(part)
        elif kind in _CALL:
            chat.calls.append(call_in(body))
        elif kind.endswith(_RESULT):
            results.append(result_in(body))
        elif kind in _ATTACHMENTS and chat.role != "assistant":
            texts.append(_document_text(part) or _ATTACHMENTS[kind])
    # Anthropic splits a sentence into blocks where a citation begins and ends.
    chat.text = ("" if chat.citations else "\n").join(filter(None, texts))
    return results


def call_in(record: Any) -> Call:
    function = first(record, "function", "custom") or record
    return Call(
        id=label(record, "call_id", "id", "toolUseId"),
        name=label(function, "name") or "",
        arguments=decoded(first(function, "arguments", "args", "input")),
    )


def result_in(record: Any) -> Chat:
    result = _joined(first(record, "content", "output", "response", "result"))
    failed = first(record, "is_error") is True or first(record, "status") == "error"
    return Chat(
        "tool",
        name=label(record, "name"),
        call_id=label(record, "tool_call_id", "tool_use_id", "call_id", "toolUseId", "id"),
        result=result,
        error=(as_text(result)[:300] or "the tool reported an error") if failed else None,
    )


def citations_in(record: Any) -> list[Citation]:
    found = []
    for note in records(first(record, "annotations")) + records(first(record, "citations")):
        cited = first(note, "url_citation", "file_citation") or note
        if source := label(cited, "url", "filename", "file_id", "source", "document_title", "document_index"):
            found.append(Citation(source, label(cited, "cited_text", "quote")))
    return found


def _kind(part: Any) -> str:
    if kind := label(part, "type"):
        return kind
    if first(part, "text") is not None:
        return "thinking" if part.get("thought") else "text"
    key = next((key for key in (*_KEYED, *_ATTACHMENTS) if first(part, key)), "")
    return _KEYED.get(key, key)


def _document_text(part: Any) -> str | None:
    source = first(part, "source")
    return label(source, "data") if first(source, "type") == "text" else None


def _joined(result: Any) -> Any:
    """A reply that is only wrapped in content blocks is its text. Records that have more stay whole."""
    if not isinstance(result, list) or not result:
        return result
    if len(result) == 1 and isinstance(result[0], dict) and result[0].keys() == {"json"}:
        return result[0]["json"]
    if all(_is_bare_text(part) for part in result):
        return "\n".join(as_text(part["text"]) for part in result)
    return result


def _is_bare_text(part: Any) -> bool:
    if _kind(part) not in _TEXT or "text" not in part:
        return False
    return set(part) <= (_WRAPPING if "type" in part else {"text"})
