"""OpenLLMetry, and others that spread messages over `gen_ai.prompt.N` and `gen_ai.completion.N`."""

from typing import Any

from tracejury.formats.chat.message import first, label
from tracejury.formats.chat.reading import messages_in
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
        if not messages_in(node.get("gen_ai.output.messages")):
            node.fill(outputs=[{"role": "assistant", **each} for each in replied] or None)
    elif kind := label(attributes, "traceloop.span.kind"):
        node.kind = KINDS.get(kind.upper(), "step")
        node.name = node.name or label(attributes, "traceloop.entity.name")
        node.fill(_value(node.get("traceloop.entity.input")), _value(node.get("traceloop.entity.output")))


def _value(logged: Any) -> Any:
    """The LangChain handler logs the callback's own arguments beside the value."""
    is_wrapped = isinstance(logged, dict) and "kwargs" in logged and "args" not in logged
    return first(logged, "inputs", "input_str", "outputs", "output") if is_wrapped else logged
