"""LangGraph, under any instrumentation. A graph's state is its author's, so `guessing` reads the rest."""

import re
from dataclasses import replace
from typing import Any

from tracejury.formats import guessing
from tracejury.formats.chat.answers import answer_of, last_question
from tracejury.formats.chat.message import as_text, decoded, first, literal
from tracejury.formats.tree import Node

# A graph pauses, and hands over to its parent, by raising an exception.
_CONTROL_FLOW = re.compile(
    r"[(\[]?(Interrupt|GraphInterrupt|ParentCommand|Command)\(|(GraphInterrupt|ParentCommand)\b"
)
_NODE = ("langfuse.observation.metadata", "langsmith.metadata", "traceloop.association.properties")


def recognises(node: Node) -> bool:
    return _is_graph(node) or _is_within(node)


def read(node: Node) -> None:
    if node.error and _CONTROL_FLOW.match(node.error):
        node.error = None
    state = decoded(node.outputs)
    if not _is_graph(node):
        node.is_partial = True
        return
    if _is_resumed(node.inputs) and isinstance(state, dict):
        asked = max((index for index, chat in enumerate(node.said) if chat.role == "user"), default=-1)
        node.inputs, node.heard = state, node.said[: asked + 1]
    _name_workers(node)
    ends_in_tool = node.said and node.said[-1].role == "tool" and not node.said[-1].error
    if (
        ends_in_tool
        and isinstance(state, dict)
        and not state.get("__interrupt__")
        and not guessing.answer_in(node)
    ):
        answer = answer_of(_given_by_tool(node, state))
        node.said = [*node.said, answer] if answer and last_question(node.said) else node.said


def _name_workers(graph: Node) -> None:
    """A supervisor's workers report in user messages that bear the name of their node."""
    if not any(chat.role == "user" and chat.name for chat in graph.said):
        return
    working = (child for child in graph.children if any(each.is_model for each in child.below()))
    workers = {child.span.name.removesuffix(".task").removeprefix("execute_task ") for child in working}
    graph.said = [
        replace(chat, role="assistant") if chat.role == "user" and chat.name in workers else chat
        for chat in graph.said
    ]


def _is_within(node: Node) -> bool:
    marked = (f"{place}.langgraph_node" in node.span.attributes for place in _NODE)
    return any(marked) or bool(first(node.get("metadata", _NODE[0]), "langgraph_node"))


def _is_graph(node: Node) -> bool:
    return node.span.name == "LangGraph" or (not _is_within(node) and any(map(_is_within, node.children)))


def _is_resumed(inputs: Any) -> bool:
    """After an interrupt, the input is a command or nothing. The question is then in the state."""
    inputs = literal(inputs["input"] if isinstance(inputs, dict) and list(inputs) == ["input"] else inputs)
    if isinstance(inputs, dict) and inputs:
        return "resume" in inputs and inputs.keys() <= {"resume", "graph", "update", "goto", "lg_name"}
    return not inputs or as_text(inputs).startswith("Command(")


def _given_by_tool(node: Node, state: dict[str, Any]) -> Any:
    """A run ends on a tool's reply with `response_format`, whose tool never runs, or with `return_direct`."""
    reply = node.said[-1]
    calls = (call for chat in reversed(node.said) for call in chat.calls if call.id == reply.call_id)
    name = next((call.name for call in calls), reply.name)
    if any(each.is_tool and name in (each.name, each.span.name) for each in node.below()):
        has_other_text = any(isinstance(value, str) and value for value in state.values())
        return None if has_other_text else reply.result
    return first(state, "structured_response", "structuredResponse")
