"""What a reviewer does to an item. Each runs inside the caller's transaction, which a refusal rolls back."""

from collections.abc import Mapping
from dataclasses import fields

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
# Each action, and the status that it leaves. None: as it was.
ACTIONS = {
    "assign": None,
    "turn_down": ReviewStatus.TURNED_DOWN,
    "reopen": ReviewStatus.OPEN,
    "accept": ReviewStatus.ACCEPTED,
}


def decide(
    connection: sa.Connection,
    item: Item,
    action: str,
    reviewer: str,
    revision: int,
    typed: Mapping[str, str],
    set_name: str | None,
) -> None:
    """`revision` is the one that the reviewer saw. What `typed` leaves out of the form stays as stored."""
    trace_id, form, known = item.entry.trace_id, {**item.form, **typed}, item.scope.categories.table
    category, status = form["category"], ACTIONS[action] or item.entry.status
    if category and category not in (*known, item.entry.category):
        raise ActionRefused("unknown_category", category=category[:100], known=", ".join(known))
    owner = item.scope.masker.text(" ".join(within(MAX_OWNER, form["owner"]).split()))
    review = Review(trace_id, reviewer, status, category or None, owner or None, revision)
    # `item` must be what they saw too, since its status and case are acted on.
    if revision != item.revision or not save_review(connection, review):
        other = connection.scalar(sa.select(reviews.c.reviewer).where(reviews.c.trace_id == trace_id))
        raise ActionRefused("conflict", reviewer=other or "Someone")
    if action == "accept":
        cells = Cells(**{each.name: form[each.name] for each in fields(Cells)})
        case = cells.as_case(trace_id, category or item.entry.suggested, reviewer, graders(item))
        golden.add_to_draft(connection, _set_for(connection, item, set_name), case)
    elif action != "assign":
        _take_back(connection, item)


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


def _set_for(connection: sa.Connection, item: Item, wanted: str | None) -> str:
    """An answer that has a case already keeps its set."""
    if item.filed:
        return item.filed.set_name
    return golden.resolve_set(connection, wanted) if golden.set_names(connection) else wanted or FIRST_SET


def _take_back(connection: sa.Connection, item: Item) -> None:
    if not item.filed:
        return
    removed = golden.remove_from_draft(connection, item.filed.set_name, case_id(item.entry.trace_id))
    if item.filed.published or not removed:  # not removed: it was published a moment ago
        raise ActionRefused("published", set_name=item.filed.set_name)
