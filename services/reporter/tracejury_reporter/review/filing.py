"""Where an answer's case is: in a set's draft, in its latest version, or in both."""

import hashlib
from collections.abc import Sequence
from typing import NamedTuple

import sqlalchemy as sa

from tracejury.db.queries import golden
from tracejury.db.tables.golden import golden_cases, golden_drafts, golden_versions
from tracejury.db.tables.reviews import reviews
from tracejury.db.tables.scoring import traces
from tracejury.errors import BadInput
from tracejury.golden.cases import BadCase, Case
from tracejury_reporter.review.refusals import ActionRefused
from tracejury_reporter.review.reviews import ReviewStatus

FIRST_SET = "reviewed"


class Filed(NamedTuple):
    """Each list holds the case's turns in order, and ends with the answer's own."""

    set_name: str
    drafted: list[Case]
    published: list[Case]  # in the set's latest version

    @property
    def turns(self) -> list[Case]:
        return self.drafted or self.published

    @property
    def case(self) -> Case:
        return self.turns[-1]


def case_id(trace_id: str) -> str:
    """Accepting an answer again changes its case, and makes no second one."""
    return f"review-{hashlib.sha256(trace_id.encode()).hexdigest()[:12]}"


def are_same(one: Sequence[Case], other: Sequence[Case]) -> bool:
    return [each.content() for each in one] == [each.content() for each in other]


def filed_case(connection: sa.Connection, trace_id: str) -> Filed | None:
    wanted, cases, versions = case_id(trace_id), golden_cases.c, golden_versions.c
    latest = sa.select(versions.set_name, sa.func.max(versions.number)).group_by(versions.set_name)
    current = golden_cases.select().where(sa.tuple_(cases.set_name, cases.number).in_(latest))
    row = connection.execute(current.where(cases.id == wanted)).first()
    drafted_in = connection.scalar(sa.select(golden_drafts.c.set_name).where(golden_drafts.c.id == wanted))
    set_name = drafted_in or (row and row.set_name)
    if not set_name:
        return None
    rows = [row] if row else []
    if row and row.conversation:
        rows = list(connection.execute(current.filter_by(set_name=set_name, conversation=row.conversation)))
    drafted = golden.draft_cases(connection, set_name) if drafted_in else []
    return Filed(set_name, _up_to(wanted, drafted), _up_to(wanted, [Case(**each._asdict()) for each in rows]))


def _up_to(wanted: str, cases: Sequence[Case]) -> list[Case]:
    own = next((each for each in cases if each.id == wanted), None)
    if own is None:
        return []
    together = (each for each in cases if own.conversation and each.conversation == own.conversation)
    earlier = (each for each in together if (each.turn or 0) < (own.turn or 0))
    return [*sorted(earlier, key=lambda each: each.turn or 0), own]


def refile(connection: sa.Connection, filed: Filed, turns: Sequence[Case]) -> None:
    """Changes the draft so that the set's next version has these turns in place of the filed ones."""
    kept = {each.id for each in turns}
    if any(each.id not in kept for each in filed.published):  # a draft only adds and changes
        raise ActionRefused("published_turns" if turns else "published", set_name=filed.set_name)
    drafted = [] if are_same(turns, filed.published) else turns
    for gone in {each.id for each in filed.drafted} - {each.id for each in drafted}:
        golden.remove_from_draft(connection, filed.set_name, gone)
    try:
        if drafted:
            golden.add_to_draft(connection, filed.set_name, *drafted)
    except BadCase:
        raise ActionRefused("bad_case") from None
    except BadInput:
        raise ActionRefused("bad_set_name", set_name=filed.set_name[:80]) from None


def unfiled(connection: sa.Connection, set_name: str | None) -> Filed:
    """The place for a new case. None stands for the only set. The first case of all makes its set."""
    names = golden.set_names(connection)
    if not names:
        return Filed(set_name or FIRST_SET, [], [])
    if set_name in names or (set_name is None and len(names) == 1):
        return Filed(set_name or names[0], [], [])
    raise ActionRefused("choose_set", known=", ".join(names))


def last_used_set(connection: sa.Connection, experiment_id: str, reviewer: str) -> str | None:
    """That of the experiment's latest accepted answer: this reviewer's, if they have one."""
    trace_id = connection.scalar(
        sa.select(reviews.c.trace_id)
        .join(traces, traces.c.id == reviews.c.trace_id)
        .where(reviews.c.status == ReviewStatus.ACCEPTED, traces.c.experiment_id == experiment_id)
        .order_by((reviews.c.reviewer == reviewer).desc(), reviews.c.reviewed_at.desc())
        .limit(1)
    )
    filed = filed_case(connection, trace_id) if trace_id else None
    return filed.set_name if filed else None
