"""JetBrains' Koog."""

import re
from dataclasses import replace

from tracejury.formats.chat.answers import last_question
from tracejury.formats.chat.message import Call, Chat, as_text, decoded, label, prose, records
from tracejury.formats.chat.parts import call_in
from tracejury.formats.tree import Node

_CALLS = re.compile(r'\s*\[\s*\{.*"function"\s*:\s*\{', re.DOTALL)
_NAME = re.compile(r'"function"\s*:\s*\{\s*"name"\s*:\s*"([^"]+)"')


def recognises(node: Node) -> bool:
    if node.is_model:
        is_within = node.parent and node.parent.has("koog.")
        return bool(is_within) or any(map(_calls, (*node.heard, *node.said)))
    return not node.is_tool and node.has("koog.")


def read(node: Node) -> None:
    if node.is_model:
        node.heard, node.said = (list(map(_mended, chats)) for chats in (node.heard, node.said))
        if node.outputs is None and not node.error and node.heard and node.heard[-1].is_answer:
            node.said = [node.heard.pop()]  # among the events, the reply is one more message
        given = _given(node)
        node.task = given if given and given in (last_question(node.heard) or "") else None
    elif node.kind == "agent":  # its messages and tokens are of the prompt that it was set up with
        node.silence("agent")
        node.overstates_usage = True
    else:  # a node of the strategy, whose input is whatever the one before it returned
        node.silence()


def _given(model: Node) -> str | None:
    """The text that the strategy started with, which a subgraph may put into a prompt of its own."""
    firsts = (each.children[0] for each in model.above())
    return next((prose(each.get("koog.node.input")) for each in firsts if _is_start(each)), None)


def _is_start(node: Node) -> bool:
    return label(node.span.attributes, "koog.node.id") == "__start__"


def _mended(chat: Chat) -> Chat:
    calls = _calls(chat)
    return replace(chat, role="assistant", text="", result=None, calls=calls) if calls else chat


def _calls(chat: Chat) -> list[Call]:
    """The model's calls are logged as a message's content, often with the role "tool"."""
    content = chat.result if chat.role == "tool" else chat.text if chat.role == "assistant" else None
    if not isinstance(content, list | str):
        return []
    if listed := records(decoded(content)):
        is_calls = all(each.get("type") == "function" and "id" in each for each in listed)
        return [call_in(each) for each in listed] if is_calls else []
    # Some versions do not escape the arguments, so the list is no JSON.
    text = as_text(content)
    return [Call(None, name, None) for name in _NAME.findall(text)] if _CALLS.match(text[:300]) else []
