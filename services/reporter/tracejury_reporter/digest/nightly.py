"""The golden runs of the night after a day."""

from dataclasses import dataclass
from datetime import date

import sqlalchemy as sa

from tracejury.db.queries.attempts import NIGHTLY, find_runs
from tracejury.db.tables.attempts import result_runs
from tracejury.golden.report import Report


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


def nightly_results(connection: sa.Connection, experiment_id: str, day: date) -> list[NightlyResult]:
    """The scheduled runs that began between noon of `day` and noon of the next. A repeat replaces a run."""
    mine = result_runs.c.experiment_id == experiment_id
    night = find_runs(connection, mine, result_runs.c.night == day, result_runs.c.run_kind == NIGHTLY)
    finished_last = sorted(night, key=lambda run: run.finished_at is not None)
    latest = {(run.set_name, run.kind, run.variant): run for run in finished_last}
    return [_nightly(Report.load(connection, latest[key].id)) for key in sorted(latest)]


def _nightly(report: Report) -> NightlyResult:
    run = report.run
    return NightlyResult(
        run.id,
        run.set_name or "",
        run.version or 0,
        run.kind or "",
        run.variant,
        len(report.cases),
        report.pass_at_k[1],
        report.count(None),
        run.finished_at is not None,
        *report.changes,
    )
