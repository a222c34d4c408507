"""Hugging Face's smolagents, under MLflow's autolog or OpenInference."""

from dataclasses import replace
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
        # MLflow names a tool's span after its class.
        asked = (call.name for call in node.requested() if call.arguments == node.inputs)
        is_final = node.span.name.startswith("FinalAnswerTool")
        node.name = node.name or (
            "final_answer" if is_final else next(asked, node.span.name.removesuffix(".__call__"))
        )
        return
    result = decoded(node.outputs)
    is_full_result = isinstance(result, dict) and {"output", "steps"} <= result.keys()
    node.ran(
        label(node.inputs, "task"), returned_answer(_plain(result["output"]) if is_full_result else result)
    )
    if prompt := prose(node.get("instructions")):
        node.heard = [Chat("system", prompt)] if prompt != "None" else []
    for each in node.below():
        if each.is_model:
            each.heard = [
                _observation(chat) if chat.role == "tool" and not chat.call_id else chat
                for chat in each.heard
            ]


def _is_run(node: Node) -> bool:
    return node.span.name in _RUNS or node.has("smolagents.")


def _plain(value: Any) -> Any:
    """MLflow logs the framework's text type by its fields."""
    return value["_value"] if isinstance(value, dict) and "_value" in value else value


def _observation(chat: Chat) -> Chat:
    """What a step printed is evidence, but no call: the tools have spans of their own."""
    return replace(chat, role="system", text=as_text(chat.result), result=None)
