"""AWS's Strands Agents."""

import re

from tracejury.formats.chat.answers import last_question
from tracejury.formats.chat.message import as_text, decoded, first, label, leaves
from tracejury.formats.chat.parts import joined
from tracejury.formats.chat.reading import system_in
from tracejury.formats.tree import Node

_VALIDATED = re.compile(r"Successfully validated \w+ structured output")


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
        elif _VALIDATED.search(as_text(node.outputs)):
            _read_structured(node)
    elif node.kind == "agent" or (label(attributes, "gen_ai.agent.name") and node.children):
        node.kind, node.overstates_usage = "agent", True  # an agent counts on from turn to turn
        if not any(chat.role == "system" for chat in node.heard):
            node.heard = system_in({"system": attributes.get("system_prompt")}) + node.heard
        if _is_interrupted(node):  # what it returns is a list of its interrupts
            node.said = []
            node.ran(last_question(node.heard), None)
    elif node.is_model and not node.said and isinstance(parts := decoded(node.outputs), list):
        node.fill(outputs={"role": "assistant", "content": parts})


def _read_structured(tool: Node) -> None:
    """Structured output is given to a tool named after its class. Earlier versions log it nowhere else."""
    given = next((call.arguments for chat in tool.heard for call in chat.calls), tool.inputs)
    tool.from_model = True
    if given and (agent := next((each for each in tool.above() if each.kind == "agent"), None)):
        agent.fill(outputs={"role": "assistant", "content": as_text(given)})


def _is_interrupted(agent: Node) -> bool:
    logged = leaves([agent.outputs, dict(agent.span.events).get("gen_ai.choice")])
    return any(keys[-1] == "finish_reason" and value == "interrupt" for keys, value in logged)
