"""Keeps text that was forgotten from the judge and out of the database, also if that happens mid-way."""

from dataclasses import replace
from typing import Any

import sqlalchemy as sa

from tracejury.db.states import Reason, State
from tracejury.db.tables.metrics import crashes
from tracejury.db.tables.scoring import traces, verdicts
from tracejury.erasure import erasing, files, marks
from tracejury.erasure.marks import Kind, Standing, Subject
from tracejury.erasure.screening import identified, without_history
from tracejury.formats import NoTurn
from tracejury.messaging import work
from tracejury.messaging.events import DayUpdated, TraceQueued
from tracejury.messaging.work import Job
from tracejury.service.runtime import Runtime
from tracejury.threads import in_thread
from tracejury.tracking.trace import Trace
from tracejury.turn import Turn
from tracejury_scorer.outcome import Outcome, commit


class Guard:
    """For one attempt at one trace."""

    def __init__(self, runtime: Runtime, row: sa.Row[Any]) -> None:
        self._runtime, self._row, self._standing = runtime, row, Standing.CLEAR
        self._subject = Subject(row.id, row.experiment_id, row.started_ms, row.user_hash, row.conversation_id)

    def screen(self, trace: Trace, read: Turn | NoTurn) -> Turn | NoTurn | None:
        """None if the trace is forgotten. A later turn of its conversation loses its history. Blocks."""
        masker, turn = self._runtime.masker, read if isinstance(read, Turn) else read.partial
        subject = identified(masker, self._subject, trace, turn)
        with self._runtime.db.read() as connection:
            self._subject, self._standing = subject, marks.standing(connection, subject)
        if self._standing == Standing.FOLLOWS and turn:
            turn = without_history(turn)
            return turn if isinstance(read, Turn) else replace(read, partial=turn)
        return None if self._standing == Standing.ERASED else read

    async def commit(self, job: Job[TraceQueued], outcome: Outcome) -> None:
        """Commits the outcome, unless the trace or its history is forgotten by now."""
        if await self._runtime.db.writing(self._commit, job, outcome):
            await in_thread(files.empty_log, self._runtime.db)

    def _commit(self, connection: sa.Connection, job: Job[TraceQueued], outcome: Outcome) -> bool:
        """Says whether text was removed."""
        settings, subject = self._runtime.settings, self._subject
        now = marks.standing(connection, subject)
        if now != Standing.ERASED and (now == self._standing or not outcome.text):
            facts = {**outcome.facts, "user_hash": subject.user_hash}
            commit(connection, job, self._row.run_id, replace(outcome, facts=facts))
            return False
        erasing.hold_digests(connection)
        erasing.drop_replies(connection, self._row.first_seen_at)
        if now == Standing.FOLLOWS:
            job.postpone(connection)  # to be read again, without its history
        elif job.finish(connection):
            erasing.erase_traces(connection, settings, [subject], Kind.TRACE)
            judged, crashed = (
                sa.exists().where(each.c.trace_id == subject.id) for each in (verdicts, crashes)
            )
            scored = connection.scalar(sa.select(judged & ~crashed))
            state = (State.SCORED, None) if scored else (State.SKIPPED, Reason.FORGOTTEN)
            ended = dict(zip(("state", "reason"), state, strict=True), detail=None, retry_at=None)
            connection.execute(traces.update().where(traces.c.id == subject.id).values(ended))
            work.add(connection, [DayUpdated(day=job.event.day, experiment_id=subject.experiment_id)])
        return True
