"""The questions in another tool's input: text, named fields, or the messages of a conversation."""

from dataclasses import dataclass, field
from typing import Any

from tracejury.formats.chat.reading import messages_in
from tracejury.golden.cells import BadCell

_FIELDS = (
    "question",
    "query",
    "user_input",
    "messages",
    "input",
    "prompt",
    "request",
    "message",
    "text",
    "질문",
)


@dataclass
class Asked:
    text: str
    called: list[str] = field(default_factory=list)  # the tools that the recorded answer used


def questions_in(value: Any, column: str, unread: list[str]) -> list[Asked]:
    """One for each turn. What will not be sent to the agent is added to `unread`."""
    if isinstance(value, str):
        return [Asked(value)]
    if isinstance(value, dict):
        given = [name for name, each in value.items() if each not in (None, "") and name != "case_id"]
        known = [name for wanted in _FIELDS for name in value if name.casefold() == wanted]
        if not known and (len(given) != 1 or given[0].isdecimal()):
            fields = ", ".join(given[:8]) or "none"
            raise BadCell(f"has no field that is the question (it has {fields}): name one question")
        chosen = next((name for name in known if name in given), (known or given)[0])
        unread += [f"{column}.{name}" for name in given if name != chosen]
        return questions_in(value[chosen], f"{column}.{chosen}", unread)
    asked: list[Asked] = []
    for chat in messages_in(value):
        if chat.role == "user":
            asked.append(Asked(chat.text))
        else:
            unread.append(f"{chat.role} messages")
        if asked:
            asked[-1].called += [call.name for call in chat.calls]
    if not asked:
        raise BadCell("holds neither text nor a user's message")
    return asked
