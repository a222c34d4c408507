"""What a reviewer does to an item. Each runs inside the caller's transaction, which a refusal rolls back.

Asking for what is already so changes nothing and is no conflict, so anything may be sent twice.
"""

from collections.abc import Mapping
from dataclasses import fields

import sqlalchemy as sa

from tracejury.golden.cases import Case
from tracejury_reporter.review import calibration
from tracejury_reporter.review.cases import GRADERS, Cells
from tracejury_reporter.review.filing import are_same, refile, unfiled
from tracejury_reporter.review.item import Item
from tracejury_reporter.review.refusals import ActionRefused, within
from tracejury_reporter.review.reviews import Review, ReviewStatus, give_verdict, save_review

MAX_OWNER, MAX_NOTE = 100, 1_000
ACTIONS = ("assign", "turn_down", "reopen", "accept", "take_back")


def decide(
    connection: sa.Connection,
    item: Item,
    action: str,
    reviewer: str,
    typed: Mapping[str, str],
    stale: bool,
    set_name: str | None,
) -> None:
    """What `typed` leaves out of the form stays as stored. `stale`: the reviewer saw an earlier `item`."""
    form, known, filed = {**item.form, **typed}, item.scope.categories.table, item.filed
    category = form["category"]
    if category and category not in (*known, item.entry.category):
        raise ActionRefused("unknown_category", category=category[:100], known=", ".join(known))
    owner = item.scope.masker.text(" ".join(within(MAX_OWNER, form["owner"]).split()))
    status, turns = _outcome(item, action, reviewer, form)
    same_case = are_same(turns, filed.turns if filed else [])
    if same_case and (status, category, owner) == (
        item.entry.status,
        item.form["category"],
        item.form["owner"],
    ):
        return
    review = Review(item.entry.trace_id, reviewer, status, category or None, owner or None, item.revision)
    if stale or not save_review(connection, review):
        other = item.review and item.review.reviewer
        raise ActionRefused("conflict" if other and other != reviewer else "outdated", reviewer=other)
    if not same_case:
        refile(connection, filed or unfiled(connection, set_name), turns)


def _outcome(
    item: Item, action: str, reviewer: str, form: Mapping[str, str]
) -> tuple[ReviewStatus, list[Case]]:
    """The item's status after the action, and the turns of its case."""
    entry, filed = item.entry, item.filed
    turns, category = (filed.turns if filed else []), form["category"] or entry.suggested
    recategorised = form["category"] != item.form["category"]
    match action:
        case "accept":
            cells = Cells(**{each.name: form[each.name] for each in fields(Cells)})
            kept = filed.case.category if filed and not (recategorised or form["category"]) else category
            turns = cells.as_turns(entry.trace_id, kept, reviewer, graders(item), turns)
            return ReviewStatus.ACCEPTED, _in_category(turns, kept) if recategorised else turns
        case "assign" if filed and filed.drafted and recategorised:
            return entry.status, _in_category(turns, category)
        case "take_back" if filed:
            return (entry.status if filed.published else ReviewStatus.OPEN), filed.published
        case "turn_down" | "reopen":
            return (ReviewStatus.OPEN if action == "reopen" else ReviewStatus.TURNED_DOWN), []
    return entry.status, turns


def _in_category(turns: list[Case], category: str | None) -> list[Case]:
    return [each.model_copy(update={"category": category}) for each in turns]


def graders(item: Item) -> list[str]:
    """The scorer that caught an answer can be what decides its case."""
    kept = [item.filed.case.grader] if item.filed and item.filed.case.grader else []
    return list(dict.fromkeys([*item.entry.failed, *GRADERS, *item.verdicts, *kept]))


def judge(connection: sa.Connection, item: Item, scorer: str, reviewer: str, passed: bool, note: str) -> None:
    """`passed` is the reviewer's own verdict, which holds even if the scorer's has changed meanwhile."""
    trace_id, masked = item.entry.trace_id, item.scope.masker.text(within(MAX_NOTE, note)) or None
    if not item.opinion(scorer, reviewer):
        item.passed(scorer)
    give_verdict(connection, trace_id, scorer, reviewer, passed, masked)
    calibration.drop_outdated(connection, trace_id, scorer, reviewer)
