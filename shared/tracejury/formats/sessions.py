"""Whether a later question in a trace is a turn of its own, or a step in the work on the first."""

import re

from tracejury.formats.chat.message import Chat
from tracejury.formats.reviewers import reply_by
from tracejury.formats.tree import Node, Tree

_REQUEST = re.compile(r"(GET|POST|PUT|HTTP)\b")
# What a program says in the user's place, to get a better answer to the same question.
_STEERING = re.compile(
    r"\b(your|the|previous|final) (\w+ )?(answer|response|reply|draft|output|results?|errors?)\b"
    r"|\b(try again|invalid|validation|feedback|critique|reflect|revise|continue|json)\b|답변|다시|검토|결과",
    re.IGNORECASE,
)
_WORD = re.compile(r"[a-z]{4,}|[^\Wa-z]{2,}")  # shorter English words are in every text


def starts_a_turn(
    node: Node, question: str, earlier: list[tuple[Node, str]], is_relay: bool, tree: Tree
) -> bool:
    """`earlier` has the spans that were asked something else before `node`, with their questions."""
    previous, asked = earlier[-1]
    heard = _heard(node)
    prompt = _prompt(heard)
    same_prompt, same_name = prompt == _prompt(_heard(previous)), node.span.name == previous.span.name
    in_request = bool(_REQUEST.match(tree.tops[0].span.name))  # which seldom holds more than one turn
    # A team passes its members' words on as a user's, so a conversation has an assistant's.
    if any(chat.text == asked for chat in heard) and any(chat.role == "assistant" for chat in heard):
        return (same_prompt or is_relay) and not (in_request and _STEERING.search(question))
    if node.kind == "step" and same_name and _is_reminded(node, question, previous, asked):
        return True
    if not (same_prompt and same_name) or (in_request and not prompt):
        return False
    told = " ".join([question, *(chat.text for chat in heard if chat.role != "system")])
    return not any(each in told or question in each or _is_used(span, each, told) for span, each in earlier)


def _is_reminded(node: Node, question: str, previous: Node, asked: str) -> bool:
    """Whether a chat engine wrote the last exchange into its prompt, although it was passed neither half."""
    reply = reply_by(previous)
    halves = (asked, reply.text.strip()) if reply else ()
    heard = [chat for each in node.below() if each.is_model for chat in each.heard]
    is_told = all(any(each in chat.text for chat in heard) for each in halves)
    return bool(halves) and is_told and not any(each in question for each in halves)


def _is_used(node: Node, question: str, told: str) -> bool:
    """Whether the next call was told what this one added to its question."""
    if (reply := reply_by(node)) is None:
        return False
    added = _words(reply.text) - _words(question)
    return 2 * len(added & _words(told)) >= len(added) if added else reply.text.strip() in told


def _heard(node: Node) -> list[Chat]:
    return node.first_model.heard if node.first_model else node.heard


def _prompt(chats: list[Chat]) -> str | None:
    return next((chat.text for chat in chats if chat.role == "system"), None)


def _words(text: str) -> set[str]:
    return set(_WORD.findall(text.casefold()))
