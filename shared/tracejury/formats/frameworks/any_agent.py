"""Mozilla's any-agent, which traces every framework that it wraps in the same way."""

from tracejury.formats.chat.message import first, records
from tracejury.formats.tree import Node


def recognises(node: Node) -> bool:
    return node.get("gen_ai.operation.name") == "call_llm" or bool(
        {"gen_ai.output", "gen_ai.tool.args"} & node.span.attributes.keys()
    )


def read(node: Node) -> None:
    output = node.span.attributes.get("gen_ai.output")
    if node.get("gen_ai.operation.name") != "call_llm":
        node.fill(node.get("gen_ai.tool.args"), output)
        return
    listed = [each for each in records(node.get("gen_ai.output")) if "tool.name" in each]
    calls = [{"name": each["tool.name"], "arguments": first(each, "tool.args")} for each in listed]
    node.kind = "model"
    # Only a run's first call has its messages.
    node.fill(outputs={"role": "assistant", "content": None if calls else output, "tool_calls": calls})
