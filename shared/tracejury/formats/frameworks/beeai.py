"""BeeAI under OpenInference, whose earlier versions make a span of each event of a call."""

import re
from collections import defaultdict, deque

from tracejury.formats.chat.message import decoded, label
from tracejury.formats.tree import Node
from tracejury.formats.usage import either

_EVENT = re.compile(r"((?:agent|backend|tool|run|workflow)\.[\w.\-]+)\.(\w+)-\d+")


def recognises(node: Node) -> bool:
    return any(_EVENT.fullmatch(child.span.name) for child in node.children)


def read(node: Node) -> None:
    """The span of a call's start takes what its later events hold."""
    begun: defaultdict[str, deque[Node]] = defaultdict(deque)
    for child in node.children:
        if not (match := _EVENT.fullmatch(child.span.name)):
            continue
        source, event = match.groups()
        if child.kind not in ("model", "tool") or event not in ("start", "success", "error"):
            child.silence()
        elif event != "start" and begun[source]:
            _end(begun[source].popleft(), child)
        else:
            begun[source].extend([child] if event == "start" else [])
            if child.kind == "tool":
                child.fill(child.get("tool.parameters"))
                child.name = child.name or _name(child, source)


def _end(call: Node, ending: Node) -> None:
    call.outputs, call.said, call.usage = ending.outputs, ending.said, either(ending.usage, call.usage)
    call.error = label(ending.span.attributes, "exception.message") or ending.error
    ending.silence()


def _name(tool: Node, source: str) -> str:
    """An event is named after the tool's module, and the model knows it by another name."""
    given = decoded(tool.inputs)
    for call in tool.requested():
        if (
            isinstance(given, dict)
            and isinstance(call.arguments, dict)
            and call.arguments.items() <= given.items()
        ):
            return call.name
    return source.rpartition(".")[2]
