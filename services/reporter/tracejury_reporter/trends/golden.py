"""Golden runs over time."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from zoneinfo import ZoneInfo

import sqlalchemy as sa

from tracejury.days import bounds_ms
from tracejury.db.queries.attempts import NIGHTLY, ResultRun, find_runs
from tracejury.db.tables.attempts import attempts, result_runs
from tracejury.golden.pass_k import Trials, pass_all_k, pass_at_k

MAX_OTHERS = 50


@dataclass(frozen=True)
class RunResult:
    run: ResultRun
    cases: int
    pass_at_1: float | None
    pass_all: float | None  # pass^k, where k is the run's repeats
    undecided: int  # attempts


@dataclass(frozen=True)
class GoldenRuns:
    nightly: dict[tuple[str, str, str], dict[date, RunResult]]  # by set, kind and variant, and then by night
    others: list[RunResult]  # manual and imported, latest first
    others_left_out: int


def nightly_runs(
    connection: sa.Connection, experiment_id: str | None, first: date, last: date
) -> list[ResultRun]:
    """Oldest first. A repeat replaces the night's run, unless only the earlier one finished."""
    run = result_runs.c
    which = (run.experiment_id == experiment_id, run.run_kind == NIGHTLY, run.night.between(first, last))
    finished_last = sorted(find_runs(connection, *which), key=lambda each: each.finished_at is not None)
    standing = {(each.set_name, each.kind, each.variant, each.night): each for each in finished_last}
    return sorted(standing.values(), key=lambda each: each.created_at)


def golden_runs(
    connection: sa.Connection, experiment_id: str | None, first: date, last: date, zone: ZoneInfo
) -> GoldenRuns:
    """Imported results belong to no experiment, so they are listed under each."""
    run = result_runs.c
    nightly: dict[tuple[str, str, str], dict[date, RunResult]] = defaultdict(dict)
    for result in _results(connection, nightly_runs(connection, experiment_id, first, last)):
        made = result.run
        assert made.night
        nightly[made.set_name or "", made.kind or "both", made.variant][made.night] = result
    within = run.created_at.between(bounds_ms(first, zone)[0] / 1000, bounds_ms(last, zone)[1] / 1000)
    manual = (run.experiment_id == experiment_id) & (run.run_kind != NIGHTLY)
    others = find_runs(connection, manual | run.experiment_id.is_(None), within)[::-1]
    listed = _results(connection, others[:MAX_OTHERS])
    return GoldenRuns(dict(sorted(nightly.items())), listed, len(others) - len(listed))


def _results(connection: sa.Connection, runs: Sequence[ResultRun]) -> list[RunResult]:
    count, success = sa.func.count, attempts.c.success
    sums = (count().label("made"), count(success).label("decided"), count().filter(success).label("passed"))
    cases = (
        sa.select(attempts.c.result_run_id, *sums)
        .where(attempts.c.result_run_id.in_([run.id for run in runs]))
        .group_by(attempts.c.result_run_id, attempts.c.case_id)
        .subquery()
    )
    trials: dict[str, list[Trials]] = defaultdict(list)
    undecided: dict[str, int] = defaultdict(int)
    for run_id, made, decided, passed, alike in connection.execute(
        sa.select(cases, count()).group_by(*cases.c)
    ):
        trials[run_id] += [Trials(decided, passed)] * alike
        undecided[run_id] += (made - decided) * alike
    return [
        RunResult(
            run,
            len(trials[run.id]),
            pass_at_k(trials[run.id], 1),
            pass_all_k(trials[run.id], run.repeats),
            undecided[run.id],
        )
        for run in runs
    ]
