"""A trace that was deleted in MLflow loses its text here too."""

from collections.abc import Collection, Iterator
from datetime import date

import sqlalchemy as sa

from tracejury.db.database import Database
from tracejury.db.queries.accounting import production_on
from tracejury.db.states import Reason
from tracejury.db.tables.feedback import rated_answers
from tracejury.db.tables.scoring import traces, turns
from tracejury.erasure import erasing, files, marks
from tracejury.erasure.marks import Kind, Subject
from tracejury.service.runtime import Runtime

_AT_ONCE = 100
_READ_AT_ONCE = 1000
_RATED = sa.select(rated_answers.c.trace_id).where(
    ~rated_answers.c.golden, ~marks.is_marked(rated_answers.c.trace_id, Kind.TRACE, Kind.DELETED)
)


def unlisted(
    db: Database, experiment_id: str, day: date, period_ms: tuple[int, int], listed: Collection[str]
) -> Iterator[list[str]]:
    """In batches, the stored traces that started in the period, both ends included, and are not listed."""
    place = traces.c["started_ms", "id"]
    after = (period_ms[0], "")
    while True:
        rest = traces.c.started_ms.between(after[0], period_ms[1]) & (sa.tuple_(*place) > after)
        stored = sa.select(*place).where(production_on(experiment_id, day), rest).order_by(*place)
        with db.read() as connection:
            rows = connection.execute(stored.limit(_READ_AT_ONCE)).all()
        yield from _batches([row.id for row in rows if row.id not in listed])
        if len(rows) < _READ_AT_ONCE:
            return
        after = (rows[-1].started_ms, rows[-1].id)


def erase_deleted(runtime: Runtime, experiment_id: str, ids: list[str]) -> None:
    """Of stored traces that a listing lacked."""
    has_turn = sa.exists().where(turns.c.trace_id == traces.c.id)
    done = marks.is_marked(traces.c.id, Kind.TRACE, Kind.DELETED) & ~has_turn
    was_read = traces.c.run_id.is_not(None) & traces.c.reason.is_distinct_from(Reason.DELETED)
    is_rated = _RATED.where(rated_answers.c.trace_id == traces.c.id).exists()
    with_text = ((has_turn | was_read) & ~done) | is_rated
    with runtime.db.read() as connection:
        subjects = erasing.stored_subjects(connection, traces.c.id.in_(ids) & with_text)
    _erase_if_gone(runtime, experiment_id, subjects)


def erase_only_rated(runtime: Runtime, experiment_id: str, day: date, listed: Collection[str]) -> None:
    """Of traces that got a thumb and were never listed. `listed` are those not stored yet."""
    stored = sa.exists().where(traces.c.id == rated_answers.c.trace_id)
    with runtime.db.read() as connection:
        rated = connection.scalars(
            _RATED.filter_by(experiment_id=experiment_id, day=day).where(~stored)
        ).all()
    for ids in _batches([each for each in rated if each not in listed]):
        _erase_if_gone(runtime, experiment_id, [Subject(each, experiment_id, 0) for each in ids])


def _erase_if_gone(runtime: Runtime, experiment_id: str, subjects: list[Subject]) -> None:
    """One that is missing from its day may have moved, so it is asked for."""
    present = runtime.store.infos(experiment_id, [each.id for each in subjects]) if subjects else {}
    if gone := [each for each in subjects if each.id not in present]:
        with runtime.db.write() as connection:
            erasing.hold_digests(connection)
            erasing.erase_traces(connection, runtime.settings, gone, Kind.DELETED)
        files.empty_log(runtime.db)


def _batches(ids: list[str]) -> Iterator[list[str]]:
    return (ids[start : start + _AT_ONCE] for start in range(0, len(ids), _AT_ONCE))
