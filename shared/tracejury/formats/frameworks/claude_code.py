"""The spans that the Claude Agent SDK's own process exports."""

from tracejury.formats.chat.message import label, prose
from tracejury.formats.tree import Node


def recognises(node: Node) -> bool:
    return node.span.name in ("claude_code.interaction", "claude_code.tool")


def read(node: Node) -> None:
    if node.is_tool:
        node.name = label(node.span.attributes, "tool_name")
        node.from_model = node.name in ("Task", "Agent")
    else:
        node.ran(prose(node.inputs), None)
