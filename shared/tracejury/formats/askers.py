"""Which spans were given the user's question. The first has the user's words, and the last the answer."""

import re
from collections import Counter
from typing import NamedTuple

from tracejury.formats import guessing
from tracejury.formats.chat.answers import last_answer, last_question
from tracejury.formats.chat.message import prose
from tracejury.formats.reviewers import reply_by, review_by
from tracejury.formats.sessions import starts_a_turn
from tracejury.formats.tree import Node, Tree

_OBSERVATION = re.compile(r"\W*(observation|function output|tool (result|response|output))", re.IGNORECASE)


class Asker(NamedTuple):
    node: Node
    question: str
    after_others: bool = False  # the trace holds earlier turns too


def _outermost(tops: list[Node]) -> list[Asker]:
    found: list[Asker] = []
    stack = tops[::-1]
    while stack:
        node = stack.pop()
        if not node.is_heard:
            continue
        if node.is_model:
            question = _of_model(node, found[-1].question if found and found[-1].node.is_model else None)
            found += [Asker(node, question)] if question else []
            if not question or node.last_model is not node:  # an agent may take over inside a model's span
                stack += reversed(node.children)
        elif question := question_of(node):
            found.append(Asker(node, question))
        else:
            stack += reversed(node.children)
    return found


def askers_in(tree: Tree) -> list[Asker]:
    # A span whose parent was lost may be anything, such as a sub-agent, so the roots come first.
    found = _outermost([top for top in tree.tops if not top.span.parent_id]) or _outermost(tree.tops)
    # An agent outranks the code around it. Plain code outranks a model call if it has model calls in it.
    found = (
        [each for each in found if each.node.kind == "agent"]
        or [each for each in found if not each.node.is_model and each.node.first_model]
        or [each for each in found if each.node.is_model]
        or found
    )
    found = _without_reviews(sorted(found, key=lambda each: each.node.span.start_ns))
    if found and found[0].question == found[-1].question:  # what was asked in between was asked of a helper
        return [each for each in found if each.question == found[0].question]
    if last := _last_turn(found, tree):
        return last
    # A tool loop repeats the question. A guard before it, or a title writer after it, asks another.
    common, times = next(iter(Counter(each.question for each in found).most_common(1)), ("", 0))
    if times > 1 and not _is_relay(found) and not _edits(found, common):
        return [each for each in found if each.question == common]
    is_guarded = len(found) > 1 and found[0].node.is_model and found[1].question in found[0].question
    return found[1:] if is_guarded else found


def _without_reviews(found: list[Asker]) -> list[Asker]:
    """An author who is sent a reviewer's remarks is still working on the same question."""
    kept: list[Asker] = []
    remarks: list[str] = []
    for each in found:
        if kept and (review := review_by(each.node, kept[-1].node)) is not None:
            remarks = review
        elif any(remark in each.question for remark in remarks):
            kept.append(each._replace(question=kept[-1].question))
        else:
            kept.append(each)
    return kept


def _edits(found: list[Asker], question: str) -> bool:
    """Whether the last call was handed the answer to the first question, and wrote it anew."""
    author = next(each for each in reversed(found) if each.question == question)
    draft, final = (reply_by(each.node) for each in (author, found[-1]))
    if not (draft and final and prose(final.text)) or found[0].question != question:
        return False
    return draft.text.strip() in found[-1].question and 2 * len(final.text) > len(draft.text)


def _is_relay(found: list[Asker]) -> bool:
    """Whether these are the model calls of agents that ran one after another, each with a task of its own."""
    start, end = (each.node.in_agent if each.node.is_model else None for each in (found[0], found[-1]))
    if not (start and end) or start.agent == end.agent:
        return False
    return start.in_agent is end.in_agent and (start.span.end_ns or 0) <= end.span.start_ns


def question_of(node: Node) -> str | None:
    model = node.first_model
    prompted = model.task or last_question(model.heard) if model else None
    if node.run:
        return node.run.question or prompted
    if node.kind == "step" and (agent := node.in_agent):
        is_whole = node.first_model is agent.first_model and node.last_model is agent.last_model
        return guessing.question_in(node) if is_whole else None
    # Some instrumentation logs an agent's input as a Python repr, or not at all.
    # A later step of a loop may log only the newest messages.
    is_working = node.kind == "agent" and (
        guessing.answer_in(node) or any(chat.role == "tool" for chat in node.heard)
    )
    return guessing.question_in(node) or (prompted if is_working else None)


def _of_model(node: Node, before: str | None) -> str | None:
    """A later call of a loop goes on with the question of the call before it."""
    if before and any(chat.is_answer and not chat.calls for chat in node.said) and not last_answer(node.said):
        return None  # it only ended a team's run
    own = node.task or guessing.question_in(node)
    if not before or own == before:
        return own
    asked = [chat for chat in node.heard if chat.role == "user"]
    if own is None:  # the provider keeps the history, or only the first request is logged
        return before if node.in_agent or node.heard else None
    by_loop = asked and (_OBSERVATION.match(asked[-1].text) or asked[-1].name not in (None, asked[0].name))
    return before if by_loop and any(chat.text == before for chat in asked) else own


def _last_turn(found: list[Asker], tree: Tree) -> list[Asker]:
    """Empty unless several turns, or unrelated exchanges, were put into one trace."""
    start = len(found) - 1
    while start > 0 and found[start - 1].question == found[-1].question:
        start -= 1
    earlier = [(each.node, each.question) for each in found[:start]]
    if not earlier or any(question == found[-1].question for _, question in earlier):
        return []
    is_own = starts_a_turn(found[start].node, found[start].question, earlier, _is_relay(found), tree)
    return [each._replace(after_others=True) for each in found[start:]] if is_own else []
