"""What a reviewer does to an item. Each runs inside the caller's transaction, which a refusal rolls back."""

from dataclasses import dataclass

import sqlalchemy as sa

from tracejury.db.queries import golden
from tracejury.db.queries.calibration import ExampleState
from tracejury.db.tables.calibration import judge_examples
from tracejury.db.tables.reviews import reviews
from tracejury_reporter.review.cases import FIRST_SET, GRADERS, Cells, case_id
from tracejury_reporter.review.item import Item
from tracejury_reporter.review.refusals import ActionRefused, within
from tracejury_reporter.review.reviews import Review, ReviewStatus, give_verdict, save_review

MAX_OWNER, MAX_NOTE = 100, 1_000


@dataclass(frozen=True)
class Decision:
    reviewer: str
    revision: int  # of the review that they saw
    category: str = ""  # empty: the suggestion stands
    owner: str = ""  # empty: the category's owners


def assign(connection: sa.Connection, item: Item, decision: Decision) -> None:
    _save(connection, item, decision, item.entry.status)


def turn_down(connection: sa.Connection, item: Item, decision: Decision) -> None:
    _save(connection, item, decision, ReviewStatus.TURNED_DOWN)
    _take_back(connection, item)


def reopen(connection: sa.Connection, item: Item, decision: Decision) -> None:
    _save(connection, item, decision, ReviewStatus.OPEN)
    _take_back(connection, item)


BY_NAME = {"assign": assign, "turn_down": turn_down, "reopen": reopen}


def accept(
    connection: sa.Connection, item: Item, decision: Decision, cells: Cells, set_name: str | None
) -> str:
    """Returns the set whose draft has the case. An answer that has a case already keeps its set."""
    _save(connection, item, decision, ReviewStatus.ACCEPTED)
    category = decision.category or item.entry.suggested
    case = cells.as_case(item.entry.trace_id, category, decision.reviewer, graders(item))
    if item.filed:
        set_name = item.filed.set_name
    elif golden.set_names(connection):
        set_name = golden.resolve_set(connection, set_name)
    golden.add_to_draft(connection, set_name := set_name or FIRST_SET, case)
    return set_name


def graders(item: Item) -> list[str]:
    """The scorer that caught an answer can be what decides its case."""
    kept = [item.filed.case.grader] if item.filed and item.filed.case.grader else []
    return list(dict.fromkeys([*item.entry.failed, *GRADERS, *item.verdicts, *kept]))


def judge(connection: sa.Connection, item: Item, scorer: str, reviewer: str, passed: bool, note: str) -> None:
    """`passed` is the reviewer's own verdict, which holds even if the scorer's has changed meanwhile."""
    item.passed(scorer)
    trace_id, examples = item.entry.trace_id, judge_examples.c
    masked = item.scope.masker.text(within(MAX_NOTE, note))
    give_verdict(connection, trace_id, scorer, reviewer, passed, masked or None)
    connection.execute(
        judge_examples.update()
        .where(examples.trace_id == trace_id, examples.scorer == scorer, examples.proposed_by == reviewer)
        .where(examples.passed != passed, examples.state != ExampleState.ADOPTED)
        .values(state=ExampleState.DISCARDED)  # it would teach what its proposer no longer holds
    )


def _save(connection: sa.Connection, item: Item, decision: Decision, status: ReviewStatus) -> None:
    trace_id, known = item.entry.trace_id, [*item.scope.categories.table]
    if decision.category and decision.category not in (*known, item.entry.category):
        raise ActionRefused("unknown_category", category=decision.category[:100], known=", ".join(known))
    owner = item.scope.masker.text(" ".join(within(MAX_OWNER, decision.owner).split()))
    review = Review(
        trace_id, decision.reviewer, status, decision.category or None, owner or None, decision.revision
    )
    # `item` must be what they saw too, since its status and case are acted on.
    if decision.revision != item.revision or not save_review(connection, review):
        other = connection.scalar(sa.select(reviews.c.reviewer).where(reviews.c.trace_id == trace_id))
        raise ActionRefused("conflict", reviewer=other or "Someone")


def _take_back(connection: sa.Connection, item: Item) -> None:
    if not item.filed:
        return
    removed = golden.remove_from_draft(connection, item.filed.set_name, case_id(item.entry.trace_id))
    if item.filed.published or not removed:  # not removed: it was published a moment ago
        raise ActionRefused("published", set_name=item.filed.set_name)
