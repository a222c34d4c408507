"""What is known of one finished run, read once."""

from dataclasses import dataclass
from typing import Any

import sqlalchemy as sa

from tracejury.db.queries import experiments
from tracejury.db.queries.attempts import Attempt, ResultRun, attempts_of
from tracejury.db.queries.metrics import Aggregate
from tracejury.db.queries.variants import Declaration, declaration_of
from tracejury.settings import Settings
from tracejury_reporter.experiments import invariants, system_score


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
    def load(cls, connection: sa.Connection, run: ResultRun, settings: Settings) -> "Side":
        names = {each.id: each.name for each in experiments.known(connection)}
        settings = settings.for_experiment(names.get(run.experiment_id or "", ""))
        made, metrics = attempts_of(connection, run.id), invariants.metrics_of(connection, run)
        answered = system_score.with_answers(connection, made)
        return cls(
            run,
            declaration_of(connection, run.id),
            made,
            system_score.vetoes_by_attempt(answered),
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
