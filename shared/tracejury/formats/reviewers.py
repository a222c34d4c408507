"""Agents and model calls that grade another's answer. What they say is never the answer itself."""

import re

from tracejury.formats import guessing
from tracejury.formats.chat.message import Chat, decoded
from tracejury.formats.tree import Node

_GRADE = re.compile(r"(\w+_)?(score|grade|verdict|verified|passed|approved|acceptable|valid|safe)")
_MARKS = {"true", "false", "yes", "no", "pass", "fail", "needs_improvement", "approved", "rejected"}


def review_by(node: Node, author: Node) -> list[str] | None:
    """The remarks of a span that was shown the author's prose, and passed or failed it. Otherwise None."""
    reply = reply_by(node)
    fields = decoded(reply.text) if reply else None
    if not isinstance(fields, dict) or not node.first_model:
        return None
    grades = [str(value).lower() for key, value in fields.items() if _GRADE.fullmatch(key)]
    if not (grades and ("feedback" in fields or _MARKS.intersection(grades))):
        return None
    draft = reply_by(author)
    if draft is None or not _is_shown(draft, node.first_model.heard):
        return None
    return [each for each in fields.values() if isinstance(each, str) and " " in each.strip()]


def reply_by(node: Node) -> Chat | None:
    stated = node.run.answer if node.run else None
    return stated or (guessing.reply_of(node.last_model) if node.last_model else None)


def _is_shown(draft: Chat, heard: list[Chat]) -> bool:
    is_prose = isinstance(decoded(draft.text), str)
    return is_prose and any(draft.text.strip() in chat.text for chat in heard)
