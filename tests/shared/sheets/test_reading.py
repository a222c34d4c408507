import re
import unicodedata
import zipfile
from datetime import date
from pathlib import Path

import pytest
from openpyxl import Workbook

from tracejury.errors import BadInput
from tracejury.sheets import Columns, read_table, reading, workbook

COLUMNS = Columns({"id": (), "question": ("질문",), "expected_answer": ("answer",)}, required=["question"])
CLEAN = 'id,question,expected_answer\na,"종가는, 얼마?\n빨리",005930\n'
ROWS = [{"id": "a", "question": "종가는, 얼마?\n빨리", "expected_answer": "005930"}]


def read(data, name="t.csv"):
    Path(name).write_bytes(data if isinstance(data, bytes) else data.encode())
    return [row.cells for row in read_table(Path(name), COLUMNS).rows]


def book(*rows):
    made = Workbook()
    for row in rows:
        made.active.append(row)
    return made


def saved(made):
    made.save("t.xlsx")
    return read_table(Path("t.xlsx"), COLUMNS)


@pytest.mark.parametrize(
    "data",
    [
        CLEAN.encode("utf-8-sig"),
        CLEAN.encode("cp949"),
        CLEAN.replace("\n", "\r\n"),
        unicodedata.normalize("NFD", CLEAN),
        'sep=;\nID;Question;Expected Answer\na;"종가는, 얼마?\n빨리";005930\n;;\n',
        '"Golden" set, 2026\nQuestion\n\n,id, 질문 (필수) ,answer\n\n,a, "종가는, 얼마?\n빨리",\'005930\n',
        'id\tquestion\tanswer\texpected_answer\na\t"종가는, 얼마?\n빨리"\told\t="005930"',
        CLEAN + "id,question,expected_answer\n",
        '\n{"ID": "a", "question": "종가는, 얼마?\\n빨리", "answer": "005930", "x": 1}\r\n\n',
        '[\n {\n  "id": "a",\n  "question": "종가는, 얼마?\\n빨리", "answer": "005930"\n }\n]',
    ],
)
def test_a_file_as_people_save_it_gives_the_rows_of_a_clean_one(data):
    assert read(data) == ROWS


def test_json_numbers_stay_as_written_and_nothing_is_empty():
    lines = '{"id": 0, "question": 1.10, "answer": null}\n{"question": [0.5], "answer": NaN}'
    assert read(lines) == [{"id": "0", "question": "1.10"}, {"question": "[0.5]"}]


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (CLEAN + "b,Price?,71,500\n", "t.csv, row 3: it has more cells"),
        (CLEAN + '\nb,"Price?,1\nc,More?,2\n', "row 4: a quoted cell does not end"),
        (CLEAN.replace("answer", "anwser"), "'expected_anwser' is almost expected_answer"),
        ("question,Question\na,b", "two columns hold question"),
        (CLEAN + "b,Price?,#REF!", "row 3: the expected_answer cell shows the error #REF!"),
        ("a,Price?\n", "has no header"),
        ("id,question\n,\n", "no rows"),
        (CLEAN.encode("utf-16"), "neither UTF-8 nor CP949"),
        ('{"question": "a"}\n\n{"question": "b"\n', "line 3: it is not valid JSON"),
        ('{"question": "\\ud800"}', "line 1: the question cell holds a character"),
        ('{"question": ' + "[" * 100_000, "not valid JSON"),
        (b"PK\x03\x04 cut short", "damaged"),
        (b"\xd0\xcf\x11\xe0", "save it as .xlsx"),
    ],
    ids=lambda value: ascii(value[:20]),
)
def test_an_unclear_file_is_refused_with_row_and_cause(data, message):
    with pytest.raises(BadInput, match=message):
        read(data)


@pytest.mark.parametrize(
    ("module", "limit", "message"),
    [
        (reading, "MAX_MB", "larger"),
        (reading, "MAX_ROWS", "more than"),
        (workbook, "MAX_UNPACKED_MB", "unpacks"),
    ],
)
def test_a_file_past_a_limit_is_refused(monkeypatch, module, limit, message):
    monkeypatch.setattr(module, limit, 0)
    with pytest.raises(BadInput, match=message):
        saved(book(["question"], ["a"]))


def test_a_cell_is_read_as_its_author_saw_it():
    cells = [
        (5930, "000000", "005930"),
        (71500, '#,##0"원"', "71,500원"),
        (71500, '_-[$₩-412]* #,##0_-;-[$₩-412]* #,##0_-;_-* "-"_-', "₩71,500"),
        (-1234.5, "#,##0.00_);[Red](#,##0.00)", "-1,234.50"),
        (0.1245, "0.0%", "12.5%"),
        (2500000, '0.0,,"M"', "2.5M"),
        (0.1 + 0.2, "General", "0.3"),
        (12.4, 'General"배"', "12.4배"),
        (1e15, "0.00E+00", "1000000000000000"),
        (0, "General", "0"),
        (True, "General", "TRUE"),
        (date(2026, 3, 5), "m/d/yy", "2026-03-05"),
        (date(2026, 3, 1), "mmm-yy", "2026-03"),
    ]
    made = book(["question"], *([value] for value, _, _ in cells))
    for number, (_, number_format, _) in enumerate(cells, 2):
        made.active.cell(number, 1).number_format = number_format
    assert [row.cells["question"] for row in saved(made).rows] == [shown for *_, shown in cells]


def test_every_visible_sheet_with_the_header_is_read_with_its_merged_cells():
    made = book(["Golden set"], [], ["question", "answer"], ["a", "yes"], ["b"])
    made.active.merge_cells("A1:B1")
    made.active.merge_cells("B4:B6")
    made.active.cell(1_000_000, 9000).number_format = "@"
    made.create_sheet("About", 0).append(["Read me"])
    for title, state in (("More", "visible"), ("Old", "hidden")):
        sheet = made.create_sheet(title)
        sheet.append(["question"])
        sheet.append([title])
        sheet.sheet_state = state
    table = saved(made)
    assert [list(row.cells.values()) for row in table.rows] == [["a", "yes"], ["b", "yes"], ["More"]]
    assert (table.ignored_sheets, table.rows[2].place) == (["About"], "t.xlsx, sheet More, row 2")


def test_a_formula_gives_its_saved_value_and_is_refused_without_one():
    with pytest.raises(BadInput, match="row 2: the question cell is a formula with no value"):
        saved(book(["question", "note"], ["=6*7", "#N/A"]))
    with zipfile.ZipFile("t.xlsx") as old, zipfile.ZipFile("calculated.xlsx", "w") as new:
        for name in old.namelist():
            new.writestr(name, re.sub(rb"<v ?/>|<v></v>", b"<v>42</v>", old.read(name)))
    assert read_table(Path("calculated.xlsx"), COLUMNS).rows[0].cells == {"question": "42"}
    with pytest.raises(BadInput, match="shows the error #N/A"):
        saved(book(["question"], ["#N/A"]))
