"""What OpenLIT adds to the GenAI conventions, or wrote before it kept to them."""

import re
from dataclasses import replace

from tracejury.formats.chat.answers import answer_of
from tracejury.formats.chat.message import Call, Chat, as_text, decoded, label, literal, records
from tracejury.formats.chat.reading import ROLES
from tracejury.formats.tree import Node

_SPEAKER = re.compile(r"^(system|developer|user|human|assistant|ai|model|tool): ", re.MULTILINE)


def recognises(node: Node) -> bool:
    return _is_one_text(node) or _names_calls(node) or "gen_ai.agent.task" in node.span.attributes


def read(node: Node) -> None:
    if task := label(node.span.attributes, "gen_ai.agent.task"):
        _read_task(node, task)
    if _is_one_text(node):
        _, *pieces = _SPEAKER.split(node.inputs)
        spoken = [(ROLES[role], text.strip()) for role, text in zip(pieces[::2], pieces[1::2], strict=True)]
        lost = ("user", "")  # all that is logged of a tool's call or result on OpenAI's Responses API
        node.omits_messages = lost in spoken
        node.fill([{"role": role, "content": text} for role, text in spoken if (role, text) != lost])
    if _names_calls(node) and not any(chat.calls for chat in node.said):
        reply = node.said[-1] if node.said else answer_of(node.outputs) or Chat("assistant")
        node.said = [*node.said[:-1], replace(reply, calls=_calls(node))]


def _is_one_text(node: Node) -> bool:
    """The messages are written one below the other, each after its role."""
    return isinstance(node.inputs, str) and node.has("gen_ai.") and bool(_SPEAKER.match(node.inputs))


def _names_calls(node: Node) -> bool:
    return node.is_model and bool(label(node.span.attributes, "gen_ai.tool.name"))


def _calls(node: Node) -> list[Call]:
    """The model's calls are attributes of its span, with a comma between one call's value and the next."""
    names, ids, given = (
        as_text(node.span.attributes.get(f"gen_ai.tool.{key}")) for key in ("name", "call.id", "args")
    )
    by_place = dict(enumerate(ids.split(", "))), dict(enumerate(records(decoded(f"[{given}]"))))
    return [
        Call(by_place[0].get(place) or None, name, by_place[1].get(place))
        for place, name in enumerate(names.split(", "))
    ]


def _read_task(node: Node, task: str) -> None:
    """A task of CrewAI, whose tools have no spans."""
    node.name, node.said = "", []
    node.ran(task, answer_of(node.get("gen_ai.agent.actual_output")))
    for agent in node.children:
        for used in records(literal(agent.get("gen_ai.agent.tool_results"))):
            call = Call(None, label(used, "tool_name") or "", used.get("tool_args"))
            node.said += [Chat("assistant", calls=[call]), Chat("tool", result=used.get("result"))]
