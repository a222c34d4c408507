"""The question or the answer in a span of the user's own code, where no format says which field it is.

Only usual names count, or what the model calls in the span confirm. Anything else is left unread.
"""

import re
from typing import Any

from tracejury.formats.chat.answers import after_thoughts, answer_of, last_answer, last_question
from tracejury.formats.chat.message import Chat, decoded, first, leaves, literal, prose
from tracejury.formats.chat.reading import messages_in
from tracejury.formats.chat.streams import is_event_stream, streamed_text
from tracejury.formats.tree import Node

# The plain names outrank messages, which may hold a rewritten question or a draft. The vague ones do not.
_PLAIN_QUESTION = ("user_input", "question", "user_message", "user_query")
_VAGUE_QUESTION = ("query", "input", "message", "prompt", "task", "user_prompt", "user_msg")
_PLAIN_ANSWER = ("final_response", "final_answer", "final_output", "answer")
_VAGUE_ANSWER = (
    *("response", "output", "output_text", "reply", "result", "generation"),
    *("message", "content", "text"),
)
_PLAIN = {*_PLAIN_QUESTION, *_PLAIN_ANSWER}
_WRAPPERS = ("request", "state", "inputs", "input", "body", "payload", "update", "data", "output", "result")
_FENCE = re.compile(r"\A\s*```\w*|```\s*\Z")
_OF_A_CLIENT = {"id", "model", "object", "usage", "choices", "candidates", "generations", "error", "role"}


def question_in(node: Node) -> str | None:
    inputs = literal(node.inputs)
    plain = as_question(first(inputs, "user_input")) or _named(inputs, _PLAIN_QUESTION)
    if found := plain or last_question(node.heard) or _named(inputs, _VAGUE_QUESTION):
        return found
    # Any other argument may be a user's id or a job's name: it is the question if the model was asked it.
    prompted = last_question(node.first_model.heard) if node.first_model else None
    only = prose(next(iter(inputs.values())) if isinstance(inputs, dict) and len(inputs) == 1 else inputs)
    if only and (only in prompted if prompted else node.kind in ("agent", "model")):
        return only
    return prompted if any(each == prompted for _, each in leaves(inputs)) else None


def named_question(value: Any) -> str | None:
    return _named(value, (*_PLAIN_QUESTION, *_VAGUE_QUESTION))


def as_question(value: Any) -> str | None:
    """A value that is known to be the question, whatever its shape."""
    if chats := messages_in(value):
        return last_question(chats)
    text = _named(value, (*_PLAIN_QUESTION, *_VAGUE_QUESTION, "text"))
    return text or (value if prose(value) else chat.text if (chat := answer_of(value)) else None)


def as_answer(value: Any) -> Chat | None:
    """A value that is known to be the answer, whatever its shape."""
    if isinstance(value, list) and (is_event_stream(value) or None in value or messages_in(value) == []):
        pieces_only = all(piece is None or isinstance(piece, str) for piece in value)
        if (text := streamed_text(value)) and (not pieces_only or _flows(value)):
            return answer_of(text)
    return last_answer(chats) if (chats := messages_in(value)) else answer_of(value)


def answer_in(node: Node) -> Chat | None:
    outputs = literal(node.outputs)
    if text := _named(outputs, _PLAIN_ANSWER):
        return answer_of(text)
    if isinstance(outputs, list) and (text := streamed_text(outputs)):
        return _streamed(node, outputs, text)
    if said := node.said or messages_in(outputs):
        beside = first(outputs, "messages") and _named(outputs, _VAGUE_ANSWER)  # a graph's state has both
        return last_answer(said) or answer_of(beside or None)
    if isinstance(outputs, str) and is_event_stream([outputs]):
        return _streamed(node, [outputs], streamed_text([outputs]))
    if found := answer_of(_named(outputs, _VAGUE_ANSWER) or prose(outputs)):
        return found
    if node.is_model:  # structured output, which MLflow has decoded
        is_bare = _is_json(node.outputs) or isinstance(outputs, dict)
        return answer_of(outputs) if is_bare and not any(key in outputs for key in _OF_A_CLIENT) else None
    structured = first(outputs, *_PLAIN_ANSWER, "structured_response")
    if isinstance(structured, dict | list | int | float) and not isinstance(structured, bool):
        return as_answer(structured)
    return _returned(node, outputs) or (answer_of(node.outputs) if _is_json(node.outputs) else None)


