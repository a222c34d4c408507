"""Which of an assistant's words are its answer."""

import re
from dataclasses import replace
from typing import Any

from tracejury.formats.chat.message import Chat, as_text, literal, prose

_TAG = r"(?:think|thinking|thought|reasoning)"
_THOUGHTS = re.compile(rf"\A\s*<({_TAG})>.*?(?:</\1>|\Z)\s*", re.DOTALL | re.IGNORECASE)
_LATER_THOUGHTS = re.compile(r"^<think>.*?(?:</think>|\Z)\s*", re.DOTALL | re.MULTILINE)
_UNOPENED = re.compile(r"(?<![`\"'])</think>(?=\s|\Z)\s*|^</think>", re.MULTILINE)
_STOP_WORD = re.compile(r"(\bTERMINATE|\AAPPROVE)\W{0,3}\Z")  # how AutoGen's agents end a team's run
_DELIVERY = re.compile(r"final_(answer|output|result(_\w+)?)|set_model_response|finalize_task_result")
_WRAPPERS = {"answer", "response", "output", "result"}
_REACT = re.compile(r"^(?:Final Answer|Answer|(Action)):\s*", re.MULTILINE)


def without_thinking(text: str) -> str:
    """The text without a reasoning model's `<think>` blocks. Tags that the text only mentions stay.

    A block that is never closed was cut short, and leaves no answer. One that is never opened had its
    opening tag in the prompt.
    """
    if "<" not in text:
        return text
    text = _THOUGHTS.sub("", text)
    if "```" not in text:
        text = _LATER_THOUGHTS.sub("", text)
    end = _UNOPENED.search(text)
    return text[end.end() :] if end and "<think>" not in text[: end.start()] else text


def answer_of(value: Any) -> Chat | None:
    """A value that is known to be the answer. Structured output is scored as JSON."""
    text = "" if value in ({}, []) else without_thinking(as_text(value))
    return Chat("assistant", text) if text.strip() else None


def returned_answer(value: Any) -> Chat | None:
    """What a framework's run returned, unless only a printed object was logged."""
    value = literal(value)
    return answer_of(prose(value) if isinstance(value, str) else value)


def last_question(chats: list[Chat]) -> str | None:
    text = next((chat.text for chat in reversed(chats) if chat.role == "user"), "")
    return text if text.strip() else None


def last_answer(chats: list[Chat]) -> Chat | None:
    """Only what comes last can be the answer. "Let me look that up" beside a tool call is none."""
    replied = False
    for chat in reversed(chats):
        if chat.role == "tool" and not chat.error:
            replied = True
            continue
        if chat.calls and delivers_answer(chat.calls[-1].name):
            return delivered(chat.calls[-1].arguments)
        if chat.role != "assistant" or chat.calls or replied:
            return None
        if chat.name:
            chat = replace(chat, text=_STOP_WORD.sub("", chat.text.rstrip()).rstrip())
        if chat.is_answer:
            return chat
    return None


def delivers_answer(tool: str) -> bool:
    """Several frameworks have the model give its answer as the arguments of a tool that does nothing."""
    return bool(_DELIVERY.fullmatch(tool))


def delivered(arguments: Any) -> Chat | None:
    is_wrapped = isinstance(arguments, dict) and len(arguments) == 1 and arguments.keys() <= _WRAPPERS
    return answer_of(next(iter(arguments.values())) if is_wrapped else arguments)


def after_thoughts(reply: Chat) -> Chat | None:
    """A ReAct model writes "Thought:", and then either "Action:" or its answer."""
    if not reply.text.lstrip().startswith(("Thought:", "Final Answer:")):
        return reply
    marks = list(_REACT.finditer(reply.text))
    return answer_of(reply.text[marks[-1].end() :]) if marks and not marks[-1][1] else None
