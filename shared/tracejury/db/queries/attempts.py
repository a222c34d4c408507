"""Reading the results of golden runs: attempts, what they say of each case, and what changed."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, fields
from datetime import date
from typing import NamedTuple

import sqlalchemy as sa

from tracejury.db.tables.attempts import attempts, result_runs
from tracejury.golden.pass_k import Trials, pass_at_k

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


class Changes(NamedTuple):
    newly_failing: list[str]
    newly_fixed: list[str]


@dataclass(frozen=True)
class NightlyResult:
    run_id: str
    set_name: str
    version: int
    kind: str  # single, multi or both
    variant: str
    cases: int
    pass_rate: float | None  # pass@1 over decided attempts; None when none is decided
    undecided: int  # attempts
    finished: bool  # False: it was interrupted, still runs, or waits for the judge
    newly_failing: list[str]  # case ids
    newly_fixed: list[str]


def find_runs(connection: sa.Connection, *which: sa.ColumnElement[bool]) -> list[ResultRun]:
    """Oldest first."""
    columns = (result_runs.c[each.name] for each in fields(ResultRun))
    rows = connection.execute(sa.select(*columns).where(*which).order_by(result_runs.c.created_at))
    return [ResultRun(*row) for row in rows]


def attempts_of(connection: sa.Connection, result_run_id: str | None) -> list[Attempt]:
    columns = (attempts.c[each.name] for each in fields(Attempt))
    rows = connection.execute(sa.select(*columns).where(attempts.c.result_run_id == result_run_id))
    return sorted((Attempt(*row) for row in rows), key=lambda each: (each.case_id, each.trial))


def trials_by_case(made: Iterable[Attempt]) -> dict[str, Trials]:
    outcomes = defaultdict(list)
    for each in made:
        outcomes[each.case_id].append(each.success)
    return {case: Trials(len(seen) - seen.count(None), seen.count(True)) for case, seen in outcomes.items()}


def changes(before: Sequence[Attempt], after: Sequence[Attempt]) -> Changes:
    """A case always passes, is flaky, or always fails. A step down is newly failing; reaching the top, fixed.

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


def nightly_results(connection: sa.Connection, experiment_id: str, day: date) -> list[NightlyResult]:
    """The scheduled runs that began between noon of `day` and noon of the next. A repeat replaces a run."""
    mine = result_runs.c.experiment_id == experiment_id
    night = find_runs(connection, mine, result_runs.c.night == day, result_runs.c.run_kind == NIGHTLY)
    finished_last = sorted(night, key=lambda run: run.finished_at is not None)
    latest = {(run.set_name, run.kind, run.variant): run for run in finished_last}
    return [_nightly(connection, latest[key]) for key in sorted(latest)]


def _nightly(connection: sa.Connection, run: ResultRun) -> NightlyResult:
    made = attempts_of(connection, run.id)
    cases = trials_by_case(made)
    return NightlyResult(
        run.id,
        run.set_name or "",
        run.version or 0,
        run.kind or "",
        run.variant,
        len(cases),
        pass_at_k(cases.values(), 1),
        sum(each.success is None for each in made),
        run.finished_at is not None,
        *changes(attempts_of(connection, run.baseline_id), made),
    )
