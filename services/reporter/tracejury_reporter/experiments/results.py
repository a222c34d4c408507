"""Importing, listing and comparing the results of runs, and reading the ledger."""

from dataclasses import asdict
from datetime import datetime
from pathlib import Path
from typing import Any

from tracejury.db.database import Database, masker_for
from tracejury.db.queries.attempts import attempts_of, find_runs, trials_by_case
from tracejury.errors import BadInput
from tracejury.golden.pass_k import pass_at_k
from tracejury.golden.report import Report
from tracejury.golden.variants import masked_hypothesis
from tracejury.settings import Settings
from tracejury_reporter.experiments import ledger
from tracejury_reporter.experiments.choosing import finished_runs
from tracejury_reporter.experiments.comparison import CaseChange, Comparison, compare
from tracejury_reporter.experiments.importing import Imported, import_results
from tracejury_reporter.experiments.outside import Outside, read_results
from tracejury_reporter.experiments.sides import Side
from tracejury_reporter.experiments.trajectories import Parting
from tracejury_reporter.review.reviews import login_name

_CASES_SHOWN = 3


class Results:
    def __init__(self, settings: Settings) -> None:
        self.settings, self._db = settings, Database.open(settings)

    def import_file(self, file: Path, new_run: bool) -> tuple[Outside, list[Imported]]:
        """Stores another harness's results, of every variant or of none."""
        read = read_results(file)
        with self._db.write() as connection:
            names = sorted(read.attempts)
            return read, [import_results(connection, name, read.attempts[name], new_run) for name in names]

    def listing(self) -> list[dict[str, Any]]:
        with self._db.read() as connection:
            found = [(run, trials_by_case(attempts_of(connection, run.id))) for run in find_runs(connection)]
        zone = self.settings.zone
        return [
            {
                "run_id": run.id,
                "variant": run.variant,
                "set": run.set_name,
                "version": run.version,
                "started_at": datetime.fromtimestamp(run.created_at, zone).isoformat(timespec="seconds"),
                "finished": run.finished_at is not None,
                "cases": len(cases),
                "repeats": run.repeats,
                "pass_rate": pass_at_k(cases.values(), 1),
            }
            for run, cases in found
        ]

    def latest(self, variant: str, set_name: str | None) -> tuple[Report, Side]:
        """A label's latest finished run, or the run of this id."""
        with self._db.read() as connection:
            run = finished_runs(connection, variant, set_name)[0]
            return Report.load(connection, run.id), Side.load(connection, run, self.settings)

    def compare(
        self,
        a: str,
        b: str,
        set_name: str | None,
        target: str | None,
        margin: float | None,
        shared: bool = False,
        no_regressions: bool = False,
    ) -> Comparison:
        with self._db.read() as connection:
            return compare(connection, self.settings, a, b, set_name, target, margin, shared, no_regressions)

    def as_json(self, made: Comparison) -> dict[str, Any]:
        with self._db.read() as connection:
            differing = [
                {name: getattr(each, name) for name in ("case_id", "a", "b", "is_fixed")}
                | {"trajectories": asdict(each.trajectories(connection))}
                for each in made.differing
            ]
        return {**made.summary(), "differing": differing}

    def trajectories(self, made: Comparison, case_id: str | None) -> list[tuple[CaseChange, Parting]]:
        """The steps of one fixed or regressed case or, with no id, of the first few."""
        if case_id is None:
            cases = made.differing[:_CASES_SHOWN] if made.b.run.run_id else []
        elif not (cases := [each for each in made.differing if each.case_id == case_id]):
            raise BadInput(
                f"Case {case_id!r} is neither fixed nor regressed: leave --case out to see which are."
            )
        with self._db.read() as connection:
            return [(each, each.trajectories(connection)) for each in cases]

    def add_to_ledger(
        self, made: Comparison, author: str | None, hypothesis: str | None, supersedes: int | None
    ) -> ledger.Appended:
        """The author defaults to the login, and the hypothesis to what B declared."""
        masker, author = masker_for(self.settings), (author or "").strip() or login_name()
        said = masked_hypothesis(hypothesis, masker) or made.b.declared.hypothesis
        with self._db.write() as connection:
            return ledger.append(connection, made.summary(), author, said, supersedes)

    def ledger_entries(self, number: int | None) -> list[ledger.Entry]:
        with self._db.read() as connection:
            return ledger.entries(connection) if number is None else [ledger.load_entry(connection, number)]
