"""LlamaIndex, under MLflow's autolog, OpenInference or OpenLLMetry."""

import re

from tracejury.formats.chat.answers import answer_of, last_answer, last_question
from tracejury.formats.chat.message import as_text, decoded, first, label, prose
from tracejury.formats.chat.parts import joined
from tracejury.formats.chat.reading import messages_in
from tracejury.formats.tree import Node

_PROMPT = re.compile(r"Context information is below\..*\nQuery: (.+)\nAnswer:\s*", re.DOTALL)


def recognises(node: Node) -> bool:
    outputs = decoded(node.outputs)
    if node.is_tool:
        return isinstance(outputs, dict) and {"tool_name", "raw_output"} <= outputs.keys()
    if node.is_model:
        return "._prepare_" in node.span.name or _query_in(node) is not None
    return _is_retriever(node) or bool(
        _is_agent(node) or first(outputs, "response_gen") or first(node.inputs, "str_or_query_bundle")
    )


def read(node: Node) -> None:
    outputs = decoded(node.outputs)
    if node.is_tool:
        reply = joined(first(outputs, "blocks", "content", "raw_output"))
        node.name = label(outputs, "tool_name")
        node.fill(outputs=reply)
        node.error = node.error or (as_text(reply)[:300] if outputs.get("is_error") is True else None)
    elif node.is_model and "._prepare_" in node.span.name:  # builds a request, and sends none
        node.silence()
    elif node.is_model:
        node.task = _query_in(node)
    elif _is_retriever(node):
        asked = first(node.inputs, "str_or_query_bundle", "query_bundle")
        node.kind, node.name = "retriever", node.span.name.removesuffix(".task")
        node.fill(first(asked, "query_str") or asked)
    elif _is_agent(node):
        # OpenInference prints the events and cuts them short, which leaves both to the model calls.
        result, asked = first(outputs, "result") or outputs, first(node.inputs, "user_msg")
        structured = answer_of(first(result, "structured_response"))
        answer = structured or last_answer(messages_in(first(result, "response")))
        node.ran(prose(asked), answer)
    elif first(outputs, "response_gen"):  # a streamed response is logged before it is read
        question = first(node.inputs, "str_or_query_bundle", "message") or node.inputs
        node.name = ""
        node.ran(prose(question), answer_of(prose(first(outputs, "response_txt", "response"))))
    else:
        asked = node.inputs["str_or_query_bundle"]
        node.inputs = {"question": first(asked, "query_str") or asked}


def _query_in(model: Node) -> str | None:
    found = _PROMPT.fullmatch(last_question(model.heard) or "")
    return found[1] if found else None


def _is_agent(node: Node) -> bool:
    return any(child.span.name.endswith(".run_agent_step") for child in node.children)


def _is_retriever(node: Node) -> bool:
    """OpenLLMetry logs every class's work as a task."""
    return node.span.name.endswith("Retriever.task")
