"""An experiment's current verdicts as a table, a row for each trace and scorer. Only the database is read."""

import codecs
import csv
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from datetime import UTC, date, datetime
from itertools import chain
from pathlib import Path
from typing import Any, BinaryIO
from zoneinfo import ZoneInfo

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import sqlalchemy as sa
from pydantic_core import to_json

from tracejury.days import parse_day
from tracejury.db.database import Database
from tracejury.db.queries import experiments
from tracejury.db.states import Traffic
from tracejury.db.tables.scoring import trace_tags, traces, verdicts
from tracejury.errors import BadInput
from tracejury.files import replacing
from tracejury.settings import Settings, load_settings
from tracejury.sheets.formulas import guarded
from tracejury.tags import MODEL

Day = date | str | None
Batches = Iterable[Sequence[Sequence[Any]]]

_ROWS_AT_ONCE = 5_000
_OWN_TAGS = sa.select().where(trace_tags.c.trace_id == traces.c.id)
_COLUMNS: dict[str, tuple[Any, Any]] = {
    "trace_id": (traces.c.id, pa.string()),
    "day": (traces.c.day, pa.date32()),
    "scorer": (verdicts.c.scorer, pa.string()),
    "status": (verdicts.c.status, pa.string()),
    "value": (verdicts.c.value, pa.float64()),
    "reason": (verdicts.c.reason, pa.string()),
    "kind": (verdicts.c.kind, pa.string()),
    "version": (verdicts.c.version, pa.string()),
    "judge_model": (verdicts.c.judge_model, pa.string()),
    "conversation_id": (traces.c.conversation_id, pa.string()),
    "turn": (traces.c.turn_number, pa.int64()),
    "label": (verdicts.c.label, pa.string()),
    "model": (_OWN_TAGS.add_columns(trace_tags.c.value).filter_by(name=MODEL).scalar_subquery(), pa.string()),
    "tags": (None, pa.string()),  # see `_tags`
    "started_at": (traces.c.started_ms, pa.timestamp("ms", "UTC")),  # last: see `_with_time_as_text`
}
_SCHEMA = pa.schema({name: kind for name, (_, kind) in _COLUMNS.items()})


def load_verdicts(experiment: str, since: Day = None, until: Day = None) -> pd.DataFrame:
    """The rows of `tracejury export` as a DataFrame, from the database that the settings name.

    `experiment` is a name or an id. `since` and `until` are both included: a `date`, or text such as
    "2026-10-26" or "yesterday". The columns and their types are the same when there is no row.
    """
    with _batches(load_settings(experiment=str(experiment)), since, until) as batches:
        table = pa.Table.from_batches(map(_as_arrow, batches), _SCHEMA)
    return table.to_pandas(date_as_object=False, types_mapper={pa.int64(): pd.Int64Dtype()}.get)


def export_verdicts(settings: Settings, path: Path, since: Day = None, until: Day = None) -> int:
    """Streams the rows to a file, in the format that its name ends in. Returns how many there were."""
    write = {".csv": _write_csv, ".jsonl": _write_jsonl, ".parquet": _write_parquet}.get(path.suffix.lower())
    if write is None:
        raise BadInput(f"{path.name} names no format: end it in .csv, .jsonl or .parquet.")
    sizes: list[int] = []

    def counted(batch: Sequence[Any]) -> Sequence[Any]:
        sizes.append(len(batch))
        return batch

    try:
        with _batches(settings, since, until) as batches, replacing(path) as file:
            write(file, map(counted, batches))
    except OSError as error:
        raise BadInput(f"{path} cannot be written: {error.strerror or error}.") from None
    return sum(sizes)


@contextmanager
def _batches(settings: Settings, since: Day, until: Day) -> Iterator[Batches]:
    """What `status` counts: real traffic only. One statement, so a trace scored meanwhile comes once."""
    first, last = _day(since, settings.zone) or date.min, _day(until, settings.zone) or date.max
    if first > last:
        raise BadInput(f"The period starts on {first}, after its end on {last}: swap the two days.")
    with closing(Database.open(settings)) as db, db.read() as connection:
        experiment = experiments.find(connection, settings.experiment)
        query = (
            sa.select(*(_tags(db) if column is None else column for column, _ in _COLUMNS.values()))
            .join_from(traces, verdicts)
            .where(traces.c.experiment_id == experiment.id, traces.c.traffic == Traffic.PRODUCTION)
            .where(traces.c.day.between(first, last))
            .order_by(traces.c.day, traces.c.started_ms, traces.c.id, verdicts.c.scorer)
        )
        with connection.execute(query.execution_options(yield_per=_ROWS_AT_ONCE)) as rows:
            yield rows.partitions()


def _tags(db: Database) -> sa.ColumnElement[str]:
    """A JSON object as text, so that the columns do not depend on the rows. Null if they are not recorded."""
    gather = sa.func.json_group_object if db.is_sqlite else sa.func.jsonb_object_agg
    gathered = _OWN_TAGS.add_columns(sa.cast(gather(trace_tags.c.name, trace_tags.c.value), sa.Text))
    return sa.case((traces.c.tags_known, sa.func.coalesce(gathered.scalar_subquery(), "{}")))


def _day(given: Day, zone: ZoneInfo) -> date | None:
    if isinstance(given, datetime):  # pandas' Timestamp is one
        return (given.astimezone(zone) if given.tzinfo else given).date()
    return None if given is None else parse_day(str(given), zone)


def _as_arrow(batch: Sequence[Sequence[Any]]) -> pa.RecordBatch:
    return pa.record_batch(list(zip(*batch, strict=True)), _SCHEMA)


def _write_csv(file: BinaryIO, batches: Batches) -> None:
    # Without the mark Excel garbles Hangul, and set to semicolons it would cut unquoted text at ";=".
    writer = csv.writer(codecs.getwriter("utf-8-sig")(file), quoting=csv.QUOTE_NONNUMERIC)
    writer.writerow(_COLUMNS)
    for row in _with_time_as_text(batches):
        writer.writerow([guarded(value) if isinstance(value, str) else value for value in row])


def _write_jsonl(file: BinaryIO, batches: Batches) -> None:
    for row in _with_time_as_text(batches):
        file.write(to_json(dict(zip(_COLUMNS, row, strict=True)), inf_nan_mode="null") + b"\n")


def _with_time_as_text(batches: Batches) -> Iterator[Sequence[Any]]:
    for *rest, started_ms in chain.from_iterable(batches):
        # Always with milliseconds: pandas refuses a column whose times differ in form.
        yield *rest, datetime.fromtimestamp(started_ms / 1000, UTC).isoformat(timespec="milliseconds")


def _write_parquet(file: BinaryIO, batches: Batches) -> None:
    with pq.ParquetWriter(file, _SCHEMA) as writer:
        for batch in batches:
            writer.write_batch(_as_arrow(batch))
