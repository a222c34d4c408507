"""Why one trace has, or lacks, each verdict."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date
from typing import Any

import sqlalchemy as sa

from tracejury.db.queries import experiments, turns, verdicts
from tracejury.db.queries.accounting import waiting_for_a_scorer
from tracejury.db.states import Reason, State
from tracejury.db.tables.scoring import runs, traces, verdict_history, work
from tracejury.db.versions import canonical
from tracejury.verdict import Score

MEANINGS: dict[str | None, str] = {
    Reason.GOLDEN: "It is golden traffic (tag agent.eval), which never counts as production.",
    Reason.ALREADY_REVIEWED: "It had the tag agent.review before it was fetched; `run --force` scores it.",
    Reason.OVER_LIMIT: "It was past --limit; run its day again without one.",
    Reason.IN_PROGRESS: "MLflow showed it as still running; a later fetch scores it.",
    Reason.JUDGE_UNAVAILABLE: "The judge was unavailable; the next run asks for the missing verdicts only.",
    Reason.BUDGET_SPENT: "The judge's budget for the day was spent; it is scored once there is more.",
    Reason.VERDICT_ERRORED: "A scorer gave no verdict; `tracejury retry` asks again.",
    Reason.TOO_LARGE: "Raise max_trace_mb and run `tracejury retry`.",
    Reason.UNREADABLE: "It kept failing and was set aside; `tracejury retry` tries again.",
    Reason.NOT_WRITTEN: "Its verdicts are stored, but MLflow refused them; `tracejury retry` writes them.",
}
_QUEUED = "It is queued: `tracejury serve scorer` or `tracejury run` will take it."


@dataclass(frozen=True)
class Explanation:
    trace_id: str
    experiment: str
    day: date
    state: str
    reason: str | None
    sentence: str
    run_id: str | None
    rules: list[str] | None
    link: str | None
    question: str | None
    answer: str | None
    scores: list[Score]
    replaced: int
    waiting: dict[str, str | None]  # work still owed, by topic, with its last error

    def as_json(self, wanted: Mapping[str, str | None]) -> dict[str, Any]:
        """`wanted` is the versions that this process's settings call for."""
        have = {score.scorer: score for score in self.scores}
        return {
            **{name: value for name, value in vars(self).items() if name not in ("day", "rules", "scores")},
            "date": self.day,
            "verdicts": {
                name: {
                    "status": score.verdict.status,
                    "value": score.verdict.value,
                    "reason": score.verdict.reason
                    or ("the trace does not say" if score.verdict.absent else ""),
                    "version": score.version,
                    "outdated": wanted.get(name) not in (None, canonical(score.version)),
                    "judge_model": score.judge_model,
                }
                for name, score in have.items()
            },
            "missing": [name for name in wanted if name not in have],
        }


def explain(connection: sa.Connection, trace_id: str) -> Explanation | None:
    row = connection.execute(
        sa.select(traces, runs.c.rules).outerjoin(runs).where(traces.c.id == trace_id)
    ).first()
    if row is None:
        return None
    experiment = next(each for each in experiments.known(connection) if each.id == row.experiment_id)
    turn = turns.load(connection, trace_id)
    queued = row.state == State.QUEUED
    unserved = waiting_for_a_scorer(connection, traces.c.id == trace_id)
    history = sa.select(sa.func.count()).where(verdict_history.c.trace_id == trace_id)
    owed = sa.select(work.c.topic, work.c.error).where(work.c.key == trace_id)
    return Explanation(
        trace_id=trace_id,
        experiment=experiment.name,
        day=row.day,
        state=State.PENDING if queued else row.state,
        reason=row.reason,
        sentence=next((why for _, why in unserved), _QUEUED)
        if queued
        else " ".join(filter(None, [row.detail, MEANINGS.get(row.reason)])),
        run_id=row.run_id,
        rules=row.rules,
        link=experiment.trace_link(trace_id),
        question=turn.question if turn else None,
        answer=turn.answer if turn else None,
        scores=verdicts.current(connection, trace_id),
        replaced=connection.execute(history).scalar_one(),
        waiting={each.topic: each.error for each in connection.execute(owed)},
    )
