"""What OpenLIT adds to the GenAI conventions, or wrote before it kept to them."""

import re
from dataclasses import replace

from tracejury.formats.chat.answers import answer_of
from tracejury.formats.chat.message import Call, Chat, as_text, decoded, label, literal, records
from tracejury.formats.chat.reading import ROLES
from tracejury.formats.tree import Node

_SPEAKER = re.compile(r"^(system|developer|user|human|assistant|ai|model|tool): ", re.MULTILINE)


def recognises(node: Node) -> bool:
    return (
        _is_one_text(node)
        or _names_calls(node)
        or _is_repeated(node)
        or "gen_ai.agent.task" in node.span.attributes
    )


def read(node: Node) -> None:
    if task := label(node.span.attributes, "gen_ai.agent.task"):
        _read_task(node, task)
    node.omits_messages = _is_repeated(node)
    if _is_one_text(node):
        _read_one_text(node)
    if _names_calls(node) and not any(chat.calls for chat in node.said):
        reply = node.said[-1] if node.said else answer_of(node.outputs) or Chat("assistant")
        node.said = [*node.said[:-1], replace(reply, calls=_calls(node))]


def _is_one_text(node: Node) -> bool:
    """The messages are written one below the other, each after its role."""
    return isinstance(node.inputs, str) and node.has("gen_ai.") and bool(_SPEAKER.match(node.inputs))


def _read_one_text(node: Node) -> None:
    _, *pieces = _SPEAKER.split(node.inputs)
    messages = []
    for role, text in zip(pieces[::2], map(str.strip, pieces[1::2]), strict=True):
        # In the place of a message without text, some versions print the whole request, and others nothing.
        is_lost = role == "user" and (not text or text.startswith("[{'"))
        if is_lost and records(whole := literal(text)):
            node.fill(whole)
            return
        node.omits_messages = node.omits_messages or is_lost
        messages += [] if is_lost else [{"role": ROLES[role], "content": text.removeprefix("text: ")}]
    node.fill(messages)


def _is_repeated(node: Node) -> bool:
    """On OpenAI's Responses API, a request is logged without its tool results, like the one before it."""
    is_ours = node.get("telemetry.sdk.name") == "openlit" and node.get("openai.api.type") == "responses"
    return bool(is_ours and node.before and not node.before.error and node.heard == node.before.heard)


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
