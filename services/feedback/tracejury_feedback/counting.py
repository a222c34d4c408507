"""Brings one answer's thumbs in line with all that was said of it, in whatever order that arrived."""

import time
from dataclasses import asdict, dataclass, replace
from datetime import date

import sqlalchemy as sa

from tracejury.days import day_of
from tracejury.db.database import upsert
from tracejury.db.tables.feedback import feedback, rated_answers, thumbs
from tracejury.service.runtime import Runtime
from tracejury.tracking.trace import GOLDEN_TAG, TraceInfo
from tracejury_feedback import assessments
from tracejury_feedback.statements import (
    ANONYMOUS,
    Match,
    Origin,
    Statement,
    latest,
    standing,
    statements_on,
)


@dataclass(frozen=True)
class Reading:
    """A trace as MLflow showed it, masked before any lock is taken."""

    info: TraceInfo
    read_at: float  # before the request was made
    day: date
    fingerprint: str
    written: list[Statement]

    @classmethod
    def of(cls, info: TraceInfo, read_at: float, runtime: Runtime) -> "Reading":
        settings = runtime.experiments.settings_of(info.experiment_id or "")
        return cls(
            info,
            read_at,
            day_of(info.started_ms, settings.zone),
            assessments.fingerprint(info, settings.timezone),
            assessments.written_directly(info, runtime.masker),
        )


def settle(connection: sa.Connection, reading: Reading) -> assessments.MirrorChanges:
    """Returns what MLflow lacks."""
    trace_id = reading.info.id
    is_newest = _note_answer(connection, reading)
    statements = statements_on(connection, trace_id)
    if is_newest:
        statements = _replace_written(connection, reading, statements)

    # By id, so that a thumb which was accepted a moment ago stays waiting for its own event.
    last = {each.id for each in latest(statements, Origin.API).values()}
    replaced = {each.id for each in statements if each.origin == Origin.API} - last
    if replaced:
        connection.execute(feedback.delete().where(feedback.c.id.in_(replaced)))
    if last:
        matched = feedback.update().values(state=Match.MATCHED, cause=None)
        connection.execute(matched.where(feedback.c.id.in_(last), feedback.c.state != Match.MATCHED))

    _store_thumbs(connection, trace_id, standing(statements))
    return assessments.mirror_changes(reading.info, statements)


def _note_answer(connection: sa.Connection, reading: Reading) -> bool:
    """False when a later reading is stored. Either way the row is locked, so settlements take turns."""
    info = reading.info
    facts = {
        "experiment_id": info.experiment_id,
        "day": reading.day,
        "golden": GOLDEN_TAG in info.tags,
        "read_at": reading.read_at,
        "fingerprint": reading.fingerprint,
    }
    insert = upsert(connection, rated_answers).values(trace_id=info.id, **facts)
    newer = insert.on_conflict_do_update(
        index_elements=["trace_id"], set_=facts, where=rated_answers.c.read_at <= reading.read_at
    )
    return connection.execute(newer.returning(rated_answers.c.trace_id)).first() is not None


def _replace_written(connection: sa.Connection, reading: Reading, stored: list[Statement]) -> list[Statement]:
    before = {each.id: each for each in stored if each.origin == Origin.MLFLOW}
    # An override keeps its user when the assessment that it corrects has been deleted since.
    written = [replace(each, user=before.get(each.id, each).user) for each in reading.written]
    if set(written) != set(before.values()):
        connection.execute(feedback.delete().where(feedback.c.id.in_(before)))
        place = {"trace_id": reading.info.id, "state": Match.MATCHED}
        if written:
            connection.execute(feedback.insert(), [asdict(each) | place for each in written])
    return [each for each in stored if each.origin == Origin.API] + written


def _store_thumbs(connection: sa.Connection, trace_id: str, current: dict[str, Statement]) -> None:
    of_trace = thumbs.c.trace_id == trace_id
    before = {row.user: row for row in connection.execute(thumbs.select().where(of_trace))}
    rows = []
    for user, each in current.items():
        # Sent again, or by the other route, it is no news: a digest must not list it a second time.
        known = before.get(user) or (None if ANONYMOUS in current else before.get(ANONYMOUS))
        recorded_at = known.recorded_at if known and known.liked == each.liked else time.time()
        said = {"liked": each.liked, "reason": each.reason, "given_at": each.given_at}
        rows.append({"trace_id": trace_id, "user": user, "recorded_at": recorded_at, **said})
    if before:
        connection.execute(thumbs.delete().where(of_trace))
    if rows:
        connection.execute(thumbs.insert(), rows)
