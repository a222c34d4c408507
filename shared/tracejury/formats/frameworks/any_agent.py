"""Mozilla's any-agent, which traces every framework that it wraps in the same way."""

from dataclasses import replace

from tracejury.formats.chat.message import first, records
from tracejury.formats.tree import Node


def recognises(node: Node) -> bool:
    named = {"gen_ai.output", "gen_ai.tool.args"} & node.span.attributes.keys()
    # OpenLIT has the same name for the arguments that a model asks for.
    return node.get("gen_ai.operation.name") == "call_llm" or (bool(named) and not node.is_model)


def read(node: Node) -> None:
    output = node.span.attributes.get("gen_ai.output")
    if node.get("gen_ai.operation.name") != "call_llm":
        node.fill(node.get("gen_ai.tool.args"), output)
        return
    listed = [each for each in records(node.get("gen_ai.output")) if "tool.name" in each]
    calls = [{"name": each["tool.name"], "arguments": first(each, "tool.args")} for each in listed]
    node.kind = "model"
    if len(calls) == 1 and node.parent and node is node.parent.children[-1]:
        output, calls = calls[0]["arguments"], []  # a last call that nothing runs holds structured output
    # Only a run's first call has its messages. smolagents puts a heading above the question.
    node.heard = [replace(chat, text=chat.text.removeprefix("New task:\n")) for chat in node.heard]
    node.fill(outputs={"role": "assistant", "content": None if calls else output, "tool_calls": calls})
