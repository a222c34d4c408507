"""The golden runs of the night after a day."""

from dataclasses import dataclass
from datetime import date

import sqlalchemy as sa

from tracejury.golden.report import Report
from tracejury_reporter.trends.golden import nightly_runs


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
    rule_changed: bool = False  # since the run that those two refer to
    unanswered: bool = False  # the agent failed in every attempt


def nightly_results(connection: sa.Connection, experiment_id: str, day: date) -> list[NightlyResult]:
    """The scheduled runs that began between noon of `day` and noon of the next."""
    night = nightly_runs(connection, experiment_id, day, day)
    night.sort(key=lambda run: (run.set_name, run.kind, run.variant))
    return [_nightly(Report.load(connection, run.id)) for run in night]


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
        bool(report.rule_change),
        report.is_unanswered,
    )
