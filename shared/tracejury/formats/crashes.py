"""Whether a trace without an answer crashed, and where."""

import re
from dataclasses import dataclass

from tracejury.formats.tree import Node, Tree

_TYPED = re.compile(r"((?:\w+\.)*[A-Z]\w+)(?:: *(.*)|\((['\"])(.*?)\3\).*)", re.ASCII | re.DOTALL)
_STEP_KINDS = {"tool": "tool", "retriever": "tool", "model": "model"}
_UNSAID = "the span ended in an error"


@dataclass(frozen=True)
class Crash:
    """None is unknown."""

    error_type: str | None = None  # the exception's class, without its module
    message: str | None = None
    step: str | None = None  # the tool, the model or the span that raised it
    step_kind: str | None = None  # tool, model or agent

    @property
    def error(self) -> str:
        return ": ".join(filter(None, [self.error_type, self.message]))


def crash_in(tree: Tree, asked_at: Node) -> Crash | None:
    """The error that ended the work. One that the agent caught, and went on from, is none."""
    last_start = max(node.span.start_ns for node in tree.nodes)
    around = [*filter(None, [tree.root]), *reversed(list(asked_at.above())), asked_at]
    # A handler may swallow the error and return nothing, so the last thing that happened counts too.
    final = (node for node in tree.nodes if _end(node) >= last_start and not node.in_tool)
    if not (node := next((each for each in (*around, *final) if each.error), None)):
        return None
    while causes := [child for child in node.children if child.error and _led_to(child, node)]:
        node = max(causes, key=_end)
    return Crash(*_exception(node), node.name or node.span.name, _STEP_KINDS.get(node.kind, "agent"))


def _end(node: Node) -> int:
    return node.span.end_ns or node.span.start_ns


def _led_to(child: Node, parent: Node) -> bool:
    """An exception that passes up, or is wrapped, is quoted by the span above."""
    inner, outer = _exception(child), _exception(parent)
    if inner == outer or not any(outer):
        return True
    quoted = f"{parent.error}\n{outer[1]}\n{_event(parent).get('exception.stacktrace')}"
    return any(inner) and str(inner[1] or inner[0]) in quoted


def _event(node: Node) -> dict[str, object]:
    return next((fields for name, fields in reversed(node.span.events) if name == "exception"), {})


def _exception(node: Node) -> tuple[str | None, str | None]:
    """Its type and message: from OpenTelemetry's exception event, or a status like `KeyError: 'price'`."""
    event, status = _event(node), "" if node.error == _UNSAID else node.error or ""
    typed = _TYPED.fullmatch(status)
    name = event.get("exception.type") or node.span.attributes.get("error.type") or (typed and typed[1])
    message = event.get("exception.message") or ((typed[2] or typed[4] or "") if typed else status)
    return str(name).rpartition(".")[2] if name else None, str(message).strip() or None
