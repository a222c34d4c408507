"""Rewrites a table's rows in our own columns, and names what has no place in them."""

import hashlib
import json
import re
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from tracejury.formats.chat.message import as_text, label
from tracejury.golden.cells import BadCell, read_data
from tracejury.sheets import Row, Table
from tracejury.sheets.rows import row_of
from tracejury_runner.sets.foreign import promptfoo
from tracejury_runner.sets.foreign.expected import Expected, call_cells
from tracejury_runner.sets.foreign.questions import Asked, questions_in

_INPUTS = ("user_input", "inputs", "input", "vars", "query", "request", "prompt", "messages")
_ASSERTIONS = ("expected", *(f"expected{number}" for number in range(1, 31)))  # promptfoo's __expected
_TRUTHS = ("ground_truth", "ground_truths", "reference")
# By column, the headings that other tools use, likeliest first.
_COLUMNS = {
    "answer": ("answer", "final_answer"),
    "ground_truth": (
        *("ground_truth", "ground_truth_answer", "expected_output", "reference_answer", "correct_answer"),
        *("gold_answer", "golden_answer", "ideal_answer", "true_answer", "모범 답안", "모범 답변"),
    ),
    "calls": ("reference_tool_calls", "expected_tool_calls"),
    "tags": ("tags", "metadata", "additional_metadata"),
    **{name: (name,) for name in (*_TRUTHS[1:], "expectations", "expected_facts", "assert", *_ASSERTIONS)},
}
HEADINGS = {"question": _INPUTS, **_COLUMNS}

_STRUCTURE = re.compile(r"""\[?\s*\{\s*["'}]|\[\s*["'\]]""")
_NUMPY_GAP = re.compile(r"""(?<=['"])\s+(?=['"])""")  # NumPy prints a list without commas
_OUR_TAGS = ("category", "grader", "conversation", "turn", "origin", "approved_by")


def translated(table: Table, has_correctness: bool) -> tuple[list[Row], dict[str, list[str]]]:
    """The rows, and what should be said of them: under each heading, what it applies to."""
    truths = [name for name in _TRUTHS if name in table.headings and not _holds_links(table, name)]
    given = {"expected_answer", "expectations", "assert", *_ASSERTIONS, *truths} & table.headings.keys()
    # In RAGAS' files `answer` is what the model said, also in a row whose ground truth is empty.
    is_recorded = bool(given) or "contexts" in table.ignored_columns
    reading = truths if is_recorded else ["answer"]
    ignored = [
        table.headings[name] for name in ("answer", *_TRUTHS) if name in table.headings.keys() - reading
    ]
    rows, unread, judged = [], defaultdict[str, list[str]](list), []
    for row in table.rows:
        expected = _expected(row, reading)
        made = list(_rows_of(row, expected, table.headings.get("question", "").casefold(), has_correctness))
        rows += made
        for what in dict.fromkeys(expected.unread):
            unread[what].append(row.place.rpartition(", ")[2])
        if "grader" in made[-1].cells and "grader" not in row.cells and expected.in_any_words:
            judged.append(row.place.rpartition(", ")[2])
    return rows, {
        "Columns that were not read": [*ignored, *table.ignored_columns],
        **{f"Not read, {what[:80]}": places for what, places in unread.items()},
        "Expected answers that are sentences, and so are graded by correctness": judged,
    }


def _holds_links(table: Table, column: str) -> bool:
    """In people's own sheets, a `reference` may be where the answer is written."""
    cells = [row.cells[column] for row in table.rows if column in row.cells]
    return column == "reference" and bool(cells) and all(re.match(r"https?://", each) for each in cells)


