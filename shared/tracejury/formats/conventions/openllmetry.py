"""OpenLLMetry, and others that spread messages over `gen_ai.prompt.N` and `gen_ai.completion.N`."""

from typing import Any

from tracejury.formats.chat.message import first, label
from tracejury.formats.chat.reading import ROLES, messages_in
from tracejury.formats.limits import is_cut_short
from tracejury.formats.spread import spread_messages
from tracejury.formats.tree import KINDS, Node


def recognises(node: Node) -> bool:
    return node.has("traceloop.") or node.has("gen_ai.prompt.") or node.has("gen_ai.completion.")


def read(node: Node) -> None:
    attributes = node.span.attributes
    asked, replied = (spread_messages(attributes, f"gen_ai.{side}.") for side in ("prompt", "completion"))
    if asked or replied:
        node.kind = "model" if node.kind == "step" else node.kind
        # Where a span has both forms, the spread one is a copy that leaves parts out.
        if asked and not messages_in(node.get("gen_ai.input.messages")):
            node.fill([{"role": "user", **each} for each in asked])
        if not (messages_in(whole := node.get("gen_ai.output.messages")) or is_cut_short(whole)):
            node.fill(outputs=[{**each, "role": _role(each)} for each in replied] or None)
    elif kind := label(attributes, "traceloop.span.kind"):
        node.kind = KINDS.get(kind.upper(), "step")
        node.name = node.name or label(attributes, "traceloop.entity.name")
        given, returned = node.get("traceloop.entity.input"), node.get("traceloop.entity.output")
        if _value(given) == {"input": ""}:  # a chain that streams knows its input only at its end
            given = first(first(returned, "kwargs"), "inputs") or given
        node.fill(_value(given), _value(returned))


def _role(reply: dict[str, Any]) -> str:
    """Some versions call a reply's role "unknown"."""
    return role if (role := label(reply, "role")) and role in ROLES else "assistant"


def _value(logged: Any) -> Any:
    """The LangChain handler logs the callback's own arguments beside the value."""
    is_wrapped = isinstance(logged, dict) and "kwargs" in logged and "args" not in logged
    return first(logged, "inputs", "input_str", "outputs", "output") if is_wrapped else logged
