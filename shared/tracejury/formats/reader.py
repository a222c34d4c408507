"""A trace becomes a Turn, or a reason why it is none.

`adapters` says what each span is, `exchange` finds the question and the answer, and `generations`, `tools`
and `context` add the rest.
"""

import hashlib
from collections.abc import Iterator
from dataclasses import replace

from tracejury.formats import context, limits, teams, tools
from tracejury.formats.adapters import adapters, read_tree
from tracejury.formats.chat.answers import without_thinking
from tracejury.formats.chat.message import Chat, as_text, decoded
from tracejury.formats.chat.turns import closing_steps
from tracejury.formats.exchange import Exchange, find_exchange
from tracejury.formats.generations import Generation, generations_of, total_usage
from tracejury.formats.skips import NoTurn, no_turn
from tracejury.formats.supplied import definitions_of, with_supplied
from tracejury.formats.tree import Tree
from tracejury.settings.extraction import ExtractionSettings, SpanPath
from tracejury.tracking.layout import recorded_turn
from tracejury.tracking.trace import GOLDEN_TAG, Trace
from tracejury.turn import Message, Step, Turn

REVISION = 5  # raise it when the same trace would give another turn, so that skipped traces are read again


class Reader:
    def __init__(self, settings: ExtractionSettings) -> None:
        texts = (settings.question_path, settings.answer_path)
        self._question_path, self._answer_path = (SpanPath.parse(text) if text else None for text in texts)
        formats = [each.__name__ for each in adapters()]  # a new one may read what was skipped
        self.version = hashlib.sha256(repr((REVISION, formats, texts)).encode()).hexdigest()[:12]

    def read(self, trace: Trace) -> Turn | NoTurn:
        recorded = recorded_turn(trace)
        recorded = recorded and recorded.model_copy(update=context.origin(trace))
        # The paths describe the agent's own traces. They would find nothing in a golden run's.
        by_path = (self._question_path or self._answer_path) and GOLDEN_TAG not in trace.info.tags
        if recorded and not by_path and (answer := without_thinking(recorded.answer)).strip():
            return _answering(recorded, recorded.question, answer)

        tree = read_tree(trace.spans)
        if not tree.nodes:
            return NoTurn("no_spans", "the trace has no spans")
        exchange = find_exchange(tree, self._question_path, self._answer_path)
        if recorded and exchange.answer:
            return _answering(recorded, exchange.question, exchange.answer.text)
        turn = _turn_of(trace, tree, exchange)
        return (
            turn
            if exchange.answer
            else no_turn(tree, exchange, turn, (self._question_path, self._answer_path))
        )


def _answering(turn: Turn, question: str, answer: str) -> Turn:
    steps = (
        step.model_copy(update={"content": answer}) if step.kind == "response" else step
        for step in turn.steps
    )
    return turn.model_copy(update={"question": question, "answer": answer, "steps": tuple(steps)})


def _turn_of(trace: Trace, tree: Tree, exchange: Exchange) -> Turn:
    every_call = generations_of(tree)
    calls = [call for call in every_call if call.node.span.start_ns >= exchange.since_ns]
    teams.name_speakers(tree, exchange, calls)
    steps = _steps(tree, exchange, calls)
    history = context.history_in(exchange, calls, any(step.kind == "tool_result" for step in steps))
    requested = (each for call in calls for chat in call.node.said for each in chat.calls)
    top = [exchange.answered_at, *exchange.answered_at.above()][-1]
    whole = len(tree.tops) == 1 or sum(not each.span.parent_id for each in tree.tops) == 1
    return Turn(
        question=exchange.question,
        answer=exchange.answer.text if exchange.answer else "",
        history=tuple(history),
        history_missing=context.history_missing(calls) or _lost_evidence(tree, steps, history),
        steps=with_supplied(steps, definitions_of(call.node.span for call in calls), requested),
        usage=total_usage(trace.info, tree, every_call),
        latency_ms=((tree.root or top).timing["duration_ms"] or None) if whole else None,
        conversation_id=context.conversation_id(trace.info, tree, exchange),
        number=context.turn_number(trace.info, exchange, history),
        stop_reason=teams.stop_reason(exchange),
        **context.origin(trace),
    )


def _lost_evidence(tree: Tree, steps: list[Step], history: list[Message]) -> bool:
    """A figure may stand in the part of a tool's reply, or of a prompt, that a length limit took."""
    cut = limits.cut_texts(tree)
    results = (step.content for step in steps if step.kind == "tool_result")
    return bool(cut) and any(limits.is_cut(each, cut) for each in (*results, *(m.content for m in history)))


def _steps(tree: Tree, exchange: Exchange, calls: list[Generation]) -> list[Step]:
    answer = exchange.answer
    spanned = [use for use in tools.uses_in_spans(tree) if use.at_ns >= exchange.since_ns]
    # A call whose arguments are the answer is how a framework asks for structured output.
    given = decoded(answer.text) if answer else None
    mentioned = tools.uses_in_messages(_threads(exchange, calls))
    mentioned = [
        use for use in mentioned if not (given and use.call.content == given and isinstance(given, dict))
    ]

    unspanned, words = set(mentioned), _own_words(calls) - {""}
    timeline = [(call.node.span.start_ns, [call.step()]) for call in calls]
    for number, use in enumerate(sorted(tools.merged(spanned, mentioned), key=lambda use: use.at_ns), 1):
        # Logged ids are missing or reused too often to pair by.
        shared = {"call_id": f"call-{number}", "name": use.call.name, "agent": use.call.agent}
        # A sub-agent that has no span is known by its reply.
        is_retold = use in unspanned and use.result and as_text(use.result.content).strip('" \n') in words
        if use.result and (is_retold or tools.is_handoff(use)):
            use.result = use.result.model_copy(update={"from_model": True})
        timeline.append(
            (use.at_ns, [step.model_copy(update=shared) for step in (use.call, use.result) if step])
        )
    steps = [step for _, group in sorted(timeline, key=lambda entry: entry[0]) for step in group]

    if answer and not answer.citations:  # an agent that returns plain text leaves them in the model's reply
        cited = (
            chat.citations for call in reversed(calls) for chat in call.reply if chat.text == answer.text
        )
        answer = replace(answer, citations=next(cited, []))
    return steps + (closing_steps(answer) if answer else [])


def _own_words(calls: list[Generation]) -> set[str]:
    """What the models said without having read it in a tool's reply."""
    return {
        call.text.strip() for call in calls if not any(_is_in(call.text, chat) for chat in call.node.heard)
    }


def _is_in(text: str, chat: Chat) -> bool:
    return chat.role == "tool" and text.strip() in as_text(chat.result)


def _threads(exchange: Exchange, calls: list[Generation]) -> Iterator[tuple[int, str | None, list[Chat]]]:
    """This turn's messages before and after each model call, and last as the agent returned them."""
    replied: list[Chat] = []
    for call in calls:
        heard = call.node.heard
        # With previous_response_id, a request holds only the replies to the last response's calls.
        continues = not any(chat.role in ("user", "assistant") for chat in heard)
        since = [*replied, *heard] if continues else context.split_at_question(heard, exchange.question)[1]
        replied = call.reply
        yield call.node.span.start_ns - 1, call.node.agent, since
        yield call.node.span.start_ns, call.node.agent, [*since, *replied]
    node = exchange.asked_at
    said = node.said if any(chat.role == "user" for chat in node.said) else node.heard + node.said
    yield node.span.end_ns or 0, node.agent, context.split_at_question(said, exchange.question)[1]
