"""The review queue: dislikes, then candidates for the golden set."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date, timedelta
from functools import cache
from typing import Any

import sqlalchemy as sa

from tracejury.db.tables.feedback import rated_answers, thumbs
from tracejury.db.tables.reviews import FAILED, reviews
from tracejury.db.tables.scoring import traces, turns, verdicts
from tracejury.erasure.marks import why_no_text
from tracejury_reporter.digest.answers import MAX_QUESTION, failure_reasons, production_between
from tracejury_reporter.digest.candidates import settled_questions
from tracejury_reporter.digest.scope import Scope
from tracejury_reporter.digest.similar import group, new_groups
from tracejury_reporter.review.reviews import ReviewStatus
from tracejury_reporter.thumbs import CURRENT, thumbs_between

# These bound a page's work. Older answers come up as newer ones are decided, or when a day is chosen.
NEWEST = 300
DISLIKE_DAYS, FAILURE_DAYS = 90, 7


@dataclass(frozen=True)
class Filters:
    status: ReviewStatus = ReviewStatus.OPEN
    day: date | None = None
    scorer: str | None = None  # one that failed the answer
    category: str | None = None
    owner: str | None = None
    left_out: bool = False  # in place of the open items, the failed answers that the queue leaves out


@dataclass(frozen=True)
class Entry:
    trace_id: str
    date: date
    question: str | None  # None until the trace is scored
    reasons: list[str | None]  # one for each dislike, newest first
    failed: list[str]
    suggested: str
    category: str
    owner: str
    status: ReviewStatus
    reviewer: str | None
    text_gone: str | None = None  # expired or erased, if that is why there is no question
    alike: int = 1  # failed answers to this question, where it stands for them all

    @property
    def reason(self) -> str | None:
        return next(filter(None, self.reasons), None)

    @property
    def owners(self) -> list[str]:
        return [each.strip() for each in self.owner.split(",")]


@dataclass(frozen=True)
class Queue:
    entries: list[Entry]
    cut: bool  # there are older answers than those that were looked at
    left_out: list[Entry]  # failed answers whose question is like a golden case's, or a decided one

    def left_out_for(self, question: str | None) -> int:
        """How many of those are like this question."""
        questions = [question, *(str(each.question) for each in self.left_out)] if question else []
        return max(0, group(questions).count(0) - 1)


def queue(connection: sa.Connection, scope: Scope, filters: Filters, limit: int = NEWEST) -> Queue:
    def newest(query: sa.Select[Any], trace_id: sa.ColumnElement[str]) -> list[str]:
        if filters.scorer:
            query = query.where(_has_failed(trace_id, verdicts.c.scorer == filters.scorer))
        return list(connection.scalars(query.limit(limit)))

    if filters.status == ReviewStatus.OPEN:
        disliked = newest(_disliked(connection, scope, filters.day), CURRENT.c.trace_id)
        failed = newest(_failed(connection, scope, filters.day), traces.c.id)
        candidates, left_out = _grouped(connection, scope, failed)
        found = left_out if filters.left_out else entries(connection, scope, disliked) + candidates
        cut = limit in (len(disliked), len(failed))
    else:
        found = entries(connection, scope, newest(_decided(scope, filters), reviews.c.trace_id))
        cut, left_out = len(found) == limit, []
    return Queue(_narrowed(found, filters), cut, _narrowed(left_out, filters))


def _narrowed(found: list[Entry], filters: Filters) -> list[Entry]:
    if filters.category:
        found = [each for each in found if each.category == filters.category]
    if filters.owner:
        found = [each for each in found if filters.owner.casefold() in map(str.casefold, each.owners)]
    return found


def entries(connection: sa.Connection, scope: Scope, trace_ids: Sequence[str]) -> list[Entry]:
    """In the order given. An id that is neither fetched nor rated is left out."""

    def by_trace(key: sa.Column[str], value: sa.ColumnElement[Any]) -> dict[str, Any]:
        return dict(connection.execute(sa.select(key, value).where(key.in_(trace_ids))).all())

    days = by_trace(rated_answers.c.trace_id, rated_answers.c.day) | by_trace(traces.c.id, traces.c.day)
    questions = by_trace(turns.c.trace_id, sa.func.substr(turns.c.question, 1, MAX_QUESTION))
    gone = by_trace(traces.c.id, why_no_text(traces.c.id))
    of_these = reviews.select().where(reviews.c.trace_id.in_(trace_ids))
    reviewed = {row.trace_id: row for row in connection.execute(of_these)}
    reasons, failed = defaultdict(list), failure_reasons(connection, trace_ids)
    dislikes = thumbs.select().where(thumbs.c.trace_id.in_(trace_ids), ~thumbs.c.liked)
    kept: dict[str, str | None] = {}  # what the newest reason suggested, if it is gone
    for row in connection.execute(dislikes.order_by(thumbs.c.given_at.desc())):
        if row.reason:
            kept.setdefault(row.trace_id, row.category)
        reasons[row.trace_id].append(row.reason)
    suggest = cache(scope.categories.suggest)

    def entry(trace_id: str) -> Entry:
        review, scorers = reviewed.get(trace_id), sorted(failed[trace_id])
        suggested = kept.get(trace_id) or suggest(next(filter(None, reasons[trace_id]), None), tuple(scorers))
        category = (review and review.category) or suggested
        return Entry(
            trace_id,
            days[trace_id],
            questions.get(trace_id),
            reasons[trace_id],
            scorers,
            suggested,
            category,
            (review and review.owner) or scope.categories[category].owner,
            ReviewStatus(review.status) if review else ReviewStatus.OPEN,
            review.reviewer if review else None,
            gone.get(trace_id),
        )

    return [entry(each) for each in trace_ids if each in days]


def _grouped(
    connection: sa.Connection, scope: Scope, trace_ids: list[str]
) -> tuple[list[Entry], list[Entry]]:
    """As in the digest, the worst answer to each open question, commonest first; then the settled."""
    failed = [each for each in entries(connection, scope, trace_ids) if each.question]
    if not failed:
        return [], []
    settled = settled_questions(connection, scope, latest=NEWEST)
    failed.sort(key=lambda each: -len(each.failed))
    groups = new_groups([str(each.question) for each in failed], settled)
    shown = {position for each in groups for position in each}
    return (
        [replace(failed[each[0]], alike=len(each)) for each in sorted(groups, key=len, reverse=True)],
        [each for position, each in enumerate(failed) if position not in shown],
    )


def _disliked(connection: sa.Connection, scope: Scope, day: date | None) -> sa.Select[Any]:
    period = (day, day) if day else _latest(connection, rated_answers, scope, DISLIKE_DAYS)
    return (
        sa.select(CURRENT.c.trace_id)
        .where(
            thumbs_between(scope.experiment.id, *period), ~CURRENT.c.liked, ~_is_decided(CURRENT.c.trace_id)
        )
        .group_by(CURRENT.c.day, CURRENT.c.trace_id)
        .order_by(CURRENT.c.day.desc(), sa.func.max(CURRENT.c.given_at).desc(), CURRENT.c.trace_id)
    )


def _failed(connection: sa.Connection, scope: Scope, day: date | None) -> sa.Select[Any]:
    period = (day, day) if day else _latest(connection, traces, scope, FAILURE_DAYS)
    is_disliked = sa.exists().where(thumbs.c.trace_id == traces.c.id, ~thumbs.c.liked)
    return (
        sa.select(traces.c.id)
        .where(production_between(scope.experiment.id, *period), _has_failed(traces.c.id))
        .where(~is_disliked, ~_is_decided(traces.c.id))
        .order_by(traces.c.day.desc(), traces.c.started_ms.desc(), traces.c.id)
    )


def _decided(scope: Scope, filters: Filters) -> sa.Select[Any]:
    experiment_id, day = (
        sa.func.coalesce(traces.c[name], rated_answers.c[name]) for name in ("experiment_id", "day")
    )
    return (
        sa.select(reviews.c.trace_id)
        .outerjoin(traces, traces.c.id == reviews.c.trace_id)
        .outerjoin(rated_answers, rated_answers.c.trace_id == reviews.c.trace_id)
        .where(reviews.c.status == filters.status, experiment_id == scope.experiment.id)
        .where(day == filters.day if filters.day else sa.true())
        .order_by(reviews.c.reviewed_at.desc())
    )


def _latest(connection: sa.Connection, table: sa.Table, scope: Scope, days: int) -> tuple[date, date]:
    """Counted back from the last day that has any, so that a holiday does not empty the queue."""
    last = connection.scalar(sa.select(sa.func.max(table.c.day)).filter_by(experiment_id=scope.experiment.id))
    return (last - timedelta(days=days - 1), last) if last else (date.min, date.min)


def _has_failed(trace_id: sa.ColumnElement[str], *only: sa.ColumnElement[bool]) -> sa.Exists:
    return sa.exists().where(verdicts.c.trace_id == trace_id, FAILED, *only)


def _is_decided(trace_id: sa.ColumnElement[str]) -> sa.Exists:
    return sa.exists().where(reviews.c.trace_id == trace_id, reviews.c.status != ReviewStatus.OPEN)
