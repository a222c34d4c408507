"""Brings one answer's thumbs in line with all that was said of it, in whatever order that arrived."""

import time
from collections.abc import Collection
from dataclasses import asdict, dataclass, replace
from datetime import date

import sqlalchemy as sa

from tracejury.days import day_of
from tracejury.db.database import Database, upsert
from tracejury.db.tables.digests import digest_dislikes
from tracejury.db.tables.feedback import feedback, rated_answers, thumbs
from tracejury.erasure import GONE
from tracejury.masking import Masker
from tracejury.service.runtime import Runtime
from tracejury.tracking.trace import GOLDEN_TAG, TraceInfo
from tracejury_feedback import assessments
from tracejury_feedback.forgotten import as_kept
from tracejury_feedback.reasons import masker_for
from tracejury_feedback.statements import (
    ANONYMOUS,
    Match,
    Origin,
    Statement,
    latest,
    standing,
    statements_on,
)
from tracejury_feedback.values import Scale, on_scale


@dataclass(frozen=True)
class Reading:
    """A trace as MLflow showed it, masked before any lock is taken."""

    info: TraceInfo
    read_at: float  # before the request was made
    day: date
    fingerprint: str
    written: list[Statement]
    mirrored: list[Statement]
    ratings: int  # numbers that do not count, since no setting says what they mean
    on_scale: bool | None
    masker: Masker  # knows the turn, which the API did not when it took a reason

    @classmethod
    def of(cls, info: TraceInfo, read_at: float, runtime: Runtime, scale: Scale | None = None) -> "Reading":
        settings = runtime.experiments.settings_of(info.experiment_id or "")
        numbers = assessments.numbers(info)
        if scale is None:
            others = scales_shown(runtime.db, info.experiment_id or "", {info.id}) if numbers else ()
            scale = Scale.of(settings, {on_scale(numbers), *others})
        return cls(
            info,
            read_at,
            day_of(info.started_ms, settings.zone),
            assessments.fingerprint(info, settings.timezone, scale),
            assessments.written_directly(info, runtime.masker, scale),
            assessments.mirrored(info, runtime.masker),
            len(numbers) if scale.has_ratings else 0,
            on_scale(numbers),
            masker_for(info, runtime),
        )


def scales_shown(db: Database, experiment_id: str, besides: Collection[str]) -> set[bool]:
    """What `on_scale` has said of the experiment's answers, other than these."""
    shown = set()
    with db.read() as connection:
        for said in (True, False):
            rated = sa.select(rated_answers.c.trace_id).filter_by(experiment_id=experiment_id, on_scale=said)
            with connection.scalars(rated.limit(len(besides) + 1)) as found:
                if any(each not in besides for each in found):
                    shown.add(said)
    return shown


def settle(connection: sa.Connection, reading: Reading) -> assessments.MirrorChanges:
    """Returns what MLflow lacks."""
    trace_id = reading.info.id
    is_newest = _note_answer(connection, reading)
    stored = statements_on(connection, trace_id)
    kept = as_kept(connection, reading.info, [*stored, *reading.written, *reading.mirrored])
    kept = [replace(each, reason=each.reason and reading.masker.text(each.reason)) for each in kept]
    statements, read = kept[: len(stored)], kept[len(stored) :]
    for each in set(statements) - set(stored):
        connection.execute(feedback.update().filter_by(id=each.id).values(user=each.user, reason=each.reason))
    if is_newest:
        statements = _replace_read(connection, trace_id, read, statements)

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
        "ratings": reading.ratings,
        "on_scale": reading.on_scale,
    }
    insert = upsert(connection, rated_answers).values(trace_id=info.id, **facts)
    newer = insert.on_conflict_do_update(
        index_elements=["trace_id"], set_=facts, where=rated_answers.c.read_at <= reading.read_at
    )
    return connection.execute(newer.returning(rated_answers.c.trace_id)).first() is not None


def _replace_read(
    connection: sa.Connection, trace_id: str, read: list[Statement], stored: list[Statement]
) -> list[Statement]:
    before = {each.id: each for each in stored if each.origin == Origin.MLFLOW}
    sent = [each for each in stored if each.origin == Origin.API]
    # An override keeps its user when the assessment that it corrects has been deleted since.
    written = [
        replace(each, user=before.get(each.id, each).user) for each in read if each.origin == Origin.MLFLOW
    ]
    # A withdrawn thumb leaves a statement, so a mirror with none is of a thumb that the database has lost.
    senders = {each.user for each in sent}
    lost = [each for each in read if each.origin == Origin.API and each.user not in senders]
    added = lost
    if set(written) != set(before.values()):
        connection.execute(feedback.delete().where(feedback.c.id.in_(before)))
        added = lost + written
    if added:
        place = {"trace_id": trace_id, "state": Match.MATCHED}
        connection.execute(feedback.insert(), [asdict(each) | place for each in added])
    return sent + lost + written


def _store_thumbs(connection: sa.Connection, trace_id: str, current: dict[str, Statement]) -> None:
    of_trace = thumbs.c.trace_id == trace_id
    before = {row.user: row for row in connection.execute(thumbs.select().where(of_trace))}
    rows = []
    for user, each in current.items():
        # Sent again, or by the other route, it is no news: a digest must not list it a second time.
        known = before.get(user) or (None if ANONYMOUS in current else before.get(ANONYMOUS))
        recorded_at = known.recorded_at if known and known.liked == each.liked else time.time()
        said = {"liked": each.liked, "reason": each.reason, "given_at": each.given_at}
        said["category"] = known.category if known and each.reason in GONE else None
        if known and known.user != user:
            carried = sa.select(digest_dislikes.c.trace_id, sa.literal(user), digest_dislikes.c.digest_day)
            carried = carried.filter_by(trace_id=trace_id, user=known.user)
            named = upsert(connection, digest_dislikes).from_select(list(digest_dislikes.c), carried)
            connection.execute(named.on_conflict_do_nothing())
        rows.append({"trace_id": trace_id, "user": user, "recorded_at": recorded_at, **said})
    if before:
        connection.execute(thumbs.delete().where(of_trace))
    if rows:
        connection.execute(thumbs.insert(), rows)
