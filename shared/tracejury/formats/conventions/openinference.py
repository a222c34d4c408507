"""OpenInference, which Arize's instrumentations write. DSPy needs no more."""

from typing import Any

from tracejury.formats.chat.answers import answer_of, last_question
from tracejury.formats.chat.message import Chat, decoded, first, label, prose
from tracejury.formats.chat.reading import messages_in
from tracejury.formats.spread import spread, spread_messages
from tracejury.formats.tree import KINDS, Node
from tracejury.formats.usage import either, usage_in


def recognises(node: Node) -> bool:
    return (
        node.has("openinference.") or node.has("llm.input_messages.") or "input.value" in node.span.attributes
    )


def read(node: Node) -> None:
    attributes = node.span.attributes
    node.kind = KINDS.get(label(attributes, "openinference.span.kind") or "", node.kind)
    node.fill(attributes.get("input.value"), attributes.get("output.value"))
    counts = {
        f"{key}_tokens": node.get(f"llm.token_count.{key}") for key in ("prompt", "completion", "total")
    }
    node.usage = either(node.usage, usage_in(counts))
    if node.is_tool:
        _read_tool(node)
        return
    # The values are whole, where they can be read. The spread messages may be cut at the limit of attributes.
    listed = messages_in(spread_messages(attributes, "llm.input_messages."))
    known = [chat for chat in node.heard if chat.role == "system"]
    prompts = [chat for chat in listed if chat.role == "system"]
    if listed and not last_question(messages_in(node.inputs)):
        node.heard = listed if prompts else known + listed
    elif not known:
        node.heard = prompts + node.heard
    if node.is_model and not node.heard and (prompt := prose(_prompt(node))):
        node.heard = [Chat("user", prompt)]
    if not any(chat.is_answer or chat.calls for chat in node.said):
        node.said = messages_in(spread_messages(attributes, "llm.output_messages.")) or node.said
        if node.said and not node.is_model and (returned := answer_of(prose(node.outputs))):
            node.said = [*node.said, returned]  # an agent lists all that it said on the way


def _prompt(node: Node) -> Any:
    prompts = node.get("llm.prompts")
    return prompts[0] if isinstance(prompts, list) and prompts else node.get("llm.prompts.0.prompt.text")


def _read_tool(node: Node) -> None:
    attributes, outputs = node.span.attributes, decoded(node.outputs)
    node.name = label(attributes, "tool.name") or node.name
    node.call_id = node.call_id or label(attributes, "tool.id", "tool_call.id")
    if documents := spread(attributes, "retrieval.documents."):
        node.fill(outputs=[_document(each) for each in documents])
    elif isinstance(outputs, dict) and len(outputs) == 1:
        node.fill(outputs=first(outputs, "output", "documents"))


def _document(fields: dict[str, Any]) -> dict[str, Any]:
    """As MLflow's autologs write one."""
    named = {"id": "document.id", "page_content": "document.content", "metadata": "document.metadata"}
    return {
        name: decoded(fields[key]) if name == "metadata" else fields[key]
        for name, key in named.items()
        if key in fields
    }
