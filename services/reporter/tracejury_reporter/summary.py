"""What a run, or a day, comes to: the accounting, the rates and the worst failures."""

import time
from collections import Counter, defaultdict
from dataclasses import asdict, dataclass, replace
from datetime import date
from typing import Any

import sqlalchemy as sa

from tracejury.db.database import Database
from tracejury.db.queries import crashes, experiments
from tracejury.db.queries.accounting import (
    Accounting,
    JudgeState,
    in_run,
    judge_state,
    of_day,
    of_run,
    production_on,
    waiting_for_a_scorer,
)
from tracejury.db.queries.conversations import ConversationCounts, count_conversations
from tracejury.db.queries.crashes import CrashCounts, CrashedTrace
from tracejury.db.queries.judge_spend import spend_by_day, spend_of_run
from tracejury.db.queries.live import LiveLag, live_lag
from tracejury.db.queries.tallies import tally, tally_of_run
from tracejury.db.queries.unread import unread_among
from tracejury.db.states import Reason, State, Traffic
from tracejury.db.tables.scoring import runs, traces, turns, verdicts, work
from tracejury.formats.unread import Unread
from tracejury.messaging.events import VerdictsStored
from tracejury.settings import Settings
from tracejury.spend import Spend
from tracejury.tally import Tally
from tracejury.tracking.trace import Experiment
from tracejury.verdict import Status
from tracejury_reporter.digest.answers import failure_reasons

WORST = 5
LISTED = 20
# Among traces with equally many failures, harm to the user comes first.
_GRAVITY = {"pii_leak": 0.4, "compliance": 0.3, "numeric_grounding": 0.2, "relevance_to_query": 0.1}


@dataclass(frozen=True)
class Failure:
    trace_id: str
    question: str | None
    reasons: dict[str, str]  # by scorer
    link: str | None


@dataclass(frozen=True)
class Cause:
    """Traces that have no score for one reason."""

    state: str
    reason: str
    count: int
    example: str | None


@dataclass(frozen=True)
class Summary:
    experiment: Experiment
    day: date
    run_id: str | None
    accounting: Accounting
    judge: JudgeState
    tallies: list[Tally]
    worst: list[Failure]
    crash_counts: CrashCounts
    crashes: list[CrashedTrace]  # the latest few
    causes: list[Cause]
    unread: Unread | None  # if most of the day's traces gave no turn
    set_aside: dict[str, str]  # causes by trace id, the first few
    spend: Spend
    unwritten: int  # traces whose verdicts MLflow does not have yet
    overridden: int  # other programs' assessments, which MLflow keeps and no longer counts
    conversations: ConversationCounts  # of the whole day
    live: LiveLag | None = None  # for `status`

    @property
    def is_clean(self) -> bool:
        unfinished = (each.failed or each.pending for each in (self.accounting, self.conversations))
        return not (any(unfinished) or self.unwritten)

    def as_json(self) -> dict[str, Any]:
        return {
            "experiment": self.experiment.name,
            "date": self.day,
            "run_id": self.run_id,
            **self.accounting.as_json(),
            "unwritten": self.unwritten,
            "overridden": self.overridden,
            "conversations": asdict(self.conversations),
            "judge_status": self.judge.status,
            "judge_error": self.judge.error,
            "judge_spend": asdict(self.spend),
            "scorers": {each.scorer: each.as_json() for each in self.tallies},
            "worst": [asdict(each) for each in self.worst],
            **self.crash_counts.as_json(),
            "crashes": [
                {"trace_id": each.trace_id, "question": each.question, **asdict(each.crash)}
                for each in self.crashes
            ],
            "causes": [asdict(each) for each in self.causes],
            "unread": self.unread and asdict(self.unread),
            "set_aside": self.set_aside,
        }


def day_status(settings: Settings, day: date) -> Summary | None:
    """The summary of a day of the chosen experiment. None when nothing has ever been fetched."""
    with Database.open(settings).read() as connection:
        if not experiments.known(connection):
            return None
        experiment = experiments.find(connection, settings.experiment)
        summary = day_summary(connection, experiment, day)
        return replace(summary, live=live_lag(connection, experiment.id, time.time()))


