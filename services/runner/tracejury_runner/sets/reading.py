"""A file of golden cases. One bad row refuses the whole file."""

import hashlib
import re
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tracejury.errors import BadInput
from tracejury.golden.cases import BadCase, Case, check
from tracejury.golden.cells import LISTS, BadCell, read_arguments, read_list
from tracejury.settings.spelling import nearest
from tracejury.sheets import Columns, Row, read_table
from tracejury.turn import Expectations
from tracejury_runner.sets import foreign

MAX_ROWS = 10_000
MAX_NAME = 200
MAX_CELL = 100_000
_NAMED = 20

COLUMNS = Columns(
    {
        "id": ("case_id", "task_id", "question_id", "아이디", "문항 id"),
        "question": ("questions", "질문"),
        "expected_answer": ("expected_response", "정답", "기대 답변"),
        "ground_truth": (),  # here, so that a misspelling of it does not let the model's own answer in
        "expected_tools": ("expected_tool", "기대 도구"),
        "expected_arguments": ("expected_args", "기대 인자"),
        "guidelines": ("guideline", "가이드라인", "지침"),
        "expected_sources": ("expected_source", "기대 출처"),
        "category": ("분류", "유형", "카테고리"),
        "grader": ("채점기",),
        "conversation": ("conversation_id", "대화", "대화 id"),
        "turn": ("turn_number", "턴"),
        "origin": (),
        "approved_by": ("승인자",),
        # GAIA's
        "level": (),
        "file_name": (),
    },
    required=("question",),
    fallbacks={"id": ("번호", "문항 번호", "순번", "연번"), **foreign.HEADINGS},
    lists=("records", "tests", "goldens"),
)
_NAMES = ("id", "category", "grader", "conversation", "approved_by")
_NOTHING = re.compile(r"|-|n/a|none|null|없음", re.I)  # but as an expected answer, these are answers
_TURN = re.compile(r"(?:turn ?)?(\d{1,4})(?:[.,]0+| ?턴)?", re.I)


@dataclass(frozen=True)
class CaseFile:
    cases: list[Case]
    notes: list[str]  # what was left out, as sentences


def read_cases(path: Path, graders: Collection[str], approved_by: str | None = None) -> CaseFile:
    """`graders` are the scorers that can pass or fail. `approved_by` wins over a row's own."""
    table = read_table(path, COLUMNS)
    if len(table.rows) > MAX_ROWS:
        raise BadInput(f"{path.name} has more than {MAX_ROWS:,} rows: split it into several sets.")
    table.rows, remarks = foreign.translated(table, "correctness" in graders)
    numbered = {row.cells.get("conversation") for row in table.rows if "turn" in row.cells}
    seen = Counter[str]()
    cases = []
    for row in table.rows:
        turn = _turn(row)
        if (conversation := row.cells.get("conversation")) and conversation not in numbered:
            seen[conversation] += 1
            turn = seen[conversation]
        cases.append(_case(row, turn, graders, approved_by))
    try:
        check(cases)
    except BadCase as bad:
        row = next(row for row, case in zip(table.rows, cases, strict=True) if case is bad.case)
        raise row.error(bad.cause) from None
    attached = [case.id for row, case in zip(table.rows, cases, strict=True) if "file_name" in row.cells]
    left_out = {
        **remarks,
        "Sheets with no question column": table.ignored_sheets,
        "Cases that name a file, which the agent will not be sent": attached,
    }
    notes = [f"{what}: {_some(names)}." for what, names in left_out.items() if names]
    return CaseFile(_with_one_spelling_of_categories(cases), notes)


def _with_one_spelling_of_categories(cases: list[Case]) -> list[Case]:
    """Else "Price" and "price" would each get a line in every report. The commonest spelling wins."""
    spellings = [name for name, _ in Counter(case.category for case in cases).most_common() if name]
    usual = {name.casefold(): name for name in reversed(spellings)}
    return [
        case.model_copy(update={"category": usual.get((case.category or "").casefold())}) for case in cases
    ]


def _case(row: Row, turn: int | None, graders: Collection[str], approved_by: str | None) -> Case:
    cells = row.cells
    if "question" not in cells:
        raise row.error("it has no question: write one, or remove the row.")
    for name, text in cells.items():
        if len(text) > (limit := MAX_NAME if name in _NAMES else MAX_CELL):
            raise row.error(f"the {name} cell is longer than {limit:,} characters: shorten it.")
    conversation = cells.get("conversation")
    # Not the row's number, which changes when one is inserted above it.
    digest = hashlib.sha256(cells["question"].encode()).hexdigest()[:10]
    return Case(
        id=cells.get("id") or (f"{conversation}-{turn}" if conversation else f"q-{digest}"),
        question=cells["question"],
        expectations=_expectations(row),
        category=cells.get("category") or (f"level {cells['level']}" if "level" in cells else None),
        grader=_grader(row, graders),
        conversation=conversation,
        turn=turn,
        origin=cells.get("origin", row.place),
        approved_by=approved_by or cells.get("approved_by"),
    )


def _expectations(row: Row) -> Expectations:
    answer = row.cells.get("expected_answer")
    values: dict[str, Any] = {"expected_answer": None if answer == "?" else answer}  # GAIA withholds it so
    for name in (*LISTS, "expected_arguments"):
        if _NOTHING.fullmatch(text := row.cells.get(name, "")):
            continue
        try:
            tools = values.get("expected_tools", ())
            values[name] = read_list(name, text) if name in LISTS else read_arguments(text, tools)
        except BadCell as bad:
            raise row.error(f"the {name} cell {bad}.") from None
    return Expectations(**values)


def _turn(row: Row) -> int | None:
    if "turn" not in row.cells:
        return None
    if not (number := _TURN.fullmatch(row.cells["turn"])):
        raise row.error(f"the turn {row.cells['turn'][:40]!r} is not a whole number: write 1, 2, 3.")
    if "conversation" in row.cells:
        return int(number[1])
    if int(number[1]) > 1:
        raise row.error(
            f"it is turn {number[1]} of no conversation: name the conversation on each of its rows."
        )
    return None


def _grader(row: Row, graders: Collection[str]) -> str | None:
    if _NOTHING.fullmatch(given := row.cells.get("grader", "")):
        return None
    for name in graders:
        if re.sub(r"[\W_]", "", name).casefold() == re.sub(r"[\W_]", "", given).casefold():
            return name
    hint = nearest(given, graders) or f" The graders are {', '.join(graders)}."
    raise row.error(f"the grader {given!r} is not a scorer that is switched on and can pass or fail.{hint}")


def _some(names: list[str]) -> str:
    more = f" and {len(names) - _NAMED:,} more" if len(names) > _NAMED else ""
    return ", ".join(name[:60] for name in names[:_NAMED]) + more
