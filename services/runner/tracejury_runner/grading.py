"""From verdicts to success: true, false, or undecided."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from tracejury.golden.cases import Scenario, graders_of
from tracejury.verdict import Status, Verdict


@dataclass(frozen=True)
class ScoredTurn:
    verdicts: Mapping[str, Verdict]
    scored: bool  # False while a replica still owes it verdicts
    trouble: str | None  # why the scorers could not finish with it


class Grade(NamedTuple):
    success: bool | None
    why: str = ""
    may_change: bool = False  # undecided for a cause that passes, such as a judge that is down


def grade(scenario: Scenario, turns: Sequence[ScoredTurn]) -> Grade:
    """Every grader of every turn must pass. One failure decides, whatever else is still open."""
    grades = [
        _by(name, turn, f"Turn {number}, " if scenario.is_multi_turn else "")
        for number, (case, turn) in enumerate(zip(scenario.turns, turns, strict=True), 1)
        for name in graders_of(case)
    ]
    return min(grades, key=lambda each: ([False, None, True].index(each.success), not each.may_change))


def _by(name: str, turn: ScoredTurn, where: str) -> Grade:
    verdict = turn.verdicts.get(name)
    if verdict is None or not turn.scored:
        return Grade(None, f"{where}{name}: {turn.trouble or 'not scored yet'}", may_change=True)
    if verdict.status == Status.PASSED:
        return Grade(True)
    if verdict.status == Status.FAILED:
        return Grade(False, f"{where}{name}: {verdict.reason or 'failed'}")
    why = f"{where}{name} gave {verdict.status or 'no verdict'}: {verdict.reason}".removesuffix(": ")
    return Grade(None, why, may_change=verdict.status == Status.ERRORED or verdict.absent)
