"""Hugging Face's smolagents, under MLflow's autolog or OpenInference."""

from typing import Any

from tracejury.formats.chat.answers import returned_answer
from tracejury.formats.chat.message import Chat, as_text, decoded, first, label, prose
from tracejury.formats.tree import Node, arguments

_RUNS = ("CodeAgent.run", "ToolCallingAgent.run", "MultiStepAgent.run")
_SANITISE = "sanitize_inputs_outputs"


def recognises(node: Node) -> bool:
    return _is_run(node) or (node.is_tool and first(node.inputs, _SANITISE) is not None)


def read(node: Node) -> None:
    node.outputs = _plain(node.outputs)
    if node.is_tool:
        node.inputs = arguments({key: value for key, value in node.inputs.items() if key != _SANITISE})
        node.name = node.name or _tool_name(node)
        if node.name == "final_answer" and node.outputs is None:  # it returns what it is given
            node.outputs = node.inputs
        return
    result = decoded(node.outputs)
    if isinstance(result, dict) and {"output", "steps"} <= result.keys():
        result = _plain(result["output"])
    node.ran(label(node.inputs, "task"), returned_answer(result))
    if (prompt := prose(node.get("instructions"))) and prompt != "None":
        node.heard = [Chat("system", prompt)]
    for each in node.below():
        if each.is_model:
            each.heard = list(map(_observed, each.heard))


def _tool_name(tool: Node) -> str:
    """MLflow names a tool's span after its class."""
    if tool.span.name.startswith("FinalAnswerTool"):
        return "final_answer"
    asked = (call.name for call in tool.requested() if call.arguments == tool.inputs)
    return next(asked, tool.span.name.removesuffix(".__call__"))


def _is_run(node: Node) -> bool:
    return node.span.name in _RUNS or node.has("smolagents.")


def _plain(value: Any) -> Any:
    """MLflow logs the framework's text type by its fields."""
    return value["_value"] if isinstance(value, dict) and "_value" in value else value


def _observed(chat: Chat) -> Chat:
    """What a step printed is evidence, unless it is a sub-agent's report. It is no call: tools have spans."""
    if chat.role != "tool" or chat.call_id:
        return chat
    text = as_text(chat.result)
    return Chat("assistant" if "from your managed agent" in text else "system", text)
