"""The question or the answer in one span."""

import re
from dataclasses import replace
from typing import Any

from tracejury.formats.chat.message import Chat, as_text, decoded, first
from tracejury.formats.chat.reading import messages_in
from tracejury.formats.tree import Node, Tree
from tracejury.settings.extraction import SpanPath

# The plain names outrank messages, which may hold a rewritten question or a draft. The vague ones do not.
_PLAIN_QUESTION = ("user_input", "question", "user_message", "user_query")
_VAGUE_QUESTION = ("query", "input", "message", "prompt", "task")
_PLAIN_ANSWER = ("final_response", "final_answer", "final_output", "answer")
_VAGUE_ANSWER = ("response", "output", "output_text", "reply", "result", "message", "content", "text")
_WRAPPERS = ("request", "state", "inputs", "input", "body", "payload", "update", "data", "output", "result")
_STOP_WORD = re.compile(r"(\bTERMINATE|\AAPPROVE)\W{0,3}\Z")  # how AutoGen's agents end a team's run


def question_in(node: Node) -> str | None:
    inputs = decoded(node.span.inputs)
    plain = as_question(first(inputs, "user_input")) or _named(inputs, _PLAIN_QUESTION)
    return plain or last_question(node.heard) or _named(inputs, _VAGUE_QUESTION)


def only_argument(node: Node) -> str | None:
    inputs = decoded(node.span.inputs)
    only = next(iter(inputs.values())) if isinstance(inputs, dict) and len(inputs) == 1 else inputs
    return only if isinstance(only, str) and only.strip() else None


def answer_in(node: Node) -> Chat | None:
    outputs = decoded(node.span.outputs)
    if text := _named(outputs, _PLAIN_ANSWER):
        return Chat("assistant", text)
    if node.said:
        beside = first(outputs, "messages") and _named(outputs, _VAGUE_ANSWER)  # a graph's state has both
        return last_answer(node.said) or (Chat("assistant", beside) if beside else None)
    text = _named(outputs, _VAGUE_ANSWER) or node.span.outputs
    return Chat("assistant", text) if isinstance(text, str) and text.strip() else None


def final_response_in(node: Node) -> Chat | None:
    for record in _records(decoded(node.span.outputs)):
        if answer := as_answer(record.get("final_response")):
            return answer
    return None


def last_question(chats: list[Chat]) -> str | None:
    text = next((chat.text for chat in reversed(chats) if chat.role == "user"), "")
    return text if text.strip() else None


def last_answer(chats: list[Chat]) -> Chat | None:
    """Only what comes last can be the answer. "Let me look that up" beside a tool call is none."""
    for chat in reversed(chats):
        if chat.role != "assistant" or chat.calls:
            return None
        if chat.name:
            chat = replace(chat, text=_STOP_WORD.sub("", chat.text.rstrip()).rstrip())
        if chat.is_answer:
            return chat
    return None


def as_question(value: Any) -> str | None:
    """A value that is known to be the question, whatever its shape."""
    chats = messages_in(value)
    return last_question(chats) if chats else _whole(value, (*_PLAIN_QUESTION, *_VAGUE_QUESTION, "text"))


def as_answer(value: Any) -> Chat | None:
    if chats := messages_in(value):
        return last_answer(chats)
    text = _whole(value, ())
    return Chat("assistant", text) if text else None


def values_at(tree: Tree, path: SpanPath) -> list[tuple[Node, Any]]:
    """What each span of that name holds there, earliest first."""
    nodes = [node for node in tree.nodes if node.span.name == path.span]
    if not nodes and path.span == "root":
        nodes = [tree.root] if tree.root else tree.tops if len(tree.tops) == 1 else []
    return [(node, _follow(getattr(node.span, path.side), path.keys)) for node in nodes]


def _follow(value: Any, keys: tuple[str, ...]) -> Any:
    while keys:
        value = decoded(value)
        if isinstance(value, list) and re.fullmatch(r"-?[0-9]{1,9}", keys[0]):
            index, taken = int(keys[0]), 1
            value = value[index] if -len(value) <= index < len(value) else None
        elif isinstance(value, dict):  # an attribute's name has dots of its own
            taken = next((n for n in range(len(keys), 0, -1) if ".".join(keys[:n]) in value), 1)
            value = value.get(".".join(keys[:taken]))
        else:
            return None
        keys = keys[taken:]
    return value


def _whole(value: Any, names: tuple[str, ...]) -> str | None:
    text = _named(value, names) or ("" if value in ({}, []) else as_text(value))
    return text if text.strip() else None


def _records(value: Any) -> list[dict[str, Any]]:
    return [each for each in (value, *(first(value, key) for key in _WRAPPERS)) if isinstance(each, dict)]


def _named(value: Any, names: tuple[str, ...]) -> str | None:
    texts = (record.get(name) for record in _records(value) for name in names)
    return next((text for text in texts if isinstance(text, str) and text.strip()), None)
