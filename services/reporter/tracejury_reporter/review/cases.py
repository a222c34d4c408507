"""The golden case that a reviewer makes of an answer."""

import json
import re
from collections.abc import Collection, Iterable, Sequence
from dataclasses import asdict, dataclass
from typing import Any

from tracejury.golden.cases import CONVERSATION_SCORERS, BadCase, Case, check, is_open_ended
from tracejury.golden.cells import LISTS, BadCell, read_arguments, read_list, write_list
from tracejury.masking import TOKEN
from tracejury.turn import Expectations
from tracejury_reporter.review.filing import case_id
from tracejury_reporter.review.refusals import ActionRefused, within

# Each grader of golden cases, and the field that it cannot do without.
GRADERS = {
    "correctness": "expected_answer",
    "exact_match": "expected_answer",
    "expectations_guidelines": "guidelines",
    "expected_tools_called": "expected_tools",
    "cite_f1": "expected_sources",
    "format_valid": None,
    **dict.fromkeys(CONVERSATION_SCORERS, "earlier"),
}
MAX_CELL = 100_000  # as in a file, so that the set can be exported and imported again
_EMPTY_LINE = re.compile(r"\n\s*\n")


def as_paragraphs(questions: Iterable[str]) -> str:
    """With an empty line between two questions, and so with none inside one."""
    return "\n\n".join(_EMPTY_LINE.sub("\n", each.strip()) for each in questions)


@dataclass(frozen=True)
class Cells:
    """A case as it is typed: a spreadsheet's row, and the questions that lead up to it."""

    earlier: str = ""
    question: str = ""
    expected_answer: str = ""
    guidelines: str = ""
    expected_tools: str = ""
    expected_arguments: str = ""
    expected_sources: str = ""
    grader: str = ""

    @classmethod
    def of(cls, turns: Sequence[Case]) -> "Cells":
        *earlier, case = turns
        wanted = case.expectations
        arguments = wanted.expected_arguments and json.dumps(wanted.expected_arguments, ensure_ascii=False)
        lists = {name: write_list(name, getattr(wanted, name)) for name in LISTS}
        return cls(
            as_paragraphs(each.question for each in earlier),
            case.question,
            wanted.expected_answer or "",
            expected_arguments=arguments or "",
            grader=case.grader or "",
            **lists,
        )

    def as_turns(
        self,
        trace_id: str,
        category: str | None,
        reviewer: str,
        graders: Collection[str],
        filed: Sequence[Case],
    ) -> list[Case]:
        """The case's rows, which take the place of `filed`. Only the last has the typed expectations."""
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
        turns = _conversation(case, cells["earlier"], filed)
        try:
            check(turns)
        except BadCase:
            need = GRADERS.get(cells["grader"])
            raise ActionRefused(f"needs_{need}" if need else "bad_case", grader=case.grader) from None
        return turns


def _conversation(case: Case, earlier: str, filed: Sequence[Case]) -> list[Case]:
    if filed and earlier == Cells.of(filed).earlier:  # they stay as they are, perhaps as a file changed them
        return [*filed[:-1], case.model_copy(update=filed[-1].model_dump(include={"conversation", "turn"}))]
    if not earlier:
        return [case]
    blank, turns = case.model_copy(update={"expectations": Expectations(), "grader": None}), []
    for place, question in enumerate(_EMPTY_LINE.split(earlier), 1):
        row = (
            filed[place - 1] if place < len(filed) else blank.model_copy(update={"id": f"{case.id}-{place}"})
        )
        turns.append(row.model_copy(update={"question": question.strip()}))
    name = (filed and filed[-1].conversation) or case.id
    return [
        each.model_copy(update={"conversation": name, "turn": n}) for n, each in enumerate([*turns, case], 1)
    ]


def _expectations(cells: dict[str, str]) -> Expectations:
    values: dict[str, Any] = {"expected_answer": cells["expected_answer"] or None}
    for name in (*LISTS, "expected_arguments"):
        try:
            if text := cells[name]:
                tools = values.get("expected_tools", ())
                values[name] = read_list(name, text) if name in LISTS else read_arguments(text, tools)
        except BadCell:
            raise ActionRefused(f"unreadable_{name}") from None
    return Expectations(**values)
