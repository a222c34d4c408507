"""What a run's attempts add up to."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from functools import cached_property
from statistics import fmean, median
from typing import Any

import sqlalchemy as sa

from tracejury.db.queries.attempts import (
    Attempt,
    Changes,
    ResultRun,
    attempts_of,
    by_case,
    changes,
    find_runs,
    trials_by_case,
)
from tracejury.db.tables.attempts import result_runs
from tracejury.golden.pass_k import Trials, pass_all_k, pass_at_k


def rule_change(a: ResultRun, b: ResultRun) -> str | None:
    """A clause that says how success differed between two runs, if it did."""

    def rule(run: ResultRun) -> str:
        if run.must_pass is None:
            return "each case's grader alone, as in 0.1.0"
        return f"every expectation, and must_pass [{', '.join(run.must_pass)}]"

    if a.must_pass == b.must_pass:
        return None
    return f"the runs were graded by different rules of success (first {rule(a)}; then {rule(b)})"


@dataclass(frozen=True)
class Report:
    run: ResultRun
    attempts: Sequence[Attempt]
    baseline: ResultRun | None
    changes: Changes

    @classmethod
    def load(cls, connection: sa.Connection, result_run_id: str) -> "Report":
        [run] = find_runs(connection, result_runs.c.id == result_run_id)
        baseline = next(iter(find_runs(connection, result_runs.c.id == run.baseline_id)), None)
        made = attempts_of(connection, run.id)
        return cls(run, made, baseline, changes(attempts_of(connection, run.baseline_id), made))

    @cached_property
    def cases(self) -> dict[str, Trials]:
        return trials_by_case(self.attempts)

    @cached_property
    def by_case(self) -> dict[str, list[Attempt]]:
        return by_case(self.attempts)

    @cached_property
    def pass_at_k(self) -> dict[int, float | None]:
        return {k: pass_at_k(self.cases.values(), k) for k in range(1, self.run.repeats + 1)}

    @cached_property
    def pass_all_k(self) -> dict[int, float | None]:
        return {k: pass_all_k(self.cases.values(), k) for k in range(1, self.run.repeats + 1)}

    def count(self, success: bool | None) -> int:
        return sum(each.success is success for each in self.attempts)

    @property
    def is_unanswered(self) -> bool:
        """The agent failed in every attempt, so the run says nothing of its answers."""
        return bool(self.attempts) and all(each.agent_failed for each in self.attempts)

    @property
    def unchecked(self) -> str | None:
        """A sentence that names the scorers which should have had a say, and could not."""
        named = [f"{name} ({why})" for name, why in (self.run.unchecked or {}).items()]
        return f"Not checked: {', '.join(named)}." if named else None

    @property
    def rule_change(self) -> str | None:
        return rule_change(self.baseline, self.run) if self.baseline else None

    @property
    def flaky(self) -> list[str]:
        return [case for case, trials in self.cases.items() if 0 < trials.successes < trials.decided]

    @property
    def open_ended(self) -> list[str]:
        return [case for case, made in self.by_case.items() if made[0].open_ended]

    @property
    def categories(self) -> dict[str, dict[str, Any]]:
        grouped = defaultdict(list)
        for case, made in self.by_case.items():
            grouped[made[0].category or "(none)"].append(self.cases[case])
        return {
            name: {"cases": len(cases), "pass_rate": pass_at_k(cases, 1)}
            for name, cases in sorted(grouped.items())
        }

    @cached_property
    def spending(self) -> dict[str, float | None]:
        """Tokens, cost and latency, over the attempts whose figure is known. None is not zero."""
        counted = [each for each in self.attempts if each.tokens is not None]
        tokens = sum(each.tokens or 0 for each in counted)
        successes = sum(each.success is True for each in counted)
        costs = [each.cost_usd for each in self.attempts if each.cost_usd is not None]
        times = [each.latency_ms for each in self.attempts if each.latency_ms is not None]
        return {
            "tokens": tokens if counted else None,
            "tokens_per_success": tokens / successes if successes else None,
            "attempts_with_tokens": len(counted),
            "cost_usd": sum(costs) if costs else None,
            "attempts_with_cost": len(costs),
            "latency_ms_mean": fmean(times) if times else None,
            "latency_ms_median": median(times) if times else None,
            "latency_ms_max": max(times, default=None),
        }

    def metrics(self) -> dict[str, float]:
        """The figures for MLflow, whose metric names may hold neither @ nor ^."""
        figures: dict[str, float | None] = {f"pass_at_{k}": rate for k, rate in self.pass_at_k.items()}
        figures |= {f"pass_all_{k}": rate for k, rate in self.pass_all_k.items()}
        figures |= {"cases": len(self.cases), "attempts": len(self.attempts), "undecided": self.count(None)}
        return {name: value for name, value in (figures | self.spending).items() if value is not None}

    def as_json(self) -> dict[str, Any]:
        run, hidden = self.run, ("case_hash", "conversation_id")
        return {
            "run_id": run.id,
            "variant": run.variant,
            "set": run.set_name,
            "version": run.version,
            "kind": run.kind,
            "run_kind": run.run_kind,
            "repeats": run.repeats,
            "finished": run.finished_at is not None,
            "cases": len(self.cases),
            "attempts": len(self.attempts),
            "successes": self.count(True),
            "failures": self.count(False),
            "undecided": self.count(None),
            "agent_failures": sum(each.agent_failed for each in self.attempts),
            "pass_at_k": {str(k): rate for k, rate in self.pass_at_k.items()},
            "pass_all_k": {str(k): rate for k, rate in self.pass_all_k.items()},
            "flaky": self.flaky,
            "open_ended": self.open_ended,
            "categories": self.categories,
            "must_pass": run.must_pass,
            "unchecked": run.unchecked or {},
            "baseline_run_id": run.baseline_id,
            "rule_change": self.rule_change,
            **self.changes._asdict(),
            **self.spending,
            "results": [{k: v for k, v in asdict(each).items() if k not in hidden} for each in self.attempts],
        }
