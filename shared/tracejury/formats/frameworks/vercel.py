"""Vercel's AI SDK."""

import re

from tracejury.formats.chat.answers import answer_of, last_question
from tracejury.formats.chat.message import as_text, first, label, prose
from tracejury.formats.chat.reading import messages_in, system_in
from tracejury.formats.tree import Node
from tracejury.formats.usage import either, usage_in

_OPERATION = re.compile(r"ai\.(toolCall|(?:generate|stream)(?:Text|Object)(\.do\w+)?)")


def recognises(node: Node) -> bool:
    return bool(_OPERATION.fullmatch(_operation(node)))


def read(node: Node) -> None:
    attributes = node.span.attributes
    if _is_call(node):
        node.kind, node.name = "tool", label(attributes, "ai.toolCall.name")
        node.call_id = label(attributes, "ai.toolCall.id")
        node.fill(
            node.get("ai.toolCall.args", "ai.toolCall.input"),
            node.get("ai.toolCall.result", "ai.toolCall.output"),
        )
        return
    text = as_text(node.get("ai.response.object", "ai.response.text", "ai.result.object", "ai.result.text"))
    calls = node.get("ai.response.toolCalls", "ai.result.toolCalls")
    tokens = {"input": node.get("ai.usage.inputTokens", "ai.usage.promptTokens")}
    tokens["output"] = node.get("ai.usage.outputTokens", "ai.usage.completionTokens")
    if ".do" in _operation(node):
        node.kind, node.name = "model", label(attributes, "ai.response.model", "ai.model.id")
        node.fill(node.get("ai.prompt.messages"), {"role": "assistant", "content": text, "tool_calls": calls})
        node.usage = either(node.usage, usage_in(tokens))
        return
    request = node.get("ai.prompt")
    asked = first(request, "messages", "prompt")
    node.heard, node.said, node.name = system_in(request) + messages_in(asked), [], ""
    stopped_at_tool = label(
        attributes, "ai.response.finishReason"
    ) == "tool-calls" and "Object" not in _operation(node)
    # Version 4 joins the text of a stream's steps, so there the last step has the answer.
    is_joined = _operation(node) == "ai.streamText" and any(map(_is_call, node.children))
    is_joined = is_joined and _operation(node.children[-1]) == "ai.streamText.doStream"
    node.ran(
        last_question(node.heard) or prose(asked), None if stopped_at_tool or is_joined else answer_of(text)
    )


def _is_call(node: Node) -> bool:
    return _operation(node) == "ai.toolCall"


def _operation(node: Node) -> str:
    return label(node.span.attributes, "ai.operationId") or ""