def _expected(row: Row, answer_columns: list[str]) -> Expected:
    cells, expected = row.cells, Expected()
    for column in (name for name in answer_columns if name in cells):
        if expected.answer or "expected_answer" in cells:
            expected.unread.append(column)
        elif column == "answer":
            expected.answer = cells[column]
        elif column == "ground_truths" and isinstance(truths := _value(row, column), list):
            expected.add_reference(next(iter(truths), None))
            expected.unread += ["ground_truths after the first"] * bool(truths[1:])
        else:
            expected.add_reference(cells[column])
    if "calls" in cells:
        expected.add_calls("expected tool calls", _value(row, "calls"))
    if re.match(r"\[\s*\{", cells.get("expected_tools", "")):
        expected.add_calls("expected_tools", _value(row, "expected_tools"))
    if "expected_facts" in cells:
        expected.add_expectations({"expected_facts": _value(row, "expected_facts")})
    if isinstance(record := _value(row, "expectations"), dict):
        expected.add_expectations(record)
    elif record:
        expected.unread.append("expectations")
    if assertions := _value(row, "assert"):
        for assertion in assertions if isinstance(assertions, list) else [assertions]:
            promptfoo.add_assertion(expected, assertion)
    for column in (name for name in _ASSERTIONS if name in cells):
        promptfoo.add_cell(expected, cells[column])
    return expected


def _rows_of(row: Row, expected: Expected, heading: str, has_correctness: bool) -> Iterator[Row]:
    """One, or one for each turn of a recorded conversation. The last has the expectations."""
    is_input = heading in _INPUTS and "question" in row.cells
    inputs = _value(row, "question") if is_input else row.cells.get("question", "")
    try:
        asked = questions_in(inputs, heading, expected.unread)
    except BadCell as bad:
        raise row.error(f"the {heading} cell {bad}.") from None
    own_id = label(inputs, "case_id")  # only our own datasets have one, and they name their graders
    cells = _tagged(row, expected, _OUR_TAGS if own_id else ("category",))
    cells |= {"id": own_id or "", "expected_answer": expected.answer or "", **expected.cells}
    if expected.in_any_words and has_correctness and not own_id and "expected_answer" not in row.cells:
        cells["grader"] = "correctness"
    if expected.answer and "expected_answer" in row.cells:
        expected.unread.append("a second expected answer")
    cells |= {name: text for name, text in row.cells.items() if name not in _COLUMNS}
    if expected.guidelines:
        own = _value(row, "guidelines")
        listed = own if isinstance(own, list) else as_text(own).split("\n")
        cells["guidelines"] = json.dumps([*listed, *expected.guidelines], ensure_ascii=False)
    if expected.calls:
        cells.pop("expected_tools", None)
    digest = hashlib.sha256(json.dumps([each.text for each in asked]).encode()).hexdigest()[:10]
    calls = _by_turn(expected.calls, asked)
    for number, turn in enumerate(asked, 1):
        made = cells if turn is asked[-1] else {"category": cells.get("category", "")}
        if len(asked) > 1:
            made = made | {"id": "", "conversation": cells["id"] or f"c-{digest}", "turn": str(number)}
        yield row_of(row.place, made | call_cells(calls[number - 1]) | {"question": turn.text})


def _tagged(row: Row, expected: Expected, wanted: tuple[str, ...]) -> dict[str, str]:
    try:
        tags = read_data(row.cells["tags"]) if "tags" in row.cells else {}
    except BadCell:
        tags = None
    if not isinstance(tags, dict):
        expected.unread.append("tags or metadata")
        return {}
    expected.unread += [f"the tag {name}" for name in tags if name not in wanted]
    return {name: as_text(tags[name]) for name in wanted if name in tags}


def _by_turn(calls: list[tuple[str, Any]], asked: list[Asked]) -> list[list[tuple[str, Any]]]:
    """A conversation's expected calls go to the turns that made them when it was recorded, or to the last."""
    placed: list[list[tuple[str, Any]]] = [[] for _ in asked]
    for name, arguments in calls:
        index = next((index for index, turn in enumerate(asked) if name in turn.called), -1)
        if index >= 0:
            asked[index].called.remove(name)
        placed[index].append((name, arguments))
    return placed


def _value(row: Row, column: str) -> Any:
    """A cell's list or object, or else its text."""
    text = row.cells.get(column, "")
    if not _STRUCTURE.match(text):
        return text
    try:
        return read_data(_NUMPY_GAP.sub(", ", text) if column == "ground_truths" else text)
    except BadCell as bad:
        raise row.error(f"the {column} cell {bad}.") from None
