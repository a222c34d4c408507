"""What is known of one finished run, read once, and what differs between two runs' specs."""

from collections.abc import Collection
from dataclasses import dataclass
from difflib import unified_diff
from itertools import islice
from typing import Any

import sqlalchemy as sa

from tracejury.db.queries import experiments
from tracejury.db.queries.attempts import Attempt, ResultRun, attempts_of
from tracejury.db.queries.metrics import Aggregate
from tracejury.db.queries.variants import Declaration, declaration_of, differing
from tracejury.golden.variants import is_file
from tracejury.settings import Settings
from tracejury_reporter.experiments import invariants, system_score

_DIFF_LINES = 200


@dataclass(frozen=True)
class Side:
    run: ResultRun
    declared: Declaration
    attempts: list[Attempt]
    vetoes: dict[tuple[str, int], bool]  # by case and trial
    invariants: invariants.Invariants
    metrics: Aggregate | None  # these two are None for imported results, which have no traces
    score: system_score.SystemScore | None

    @classmethod
    def load(
        cls, connection: sa.Connection, run: ResultRun, settings: Settings, without: Collection[str] = ()
    ) -> "Side":
        """The scorers in `without` have no say in `vetoes`. The system score is always the run's own."""
        names = {each.id: each.name for each in experiments.known(connection)}
        settings = settings.for_experiment(names.get(run.experiment_id or "", ""))
        made, metrics = attempts_of(connection, run.id), invariants.metrics_of(connection, run)
        answered = system_score.with_answers(connection, made, system_score.safety_scorers(run))
        return cls(
            run,
            declaration_of(connection, run.id),
            made,
            system_score.vetoes_by_attempt(answered, without),
            invariants.of_result_run(connection, run, made, metrics),
            metrics,
            system_score.of_attempts(answered, settings) if run.run_id else None,
        )

    def as_json(self) -> dict[str, Any]:
        return {
            "run_id": self.run.id,
            "variant": self.run.variant,
            "variant_id": self.declared.variant_id,
            "set": self.run.set_name,
            "version": self.run.version,
            "repeats": self.run.repeats,
            "invariants": self.invariants,
            "metrics": self.metrics and self.metrics.as_json(),
            "system_score": self.score and self.score.as_json(),
        }


@dataclass(frozen=True)
class Difference:
    setting: str
    a: Any  # None where the setting is absent
    b: Any
    diff: list[str]  # for a prompt: its removed and added lines


def differences(a: Declaration, b: Declaration) -> list[Difference] | None:
    """None unless both runs have a spec."""
    if a.spec is None or b.spec is None:
        return None
    names = [] if a.variant_id == b.variant_id else differing(a.spec, b.spec)
    return [_difference(name, a.spec.get(name), b.spec.get(name)) for name in names]


def _difference(name: str, old: Any, new: Any) -> Difference:
    lines = islice(unified_diff(_lines(old), _lines(new), n=0, lineterm=""), 2, None)
    changed = (line for line in lines if not line.startswith("@@"))
    return Difference(name, _shown(old), _shown(new), list(islice(changed, _DIFF_LINES)))


def _lines(value: Any) -> list[str]:
    if is_file(value):
        return str(value.get("text", "")).splitlines()
    return value.splitlines() if isinstance(value, str) and (len(value) > 60 or "\n" in value) else []


def _shown(value: Any) -> Any:
    return f"{value['file']} ({str(value['sha256'])[:8]})" if is_file(value) else value