def day_summary(connection: sa.Connection, experiment: Experiment, day: date) -> Summary:
    newest = sa.select(runs.c.id).filter_by(experiment_id=experiment.id, day=day, traffic=Traffic.PRODUCTION)
    latest = connection.scalar(newest.order_by(runs.c.created_at.desc()).limit(1))
    accounting = of_day(connection, experiment.id, day)
    spend = spend_by_day(connection, experiment.id, day, day).get(day, Spend())
    scope = production_on(experiment.id, day)
    return _summary(connection, experiment, day, latest, accounting, spend, tally(connection, scope), scope)


def run_summary(
    connection: sa.Connection, experiment: Experiment, day: date, run_id: str | None, left_out: Accounting
) -> Summary:
    """A fetch that found nothing to score has no run, and only `left_out` to report."""
    if run_id is None:
        return _summary(connection, experiment, day, None, left_out, Spend(), [], sa.false())
    accounting, spend = of_run(connection, run_id), spend_of_run(connection, run_id)
    tallies = tally_of_run(connection, run_id)
    return _summary(connection, experiment, day, run_id, accounting, spend, tallies, in_run(run_id))


def _summary(
    connection: sa.Connection,
    experiment: Experiment,
    day: date,
    run_id: str | None,
    accounting: Accounting,
    spend: Spend,
    tallies: list[Tally],
    scope: sa.ColumnElement[bool],
) -> Summary:
    whole_day = production_on(experiment.id, day)  # what is wrong with the day matters to every run of it
    failed = sa.select(traces.c.id, traces.c.detail).where(whole_day, traces.c.state == State.FAILED)
    unwritten = sa.select(sa.func.count()).select_from(work.join(traces, work.c.key == traces.c.id))
    # A command that is still at work writes its own.
    others = sa.select(runs.c.id).where(runs.c.held_until > time.time(), runs.c.id.is_distinct_from(run_id))
    unwritten = unwritten.where(traces.c.run_id.is_(None) | traces.c.run_id.not_in(others))
    return Summary(
        experiment,
        day,
        run_id,
        accounting,
        judge_state(connection, scope if run_id else whole_day),
        tallies,
        _worst(connection, experiment, scope),
        crashes.count(connection, scope),
        crashes.listed(connection, scope, LISTED),
        _causes(connection, whole_day),
        unread_among(connection, whole_day),
        {row.id: row.detail for row in connection.execute(failed.order_by(traces.c.id).limit(LISTED))},
        spend,
        connection.execute(unwritten.where(whole_day, work.c.topic == VerdictsStored.topic)).scalar_one(),
        connection.scalar(sa.select(sa.func.sum(traces.c.overridden)).where(scope)) or 0,
        count_conversations(connection, experiment.id, day),
    )


def _causes(connection: sa.Connection, scope: sa.ColumnElement[bool]) -> list[Cause]:
    """The example is the commonest detail: one crashed trace says little about a misspelt path."""
    groups = (traces.c.state, traces.c.reason, traces.c.detail)
    counts = sa.select(*groups, sa.func.count()).where(scope, traces.c.reason.is_not(None)).group_by(*groups)
    details: dict[tuple[str, str], Counter[str | None]] = defaultdict(Counter)
    for state, reason, detail, count in connection.execute(counts.order_by(*groups)):
        details[state, reason][detail] = count
    return [
        Cause(*key, each.total(), next((detail for detail, _ in each.most_common() if detail), None))
        for key, each in details.items()
    ] + [Cause(State.PENDING, Reason.NO_SCORER, *each) for each in waiting_for_a_scorer(connection, scope)]


def _worst(connection: sa.Connection, experiment: Experiment, scope: sa.ColumnElement[bool]) -> list[Failure]:
    question = sa.select(turns.c.question).where(turns.c.trace_id == traces.c.id).scalar_subquery()
    weight = sa.func.sum(1 + sa.case(_GRAVITY, value=verdicts.c.scorer, else_=0.0))
    ranked = (
        sa.select(traces.c.id, question)
        .join_from(traces, verdicts)
        .where(scope, verdicts.c.status == Status.FAILED)
        .group_by(traces.c.id)
        .order_by(weight.desc(), traces.c.started_ms.desc())
    )
    worst = connection.execute(ranked.limit(WORST)).all()
    reasons = failure_reasons(connection, [each.id for each in worst])
    return [Failure(each, asked, reasons[each], experiment.trace_link(each)) for each, asked in worst]
