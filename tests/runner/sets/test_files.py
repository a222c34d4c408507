import csv
import errno
import json
import os
from functools import partial
from pathlib import Path
from unittest.mock import Mock

import pytest
from openpyxl import load_workbook

from tracejury.errors import BadInput
from tracejury.golden.cases import Case, GoldenVersion
from tracejury.golden.cells import read_arguments, read_list
from tracejury.turn import Expectations
from tracejury_cli.gates import write_junit
from tracejury_runner.sets.reading import read_cases
from tracejury_runner.sets.writing import export_dataset, write_version

EXAMPLE = Path(__file__).parents[3] / "examples/golden/stocks.csv"
GRADERS = ["exact_match", "correctness", "context_retention"]
AWKWARD = [
    "=1+1",
    "+82",
    "-5",
    "@x",
    "'=1",
    "005930",
    "'007",
    '="007"',
    "#N/A",
    'a;=b,"c"',
    "_x0041_\x07",
    "1. a",
]


def read(text, name="t.csv"):
    Path(name).write_text(text, encoding="utf-8")
    return read_cases(Path(name), GRADERS, "desk")


@pytest.mark.parametrize(
    ("column", "text", "items"),
    [
        ("expected_tools", "a, b;c\nd → a", ("a", "b", "c", "d")),
        ("expected_tools", "['a', 'b']", ("a", "b")),
        ("expected_tools", "[a, b]", ("a", "b")),
        (
            "expected_sources",
            "https://a.example/1,2,https://b.example",
            ("https://a.example/1,2", "https://b.example"),
        ),
        ("guidelines", "1. Be kind, and brief.\n\n- [필수] Cite.", ("Be kind, and brief.", "[필수] Cite.")),
    ],
)
def test_a_list_is_read_however_it_is_typed(column, text, items):
    assert read_list(column, text) == items


@pytest.mark.parametrize(
    "text", ["code=005930", 'code: "005930"', "{“code”: “005930”}", '{"price": {"code": "005930"}}']
)
def test_arguments_are_read_however_they_are_typed(text):
    assert read_arguments(text, ["price"]) == {"price": ({"code": "005930"},)}


def test_gaias_metadata_is_read_as_it_is():
    task = {"task_id": "t1", "Question": "Colour?", "Level": 2, "Final answer": "orange, white"}
    rows = [task | {"file_name": "", "Annotator Metadata": {"Steps": "1."}}]
    rows.append(task | {"task_id": "t2", "Final answer": "?", "file_name": "a.png"})
    found = read("\n".join(map(json.dumps, rows)), "metadata.jsonl")
    assert found.cases[0] == Case(
        id="t1",
        question="Colour?",
        expectations=Expectations(expected_answer="orange, white"),
        category="level 2",
        origin="metadata.jsonl, line 1",
        approved_by="desk",
    )
    assert found.cases[1].expectations.expected_answer is None
    assert found.notes[-1].endswith("will not be sent: t2.")


def test_a_category_has_one_spelling_and_none_is_no_tool():
    cases = read("question,category,expected_tools\na,Price,N/A\nb,price,-\nc,price,없음").cases
    assert {(case.category, case.expectations.expected_tools) for case in cases} == {("price", ())}


def test_missing_ids_and_turns_are_filled_in_and_survive_a_new_row():
    first, *talk = read("question,conversation\nOne?,\nTwo?,c\nThree?,c").cases
    assert [(case.id, case.turn) for case in talk] == [("c-1", 1), ("c-2", 2)]
    assert read("question\nNew?\nOne?").cases[1].id == first.id


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("b,", "no question"),
        ("a,Again?", "the id 'a' is used twice"),
        ("c,Q", "also a conversation's name"),
        ("b,Q,,c,1", "has turn 1 twice"),
        ("b,Q,,c,", "has no turn"),
        ("b,Q,,,2", "turn 2 of no conversation"),
        ("b,Q,,c,1.5", "not a whole number"),
        ("b,Q,exact_mtch", "Did you mean 'exact_match'"),
        ("b,Q,Exact Match", "needs an expected_answer"),
        ("b,Q,context_retention", "needs a conversation"),
        ("b,Q,,,,price,{'code': 005930}", "not valid JSON"),
        ("b,Q,,,,price,005930", "write name=value"),
        ("b,Q,,,,price,{'prise': {'a': 1}}", "'prise', which is not in expected_tools"),
        ("b" * 201 + ",Q", "longer than 200"),
    ],
)
def test_a_bad_row_is_named_with_its_cause(row, cause):
    with pytest.raises(BadInput, match=f"t.csv, row 3: .*{cause}"):
        read(f"id,question,grader,conversation,turn,expected_tools,expected_arguments\na,Q,,c,1\n{row}")


def awkward_version():
    def case(text):
        lists = {"expected_tools": [text], "guidelines": [text, "b\nc"], "expected_sources": [text]}
        wanted = Expectations(
            expected_answer=text, expected_arguments={text: [{"a": text, "n": 1.5}]}, **lists
        )
        return Case(id=text, question=text, expectations=wanted, category=text, origin=text, approved_by=text)

    return GoldenVersion("core", 1, None, (*read_cases(EXAMPLE, GRADERS).cases, *map(case, AWKWARD)))


@pytest.mark.parametrize("name", ["out.csv", "out.xlsx", "out.jsonl"])
def test_an_export_imports_as_the_same_cases(name):
    version = awkward_version()
    write_version(version, Path(name))
    assert read_cases(Path(name), GRADERS).cases == list(version.cases)


@pytest.mark.parametrize("name", ["out.csv", "out.xlsx", "out.jsonl", "junit.xml"])
def test_a_write_that_fails_leaves_the_earlier_file(name):
    path, version = Path(name), awkward_version()
    path.write_text("earlier")
    write = (
        partial(write_junit, path, b"x" * 99)
        if name == "junit.xml"
        else partial(write_version, version, path)
    )
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(os, "fsync", Mock(side_effect=OSError(errno.ENOSPC, "No space left on device")))
        with pytest.raises(BadInput, match="No space left"):
            write()
    assert (path.read_text(), list(Path().glob(f".{name}*"))) == ("earlier", [])


def test_no_exported_cell_is_a_formula():
    for name in ("out.csv", "out.xlsx"):
        write_version(awkward_version(), Path(name))
    with Path("out.csv").open(encoding="utf-8-sig", newline="") as file:
        assert not [cell for row in csv.reader(file) for cell in row if cell.startswith(tuple("=+-@\t\r"))]
    assert {cell.data_type for row in load_workbook("out.xlsx").active for cell in row if cell.value} == {"s"}


def test_an_mlflow_dataset_holds_each_row_once_however_often_it_is_exported(store, experiment):
    cases = read("id,question,expected_answer,category\na,Same?,005930,price\nb,Same?,,").cases
    version = GoldenVersion("core", 3, None, tuple(cases))
    name, dataset_id = export_dataset(store, experiment.id, version)
    assert export_dataset(store, experiment.id, version) == (name, dataset_id) == ("core-v3", dataset_id)
    records = {each.inputs["case_id"]: each for each in store.client.get_dataset(dataset_id).records}
    assert sorted(records) == ["a", "b"]
    assert (records["a"].expectations, records["a"].tags["category"]) == (
        {"expected_response": "005930"},
        "price",
    )
