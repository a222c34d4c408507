"""Two attempts at one case, side by side, and the first step at which they part."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import zip_longest

import sqlalchemy as sa

from tracejury.db.queries import turns
from tracejury.db.queries.attempts import Attempt
from tracejury.turn import Step
from tracejury_reporter.experiments.excerpts import readable


@dataclass(frozen=True)
class Move:
    turn: int
    kind: str  # tool_call, tool_result, citation, response, or handoff when another agent takes over
    name: str
    content: str
    error: str | None = None


@dataclass(frozen=True)
class Trajectory:
    trial: int
    success: bool | None
    why: str
    trace_ids: list[str]
    steps: list[Move] | None  # None when they were not recorded, or have expired


@dataclass(frozen=True)
class Parting:
    a: Trajectory
    b: Trajectory
    parts_at: int | None  # counted from 1; None if the steps are the same, or one side's are unknown


def parting(
    connection: sa.Connection, a: Sequence[Attempt], b: Sequence[Attempt], b_is_better: bool
) -> Parting:
    """A success of the better side beside a failure of the worse."""
    old = _trajectory(connection, _telling(a, not b_is_better))
    new = _trajectory(connection, _telling(b, b_is_better))
    if old.steps is None or new.steps is None:
        return Parting(old, new, None)
    pairs = enumerate(zip_longest(old.steps, new.steps), 1)
    return Parting(old, new, next((number for number, (one, other) in pairs if one != other), None))


def _telling(made: Sequence[Attempt], success: bool) -> Attempt:
    return min(made, key=lambda each: (each.success is not success, each.agent_failed))


def _trajectory(connection: sa.Connection, attempt: Attempt) -> Trajectory:
    trace_ids = attempt.trace_ids or []
    loaded = [turn for each in trace_ids if (turn := turns.load(connection, each))]
    moves = []
    for number, turn in enumerate(loaded, 1):
        moves += _moves(number, turn.steps)
        moves.append(Move(number, "response", "", turn.answer))
    is_known = len(loaded) == len(trace_ids) and (bool(loaded) or attempt.agent_failed)
    return Trajectory(attempt.trial, attempt.success, attempt.why, trace_ids, moves if is_known else None)


def _moves(turn: int, steps: Sequence[Step]) -> list[Move]:
    """What the agent did. A model's own words differ on every run, and would hide where the actions part."""
    moves, acting = [], None
    for step in steps:
        if step.agent and step.agent != acting:
            if acting:
                moves.append(Move(turn, "handoff", step.agent, ""))
            acting = step.agent
        if step.kind not in ("generation", "response"):
            # With sorted keys, JSON reads the same however it was spaced or ordered.
            moves.append(Move(turn, step.kind, step.name, readable(step.content, sort_keys=True), step.error))
    return moves
