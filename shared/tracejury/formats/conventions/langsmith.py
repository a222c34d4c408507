"""LangSmith's OpenTelemetry export, which is also how it traces the Claude Agent SDK."""

from typing import Any

from tracejury.formats.chat.message import first, label, literal
from tracejury.formats.tree import KINDS, Node
from tracejury.formats.usage import either, usage_in


def recognises(node: Node) -> bool:
    return "langsmith.span.kind" in node.span.attributes


def read(node: Node) -> None:
    # MLflow takes any span that names a model for a model call, and here a chain may name one.
    node.kind = KINDS.get((label(node.span.attributes, "langsmith.span.kind") or "").upper(), "step")
    inputs, outputs = node.get("gen_ai.prompt"), node.get("gen_ai.completion")
    if node.is_tool:
        if _only(inputs, "input") and isinstance(named := literal(inputs["input"]), dict):
            inputs = named
        outputs = first(outputs, "documents") if _only(outputs, "documents") else outputs
    node.fill(inputs, outputs["output"] if _only(outputs, "output") else outputs)
    node.usage = either(node.usage, usage_in(literal(node.get("langsmith.metadata.usage_metadata"))))
    if node.is_tool or node.is_model:  # the status is set to OK at the start, and cannot change after that
        node.error = node.error or label(dict(node.span.events).get("exception"), "exception.message")


def _only(value: Any, key: str) -> bool:
    """LangSmith wraps any value that is not a record in one."""
    return isinstance(value, dict) and list(value) == [key]
