"""The golden case that a reviewer makes of an answer."""

import hashlib
import json
from collections.abc import Collection
from dataclasses import asdict, dataclass
from typing import Any, NamedTuple

import sqlalchemy as sa

from tracejury.db.tables.golden import golden_cases, golden_drafts, golden_versions
from tracejury.golden.cases import BadCase, Case, check, is_open_ended
from tracejury.golden.cells import LISTS, BadCell, read_arguments, read_list, write_list
from tracejury.masking import TOKEN
from tracejury.turn import Expectations
from tracejury_reporter.review.refusals import ActionRefused, within

FIRST_SET = "reviewed"
GRADERS = (
    "correctness",
    "exact_match",
    "expectations_guidelines",
    "expected_tools_called",
    "cite_f1",
    "format_valid",
)
MAX_CELL = 100_000  # as in a file, so that the set can be exported and imported again


@dataclass(frozen=True)
class Cells:
    """A case as it is typed, in the form of a spreadsheet's row."""

    question: str = ""
    expected_answer: str = ""
    guidelines: str = ""
    expected_tools: str = ""
    expected_arguments: str = ""
    expected_sources: str = ""
    grader: str = ""

    @classmethod
    def of(cls, case: Case) -> "Cells":
        wanted = case.expectations
        arguments = wanted.expected_arguments and json.dumps(wanted.expected_arguments, ensure_ascii=False)
        lists = {name: write_list(name, getattr(wanted, name)) for name in LISTS}
        return cls(
            case.question,
            wanted.expected_answer or "",
            expected_arguments=arguments or "",
            grader=case.grader or "",
            **lists,
        )

    def as_case(self, trace_id: str, category: str, reviewer: str, graders: Collection[str]) -> Case:
        cells = {name: within(MAX_CELL, text) for name, text in asdict(self).items()}
        if not cells["question"]:
            raise ActionRefused("no_question")
        if token := TOKEN.search("\n".join(cells.values())):
            raise ActionRefused("masking_token", token=token[0])
        if cells["grader"] and cells["grader"] not in graders:
            raise ActionRefused("unknown_grader", grader=cells["grader"][:100], known=", ".join(graders))
        case = Case(
            id=case_id(trace_id),
            question=cells["question"],
            expectations=_expectations(cells),
            category=category,
            grader=cells["grader"] or None,
            origin=f"trace {trace_id}",
            approved_by=reviewer,
        )
        if is_open_ended(case) and not case.grader:
            raise ActionRefused("no_expectation")
        try:
            check([case])
        except BadCase as bad:
            raise ActionRefused("bad_case", cause=bad.cause) from None
        return case


def _expectations(cells: dict[str, str]) -> Expectations:
    values: dict[str, Any] = {"expected_answer": cells["expected_answer"] or None}
    for name in (*LISTS, "expected_arguments"):
        try:
            if text := cells[name]:
                tools = values.get("expected_tools", ())
                values[name] = read_list(name, text) if name in LISTS else read_arguments(text, tools)
        except BadCell as bad:
            raise ActionRefused("bad_cell", column=name, cause=bad) from None
    return Expectations(**values)


def case_id(trace_id: str) -> str:
    """Accepting an answer again changes its case, and makes no second one."""
    return f"review-{hashlib.sha256(trace_id.encode()).hexdigest()[:12]}"


class Filed(NamedTuple):
    """Where an answer's case is."""

    set_name: str
    case: Case
    drafted: bool
    published: bool  # in the set's latest version, though perhaps in an earlier wording


def filed_case(connection: sa.Connection, trace_id: str) -> Filed | None:
    wanted, cases, versions = case_id(trace_id), golden_cases.c, golden_versions.c
    latest = sa.select(versions.set_name, sa.func.max(versions.number)).group_by(versions.set_name)
    published = connection.execute(
        golden_cases.select().where(cases.id == wanted, sa.tuple_(cases.set_name, cases.number).in_(latest))
    ).first()
    if drafted := connection.execute(golden_drafts.select().where(golden_drafts.c.id == wanted)).first():
        return Filed(drafted.set_name, Case(**drafted.body), True, published is not None)
    return Filed(published.set_name, Case(**published._asdict()), False, True) if published else None
