"""One problem with its examples, and the golden cases that were made of them."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, date, datetime
from typing import Any, NamedTuple

import sqlalchemy as sa

from tracejury.db.queries import experiments
from tracejury.db.tables.attempts import attempts, result_runs
from tracejury.db.tables.problems import problem_answers, problems
from tracejury.db.tables.reviews import reviews
from tracejury.masking import Masker
from tracejury.settings import Settings
from tracejury_reporter.digest.scope import Scope
from tracejury_reporter.problems.evidence import evidence_of
from tracejury_reporter.problems.listing import HEAD, Listing, list_problems, period
from tracejury_reporter.problems.model import Problem
from tracejury_reporter.review import decisions
from tracejury_reporter.review.filing import filed_case
from tracejury_reporter.review.item import Item
from tracejury_reporter.review.reviews import ReviewStatus

DAYS = 30
_EXAMPLES, _LOOKED_AT = 8, 60
_ANSWERS = problem_answers.c


class Example(NamedTuple):
    trace_id: str
    day: date
    question: str
    reason: str
    accepted: bool


class GoldenCase(NamedTuple):
    id: str
    trace_id: str
    set_name: str
    state: str  # draft, not_run, passing, failing or undecided
    run_id: str | None  # the set's latest finished run, if it had the case


@dataclass(frozen=True)
class Detail:
    scope: Scope
    listing: Listing
    examples: list[Example]
    cases: list[GoldenCase]
    merged: list[int]
    resolved_at: float | None
    recurred: int | None  # answers since it was resolved

    @property
    def problem(self) -> Problem:
        return self.listing.problems[0]

    def as_json(self, language: str = "en") -> dict[str, Any]:
        return {
            **self.listing.problem_json(self.problem, language),
            "since": self.listing.first,
            "until": self.listing.last,
            "examples": [each._asdict() for each in self.examples],
            "golden_cases": [each._asdict() for each in self.cases],
            "merged": self.merged,
            "resolved_at": self.resolved_at and datetime.fromtimestamp(self.resolved_at, UTC).isoformat(),
            "recurred": self.recurred,
        }


def load_detail(
    connection: sa.Connection, settings: Settings, masker: Masker, row: sa.Row[Any], may_lag: bool = False
) -> Detail:
    """Counts the latest 30 days, or the 30 up to its last answer if that is earlier than they."""
    experiment = next(each for each in experiments.known(connection) if each.id == row.experiment_id)
    scope = Scope(experiment, settings, masker)
    parts = list(connection.scalars(sa.select(problems.c.id).where(row.id == HEAD).order_by(problems.c.id)))
    own = _ANSWERS.problem_id.in_(parts)
    newest = sa.select(_ANSWERS.trace_id, _ANSWERS.scorer, _ANSWERS.day).where(own)
    latest = connection.execute(newest.order_by(_ANSWERS.started_ms.desc()).limit(_LOOKED_AT)).all()
    first, last = period(connection, scope, None, None, DAYS)
    if latest and latest[0].day < first:
        first, last = period(connection, scope, None, latest[0].day, DAYS)
    taken = sa.select(reviews.c.trace_id).filter_by(status=ReviewStatus.ACCEPTED)
    taken = taken.where(sa.exists().where(own, _ANSWERS.trace_id == reviews.c.trace_id))
    accepted = list(connection.scalars(taken.order_by(reviews.c.reviewed_at)))
    evidence = evidence_of(connection, scope.settings, [(each.trace_id, each.scorer) for each in latest])
    examples: dict[str, Example] = {}  # one for each question
    for trace_id, scorer, day in latest:
        found = evidence[trace_id, scorer]
        examples.setdefault(
            found.question, Example(trace_id, day, found.question, found.reason, trace_id in accepted)
        )
    again = sa.select(sa.func.count(_ANSWERS.trace_id.distinct()))
    again = again.where(own, _ANSWERS.started_ms > (row.resolved_at or 0) * 1000)
    return Detail(
        scope,
        list_problems(connection, scope, first, last, only=row.id, may_lag=may_lag),
        list(examples.values())[:_EXAMPLES],
        [case for each in accepted if (case := _golden_case(connection, each))],
        [each for each in parts if each != row.id],
        row.resolved_at,
        connection.scalar(again) if row.resolved_at else None,
    )


def accept(
    connection: sa.Connection,
    items: Sequence[Item],
    scorer: str,
    reviewer: str,
    guideline: str,
    set_name: str | None,
) -> None:
    """Puts the answers' questions into the draft. With no guideline, the scorer that failed them decides."""
    for item in (each for each in items if not each.filed):
        failed = sorted(item.entry.failed, key=lambda each: each != scorer)
        typed = {"guidelines": guideline} if guideline.strip() else {"grader": next(iter(failed), "")}
        decisions.decide(connection, item, "accept", reviewer, typed, False, set_name)


def _golden_case(connection: sa.Connection, trace_id: str) -> GoldenCase | None:
    if not (filed := filed_case(connection, trace_id)):
        return None
    case = GoldenCase(filed.case.id, trace_id, filed.set_name, "draft", None)
    if not filed.published:
        return case
    runs = sa.select(result_runs.c.id).where(
        result_runs.c.set_name == filed.set_name,
        result_runs.c.finished_at.is_not(None),
        # A run of the set's other kind of case says nothing of this one.
        result_runs.c.kind.is_distinct_from("single" if filed.case.conversation else "multi"),
    )
    run_id = connection.scalar(runs.order_by(result_runs.c.finished_at.desc()).limit(1))
    tried = sa.select(attempts.c.success).where(attempts.c.result_run_id == run_id)
    results = set(connection.scalars(tried.filter_by(case_id=filed.case.conversation or filed.case.id)))
    if not results:
        return case._replace(state="not_run")
    state = "failing" if False in results else "undecided" if None in results else "passing"
    return case._replace(state=state, run_id=run_id)
