"""What became of a trace, and committing it."""

import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import sqlalchemy as sa
from prometheus_client import Counter

from tracejury.db.queries import arrivals, conversations, crashes, metrics, queueing, tags, turns, verdicts
from tracejury.db.queries.verdicts import Stamp
from tracejury.db.states import Reason, State
from tracejury.db.tables.scoring import traces
from tracejury.formats.crashes import Crash
from tracejury.masking import Masker
from tracejury.messaging import work
from tracejury.messaging.events import ConversationPaused, DayUpdated, TraceQueued, VerdictsStored
from tracejury.messaging.work import Job
from tracejury.scorers.metrics.model import TraceMetrics
from tracejury.scorers.running import TurnScores
from tracejury.verdict import Score, Status

MAX_ERRORED_ROUNDS = 5
VERDICTS = Counter("tracejury_verdicts", "Verdicts stored.", ["scorer", "status"])
TRACES = Counter("tracejury_traces", "Traces handled, by what became of them.", ["state"])

_THIS = traces.c.id == sa.bindparam("trace")
_UPDATE = traces.update().where(_THIS).returning(traces.c.experiment_id)
# Most traces have nothing to remove, and asking once is cheaper than deleting from each table.
_STORED = sa.select(
    traces.c.experiment_id,
    arrivals.IS_LIVE.label("is_live"),
    verdicts.STORED.label("has_verdicts"),
    metrics.STORED.label("has_metrics"),
    crashes.CRASHED.label("has_crash"),
).where(_THIS)


@dataclass(frozen=True)
class Outcome:
    state: State
    reason: str | None = None
    detail: str | None = None
    retry_at: float | None = None
    facts: Mapping[str, Any] = field(default_factory=dict)  # further columns of the trace's row
    scores: Sequence[Score] = ()
    withheld: Sequence[str] = ()  # scorers that lack their judge, so that MLflow would get code's side alone
    retracted: Sequence[str] = ()  # scorers whose stored verdicts no longer hold
    text: dict[str, Any] | None = None
    metrics: TraceMetrics = field(default_factory=TraceMetrics)  # stored with the text
    crash: Crash | None = None
    quiet_seconds: float | None = None  # after which its conversation is judged; None if it is not
    tags: Mapping[str, str] | None = None  # None leaves the stored ones


def after_scoring(
    turn_scores: TurnScores,
    stamps: Mapping[str, Stamp],
    rounds: int,
    facts: Mapping[str, Any],
    text: dict[str, Any],
) -> Outcome:
    errored = [score for score in turn_scores.scores if score.verdict.status == Status.ERRORED]
    # Asking again and getting no answer does not unsay a good verdict of the same version.
    standing = {
        name: stamp.version for name, stamp in stamps.items() if not (stamp.errored or stamp.unjudged)
    }
    scores = [
        each
        for each in turn_scores.scores
        if each not in errored or standing.get(each.scorer) != each.version
    ]
    scored = Outcome(State.SCORED, facts={**facts, "errored_rounds": 0}, scores=scores, text=text)
    if outage := turn_scores.outage:
        reason = Reason.BUDGET_SPENT if outage.status == "budget_spent" else Reason.JUDGE_UNAVAILABLE
        return replace(
            scored, state=State.PENDING, reason=reason, detail=str(outage), retry_at=outage.retry_at
        )
    if not errored:
        return scored
    again = rounds + 1 < MAX_ERRORED_ROUNDS
    return replace(
        scored,
        state=State.PENDING if again else State.FAILED,
        reason=Reason.VERDICT_ERRORED,
        detail=f"{errored[0].scorer}: {errored[0].verdict.reason}",
        retry_at=time.time() + 15 * 2**rounds if again else None,
        facts={**facts, "errored_rounds": rounds + 1},
    )


def commit(connection: sa.Connection, job: Job[TraceQueued], run_id: str, outcome: Outcome) -> None:
    """The verdicts, the trace's state and the next event: all or nothing."""
    if outcome.quiet_seconds is not None:
        conversations.lock(connection, outcome.facts["conversation_id"])
    if not job.finish(connection):
        return
    day, trace_id = job.event.day, job.event.trace_id
    if outcome.reason == Reason.GOLDEN:
        queueing.mark_golden(connection, trace_id, day)
        return
    state = {name: getattr(outcome, name) for name in ("state", "reason", "detail", "retry_at")}
    known = {} if outcome.tags is None else {"tags_known": True}
    row = {"trace": trace_id, **state, **known, **outcome.facts}
    experiment_id = connection.execute(_UPDATE, row).scalar_one()
    if outcome.tags is not None:
        tags.replace(connection, trace_id, outcome.tags)
    changed = bool(outcome.text)
    if outcome.text:
        turns.save(connection, trace_id, outcome.text)
        _store_results(connection, trace_id, run_id, outcome)
        if outcome.quiet_seconds is not None:
            paused, took_ms = (
                ConversationPaused(day=day, trace_id=trace_id),
                outcome.text["context"].get("latency_ms"),
            )
            conversations.note_turn(connection, paused, outcome.quiet_seconds, took_ms or 0, job.priority)
    elif outcome.state == State.SKIPPED and outcome.reason != Reason.DELETED:
        changed = verdicts.retract(connection, trace_id)  # read differently, it no longer has an answer
        metrics.discard(connection, trace_id)
        crashes.discard(connection, trace_id)
    if changed:
        work.add(connection, [VerdictsStored(day=day, trace_id=trace_id)], job.priority)
    else:
        work.add(connection, [DayUpdated(day=day, experiment_id=experiment_id)])
    TRACES.labels(outcome.state).inc()
    for score in outcome.scores:
        VERDICTS.labels(score.scorer, score.verdict.status or "none").inc()


def _store_results(connection: sa.Connection, trace_id: str, run_id: str, outcome: Outcome) -> None:
    stored = connection.execute(_STORED, {"trace": trace_id}).one()
    if not stored.has_verdicts:
        if stored.is_live:
            arrivals.note(connection, trace_id, stored.experiment_id)
    elif outdated := [*outcome.retracted, *(each.scorer for each in outcome.scores)]:
        verdicts.retract(connection, trace_id, outdated)
    if stored.has_metrics:
        metrics.discard(connection, trace_id)
    if stored.has_crash:
        crashes.discard(connection, trace_id)
    verdicts.add(connection, trace_id, run_id, outcome.scores, outcome.withheld)
    metrics.add(connection, trace_id, outcome.metrics)
    if outcome.crash:
        crashes.add(connection, trace_id, outcome.crash)


def set_aside(
    reason: Reason, masker: Masker, connection: sa.Connection, event: TraceQueued | VerdictsStored, cause: str
) -> None:
    this = traces.c.id == event.trace_id
    if reason == Reason.NOT_WRITTEN:
        this &= traces.c.state == State.SCORED  # any other state says more, and leads to another write
    failed = traces.update().where(this).values(state=State.FAILED, reason=reason, detail=masker.text(cause))
    homes = connection.scalars(failed.returning(traces.c.experiment_id))
    work.add(connection, [DayUpdated(day=event.day, experiment_id=each) for each in homes])
