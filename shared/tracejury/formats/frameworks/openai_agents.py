"""The OpenAI Agents SDK, under MLflow's autolog or OpenInference."""

import re

from tracejury.formats.chat.answers import last_question, returned_answer
from tracejury.formats.chat.message import decoded, first, label, prose
from tracejury.formats.tree import Node


def recognises(node: Node) -> bool:
    return _is_run(node) or _target(node) is not None or _is_member(node)


def read(node: Node) -> None:
    if _is_run(node):
        node.ran(last_question(node.heard) or prose(node.inputs), returned_answer(node.outputs))
    elif target := _target(node):
        _read_handoff(node, target)
    else:
        node.silence("agent")


def _is_run(node: Node) -> bool:
    return node.kind == "agent" and node.span.name.startswith(("AgentRunner.run", "Runner.run"))


def _is_member(node: Node) -> bool:
    """An agent's span has the name of its output's type as its output."""
    return node.kind == "agent" and isinstance(node.outputs, dict) and list(node.outputs) == ["output_type"]


def _target(node: Node) -> str | None:
    if node.span.name == "Handoff" and first(node.inputs, "from_agent"):
        return label(decoded(node.outputs), "to_agent")
    is_handoff = node.kind == "tool" and node.span.name.startswith("handoff to ")
    return node.span.name.removeprefix("handoff to ") if is_handoff else None


def _read_handoff(node: Node, target: str) -> None:
    """The span has neither the name nor the arguments of the call that the model made."""
    usual = "transfer_to_" + re.sub(r"[^a-zA-Z0-9]", "_", target).lower()
    tools = (
        {each.name or each.span.name for each in node.parent.children if each.is_tool}
        if node.parent
        else set()
    )
    asked = [call for call in node.requested() if call.name not in tools]
    call = next((each for each in asked if each.name == usual), asked[0] if asked else None)
    node.silence("tool")
    node.name, node.call_id, node.inputs = (call.name, call.id, call.arguments) if call else (usual, None, {})
    node.outputs, node.from_model = {"assistant": target}, True
