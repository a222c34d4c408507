"""BeeAI under OpenInference, whose earlier versions make a span of each event of a call."""

import re

from tracejury.formats.chat.message import Chat, decoded, first, label
from tracejury.formats.tree import Node
from tracejury.formats.usage import either

_EVENT = re.compile(r"((?:agent|backend|tool|run|workflow)\.[\w.\-]+)\.(\w+)-(\d+)")
_TEMPLATE = re.compile(r"Message: (.+?)(\n\nThis message was created at \S+)?", re.DOTALL)


def recognises(node: Node) -> bool:
    return bool(_EVENT.fullmatch(node.span.name)) or node.has("metadata.class_name")


def read(node: Node) -> None:
    """The span of a call's start takes what its later events hold."""
    source, event, _ = _parts(node)
    if not source:  # later versions log a tool's arguments beside those of its run
        wrapped = _TEMPLATE.fullmatch(node.inputs) if isinstance(node.inputs, str) else None
        node.fill(first(node.inputs, "input") if node.is_tool else wrapped and wrapped[1])
    elif node.kind not in ("model", "tool") or event not in ("start", "success", "error"):
        node.silence()
    elif event != "start" and (start := _start_of(node)):
        start.outputs, start.usage = node.outputs, either(node.usage, start.usage)
        start.error = label(node.span.attributes, "exception.message") or node.error
        if node.is_model:  # a streamed reply is a message for each piece
            calls = [call for chat in node.said for call in chat.calls]
            start.said = [Chat("assistant", "".join(chat.text for chat in node.said), calls=calls)]
        node.silence()
    elif node.kind == "tool":
        node.fill(node.get("tool.parameters"))
        node.name = node.name or _name(node, source)


def _parts(node: Node) -> tuple[str, ...]:
    match = _EVENT.fullmatch(node.span.name)
    return match.groups() if match else ("", "", "")


def _start_of(ending: Node) -> Node | None:
    """Each kind of event is numbered apart, so the numbers agree only until a call fails."""
    source, _, number = _parts(ending)
    unended: list[Node] = []
    node = ending.before
    while node and len(unended) < 50:
        if _parts(node)[:2] == (source, "start"):
            unended.append(node)
        node = node.before
    unended = [each for each in unended if each.outputs is None and not each.error]
    same = (each for each in unended if _parts(each)[2] == number and each.parent is ending.parent)
    return next(same, unended[0] if unended else None)


def _name(tool: Node, source: str) -> str:
    """An event is named after the tool's module, and the model knows it by another name."""
    given, module = decoded(tool.inputs), source.rpartition(".")[2]
    for call in tool.requested():
        if isinstance(given, dict) and given and call.arguments == given:
            return call.name
        if call.name.casefold().replace("_", "").startswith(module.replace("_", "")):
            return call.name
    # In JavaScript, a ReAct agent announces the call in an event of its own.
    earlier = tool.before
    while earlier and not earlier.is_model:
        if _parts(earlier)[1] == "toolStart":
            return label(earlier.span.attributes, "tool.name") or module
        earlier = earlier.before
    return module
