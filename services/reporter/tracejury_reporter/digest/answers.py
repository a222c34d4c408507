"""Answers that users or scorers found fault with, over any range of days."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import asdict
from datetime import date
from typing import Any

import sqlalchemy as sa

from tracejury.db.queries import crashes
from tracejury.db.queries.verdicts import UNJUDGED
from tracejury.db.states import Traffic
from tracejury.db.tables.reviews import reviews
from tracejury.db.tables.scoring import traces, turns, verdicts
from tracejury.erasure.marks import why_no_text
from tracejury.verdict import Status
from tracejury_reporter.digest.model import Answer, Crashed, Dislike
from tracejury_reporter.digest.scope import Scope
from tracejury_reporter.thumbs import CURRENT

MAX_QUESTION = 2_000
MAX_RATIONALE = 300


def production_between(experiment_id: str, first: date, last: date) -> sa.ColumnElement[bool]:
    """Selects traces. Both ends are included."""
    ours = (traces.c.experiment_id == experiment_id) & (traces.c.traffic == Traffic.PRODUCTION)
    return ours & traces.c.day.between(first, last)


def dislikes(connection: sa.Connection, scope: Scope, which: sa.ColumnElement[bool]) -> list[Dislike]:
    """Of the thumbs that `which` selects. Those with most to act on come first."""
    which &= ~CURRENT.c.liked
    disliked = sa.select(CURRENT.c.trace_id).where(which)
    failures, judged = failure_reasons(connection, disliked), _judged(connection, disliked)
    crashed = set(
        connection.scalars(sa.select(traces.c.id).where(traces.c.id.in_(disliked), crashes.CRASHED))
    )
    rows = connection.execute(
        sa.select(CURRENT, reviews.c.category, reviews.c.owner, why_no_text(CURRENT.c.trace_id).label("gone"))
        .outerjoin(reviews, reviews.c.trace_id == CURRENT.c.trace_id)
        .where(which)
        .order_by(CURRENT.c.given_at.desc(), CURRENT.c.trace_id, CURRENT.c.user)
    )
    found = []
    for row in rows:
        failed = failures.get(row.trace_id, {})
        category = row.category or row.suggested or scope.categories.suggest(row.reason, failed)
        found.append(
            Dislike(
                **_answer(scope, row, failed),
                text_gone=row.gone,
                user=row.user,
                reason=row.reason,
                category=category,
                owner=row.owner or scope.categories[category].owner,
                judge_missed=row.trace_id in judged and not failed,
                crashed=row.trace_id in crashed,
            )
        )
    return sorted(found, key=lambda each: (not each.reason, -len(each.failed)))


def failed_answers(connection: sa.Connection, scope: Scope, which: sa.ColumnElement[bool]) -> list[Answer]:
    """Of the traces that `which` selects, those that a scorer failed, newest first."""
    failures = failure_reasons(connection, sa.select(traces.c.id).where(which))
    has_failed = sa.exists().where(verdicts.c.trace_id == traces.c.id, verdicts.c.status == Status.FAILED)
    rows = connection.execute(
        sa.select(traces.c.id.label("trace_id"), traces.c.day, turns.c.question)
        .add_columns(why_no_text(traces.c.id).label("gone"))
        .outerjoin(turns)
        .where(which, has_failed)
        .order_by(traces.c.started_ms.desc(), traces.c.id)
    )
    # On PostgreSQL a verdict can arrive between the two queries.
    return [
        Answer(**_answer(scope, row, failures[row.trace_id]), text_gone=row.gone)
        for row in rows
        if row.trace_id in failures
    ]


def crashed(connection: sa.Connection, scope: Scope, which: sa.ColumnElement[bool]) -> list[Crashed]:
    """Of the traces that `which` selects, newest first."""
    failures = failure_reasons(connection, sa.select(traces.c.id).where(which, crashes.CRASHED))
    why = sa.select(traces.c.id, why_no_text(traces.c.id)).where(which, crashes.CRASHED)
    gone = dict(connection.execute(why).all())
    return [
        Crashed(
            **_answer(scope, each, failures[each.trace_id]),
            text_gone=gone.get(each.trace_id),
            **asdict(each.crash),
        )
        for each in crashes.listed(connection, which)
    ]


def _answer(scope: Scope, row: Any, failed: dict[str, str]) -> dict[str, Any]:
    return {
        "trace_id": row.trace_id,
        "date": row.day,
        "question": row.question and shortened(row.question, MAX_QUESTION),
        "failed": {scorer: shortened(reason, MAX_RATIONALE) for scorer, reason in failed.items()},
        "link": scope.experiment.trace_link(row.trace_id),
        "review_link": scope.review_link(row.trace_id),
    }


def shortened(text: str, limit: int) -> str:
    return text if len(text) <= limit else text[: limit - 1] + "…"


def failure_reasons(
    connection: sa.Connection, trace_ids: sa.Select[Any] | Collection[str]
) -> dict[str, dict[str, str]]:
    """Why each scorer failed them, by trace and then by scorer in alphabetical order."""
    query = sa.select(verdicts.c.trace_id, verdicts.c.scorer, verdicts.c.reason).where(
        verdicts.c.trace_id.in_(trace_ids), verdicts.c.status == Status.FAILED
    )
    failures: dict[str, dict[str, str]] = defaultdict(dict)
    for trace_id, scorer, reason in connection.execute(query.order_by(verdicts.c.scorer)):
        failures[trace_id][scorer] = reason
    return failures


def _judged(connection: sa.Connection, trace_ids: sa.Select[Any]) -> set[str]:
    """A model passed them, and no verdict is outstanding that might yet fail them."""
    by_a_model = verdicts.c.judge_model.is_not(None) & (verdicts.c.status == Status.PASSED)
    outstanding = UNJUDGED | (verdicts.c.status == Status.ERRORED)
    by_trace = sa.select(verdicts.c.trace_id).where(verdicts.c.trace_id.in_(trace_ids)).group_by("trace_id")
    count = sa.func.count().filter
    return set(connection.scalars(by_trace.having(count(by_a_model) > 0, count(outstanding) == 0)))
