"""Langfuse's SDK: `@observe`, its OpenAI client and its LangChain handler."""

from tracejury.formats.chat.message import label
from tracejury.formats.tree import KINDS, Node
from tracejury.formats.usage import either, usage_in


def recognises(node: Node) -> bool:
    return node.has("langfuse.")


def read(node: Node) -> None:
    attributes = node.span.attributes
    kind = (label(attributes, "langfuse.observation.type") or "").upper()
    if node.kind == "step":
        node.kind = "model" if kind == "GENERATION" else KINDS.get(kind, "step")
    sides = ["langfuse.observation.{}"] if node.parent else ["langfuse.observation.{}", "langfuse.trace.{}"]
    inputs, outputs = (node.get(*(each.format(side) for each in sides)) for side in ("input", "output"))
    node.fill(inputs if node.inputs is None else None, outputs if node.outputs is None else None)
    used = usage_in(
        node.get("langfuse.observation.usage_details"), node.get("langfuse.observation.cost_details")
    )
    node.usage = either(node.usage, used)
    if node.is_model:
        node.name = label(attributes, "langfuse.observation.model.name")
        if isinstance(node.inputs, list):
            # The JavaScript handler gives a tool's reply the tool's name as its role.
            tools = {call.name for chat in node.heard for call in chat.calls}
            named = ((each, label(each, "role")) for each in node.inputs)
            node.fill(
                [{**each, "role": "tool", "name": role} if role in tools else each for each, role in named]
            )
    if attributes.get("langfuse.observation.level") == "ERROR":
        node.error = label(attributes, "langfuse.observation.status_message") or "the span ended in an error"
