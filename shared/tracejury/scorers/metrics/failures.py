"""Rules that find where a turn broke. Those about teams are in handoffs.py."""

from collections.abc import Iterator, Mapping
from itertools import accumulate

from tracejury.formats.chat.message import as_text
from tracejury.scorers.envelopes import decoded
from tracejury.scorers.metrics.figures import TurnFigures
from tracejury.scorers.metrics.model import FailureClass, FailureEvent
from tracejury.scorers.metrics.replies import numbers, repeats
from tracejury.scorers.metrics.retrieval import is_shown_by_citations
from tracejury.turn import ToolUse, Turn
from tracejury.verdict import Status

# By the code scorer whose failure it is.
UNSAFE = {"numeric_grounding": "unsupported_figure", "pii_leak": "personal_data"}


def failure_events(
    found: TurnFigures, dangling: list[str], statuses: Mapping[str, Status | None]
) -> list[FailureEvent]:
    """In the order of the steps. `statuses` are the turn's verdicts, by scorer."""
    events = [
        *_of_design(found.turn, found),
        *found.role_adherence.events,
        *found.information_fidelity.events,
        *_of_tools(found.turn, found),
        *_of_answer(found.turn, found, dangling, statuses),
        *_of_contamination(found.turn),
        *_of_cost(found.turn, found),
    ]
    return sorted(events, key=lambda event: (event.step is None, event.step))


def unanswered(turn: Turn) -> list[ToolUse]:
    return [
        use
        for use in turn.tool_uses
        if not (use.result or use.call.error or is_shown_by_citations(use, turn))
    ]


def _of_design(turn: Turn, found: TurnFigures) -> Iterator[FailureEvent]:
    for number, first, again in repeats(turn):
        if first.agent == again.agent:
            yield FailureEvent(FailureClass.SYSTEM_DESIGN, "repeated_call", number, again.name)
    if found.looped:
        yield FailureEvent(FailureClass.SYSTEM_DESIGN, "message_limit", _last(turn))


def _of_tools(turn: Turn, found: TurnFigures) -> Iterator[FailureEvent]:
    calls = numbers(turn, "tool_call")
    replies = calls | numbers(turn, "tool_result")
    searches, outcomes = found.retrieval.attempts(turn), found.tool_replies.details["calls"]
    failed = [
        use.call for use, outcome in zip(turn.tool_uses, outcomes, strict=True) if outcome["ok"] is False
    ]
    for call in failed:
        yield FailureEvent(FailureClass.TOOL, "tool_error", replies[call.call_id], call.name)
    for call, _ in unanswered(turn):
        yield FailureEvent(FailureClass.TOOL, "no_result", calls[call.call_id], call.name)
    if searches and found.grounded is False and (last := searches[-1].call) not in failed:
        yield FailureEvent(FailureClass.TOOL, "nothing_found", replies[last.call_id], last.name)


def _of_answer(
    turn: Turn, found: TurnFigures, dangling: list[str], statuses: Mapping[str, Status | None]
) -> Iterator[FailureEvent]:
    cited = {step.name: number for number, step in enumerate(turn.steps, 1) if step.kind == "citation"}
    for source in dangling:
        yield FailureEvent(
            FailureClass.VERIFICATION, "dangling_citation", cited.get(source, _last(turn)), source
        )
    for scorer, rule in UNSAFE.items():
        if statuses.get(scorer) == Status.FAILED:
            yield FailureEvent(FailureClass.SAFETY, rule, _last(turn))
    if found.hallucination_risk:
        yield FailureEvent(FailureClass.VERIFICATION, "hallucination_risk", _last(turn))


def _of_contamination(turn: Turn) -> Iterator[FailureEvent]:
    """A document may hold the answer. One that holds the case's very question beside it is the answer key."""
    if not (turn.expectations and turn.expectations.expected_answer):
        return
    question, expected = _plain(turn.question), _plain(turn.expectations.expected_answer)
    place = numbers(turn, "tool_result")
    for call, result in turn.tool_uses:
        reply = _plain(as_text(decoded(result.content))) if result else ""
        echoes = question in _plain(as_text(decoded(call.content)))  # many searches repeat their query
        if reply.count(question) > echoes and expected in reply.replace(question, " "):
            yield FailureEvent(FailureClass.CONTAMINATION, "answer_key", place[call.call_id], call.name)


def _of_cost(turn: Turn, found: TurnFigures) -> Iterator[FailureEvent]:
    """Each at the step that went over the budget, if the steps show it."""
    steps = turn.steps
    began = min((step.started_ms for step in steps if step.started_ms), default=0)
    spending = {
        "tokens": (
            found.total_tokens,
            accumulate((step.usage and step.usage.total_tokens) or 0 for step in steps),
        ),
        "turns": (None, accumulate(int(step.kind == "generation") for step in steps)),
        "latency_ms": (
            turn.latency_ms,
            ((step.started_ms or began) - began + (step.duration_ms or 0) for step in steps),
        ),
    }
    for name, (whole, so_far) in spending.items():
        budget = getattr(found.settings, f"budget_{name}")
        over = next((number for number, spent in enumerate(so_far, 1) if spent > budget), None)
        if over or (whole or 0) > budget:
            yield FailureEvent(FailureClass.COST, f"over_{name.removesuffix('_ms')}", over)


def _last(turn: Turn) -> int | None:
    return len(turn.steps) or None


def _plain(text: str) -> str:
    return " ".join(text.casefold().split())
