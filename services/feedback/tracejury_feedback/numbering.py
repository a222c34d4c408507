"""Which of a conversation's traces is turn N. Where that is in doubt, none is."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

from tracejury.errors import TracejuryError
from tracejury.turn import Turn

_MEND = "give the traces turn numbers, or send trace_id"


class NotFound(TracejuryError):
    """The message is the cause that `feedback unmatched` shows."""


@dataclass(frozen=True)
class Answer:
    trace_id: str
    experiment_id: str | None
    started_ms: int
    number: int | None  # if the trace states it, or its history shows it
    failed: bool = False
    turn: Turn | None = None  # None: it was not read, or has no question and answer


def pick(answers: Sequence[Answer], turn: int, given_at: float) -> str:
    """The trace that has the number, or else the one at that place."""
    ordered = _numbered(sorted(answers, key=lambda each: (each.started_ms, each.trace_id)))
    if stating := [each for each in ordered if each.number == turn]:
        # A turn may have been retried or regenerated. The user saw the last answer before the thumb.
        def seen(each: Answer) -> tuple[bool, bool, int]:
            before = each.started_ms <= given_at * 1000
            return before, not each.failed, each.started_ms if before else -each.started_ms

        return max(stating, key=seen).trace_id
    order_holds = all(each.number in (None, place) for place, each in enumerate(ordered, 1))
    if not order_holds or turn > len(ordered):
        raise NotFound(f"none of the conversation's traces is turn {turn}; it has {len(ordered)}")
    # The next trace matters too if the user may have seen it: it may be this turn once more.
    following = [each for each in ordered[turn : turn + 1] if each.started_ms <= given_at * 1000]
    if any(_may_be_one_turn(*pair) for pair in pairwise([*ordered[:turn], *following])):
        raise NotFound(f"an answer may have been regenerated or retried, so turn {turn} is in doubt: {_MEND}")
    return ordered[turn - 1].trace_id


def _may_be_one_turn(first: Answer, second: Answer) -> bool:
    if second.number:
        return False
    return not (first.turn and second.turn) or first.turn.question.split() == second.turn.question.split()


def _numbered(ordered: list[Answer]) -> list[Answer]:
    """Gives a number to the traces whose history shows one. A history may hold only the last few turns."""
    by_history: dict[tuple[str, ...], int] = {}
    by_exchange: dict[tuple[str, ...], int] = {}
    # Where later turns have a history, those without are the first: unless they differ, as a side task does.
    openings = {each.turn.question for each in ordered if each.turn and not _said(each.turn)}
    logs_history = any(each.turn and _said(each.turn) for each in ordered)
    numbered = []
    for each in ordered:
        number = each.number
        if each.turn and (said := _said(each.turn)):
            asked = sum(message.role == "user" for message in each.turn.history)
            number = number or by_history.get(said) or max(asked, by_exchange.get(said[-2:], 0)) + 1
            by_history[said] = number
        elif each.turn and logs_history and len(openings) == 1:
            number = number or 1
        if each.turn and number:
            by_exchange[each.turn.question.strip(), each.turn.answer.strip()] = number
        numbered.append(replace(each, number=number))
    return numbered


def _said(turn: Turn) -> tuple[str, ...]:
    """The earlier questions and answers. A greeting that no question came before is none of them."""
    said = [each for each in turn.history if each.role in ("user", "assistant") and each.content.strip()]
    return tuple(each.content.strip() for each in said) if any(each.role == "user" for each in said) else ()
