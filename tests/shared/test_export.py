import csv
import json
import subprocess
import sys
from datetime import UTC, datetime, timedelta

import pandas as pd
import pytest

import tracejury
from tests.support.record import DAY, Record
from tests.support.tags import tagged
from tracejury.db.queries import verdicts as stored
from tracejury.db.tables.scoring import verdicts
from tracejury.errors import BadInput
from tracejury.export import export_verdicts
from tracejury.settings import load_settings
from tracejury.tracking.trace import Experiment
from tracejury.verdict import Kind, Score, Status, Verdict
from tracejury_reporter.summary import day_summary

ONE_DAY = timedelta(days=1)
READERS = {
    "csv": pd.read_csv,
    "jsonl": lambda file: pd.read_json(file, lines=True),
    "PARQUET": pd.read_parquet,
}


@pytest.fixture
def record(db):
    return Record(db)


def test_the_rows_are_the_current_verdicts_that_status_counts(record):
    rescored, _ = record.answers(2, latency=1.5)
    record.answer(relevance_to_query="errored", row={"state": "pending"})
    record.answer(numeric_grounding="failed", row={"traffic": "golden"})
    Record(record.db, Experiment("8", "other", 1, None)).answer()
    again = Score("numeric_grounding", "v2", Kind.CODE, Verdict(Status.FAILED, reason="71,000원"))
    record.write(stored.replace, rescored, "run", [again])

    frame = tracejury.load_verdicts("advisor")

    assert len(frame) == len(frame.drop_duplicates(["trace_id", "scorer"])) == 8
    for tally in record.read(day_summary, record.experiment, DAY).tallies:
        rows = frame[frame.scorer == tally.scorer]
        assert [(rows.status == each).sum() for each in Status] == [getattr(tally, each) for each in Status]
        assert rows.value.sum() == tally.total
    failed = frame[frame.status == "failed"]
    assert failed[["trace_id", "version", "reason"]].to_numpy().tolist() == [[rescored, "v2", "71,000원"]]


@pytest.mark.parametrize(
    "day",
    [DAY, "2026-10-26", "2026.10.26", pd.Timestamp(DAY), datetime(2026, 10, 25, 16, tzinfo=UTC)],
    ids=repr,
)
async def test_a_period_includes_both_its_days_however_they_are_given(sqlite, day):
    record = Record(sqlite)
    before, on, after = (record.answer(day=DAY + n * ONE_DAY) for n in (-1, 0, 1))
    assert list(tracejury.load_verdicts("advisor", since=day).trace_id.unique()) == [on, after]
    assert list(tracejury.load_verdicts("7", until=day).trace_id.unique()) == [before, on]


def test_a_row_has_its_trace_s_model_and_tags_or_says_that_they_are_not_recorded(record):
    tags = {"model": "gpt-4o", '고객 "등급"': "골드"}
    tagged(record, record.answers(1), **tags)
    tagged(record, record.answers(1))
    record.answer()
    frame = (
        tracejury.load_verdicts("advisor").drop_duplicates("trace_id").fillna({"model": "", "tags": "null"})
    )
    assert (list(frame.model), list(frame.tags.map(json.loads))) == (["gpt-4o", "", ""], [tags, {}, None])


def test_the_columns_keep_their_types_with_gaps_and_with_no_row(record):
    record.answer(row={"turn_number": 2, "conversation_id": "c"}, latency=2)
    record.answer(day=DAY + ONE_DAY)
    whole, gaps, empty = (
        tracejury.load_verdicts("advisor", day, day) for day in (DAY + n * ONE_DAY for n in range(3))
    )
    assert (len(whole), len(gaps), len(empty)) == (3, 2, 0)
    assert whole.dtypes.to_dict() == gaps.dtypes.to_dict() == empty.dtypes.to_dict()
    assert (whole.day == "2026-10-26").all()
    assert (empty.value.dtype, empty.turn.dtype) == ("float64", "Int64")


