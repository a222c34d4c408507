"""A trace that was deleted in MLflow loses its text here too."""

from collections.abc import Collection
from datetime import date

import sqlalchemy as sa

from tracejury.db.queries.accounting import production_on
from tracejury.db.states import Reason
from tracejury.db.tables.feedback import rated_answers
from tracejury.db.tables.scoring import traces, turns
from tracejury.erasure import erasing, files, marks
from tracejury.erasure.marks import Kind, Subject
from tracejury.service.runtime import Runtime

_AT_ONCE = 100


def erase_deleted(runtime: Runtime, experiment_id: str, day: date, listed: Collection[str]) -> None:
    """`listed` holds the day's traces in MLflow. One that is missing may have moved, so it is asked for."""
    has_turn = sa.exists().where(turns.c.trace_id == traces.c.id)
    done = marks.is_marked(traces.c.id, Kind.TRACE, Kind.DELETED) & ~has_turn
    was_read = traces.c.run_id.is_not(None) & traces.c.reason.is_distinct_from(Reason.DELETED)
    rated = sa.select(rated_answers.c.trace_id).filter_by(experiment_id=experiment_id, day=day, golden=False)
    rated = rated.where(~marks.is_marked(rated_answers.c.trace_id, Kind.TRACE, Kind.DELETED))
    with runtime.db.read() as connection:
        known = {each: Subject(each, experiment_id, 0) for each in connection.scalars(rated)}
        read = production_on(experiment_id, day) & (has_turn | was_read) & ~done
        known |= {each.id: each for each in erasing.stored_subjects(connection, read)}
    missing, gone = sorted(known.keys() - listed), []
    for start in range(0, len(missing), _AT_ONCE):
        some = missing[start : start + _AT_ONCE]
        gone += [known[each] for each in set(some) - runtime.store.infos(experiment_id, some).keys()]
    if gone:
        with runtime.db.write() as connection:
            erasing.hold_digests(connection)
            erasing.erase_traces(connection, runtime.settings, gone, Kind.DELETED)
        files.empty_log(runtime.db)