def reply_of(model: Node) -> Chat | None:
    """What a model call told the user, if it ended the turn."""
    answer = None if model.error else answer_in(model)
    return answer and after_thoughts(answer)


def final_response_in(node: Node) -> Chat | None:
    for record in _records(decoded(node.outputs)):
        if answer := as_answer(record.get("final_response")):
            return answer
    return None


def holds(value: Any, answer: Chat) -> bool:
    """Whether the answer is in the value, as text or field by field."""
    found = [each for _, each in leaves(value)]
    if any(isinstance(each, str) and answer.text.strip() in each for each in found):
        return True
    fields = [each for keys, each in leaves(_FENCE.sub("", answer.text)) if keys]
    return bool(fields) and set(fields) <= set(found)


def _returned(node: Node, outputs: Any) -> Chat | None:
    """An object of any shape is the answer if it mostly holds what the model said last."""
    if not (isinstance(outputs, dict | list) and (model := node.last_model)):
        return None
    calls = [call for chat in model.said for call in chat.calls]
    ran = any(each.is_tool and each.span.start_ns > model.span.start_ns for each in node.below())
    reply = reply_of(model) or (answer_of(calls[0].arguments) if len(calls) == 1 and not ran else None)
    if reply is None or not holds(outputs, reply):
        return None
    fields = outputs.items() if isinstance(outputs, dict) else ()
    finals = [each for key, each in fields if key.startswith("final_") and prose(each) and holds(each, reply)]
    if finals:  # such as a report that joins the sections of several calls
        return answer_of(finals[-1])
    if outputs == decoded(_FENCE.sub("", reply.text)):  # a parser took it out of its code block
        return answer_of(outputs)
    if calls and any(each == calls[0].name for _, each in leaves(outputs)):
        return None  # the call itself is returned, for someone else to make
    # A longer text beside it may be the answer, and the model's only a label. Lists hold sources.
    noted = [
        note.text for each in node.below() if each.is_model and each.is_chore and (note := reply_of(each))
    ]
    given = {each for _, each in leaves([node.inputs, noted])}
    texts = [
        each
        for keys, each in leaves(outputs)
        if isinstance(each, str) and " " in each and each not in given
        if len(reply.text) < 40 or not any(isinstance(key, int) for key in keys)
    ]
    longest = max(texts, key=len, default="")
    if reply.text.strip() in longest and 2 * len(reply.text) > len(longest):
        return answer_of(longest)
    return reply if len(longest) <= len(reply.text) else None


def _streamed(node: Node, pieces: list[Any], text: str) -> Chat | None:
    """A list of texts may also be results or suggestions. Pieces read on, or add up to the model's reply."""
    answer = answer_of(text)
    reply = reply_of(node.last_model) if node.last_model and not node.is_model else None
    if answer and reply and reply.text.strip() == answer.text.strip():
        return reply
    yielded = any(name.startswith("mlflow.chunk.item.") for name, _ in node.span.events)
    return answer if yielded or _flows(pieces) else None


def _flows(pieces: list[Any]) -> bool:
    if is_event_stream(pieces) or not all(isinstance(piece, str) for piece in pieces):
        return True
    return any(not piece or piece != piece.strip() for piece in pieces)


def _records(value: Any) -> list[dict[str, Any]]:
    return [each for each in (value, *(first(value, key) for key in _WRAPPERS)) if isinstance(each, dict)]


def _named(value: Any, names: tuple[str, ...]) -> str | None:
    """Under a vague name, a printed object does not count."""
    found = ((name, record.get(name)) for record in _records(value) for name in names)
    texts = ((name, text) for name, text in found if isinstance(text, str) and text.strip())
    return next((text for name, text in texts if name in _PLAIN or prose(text) or _is_json(text)), None)


def _is_json(value: Any) -> bool:
    return isinstance(value, str) and isinstance(decoded(value), dict | list)
