"""From verdicts to success: true, false, or undecided."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from tracejury.golden.cases import Scenario, graders_of
from tracejury.verdict import Status, Verdict
from tracejury_runner.rule import Rule

_NO_FAILURE = {Status.PASSED, Status.NOT_APPLICABLE, Status.NOT_ASSESSABLE}
_NEED_EVERY_SPAN = ("expected_tools_called", "numeric_grounding", "citations_resolve")


@dataclass(frozen=True)
class ScoredTurn:
    verdicts: Mapping[str, Verdict]
    scored: bool  # False while a replica still owes it verdicts
    trouble: str | None  # why the scorers could not finish with it
    partial: bool = False  # spans of its trace may still come


class Grade(NamedTuple):
    success: bool | None
    why: str = ""
    may_change: bool = False  # undecided for a cause that passes, such as a judge that is down


def grade(scenario: Scenario, turns: Sequence[ScoredTurn], rule: Rule) -> Grade:
    """In every turn each grader must pass, and no `must_pass` scorer fail.

    One failure decides, whatever else is still open.
    """
    grades = []
    for number, (case, turn) in enumerate(zip(scenario.turns, turns, strict=True), 1):
        where = f"Turn {number}, " if scenario.is_multi_turn else ""
        graders = [name for name in graders_of(case) if name not in rule.unchecked]
        grades += [_by(name, turn, where, {Status.PASSED}) for name in graders]
        grades += [_by(name, turn, where, _NO_FAILURE) for name in rule.must_pass]
    return min(grades, key=lambda each: ([False, None, True].index(each.success), not each.may_change))


def _by(name: str, turn: ScoredTurn, where: str, enough: Collection[Status]) -> Grade:
    verdict = turn.verdicts.get(name)
    if verdict is None or not turn.scored:
        return Grade(None, f"{where}{name}: {turn.trouble or 'not scored yet'}", may_change=True)
    if verdict.status in enough:
        return Grade(True)
    if verdict.status == Status.FAILED and turn.partial and name in _NEED_EVERY_SPAN:
        return Grade(None, f"{where}{name} failed a trace that is still incomplete: {verdict.reason}", True)
    if verdict.status == Status.FAILED:
        return Grade(False, f"{where}{name}: {verdict.reason or 'failed'}")
    why = f"{where}{name} gave {verdict.status or 'no verdict'}: {verdict.reason}".removesuffix(": ")
    return Grade(None, why, may_change=verdict.status == Status.ERRORED or verdict.absent)
