"""The Claude Agent SDK: the spans that its own process exports, and its sub-agents under any tracing."""

from tracejury.formats.chat.message import label, prose
from tracejury.formats.tree import Node


def recognises(node: Node) -> bool:
    is_delegation = node.is_tool and label(node.inputs, "subagent_type")
    return bool(is_delegation) or node.span.name in ("claude_code.interaction", "claude_code.tool")


def read(node: Node) -> None:
    if node.is_tool:
        node.name = label(node.span.attributes, "tool_name") or node.name
        node.from_model = (node.name or node.span.name) in ("Task", "Agent")
    else:
        node.ran(prose(node.inputs), None)
