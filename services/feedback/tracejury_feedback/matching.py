"""Handles the news about one trace or conversation: match, count, and last mirror to MLflow."""

import math
import time
import uuid
from collections.abc import Callable
from functools import cache, partial

import sqlalchemy as sa

from tracejury.days import today
from tracejury.db.tables.feedback import feedback, rated_answers
from tracejury.errors import BadInput
from tracejury.messaging import work
from tracejury.messaging.events import FeedbackReceived
from tracejury.messaging.work import Job
from tracejury.service.runtime import Runtime
from tracejury.tracking.store import MlflowRefused, MlflowUnavailable, NotInMlflow
from tracejury_feedback.conversations import answers_in
from tracejury_feedback.counting import Reading, settle
from tracejury_feedback.numbering import Answer, NotFound, pick
from tracejury_feedback.statements import Match

_LONGEST_PAUSE = 3600
OUTAGE_PAUSE = 2


def _about(event: FeedbackReceived) -> sa.ColumnElement[bool]:
    in_conversation = feedback.c.trace_id.is_(None) & (feedback.c.conversation_id == event.conversation_id)
    return feedback.c.trace_id == event.trace_id if event.trace_id else in_conversation


def waiting_for(event: FeedbackReceived) -> sa.ColumnElement[bool]:
    return _about(event) & (feedback.c.state == Match.WAITING)


def _pause(given_at: float) -> float:
    """Most traces are seconds behind their thumb; one that is hours behind may never come."""
    return min(max((time.time() - given_at) / 4, 1), _LONGEST_PAUSE)


class Matcher:
    def __init__(self, runtime: Runtime) -> None:
        self._runtime, self._db, self._store = runtime, runtime.db, runtime.store
        self._next_turn: dict[str, float] = {}  # by the event's key

    def work_on(self, job: Job[FeedbackReceived]) -> None:
        """Hands the job back before it raises MlflowUnavailable, since another process's server may be up."""
        event = job.event
        try:
            if event.trace_id:
                self._match_trace(event, event.trace_id)
            else:
                self.match_conversation(event)
        except MlflowUnavailable:
            with self._db.write() as connection:
                job.postpone(connection, OUTAGE_PAUSE)
                self._note_search(connection, event)
            raise
        with self._db.write() as connection:
            self._note_search(connection, event)
            self._finish_or_wait(connection, job)

    def search_after_others(self) -> None:
        """Looks on this process's MLflow server for the thumbs that another server was asked about.

        What that one lacks says nothing of ours, so neither its pause nor its giving up holds here.
        """
        said, day = feedback.c, today(self._runtime.settings.zone)
        given_up_by_0_1_0 = said.searched_on.is_(None) & (said.state == Match.GIVEN_UP)
        query = sa.select(said.trace_id, said.conversation_id, said.given_at, said.state).where(
            said.state.in_([Match.WAITING, Match.GIVEN_UP]),
            (said.searched_on != self._store.address) | given_up_by_0_1_0,
        )
        with self._db.read() as connection:
            rows = connection.execute(query.order_by(said.given_at.desc())).all()
        for row in rows:
            conversation = None if row.trace_id else row.conversation_id
            event = FeedbackReceived(day=day, trace_id=row.trace_id, conversation_id=conversation)
            if self._next_turn.get(event.key, 0) > time.monotonic():
                continue
            self._store.probe()
            with self._db.write() as connection:
                work.add(connection, [event])  # which ends the pause
                connection.execute(
                    feedback.update()
                    .where(_about(event), said.state == Match.GIVEN_UP)
                    .values(state=Match.WAITING)
                )
                job = work.claim(connection, event, uuid.uuid4().hex)
            if job:
                self.work_on(job)
                pause = math.inf if row.state == Match.GIVEN_UP else _pause(row.given_at)
                self._next_turn[event.key] = time.monotonic() + pause

    def _note_search(self, connection: sa.Connection, event: FeedbackReceived) -> None:
        connection.execute(
            feedback.update().where(waiting_for(event)).values(searched_on=self._store.address)
        )

    def match_conversation(self, event: FeedbackReceived) -> None:
        """Gives its thumbs their trace ids."""
        with self._db.read() as connection:
            waiting = connection.execute(feedback.select().where(waiting_for(event))).all()
        answers: Callable[[str | None], list[Answer]] = cache(
            partial(answers_in, self._runtime, str(event.conversation_id))
        )
        found, causes = {}, {}
        for row in waiting:
            try:
                found[row.id] = pick(answers(row.experiment), row.turn, row.given_at)
            except (NotFound, BadInput, MlflowRefused) as problem:
                causes[row.id] = self._runtime.masker.text(str(problem))
        with self._db.write() as connection:
            for row in sorted(waiting, key=lambda row: row.id):
                same = feedback.update().where(feedback.c.id == row.id, waiting_for(event))
                connection.execute(same.values(trace_id=found.get(row.id), cause=causes.get(row.id)))
            # From here on it is a thumb by trace id, so one handler at a time writes each trace's mirror.
            about = sorted(set(found.values()))
            work.add(connection, [FeedbackReceived(day=event.day, trace_id=each) for each in about])

    def set_aside(self, connection: sa.Connection, event: FeedbackReceived, cause: str) -> None:
        given_up = {"state": Match.GIVEN_UP, "cause": self._runtime.masker.text(cause)}
        self._note_search(connection, event)
        # A thumb that counts already lacks only its mirror. This makes the next scan ask for that again.
        connection.execute(rated_answers.update().filter_by(trace_id=event.trace_id).values(fingerprint=None))
        connection.execute(feedback.update().where(waiting_for(event)).values(given_up))

    def _match_trace(self, event: FeedbackReceived, trace_id: str) -> None:
        asked_at = time.time()
        try:
            info = self._store.info(trace_id)
        except MlflowRefused as refusal:
            cause = "MLflow has no such trace" if isinstance(refusal, NotInMlflow) else str(refusal)
            with self._db.write() as connection:
                connection.execute(feedback.update().where(waiting_for(event)).values(cause=cause))
                # If another server has the trace, the next scan there sees to the mirror.
                connection.execute(
                    rated_answers.update().filter_by(trace_id=trace_id).values(fingerprint=None)
                )
            return
        reading = Reading.of(info, asked_at, self._runtime)
        with self._db.write() as connection:
            changes = settle(connection, reading)
        # A write whose reply is lost fails the job. The next attempt sees it on the trace, and ends.
        for assessment_id in changes.delete:
            self._store.delete_assessment(trace_id, assessment_id)
        for assessment in changes.add:
            self._store.add_assessment(trace_id, assessment)

    def _finish_or_wait(self, connection: sa.Connection, job: Job[FeedbackReceived]) -> None:
        now, waiting = time.time(), waiting_for(job.event)
        youngest = connection.scalar(sa.select(sa.func.max(feedback.c.given_at)).where(waiting))
        oldest_allowed = now - self._runtime.settings.feedback_wait_days * 24 * 3600
        if youngest is not None:
            expired = feedback.update().where(waiting, feedback.c.given_at < oldest_allowed)
            connection.execute(expired.values(state=Match.GIVEN_UP))
        if youngest is None or youngest < oldest_allowed:
            job.finish(connection)
        else:
            job.postpone(connection, _pause(youngest))
