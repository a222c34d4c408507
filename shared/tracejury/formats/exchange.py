"""Which spans hold what the user asked and what the user was told."""

from collections import Counter
from dataclasses import dataclass
from difflib import get_close_matches

from tracejury.formats import fields
from tracejury.formats.chat.message import Chat, as_text, decoded, first
from tracejury.formats.tree import Node, Tree
from tracejury.settings.extraction import SpanPath

_USUAL_QUESTION = "root.inputs.user_input or in chat messages"
_USUAL_ANSWER = "finish.outputs.final_response or in chat messages"
_NAMES_SHOWN = 15
_BACKSTAGE = ("TOOL", "RETRIEVER", "EMBEDDING", "RERANKER", "PARSER", "MEMORY", "GUARDRAIL", "EVALUATOR")


@dataclass(frozen=True)
class NoTurn:
    reason: str  # no_answer, not_a_conversation or no_spans
    detail: str


@dataclass(frozen=True)
class Exchange:
    question: str
    answer: Chat
    asked_at: Node
    answered_at: Node


def find_exchange(
    tree: Tree, question_path: SpanPath | None, answer_path: SpanPath | None
) -> Exchange | NoTurn:
    if not tree.nodes:
        return NoTurn("no_spans", "the trace has no spans")
    askers = _askers(tree)
    if question_path:
        found = ((node, fields.as_question(value)) for node, value in fields.values_at(tree, question_path))
        asked = next(((node, text) for node, text in found if text), None)
    else:
        asked = askers[0] if askers else None
    if asked is None:
        # A trace without its root may be the first steps of a conversation.
        reason = "not_a_conversation" if tree.root or question_path else "no_answer"
        where = question_path or _USUAL_QUESTION
        return NoTurn(reason, f"no question found at {where}; {_spans(tree, question_path)}")

    if answer_path:
        given = ((node, fields.as_answer(value)) for node, value in fields.values_at(tree, answer_path)[::-1])
        answered = next(((node, chat) for node, chat in given if chat), None)
    else:
        answered = _usual_answer(tree, *(askers[-1] if askers else asked))
    if answered is None:
        failure = next(
            (f" ({top.span.name[:60]} ended in an error)" for top in tree.tops if top.span.error), ""
        )
        where = answer_path or _USUAL_ANSWER
        return NoTurn("no_answer", f"no answer found at {where}{failure}; {_spans(tree, answer_path)}")
    return Exchange(asked[1], answered[1], asked[0], answered[0])


def _spans(tree: Tree, path: SpanPath | None) -> str:
    """In a long list, the name that a misspelt path probably meant is kept."""
    names = list(dict.fromkeys(node.span.name[:60] for node in tree.nodes))
    shown = dict.fromkeys(names[:_NAMES_SHOWN] + (get_close_matches(path.span, names, n=1) if path else []))
    more = f" and {len(names) - len(shown)} more" if len(names) > len(shown) else ""
    return f"the trace has spans {', '.join(shown)}{more}"


def _askers(tree: Tree) -> list[tuple[Node, str]]:
    """The outermost spans that were given a question: the first has the user's, the last the answer."""
    found: list[tuple[Node, str]] = []
    stack = tree.tops[::-1] if tree.root is None else [tree.root]
    while stack:
        node = stack.pop()
        if node.span.type in _BACKSTAGE:
            continue
        if question := _question(node):
            found.append((node, question))
        else:
            stack += reversed(node.children)
    # An agent outranks the code around it. Plain code outranks a model call if it has model calls in it.
    found = (
        [each for each in found if each[0].span.type == "AGENT"]
        or [each for each in found if not each[0].is_model and each[0].first_model]
        or [each for each in found if each[0].is_model]
        or found
    )
    # A tool loop repeats the question. A guard before it, or a title writer after it, asks another.
    common, times = next(iter(Counter(question for _, question in found).most_common(1)), ("", 0))
    return [each for each in found if times < 2 or each[1] == common]


def _question(node: Node) -> str | None:
    if question := fields.question_in(node):
        return question
    prompted = fields.last_question(node.first_model.heard) if node.first_model else None
    # An only argument may be a user's id or a job's name: it is the question if the model was asked it.
    only = fields.only_argument(node)
    if only and (only in prompted if prompted else node.span.type == "AGENT" or node.is_model):
        return only
    # Some instrumentation logs an agent's input as a Python repr, or not at all.
    return prompted if node.span.type == "AGENT" and fields.answer_in(node) else None


def _usual_answer(tree: Tree, node: Node, question: str) -> tuple[Node, Chat] | None:
    for finish in reversed(tree.nodes):
        if finish.span.name == "finish" and not finish.in_tool:
            if answer := fields.final_response_in(finish):
                return finish, answer
            if isinstance(outputs := decoded(finish.span.outputs), dict) and "final_response" in outputs:
                return None
    if tree.root is None and not _stands_alone(tree, node):
        return None
    if any(each.span.error for each in node.above()):
        return None
    answer = fields.answer_in(node) or _from_within(node, question)
    if answer is None or (node.is_model and not _was_returned(node, answer)):
        return None
    return node, answer


def _stands_alone(tree: Tree, node: Node) -> bool:
    """Without a root: was the whole agent called from another service, or is this a step of a cut-off run?"""
    top = [node, *node.above()][-1]
    if top.is_model or first(decoded(top.span.attributes.get("metadata")), "langgraph_node"):
        return False
    if len(tree.tops) == 1:
        return True
    return top.span.type == "AGENT" and all(
        each.span.start_ns <= (top.span.end_ns or 0) for each in tree.tops
    )


def _from_within(node: Node, question: str) -> Chat | None:
    """A span that streams its answer logs the pieces, or nothing. What it ran last has the text."""
    if node.span.error or first(decoded(node.span.inputs), "user_input") is not None:
        return None  # it broke off, or it never reached its finish span
    ran = [each for each in node.below() if each.is_model or each.is_tool or each.span.type == "AGENT"]
    last = max(
        (each for each in ran if each is not node), key=lambda each: each.span.end_ns or 0, default=None
    )
    if last is None or last.is_tool or last.in_tool or (answer := fields.answer_in(last)) is None:
        return None
    outputs = node.span.outputs
    if isinstance(outputs, list) and all(isinstance(piece, str) for piece in outputs):
        return answer if "".join(outputs) == answer.text else None
    return answer if outputs is None and fields.question_in(last) == question else None


def _was_returned(model: Node, answer: Chat) -> bool:
    """A job that calls a model, and returns something else, had no conversation with anyone."""
    returned = next((each.span.outputs for each in model.above() if each.span.outputs is not None), None)
    return returned is None or as_text([answer.text.strip()])[2:-2] in as_text([decoded(returned)])
