"""Reads one answer's expired text again from MLflow, without judging it again."""

import time
from dataclasses import replace

import sqlalchemy as sa

from tracejury.db.database import Database
from tracejury.db.queries import turns
from tracejury.db.tables import scoring
from tracejury.db.tables.feedback import feedback, rated_answers, thumbs
from tracejury.db.tables.scoring import experiments, traces, verdicts
from tracejury.erasure import EXPIRED, marks
from tracejury.erasure.erasing import stored_subjects
from tracejury.erasure.marks import Standing, Subject
from tracejury.erasure.screening import identified, without_history
from tracejury.errors import BadInput
from tracejury.formats import Reader
from tracejury.masking import Masker
from tracejury.settings import Settings
from tracejury.tracking.store import TraceStore
from tracejury.tracking.trace import Assessment
from tracejury.turn import Turn

_VERDICT_MARK = "tracejury.scorerVersion"


def read_again(db: Database, store: TraceStore, settings: Settings, masker: Masker, trace_id: str) -> None:
    """Brings back the turn, and the reasons of its verdicts and thumbs, for another retention period."""
    this = traces.c.id == trace_id
    with db.read() as connection:
        why = connection.scalar(sa.select(marks.why_no_text(traces.c.id)).where(this))
        name = connection.scalar(sa.select(experiments.c.name).join(traces).where(this))
        subjects = stored_subjects(connection, this)
    erased = BadInput(f"The text of trace {trace_id} was erased, and is not read again.")
    if why == "erased":
        raise erased
    if not subjects:
        raise BadInput(f"Trace {trace_id} has not been fetched: `tracejury explain {trace_id}` says how to.")
    if why is None:
        return
    store.probe()
    trace = store.trace(trace_id)
    read = Reader(settings.for_experiment(str(name))).read(trace)
    if (turn := read if isinstance(read, Turn) else read.partial) is None:
        raise BadInput(f"Trace {trace_id} can no longer be read: check the paths in the settings.")
    subject, aware = identified(masker, subjects[0], trace, turn), masker.for_turn(turn)
    said = [
        replace(each, rationale=aware.text(each.rationale), source_id=marks.stored_id(masker, each.source_id))
        for each in trace.info.assessments
        if each.rationale and each.valid
    ]
    with db.write() as connection:
        if (standing := marks.standing(connection, subject)) == Standing.ERASED:
            raise erased
        text = turns.to_row(turn if standing == Standing.CLEAR else without_history(turn), masker)
        turns.save(connection, trace_id, text)
        connection.execute(scoring.turns.update().filter_by(trace_id=trace_id).values(read_at=time.time()))
        if standing == Standing.CLEAR:  # else they may quote the history
            _restore_verdicts(connection, trace_id, said)
        _restore_thumbs(connection, subject, [each for each in said if each.name == "user_feedback"])


def _restore_verdicts(connection: sa.Connection, trace_id: str, said: list[Assessment]) -> None:
    for each in said:
        same = {"scorer": each.name, "version": each.metadata.get(_VERDICT_MARK, ""), "reason": EXPIRED}
        connection.execute(
            verdicts.update().filter_by(trace_id=trace_id, **same).values(reason=each.rationale)
        )


def _restore_thumbs(connection: sa.Connection, subject: Subject, said: list[Assessment]) -> None:
    """A forgotten user's thumb is stored under a pseudonym, which no assessment has."""
    connection.execute(rated_answers.update().filter_by(trace_id=subject.id).values(read_at=time.time()))
    for each in sorted(said, key=lambda each: -(each.updated_ms or 0)):
        user = "anonymous" if each.source_id in ("default", "") else each.source_id
        for table in (feedback, thumbs):
            expired = table.update().filter_by(trace_id=subject.id, user=user, reason=EXPIRED)
            connection.execute(expired.values(reason=each.rationale))
