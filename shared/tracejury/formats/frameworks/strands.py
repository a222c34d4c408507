"""AWS's Strands Agents."""

from tracejury.formats.chat.message import as_text, decoded, first, label
from tracejury.formats.chat.parts import joined
from tracejury.formats.chat.reading import system_in
from tracejury.formats.tree import Node


def recognises(node: Node) -> bool:
    return "strands-agents" in (node.get("gen_ai.system"), node.get("gen_ai.provider.name")) or node.has(
        "event_loop."
    )


def read(node: Node) -> None:
    attributes, events = node.span.attributes, dict(node.span.events)
    if node.has("event_loop."):  # one round of the loop, which repeats its model call and its tools
        node.silence()
    elif node.kind == "tool" or "tool.name" in attributes:
        # The arguments are logged as a tool's message, and the reply as a choice.
        node.kind, node.name = "tool", node.name or label(attributes, "tool.name")
        reply = first(events.get("gen_ai.choice"), "message") or attributes.get("tool.result") or node.outputs
        asked = first(events.get("gen_ai.tool.message"), "content") or attributes.get("tool.parameters")
        node.fill(asked, joined(decoded(reply)))
        if label(attributes, "gen_ai.tool.status", "tool.status") == "error":
            node.error = node.error or as_text(node.outputs)[:300] or "the tool reported an error"
    elif node.kind == "agent" or (label(attributes, "gen_ai.agent.name") and node.children):
        node.kind, node.overstates_usage = "agent", True  # an agent counts on from turn to turn
        if not any(chat.role == "system" for chat in node.heard):
            node.heard = system_in({"system": attributes.get("system_prompt")}) + node.heard
    elif node.is_model and not node.said and isinstance(parts := decoded(node.outputs), list):
        node.fill(outputs={"role": "assistant", "content": parts})
