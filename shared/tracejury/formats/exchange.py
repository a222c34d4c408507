"""What the user asked, and what the user was told."""

import re
from dataclasses import dataclass
from typing import Any

from tracejury.formats import guessing, paths
from tracejury.formats.askers import Asker, askers_in, question_of
from tracejury.formats.chat.answers import answer_of, delivered, delivers_answer, last_answer, last_question
from tracejury.formats.chat.message import Chat, decoded, first, prose
from tracejury.formats.tree import Node, Tree
from tracejury.settings.extraction import SpanPath


@dataclass(frozen=True)
class Exchange:
    question: str  # empty if none was found
    answer: Chat | None
    asked_at: Node
    answered_at: Node
    since_ns: int = 0  # what started earlier belongs to another turn


def find_exchange(tree: Tree, question_path: SpanPath | None, answer_path: SpanPath | None) -> Exchange:
    askers = askers_in(tree)
    if question_path:
        asked = Asker(*found) if (found := paths.question_at(tree, question_path)) else None
    else:
        asked = askers[0] if askers else None
    if asked is None:
        return Exchange("", None, tree.root or tree.tops[0], tree.root or tree.tops[0])
    answered = paths.answer_at(tree, answer_path) if answer_path else _usual_answer(tree, askers or [asked])
    node, answer = answered or (asked.node, None)
    return Exchange(
        asked.question, answer, asked.node, node, asked.node.span.start_ns if asked.after_others else 0
    )


def _usual_answer(tree: Tree, askers: list[Asker]) -> tuple[Node, Chat] | None:
    for finish in reversed(tree.nodes):
        if finish.span.name == "finish" and not finish.in_tool:
            if answer := guessing.final_response_in(finish):
                return finish, answer
            if isinstance(outputs := decoded(finish.outputs), dict) and "final_response" in outputs:
                return None
    node, question, _ = askers[-1]
    if tree.root is None and not _stands_alone(tree, node):
        return None
    if any(each.error for each in node.above()) or _goes_on_unread(tree, node):
        return None
    if node.is_model:
        answer = _delivered_after(node, node.in_agent or node) or guessing.reply_of(node)
        return (node, answer) if answer and _was_returned(node, answer) else None
    answer = (node.run.answer if node.run else guessing.answer_in(node)) or _from_within(node, question)
    return (node, answer) if answer else None


def _goes_on_unread(tree: Tree, node: Node) -> bool:
    """Whether a later agent or model call, which may have the answer, lost its request to a length limit."""
    later = (
        each for each in tree.nodes if each.span.start_ns >= (node.span.end_ns or 0) and each is not node
    )
    return any(
        each.kind in ("agent", "model")
        and not (each.in_tool or last_question(each.heard))
        and _is_cut_short(each.inputs)
        for each in later
    )


def _is_cut_short(value: Any) -> bool:
    return isinstance(decoded(value), str) and bool(re.match(r'(\[\s*)?\{\s*"', value))


def _stands_alone(tree: Tree, node: Node) -> bool:
    """Without a root: was the whole agent called from another service, or is this a step of a cut-off run?"""
    top = [node, *node.above()][-1]
    runs_tools = any(each.is_tool for each in top.below())  # a client that has the whole loop in its span
    if top.is_partial or (top.is_model and not runs_tools):
        return False
    if len(tree.tops) == 1:
        return True
    start, end = top.span.start_ns, top.span.end_ns or 0
    return top.kind == "agent" and all(start <= each.span.start_ns <= end for each in tree.tops)


def _from_within(node: Node, question: str) -> Chat | None:
    """A span that streams its answer logs nothing, or a printed object. What it ran last has the text."""
    if node.error or first(node.inputs, "user_input") is not None:
        return None  # it broke off, or it never reached its finish span
    is_printed = isinstance(node.outputs, str) and node.outputs.strip() and not prose(node.outputs)
    if not (node.run or node.outputs is None or is_printed):
        return None
    if answer := _delivered_after(node.last_model or node, node):
        return answer
    ran = [each for each in node.below() if each is not node and not each.in_tool]
    ran = [
        each
        for each in ran
        if each.is_tool or each is node.last_model or (each.kind == "agent" and _own(each))
    ]
    last = max(ran, key=lambda each: each.span.end_ns or 0, default=None)
    if last is None or last.is_tool:
        return None
    answer = guessing.reply_of(last) if last.is_model else _own(last)
    asked = [chat.text for chat in last.heard if chat.role == "user"]
    in_loop = node.kind == "agent" and (question in asked or not asked)
    passed_on = question_of(last) or ""
    is_same = passed_on == question or (last.kind == "agent" and question in passed_on)
    return answer if node.run or in_loop or is_same else None


def _own(agent: Node) -> Chat | None:
    return agent.run.answer if agent.run else guessing.answer_in(agent)


def _delivered_after(model: Node, agent: Node) -> Chat | None:
    """The answer, if the agent's last act was to hand it to a tool such as `final_answer`."""
    tools = [each for each in agent.below() if each.is_tool and not each.in_tool]
    last = max(tools, key=lambda each: each.span.start_ns, default=None)
    if last is None or last.error or last.span.start_ns < model.span.start_ns:
        return None
    if not delivers_answer(last.name or last.span.name):
        return None
    return (
        (delivered(last.inputs) if last.inputs else None)
        or last_answer(model.said)
        or answer_of(last.outputs)
    )


def _was_returned(model: Node, answer: Chat) -> bool:
    """A job that calls a model, and returns something else, had no conversation with anyone."""
    outputs = (each.outputs for each in model.above() if not each.is_model)
    returned: Any = next((each for each in outputs if each is not None), None)
    return returned is None or _is_cut_short(returned) or guessing.holds(returned, answer)
