"""What the user asked, and what the user was told."""

from dataclasses import dataclass
from typing import Any

from tracejury.formats import guessing, limits, paths
from tracejury.formats.askers import Asker, askers_in, question_of
from tracejury.formats.chat.answers import answer_of, delivered, delivers_answer, last_answer
from tracejury.formats.chat.message import Chat, decoded, first, prose
from tracejury.formats.chores import BLOCKED
from tracejury.formats.tree import Node, Tree
from tracejury.settings.extraction import SpanPath


@dataclass(frozen=True)
class Exchange:
    question: str  # empty if none was found
    answer: Chat | None
    asked_at: Node
    answered_at: Node
    since_ns: int = 0  # what started earlier belongs to another turn
    doubt: str = ""  # why what looks like an answer is not taken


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
    doubt = _doubt(tree, asked, node, answer) if answered and not answer_path else ""
    since_ns = asked.node.span.start_ns if asked.after_others else 0
    return Exchange(asked.question, None if doubt else answer, asked.node, node, since_ns, doubt)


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
    if any(each.error for each in node.above()):
        return None
    if node.is_model:
        answer = _delivered_after(node, node.in_agent or node) or guessing.reply_of(node)
        return (node, answer) if answer and _was_returned(node, answer) else None
    answer = (node.run.answer if node.run else guessing.answer_in(node)) or _from_within(node, question)
    return (node, _without_preamble(node, answer)) if answer else None


def _doubt(tree: Tree, asked: Asker, node: Node, answer: Chat | None) -> str:
    """Why the question or the answer that was found may not be the user's, or not all of it."""
    if limits.hides_another(tree, node):
        return limits.CUT_SHORT
    cut = limits.cut_texts(tree)
    if limits.is_cut(asked.question, cut) or (answer and limits.is_cut(answer.text, cut)):
        return limits.CUT_SHORT
    guard = next((each for each in tree.nodes if each.advice == BLOCKED), None)
    # Only a span around the guardrail, with words of its own, knows what the user was told.
    is_told = guard and node in guard.above() and answer and answer != guessing.reply_of(guard)
    return BLOCKED if guard and not (is_told and _own(node)) else ""


def _without_preamble(node: Node, answer: Chat) -> Chat:
    """Some agents return all that they wrote, with the "Let me look" before each tool call."""
    models, rest = [each for each in node.below() if each.is_model and not each.in_tool], answer.text.strip()
    for chat in (chat for each in models for chat in each.said if chat.calls):
        rest = rest.removeprefix(chat.text.strip()).lstrip()
    replies = filter(None, map(guessing.reply_of, models if rest != answer.text.strip() else []))
    return next((each for each in replies if each.text.strip() == rest), answer)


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
    # A loop's requests only grow, so a whole one after one that was cut belongs to some other work.
    lost = [limits.lost_its_request(each) for each in node.below() if each.is_model and not each.in_tool]
    if any(lost) and not lost[-1] and limits.is_cut_short(node.outputs):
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
    return returned is None or limits.is_cut_short(returned) or guessing.holds(returned, answer)
