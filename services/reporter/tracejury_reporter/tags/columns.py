"""One day's real traffic as two tables with a row for each trace, in order of time.

Sums by tag would not do as a roll-up: a test must know which answers are one user's, over many days.
The tables are stored, so a release that changes them must empty `day_figures` in a migration.
"""

import json
from collections import defaultdict
from collections.abc import Mapping
from datetime import date
from typing import Any
from zlib import crc32

import pyarrow as pa
import sqlalchemy as sa

from tracejury.db.queries.accounting import production_on
from tracejury.db.queries.crashes import ASKED, CRASHED
from tracejury.db.tables.scoring import trace_tags, traces, verdicts
from tracejury.verdict import Status

TAG, OUTCOME, VALUE, LABEL = "tag:", "outcome:", "value:", "label:"  # begin the names of columns
OUTCOMES = [(status, by_judge) for status in (None, *Status) for by_judge in (False, True)]
MAX_TAGS = 200  # a day's commonest; there are more only if names are generated
_WORDS = pa.dictionary(pa.int32(), pa.string())
# Storing the tables holds SQLite's write lock for as long as their bytes take.
_SMALL = pa.ipc.IpcWriteOptions(compression="zstd", use_threads=False)
_FLAGS = ("tags_known", "asked", "crashed")


def read_tags(connection: sa.Connection, experiment_id: str, day: date) -> pa.Table:
    # One row for each trace: a row for each tag would take twice as long.
    gather = sa.func.json_group_object if connection.dialect.name == "sqlite" else sa.func.json_object_agg
    own = sa.select(sa.cast(gather(*trace_tags.c["name", "value"]), sa.Text)).filter_by(trace_id=traces.c.id)
    facts = (*traces.c["id", "started_ms", "user_hash", "conversation_id", "tags_known"], ASKED, CRASHED)
    query = sa.select(*facts, own.scalar_subquery()).where(production_on(experiment_id, day))
    listed: list[list[Any]] = [[] for _ in facts]
    by_name: defaultdict[str, dict[int, str]] = defaultdict(dict)
    for rows in _streamed(connection, query.order_by(traces.c.started_ms, traces.c.id)).partitions():
        *parts, tags = zip(*rows, strict=True)
        for place, each in enumerate(json.loads(f"[{','.join(x or '{}' for x in tags)}]"), len(listed[0])):
            for name, value in each.items():
                by_name[name][place] = value
        for whole, part in zip(listed, parts, strict=True):
            whole += part
    ids, started, users, conversations, *flags = listed
    conversations = [each or trace_id for each, trace_id in zip(conversations, ids, strict=True)]
    users = [each or conversation for each, conversation in zip(users, conversations, strict=True)]
    columns = {
        "id": pa.array(ids, pa.string()),
        "started_ms": pa.array(started, pa.int64()),
        "user": pa.array([crc32(each.encode()) for each in users], pa.uint32()),
        "conversation": pa.array([crc32(each.encode()) for each in conversations], pa.uint32()),
    }
    columns |= {name: pa.array(map(bool, each), pa.bool_()) for name, each in zip(_FLAGS, flags, strict=True)}
    for name in sorted(by_name, key=lambda name: (-len(by_name[name]), name))[:MAX_TAGS]:
        columns[TAG + name] = pa.array(list(map(by_name[name].get, range(len(ids)))), _WORDS)
    return pa.table(columns)


def read_verdicts(connection: sa.Connection, experiment_id: str, day: date, tags: pa.Table) -> pa.Table:
    """With the rows of `tags`. Its metadata has each scorer's kind and versions."""
    said, numbers = verdicts.c, {each: number for number, each in enumerate(OUTCOMES)}
    query = sa.select(
        *said["trace_id", "scorer", "kind", "version", "status", "value", "label", "judge_model"]
    )
    # The last place takes the verdicts of traces that came after `tags` was read.
    places = {trace_id: place for place, trace_id in enumerate(tags["id"].to_pylist())}
    found: Mapping[str, dict[str, list[Any]]] = {
        each: defaultdict(lambda: [None] * (len(places) + 1)) for each in (OUTCOME, VALUE, LABEL)
    }
    scorers = set()
    rows = _streamed(connection, query.join(traces).where(production_on(experiment_id, day)))
    for trace_id, scorer, kind, version, status, value, label, judge in rows:
        scorers.add((scorer, kind, version))
        place = places.get(trace_id, -1)
        if label is not None:
            found[LABEL][scorer][place] = label
            continue
        found[OUTCOME][scorer][place] = numbers[status, judge is not None]
        if value is not None:
            found[VALUE][scorer][place] = value
    columns = {"asked": tags["asked"]}  # no column would mean no rows
    for prefix, kind in ((OUTCOME, pa.int8()), (VALUE, pa.float64()), (LABEL, _WORDS)):
        for scorer, by_place in found[prefix].items():
            columns[prefix + scorer] = pa.array(by_place[:-1], kind)
    return pa.table(columns, metadata={"scorers": json.dumps(sorted(scorers))})


def as_stored(connection: sa.Connection, experiment_id: str, day: date) -> dict[str, bytes]:
    tags = read_tags(connection, experiment_id, day)
    return {"tags": _packed(tags), "verdicts": _packed(read_verdicts(connection, experiment_id, day, tags))}


def unpacked(stored: bytes) -> pa.Table:
    return pa.ipc.open_stream(stored).read_all()


def _streamed(connection: sa.Connection, query: sa.Executable) -> sa.Result[*tuple[Any, ...]]:
    """A large day has millions of rows, which must not all be in memory at once."""
    return connection.execute(query.execution_options(yield_per=5_000))


def _packed(table: pa.Table) -> bytes:
    sink = pa.BufferOutputStream()
    with pa.ipc.new_stream(sink, table.schema, options=_SMALL) as writer:
        writer.write_table(table)
    return bytes(sink.getvalue())
