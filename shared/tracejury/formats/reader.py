"""A trace becomes a Turn, or a reason why it is none."""

import hashlib
from collections.abc import Iterator
from dataclasses import replace

from tracejury.formats import context, teams, tools
from tracejury.formats.chat.message import Chat
from tracejury.formats.chat.turns import closing_steps
from tracejury.formats.exchange import Exchange, NoTurn, find_exchange
from tracejury.formats.generations import Generation, generations_of, total_usage
from tracejury.formats.tree import Tree
from tracejury.settings.extraction import ExtractionSettings, SpanPath
from tracejury.tracking.layout import recorded_turn
from tracejury.tracking.trace import GOLDEN_TAG, Trace
from tracejury.turn import Step, Turn

REVISION = 1  # raise it when the same trace would give another turn, so that skipped traces are read again


class Reader:
    def __init__(self, settings: ExtractionSettings) -> None:
        texts = (settings.question_path, settings.answer_path)
        self._question_path, self._answer_path = (SpanPath.parse(text) if text else None for text in texts)
        self.version = hashlib.sha256(repr((REVISION, texts)).encode()).hexdigest()[:12]

    def read(self, trace: Trace) -> Turn | NoTurn:
        turn = self._turn(trace)
        return turn if isinstance(turn, NoTurn) else turn.model_copy(update=context.origin(trace))

    def _turn(self, trace: Trace) -> Turn | NoTurn:
        recorded = recorded_turn(trace)
        # The paths describe the agent's own traces. They would find nothing in a golden run's.
        by_path = (self._question_path or self._answer_path) and GOLDEN_TAG not in trace.info.tags
        if recorded and recorded.answer.strip() and not by_path:
            return recorded

        tree = Tree(trace.spans)
        exchange = find_exchange(tree, self._question_path, self._answer_path)
        if isinstance(exchange, NoTurn):
            return exchange
        if recorded:
            return recorded.model_copy(update={"question": exchange.question, "answer": exchange.answer.text})

        calls = generations_of(tree)
        teams.name_speakers(tree, exchange, calls)
        steps = _steps(tree, exchange, calls)
        history = context.history_in(exchange, calls, any(step.kind == "tool_result" for step in steps))
        top = [exchange.answered_at, *exchange.answered_at.above()][-1]
        whole = tree.root is not None or len(tree.tops) == 1
        return Turn(
            question=exchange.question,
            answer=exchange.answer.text,
            history=tuple(history),
            steps=tuple(steps),
            usage=total_usage(trace.info, tree, calls),
            latency_ms=((tree.root or top).timing["duration_ms"] or None) if whole else None,
            conversation_id=context.conversation_id(trace.info, tree, exchange),
            number=context.turn_number(trace.info, exchange, history),
            stop_reason=teams.stop_reason(exchange),
        )


def _steps(tree: Tree, exchange: Exchange, calls: list[Generation]) -> list[Step]:
    timeline = [(call.node.span.start_ns, [call.step()]) for call in calls]
    uses = tools.merged(tools.uses_in_spans(tree), tools.uses_in_messages(_threads(exchange, calls)))
    for number, use in enumerate(sorted(uses, key=lambda use: use.at_ns), 1):
        # Logged ids are missing or reused too often to pair by.
        shared = {"call_id": f"call-{number}", "name": use.call.name, "agent": use.call.agent}
        timeline.append(
            (use.at_ns, [step.model_copy(update=shared) for step in (use.call, use.result) if step])
        )
    steps = [step for _, group in sorted(timeline, key=lambda entry: entry[0]) for step in group]

    answer = exchange.answer
    if not answer.citations:  # an agent that returns plain text leaves them in the model's reply
        cited = (
            chat.citations for call in reversed(calls) for chat in call.reply if chat.text == answer.text
        )
        answer = replace(answer, citations=next(cited, []))
    return steps + closing_steps(answer)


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
