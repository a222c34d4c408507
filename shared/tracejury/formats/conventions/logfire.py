"""Logfire's instrumentation of model clients and of the OpenAI Agents SDK."""

from tracejury.formats.chat.message import first, label
from tracejury.formats.chat.reading import messages_in
from tracejury.formats.tree import Node
from tracejury.formats.usage import either, usage_in


def recognises(node: Node) -> bool:
    return node.has("logfire.")


def read(node: Node) -> None:
    attributes = node.span.attributes
    template = label(attributes, "logfire.msg_template") or ""
    if template.startswith("Function: "):
        node.kind, node.name = "tool", label(attributes, "name")
        node.fill(node.get("input"), attributes.get("output"))
    elif template.startswith("Agent run: "):
        node.kind, node.name = "agent", label(attributes, "name")
    elif template.startswith("Guardrail "):
        node.kind = "aside"
    elif template.startswith("Responses API") and (response := node.get("response")):
        node.kind = "model"
        node.fill({"instructions": first(response, "instructions"), "input": node.get("raw_input")}, response)
    elif messages_in(request := node.get("request_data")) and not node.heard:
        node.kind, response = "model", node.get("response_data")
        node.fill(request, first(response, "combined_chunk_content") or response)
        node.usage = either(node.usage, usage_in(first(response, "usage")))
