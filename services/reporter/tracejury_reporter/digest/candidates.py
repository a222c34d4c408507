"""Questions that deserve a place in the golden set. People decide; nothing is added from here."""

from collections import Counter
from functools import lru_cache

import sqlalchemy as sa

from tracejury.db.queries.golden import known_questions
from tracejury.db.tables.reviews import reviews
from tracejury.db.tables.scoring import traces, turns
from tracejury.masking import Masker
from tracejury_reporter.digest.answers import MAX_QUESTION
from tracejury_reporter.digest.model import Answer, Candidate, Dislike
from tracejury_reporter.digest.scope import Scope
from tracejury_reporter.digest.similar import new_groups
from tracejury_reporter.review.reviews import ReviewStatus

_DISLIKE_WEIGHT = 3  # a person's complaint, against one answer that a scorer failed


def candidates(
    connection: sa.Connection, scope: Scope, disliked: list[Dislike], failed: list[Answer]
) -> list[Candidate]:
    """Best first. An answer whose question has not been read cannot be one yet."""
    worst_first = [*disliked, *sorted(failed, key=lambda each: -len(each.failed))]
    flagged = [each for each in worst_first if each.question]
    if not flagged:
        return []
    ours = reviews.select().join(traces, traces.c.id == reviews.c.trace_id)
    ours = ours.where(traces.c.experiment_id == scope.experiment.id)
    reviewed = {row.trace_id: row for row in connection.execute(ours)}
    decided = {trace_id for trace_id, row in reviewed.items() if row.status != ReviewStatus.OPEN}
    flagged = [each for each in flagged if each.trace_id not in decided]
    found = []
    for positions in new_groups(
        [str(each.question) for each in flagged], settled_questions(connection, scope)
    ):
        members = [flagged[each] for each in positions]
        shown, review = members[0], reviewed.get(members[0].trace_id)
        if isinstance(shown, Dislike):
            category, owner = shown.category, shown.owner
        else:
            category = (review and review.category) or scope.categories.suggest(None, shown.failed)
            owner = (review and review.owner) or scope.categories[category].owner
        found.append(_candidate(members, category, owner))
    return sorted(
        found, key=lambda each: -(_DISLIKE_WEIGHT * each.dislikes + max(each.failures.values(), default=0))
    )


def settled_questions(connection: sa.Connection, scope: Scope, latest: int | None = None) -> set[str]:
    """Those that a golden set has, and those of the answers (all, or the latest) that a reviewer decided."""
    decided = (
        sa.select(sa.func.substr(turns.c.question, 1, MAX_QUESTION))
        .join_from(reviews, traces, traces.c.id == reviews.c.trace_id)
        .join(turns)
        .where(traces.c.experiment_id == scope.experiment.id, reviews.c.status != ReviewStatus.OPEN)
        .order_by(reviews.c.reviewed_at.desc())
    )
    golden = {_masked(scope.masker, each) for each in known_questions(connection)}
    return golden | set(filter(None, connection.scalars(decided.limit(latest))))


@lru_cache(maxsize=10_000)
def _masked(masker: Masker, question: str) -> str:
    return masker.text(question)


def _candidate(members: list[Answer], category: str, owner: str) -> Candidate:
    failed = {each.trace_id: each.failed for each in members}  # once, though disliked twice and failed too
    return Candidate(
        **{name: getattr(members[0], name) for name in Answer.model_fields},
        count=len(failed),
        dislikes=sum(isinstance(each, Dislike) for each in members),
        failures=dict(Counter(scorer for scorers in failed.values() for scorer in scorers).most_common()),
        category=category,
        owner=owner,
        trace_ids=list(failed),
    )
