"""What a message holds: text, attachments, tool calls, tool results and citations."""

from typing import Any

from tracejury.formats.chat.message import Call, Chat, Citation, as_text, decoded, first, label, records

_TEXT = {"text", "input_text", "output_text", "refusal"}
_WRAPPING = {"type", "text", "id", "annotations", "meta", "cache_control"}
_CALL = {
    *("tool_use", "server_tool_use", "mcp_tool_use"),
    *("tool_call", "server_tool_call", "function_call", "function"),
}
_RESULT = ("tool_result", "tool_call_response", "function_response")
_AWAITED = ("approval_request", "ApprovalRequestContent")  # a call that waits for a person
_SOURCES = {"source", "source_url", "source_document"}
_SILENT = {  # understood, and neither said to anyone nor evidence
    *("thinking", "redacted_thinking", "reasoning", "reasoning_content", "redacted_reasoning"),
    *("step_start", "cache_point", "empty"),
}
_ATTACHMENTS = {
    **dict.fromkeys(("image", "image_url", "input_image"), "[image]"),
    **dict.fromkeys(("audio", "input_audio", "output_audio"), "[audio]"),
    **dict.fromkeys(("file", "input_file", "document", "blob", "uri", "inline_data", "file_data"), "[file]"),
}
# Bedrock and Gemini name a part by its only key. Gemini's REST API spells it in camel case.
_KEYED = {
    **{kind: kind for kind in _ATTACHMENTS},
    **dict.fromkeys(("inlineData", "fileData"), "file"),
    **dict.fromkeys(("toolUse", "function_call", "functionCall"), "tool_use"),
    **dict.fromkeys(("toolResult", "function_response", "functionResponse"), "tool_result"),
    **dict.fromkeys(("executable_code", "executableCode"), "code"),
    **dict.fromkeys(("code_execution_result", "codeExecutionResult"), "code_output"),
    **dict.fromkeys(("reasoningContent", "cachePoint"), "thinking"),
}
_MARKS = ("thought", "thought_signature", "thoughtSignature", "text")
_VERCEL_OUTPUTS = ("text", "json", "content", "error-text", "error-json", "execution-denied")


def read_content(chat: Chat, content: Any) -> list[Chat]:
    """Fills the message. Returns the tool results in it, which some formats keep inside other messages."""
    if not isinstance(content, list):
        chat.text = as_text(first(content, "text") if _part(content)[0] in _TEXT else content)
        return []
    texts, results = [], []
    for part in content:
        kind, body = _part(part)
        if isinstance(part, str):
            texts.append(part)
        elif kind in _TEXT:
            texts.append(as_text(first(part, "text", "content", "refusal")))
            chat.citations += citations_in(part)
        elif kind in _CALL or kind.endswith(_AWAITED):
            chat.calls.append(call_in(body))
        elif kind.endswith(_RESULT):
            results.append(result_in(body))
        elif label(body, "toolCallId") and "state" in body:  # Vercel's UI keeps a call and its result in one
            name = label(body, "toolName") or as_text(part.get("type")).removeprefix("tool-")
            chat.calls.append(call_in({**body, "toolName": name}))
            results += [result_in(body)] if body.keys() & {"output", "result", "errorText"} else []
        elif kind == "code":
            chat.calls.append(Call(None, "code_execution", body))
        elif kind == "code_output":
            results.append(Chat("tool", name="code_execution", result=first(body, "output")))
        elif kind in _SOURCES:
            chat.citations += citations_in({"citations": [first(part, "source") or part]})
        elif kind in _ATTACHMENTS:
            shown = None if chat.role == "assistant" else _ATTACHMENTS[kind]
            texts.append(label(part, "transcript") or _document_text(part) or shown or "")
        elif kind not in _SILENT:
            chat.unread.append(label(part, "type") or kind)
            texts += [] if chat.role == "assistant" else [f"[{chat.unread[-1]}]"]
    if len(chat.unread) == len(content) > 0 and not any(label(part, "type") for part in content):
        texts, chat.unread = [as_text(content)], []  # no parts at all, but a list of data
    # Anthropic splits a sentence into blocks where a citation begins and ends.
    is_split = any(first(part, "citations") for part in content)
    chat.text = ("" if is_split else "\n").join(filter(None, texts))
    return results


def holds_results(content: Any) -> bool:
    return any(_part(part)[0].endswith(_RESULT) for part in records(content))


def is_definition(value: Any) -> bool:
    """The description of a tool that the model may call."""
    described = first(value, "function") or value
    schema = first(described, "parameters", "input_schema", "inputSchema")
    return (
        isinstance(schema, dict) and "name" in described and ("description" in described or "type" in schema)
    )


def call_in(record: Any) -> Call:
    function = decoded(first(record, "function", "custom")) or record
    return Call(
        id=label(record, "call_id", "toolCallId", "tool_call_id", "id", "toolUseId"),
        name=label(function, "name", "toolName", "tool_name") or "",
        arguments=decoded(first(function, "arguments", "args", "input", "tool_kwargs", "server_tool_call")),
    )


def result_in(record: Any) -> Chat:
    result = first(record, "content", "output", "response", "result", "errorText", "text")
    result = first(record, "server_tool_call_response") or result
    failed = first(record, "is_error", "isError") is True or first(record, "status") == "error"
    failed = failed or first(record, "errorText") is not None
    if "toolCallId" in record and label(result, "type") in _VERCEL_OUTPUTS and len(result) <= 3:
        failed = failed or result["type"].startswith(("error", "execution"))
        result = first(result, "value", "reason", "text")
    result = joined(result)
    return Chat(
        "tool",
        name=label(record, "name", "toolName", "tool_name"),
        call_id=label(record, "tool_call_id", "toolCallId", "tool_use_id", "call_id", "toolUseId", "id"),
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


def joined(result: Any) -> Any:
    """A reply that is only wrapped in content blocks is its text. Records that have more stay whole."""
    if not isinstance(result, list) or not result:
        return result
    if len(result) == 1 and isinstance(result[0], dict) and result[0].keys() == {"json"}:
        return result[0]["json"]
    if all(_is_bare_text(part) for part in result):
        return "\n".join(as_text(part["text"]) for part in result)
    return result


def _part(part: Any) -> tuple[str, Any]:
    """Its kind, and the record that describes it."""
    if not isinstance(part, dict):
        return "empty" if part is None else "value", part
    if kind := label(part, "type", "block_type"):
        body = first(part, "toolInvocation")
        return kind.replace("-", "_"), body if isinstance(body, dict) else part
    if part.get("text") is not None:
        return "thinking" if part.get("thought") else "text", part
    if key := next((key for key in _KEYED if isinstance(part.get(key), dict)), None):
        return _KEYED[key], part[key]
    key = next((key for key, value in part.items() if value is not None and key not in _MARKS), "empty")
    return _KEYED[key] if key in _ATTACHMENTS else "empty" if key == "empty" else f"{{{key}}}", part


def _document_text(part: Any) -> str | None:
    source = first(part, "source")
    return label(source, "data") if first(source, "type") == "text" else None


def _is_bare_text(part: Any) -> bool:
    if _part(part)[0] not in _TEXT or "text" not in part:
        return False
    return set(part) <= (_WRAPPING if "type" in part else {"text"}) or "block_type" in part
