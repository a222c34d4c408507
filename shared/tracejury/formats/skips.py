"""Why a trace gives no turn, and the settings that would give one."""

from dataclasses import dataclass, field
from difflib import get_close_matches

from tracejury.formats import limits, paths
from tracejury.formats.crashes import Crash, crash_in
from tracejury.formats.exchange import Exchange, find_exchange
from tracejury.formats.tree import Tree
from tracejury.formats.unread import ADVICE
from tracejury.settings.extraction import SpanPath
from tracejury.turn import Turn

_USUAL_QUESTION = "root.inputs.user_input or in chat messages"
_USUAL_ANSWER = "finish.outputs.final_response or in chat messages"
_NAMES_SHOWN = 15
_NO_CONTENT = "; its model calls hold no text, so turn on the instrumentation's capture of message content"


@dataclass(frozen=True)
class NoTurn:
    reason: str  # no_answer, not_a_conversation or no_spans
    detail: str
    # What could be read: the steps and the usage, with no answer and perhaps an empty question.
    partial: Turn | None = field(default=None, compare=False, repr=False)
    crash: Crash | None = field(default=None, compare=False, repr=False)


def no_turn(
    tree: Tree, exchange: Exchange, partial: Turn, given: tuple[SpanPath | None, SpanPath | None]
) -> NoTurn:
    question_path, answer_path = given
    if exchange.question:
        failure = next((f" ({top.span.name[:60]} ended in an error)" for top in tree.tops if top.error), "")
        reason, lack = "no_answer", f"no answer found at {answer_path or _USUAL_ANSWER}{failure}"
    else:
        # A trace without its root may be the first steps of a conversation.
        reason = "not_a_conversation" if tree.root or question_path else "no_answer"
        lack = f"no question found at {question_path or _USUAL_QUESTION}"
    spans = _spans(tree, answer_path if exchange.question else question_path)
    broke_off = any(each.error for each in (*tree.tops, exchange.asked_at))
    advice = "" if broke_off else _advice(tree, exchange, question_path, answer_path)
    # A job that fails is no crash of the agent, since it would be no answer had it worked.
    was_asked = reason == "no_answer" or (
        not question_path and any(each.kind == "agent" for each in tree.nodes)
    )
    crash = crash_in(tree, exchange.asked_at) if was_asked else None
    return NoTurn(reason, f"{lack}; {spans}{advice}", partial, crash)


def _advice(
    tree: Tree, exchange: Exchange, question_path: SpanPath | None, answer_path: SpanPath | None
) -> str:
    """Only settings under which this trace does give a turn."""
    models = [node for node in tree.nodes if node.is_model]
    if own := exchange.doubt or next((node.advice for node in tree.nodes if node.advice), None):
        return f"; {own}"
    if tree.root is None and len(tree.tops) > 1:
        return ""
    asking = question_path if exchange.question else paths.likely_question_path(tree, question_path)
    answering = paths.likely_answer_path(tree, answer_path)
    respelt = answer_path and answering and get_close_matches(answer_path.span, [answering.span])
    tried = [
        (asking, answer_path),
        *([(asking, answering)] if respelt else []),
        (None, None),
        (asking, None),
        (asking, answering),
    ]
    for pair in dict.fromkeys(tried):
        found = find_exchange(tree, *pair) if pair != (question_path, answer_path) else exchange
        if found.answer and found.answer.text != found.question:
            changed = zip(("question_path", "answer_path"), pair, (question_path, answer_path), strict=True)
            return ADVICE + " and ".join(
                f'{name} = "{new or ""}"' for name, new, old in changed if new != old
            )
    is_silent = models and not any(each.heard or each.said or each.outputs for each in models)
    if any(map(limits.lost_its_request, tree.nodes)):
        return f"; {limits.CUT_SHORT}"
    return _NO_CONTENT if is_silent else ""


def _spans(tree: Tree, path: SpanPath | None) -> str:
    """In a long list, the name that a misspelt path probably meant is kept."""
    names = list(dict.fromkeys(node.span.name[:60] for node in tree.nodes))
    shown = dict.fromkeys(names[:_NAMES_SHOWN] + (get_close_matches(path.span, names, n=1) if path else []))
    more = f" and {len(names) - len(shown)} more" if len(names) > len(shown) else ""
    return f"the trace has spans {', '.join(shown)}{more}"