@pytest.mark.parametrize("ending", READERS)
def test_every_format_holds_the_same_rows(record, tmp_path, ending):
    record.answers(3, delta=-0.25)
    record.write(
        lambda connection: connection.execute(verdicts.update().values(reason='주가, "틀림"\n둘째 줄'))
    )
    file = tmp_path / f"out.{ending}"
    assert export_verdicts(load_settings(), file) == 9
    read, frame = READERS[ending](file), tracejury.load_verdicts("advisor")
    assert list(read.columns) == list(frame.columns)
    for name in ("trace_id", "scorer", "status", "value", "reason"):
        pd.testing.assert_series_equal(read[name], frame[name], check_dtype=False)
    assert set(read.day.astype(str)) == {"2026-10-26"}
    assert list(pd.to_datetime(read.started_at)) == list(frame.started_at)
    assert export_verdicts(load_settings(), file, since=DAY + ONE_DAY) == 0
    assert READERS[ending](file).empty


def test_text_stays_text_in_a_spreadsheet_and_a_negative_number_a_number(sqlite, tmp_path):
    record = Record(sqlite)
    record.answer(delta=-1, row={"conversation_id": "@me"})
    record.write(lambda connection: connection.execute(verdicts.update().values(reason="=1+1")))
    export_verdicts(load_settings(), tmp_path / "out.csv")
    row = next(csv.DictReader((tmp_path / "out.csv").read_text("utf-8-sig").splitlines()))
    assert (row["reason"], row["conversation_id"], row["value"]) == ("'=1+1", "'@me", "-1.0")


@pytest.mark.parametrize("ending", READERS)
def test_an_export_that_fails_on_the_way_leaves_the_earlier_file(sqlite, tmp_path, ending):
    record, file = Record(sqlite), tmp_path / "exports" / f"out.{ending}"
    file.parent.mkdir()
    file.write_text("earlier")
    record.answer()
    record.write(lambda connection: connection.exec_driver_sql("UPDATE traces SET day = '2026-13-45'"))
    with pytest.raises(ValueError, match="month"):
        export_verdicts(load_settings(), file)
    assert (list(file.parent.iterdir()), file.read_text()) == ([file], "earlier")


@pytest.mark.parametrize(
    ("name", "options", "cause"),
    [
        ("out.txt", {}, r"end it in \.csv"),
        ("missing/out.csv", {}, "cannot be written: No such file"),
        ("out.csv", {"since": "26/10"}, "is not a date"),
        ("out.csv", {"since": DAY, "until": DAY - ONE_DAY}, "swap"),
    ],
)
def test_a_mistake_is_named(sqlite, tmp_path, name, options, cause):
    Record(sqlite)
    with pytest.raises(BadInput, match=cause):
        export_verdicts(load_settings(), tmp_path / name, **options)


def test_the_command_says_what_it_wrote_and_names_a_misspelt_experiment(sqlite, cli, tmp_path):
    Record(sqlite).answers(2)
    said = json.loads(cli("export", "out.jsonl", "--since", DAY, "--json").stdout)
    assert said == {"file": "out.jsonl", "rows": 4}
    assert "Did you mean 'advisor'" in cli("export", "out.jsonl", "--experiment", "advisr", code=2).stderr
    assert len((tmp_path / "out.jsonl").read_text().splitlines()) == 4


def test_the_import_is_light_and_loading_needs_neither_mlflow_nor_nats(sqlite):
    Record(sqlite).answer()
    program = """
import logging, os, sys
before = dict(os.environ)
import tracejury
assert not {"pandas", "sqlalchemy", "pydantic"} & set(sys.modules)
assert len(tracejury.load_verdicts("advisor")) == 2
assert not {"mlflow", "nats", "litellm"} & set(sys.modules)
assert (dict(os.environ), logging.root.handlers) == (before, [])
"""
    subprocess.run([sys.executable, "-c", program], check=True)
