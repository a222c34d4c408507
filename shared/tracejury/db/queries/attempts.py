"""Reading the results of golden runs: attempts, what they say of each case, and what changed."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, fields
from datetime import date
from typing import NamedTuple

import sqlalchemy as sa

from tracejury.db.tables.attempts import attempts, result_runs
from tracejury.golden.pass_k import Trials

NIGHTLY = "daily"


@dataclass(frozen=True)
class ResultRun:
    id: str
    variant: str
    repeats: int
    trigger: str
    run_kind: str
    created_at: float
    finished_at: float | None = None
    run_id: str | None = None
    experiment_id: str | None = None
    set_name: str | None = None
    version: int | None = None
    kind: str | None = None
    night: date | None = None
    scorer_versions: dict[str, list[str]] | None = None
    baseline_id: str | None = None
    must_pass: list[str] | None = None
    unchecked: dict[str, str] | None = None


@dataclass(frozen=True)
class Attempt:
    case_id: str
    trial: int
    success: bool | None  # None: undecided
    why: str = ""
    agent_failed: bool = False
    open_ended: bool = False
    category: str | None = None
    case_hash: str | None = None
    conversation_id: str | None = None
    trace_ids: list[str] | None = None
    tokens: int | None = None
    cost_usd: float | None = None
    latency_ms: float | None = None

    @property
    def failed_by(self) -> str | None:
        """The scorer that failed it, with whose name the runner begins `why`."""
        named = re.match(r"(?:Turn \d+, )?(\S+): ", self.why)
        return named[1] if named and self.success is False and not self.agent_failed else None


class Changes(NamedTuple):
    newly_failing: list[str]
    newly_fixed: list[str]


def find_runs(connection: sa.Connection, *which: sa.ColumnElement[bool]) -> list[ResultRun]:
    """The selected runs, oldest first."""
    columns = (result_runs.c[each.name] for each in fields(ResultRun))
    rows = connection.execute(sa.select(*columns).where(*which).order_by(result_runs.c.created_at))
    return [ResultRun(*row) for row in rows]


def attempts_of(connection: sa.Connection, result_run_id: str | None) -> list[Attempt]:
    columns = (attempts.c[each.name] for each in fields(Attempt))
    rows = connection.execute(sa.select(*columns).where(attempts.c.result_run_id == result_run_id))
    return sorted((Attempt(*row) for row in rows), key=lambda each: (each.case_id, each.trial))


def by_case(made: Iterable[Attempt]) -> dict[str, list[Attempt]]:
    grouped = defaultdict(list)
    for each in made:
        grouped[each.case_id].append(each)
    return dict(grouped)


def trials_by_case(made: Iterable[Attempt]) -> dict[str, Trials]:
    outcomes = {case: [each.success for each in tried] for case, tried in by_case(made).items()}
    return {case: Trials(len(seen) - seen.count(None), seen.count(True)) for case, seen in outcomes.items()}


def changes(before: Sequence[Attempt], after: Sequence[Attempt]) -> Changes:
    """The cases that are newly failing or newly fixed.

    A case always passes, is flaky, or always fails. A step down is failing; reaching the top is fixed.
    A case that was edited in between is another case, and is not compared.
    """
    unchanged = {(each.case_id, each.case_hash) for each in before}
    old = trials_by_case(before)
    new = trials_by_case(each for each in after if (each.case_id, each.case_hash) in unchanged)
    open_cases = {each.case_id for each in after if each.success is None}
    steps = {
        case: (_standing(old[case]), _standing(now))
        for case, now in new.items()
        if old[case].decided and now.decided
    }
    return Changes(
        [case for case, (was, now) in steps.items() if now < was],
        [case for case, (was, now) in steps.items() if was < now == 2 and case not in open_cases],
    )


def _standing(trials: Trials) -> int:
    return (trials.successes > 0) + (trials.successes == trials.decided)
