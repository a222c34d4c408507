"""Semantic Kernel, for .NET and for Python, where it departs from the GenAI conventions."""

from tracejury.formats.tree import Node
from tracejury.formats.usage import either, usage_in

_COUNTS = ("prompt_tokens", "completion_tokens")


def recognises(node: Node) -> bool:
    return node.has("gen_ai.agent.invocation_") or _is_completion(node) or _is_prompt_function(node)


def read(node: Node) -> None:
    if node.is_tool:
        node.silence()
    elif node.is_model:
        node.usage = either(
            node.usage, usage_in({key: node.get(f"gen_ai.response.{key}") for key in _COUNTS})
        )
    else:
        node.fill(node.get("gen_ai.agent.invocation_input"), node.get("gen_ai.agent.invocation_output"))
        if node.inputs == []:
            node.advice = (
                "Semantic Kernel logs the question only when it is passed by position, not as messages="
            )


def _is_completion(node: Node) -> bool:
    return node.is_model and node.span.name.startswith(("chat.completions ", "chat.streaming_completions "))


def _is_prompt_function(node: Node) -> bool:
    """Every function of a kernel is logged as a tool, also the prompt that the program itself runs."""
    return node.kind == "tool" and any(map(_is_completion, node.children)) and not node.requested()
