"""Spring AI's tool calls. Its model calls follow the GenAI conventions."""

from tracejury.formats.chat.message import label
from tracejury.formats.tree import Node


def recognises(node: Node) -> bool:
    return label(node.span.attributes, "spring.ai.kind") == "tool_call"


def read(node: Node) -> None:
    node.kind, node.name = "tool", label(node.span.attributes, "spring.ai.tool.definition.name")
    node.fill(node.get("spring.ai.tool.call.arguments"), node.get("spring.ai.tool.call.result"))
