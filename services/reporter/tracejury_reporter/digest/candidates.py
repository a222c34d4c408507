"""Questions that deserve a place in the golden set. People decide; nothing is added from here."""

from collections import Counter

import sqlalchemy as sa

from tracejury.db.queries.golden import known_questions
from tracejury.db.tables.reviews import reviews
from tracejury.db.tables.scoring import traces, turns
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
    reviewed = {
        row.trace_id: row
        for row in connection.execute(
            sa.select(reviews, turns.c.question)
            .join_from(reviews, traces, traces.c.id == reviews.c.trace_id)
            .outerjoin(turns)
            .where(traces.c.experiment_id == scope.experiment.id)
        )
    }
    decided = {trace_id for trace_id, row in reviewed.items() if row.status != ReviewStatus.OPEN}
    settled = {scope.masker.text(question) for question in known_questions(connection)}
    settled |= {question for trace_id in decided if (question := reviewed[trace_id].question)}
    flagged = [each for each in flagged if each.trace_id not in decided]
    found = []
    for positions in new_groups([str(each.question) for each in flagged], settled):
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
