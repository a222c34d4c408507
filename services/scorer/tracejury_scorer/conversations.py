"""Handles a conversation that has gone quiet: judge what is owed, and commit it on the last turn."""

import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import sqlalchemy as sa

from tracejury.db.queries import conversations, verdicts
from tracejury.db.queries.conversations import Stored
from tracejury.db.queries.verdicts import Stamp
from tracejury.db.states import Redo, State
from tracejury.db.tables.scoring import listings, runs, traces
from tracejury.erasure import erasing, files, marks
from tracejury.erasure.marks import Subject
from tracejury.messaging import work
from tracejury.messaging.events import ConversationPaused, DayUpdated, VerdictsStored
from tracejury.messaging.work import Filter, Job, Priority
from tracejury.scorers.conversations.base import goes_on
from tracejury.scorers.running import score_turn
from tracejury.scorers.selection import Selection
from tracejury.service.runtime import Runtime
from tracejury.threads import in_thread
from tracejury.verdict import Score, Status, Verdict
from tracejury_scorer.outcome import VERDICTS, Outcome, after_scoring
from tracejury_scorer.scoring import Order, Scoring, load_order
from tracejury_scorer.sequels import Sequels


@dataclass(frozen=True)
class AllRead:
    """A filter of conversations' work: it waits while a trace of its run that may be another turn is unread.

    Traces from after it went quiet do not count, so a run that keeps growing holds nothing up.
    """

    traces: Filter

    def __call__(self, key: sa.ColumnElement[str]) -> sa.ColumnElement[bool]:
        own, other, quiet_at = traces.alias(), traces.alias(), key.table.c.due_at
        unlisted = sa.exists().where(own.c.id == key, listings.c.run_id == own.c.run_id)
        unread = sa.exists().where(
            own.c.id == key,
            other.c.run_id == own.c.run_id,
            other.c.state == State.QUEUED,
            (other.c.first_seen_at <= quiet_at) | (other.c.started_ms <= quiet_at * 1000),
            other.c.reader_version.is_(None) | (other.c.conversation_id == own.c.conversation_id),
        )
        return (
            self.traces(key)
            & ~unread.correlate_except(own, other)
            & ~unlisted.correlate_except(own, listings)
        )


@dataclass(frozen=True)
class _Record:
    order: Order  # of the turn that was scored latest
    under_its_id: list[Stored]
    stamps: Mapping[str, Mapping[str, Stamp]]
    erased_at: float | None


def _load(connection: sa.Connection, trace_id: str) -> _Record:
    this, erased_at = traces.c.id == trace_id, marks.latest(connection)
    stamps = verdicts.stamps(connection, conversations.related(this), of_conversations=True)
    return _Record(
        load_order(connection, trace_id), conversations.stored(connection, this), stamps, erased_at
    )


class ConversationScoring:
    def __init__(self, runtime: Runtime, scoring: Scoring) -> None:
        self._runtime, self._scoring, self._sequels = runtime, scoring, Sequels(runtime)

    async def handle(self, job: Job[ConversationPaused]) -> None:
        db, began = self._runtime.db, time.time()
        record = await db.reading(_load, job.event.trace_id)
        outcomes = [await self._judge(record, each, job.event.errored_rounds) for each in record.under_its_id]
        if await db.writing(_commit, job, record, outcomes, began):
            await in_thread(files.empty_log, db)

    def set_aside(self, connection: sa.Connection, event: ConversationPaused, cause: str) -> None:
        """Leaves errored verdicts, so that the conversation is counted as failed and `retry` finds it."""
        record = _load(connection, event.trace_id)
        errored = Verdict(Status.ERRORED, reason=self._runtime.masker.text(cause))
        for each in record.under_its_id:
            selection, names = self._owed(record, each)
            _store(connection, record, each, _all_say(errored, selection, names), Priority.NORMAL)

    def _owed(self, record: _Record, conversation: Stored) -> tuple[Selection, list[str]]:
        row = record.order.row
        selection = self._scoring.selection(record.order)
        in_the_run = any(each.run_id == row.run_id for each in conversation.rows)
        wanted, have = (
            selection.conversation_versions(row.conversation_id),
            conversation.current(record.stamps),
        )
        return selection, verdicts.owed(
            wanted, have, Redo(row.redo) if in_the_run else Redo.MISSING, row.created_at
        )

    async def _judge(self, record: _Record, conversation: Stored, rounds: int) -> Outcome:
        runtime, row = self._runtime, record.order.row
        selection, names = self._owed(record, conversation)
        if not names or not (whole := await runtime.db.reading(conversations.load, conversation)):
            return Outcome(State.SKIPPED)
        if await in_thread(self._sequels.follow, conversation, selection.settings):
            return Outcome(
                State.SCORED, scores=_all_say(goes_on(selection.settings.language), selection, names)
            )
        judge, fresh_since = (
            self._scoring.tools(row.name).judge,
            row.created_at if row.redo == Redo.ALL else None,
        )
        async with self._scoring.judging:
            ruled = await score_turn(
                whole, selection, names, runtime.masker, judge, run_id=row.run_id, fresh_since=fresh_since
            )
        return after_scoring(ruled, conversation.current(record.stamps), rounds, {}, {})


def _all_say(verdict: Verdict, selection: Selection, names: Sequence[str]) -> list[Score]:
    return [Score(name, selection.version[name], selection.scorers[name].kind, verdict) for name in names]


def _commit(
    connection: sa.Connection,
    job: Job[ConversationPaused],
    record: _Record,
    outcomes: list[Outcome],
    began: float,
) -> bool:
    """Says whether text was removed, because something was forgotten while the judge was at work."""
    row = record.order.row
    marks.standing(connection, Subject(row.id, row.experiment_id, row.started_ms))  # waits for an erasure
    conversations.lock(connection, row.conversation_id or "")
    if erased := marks.latest(connection) != record.erased_at:
        erasing.drop_replies(connection, began)
    this = traces.c.id == row.id
    # New turns under a crowded id could overtake this look, which is its last, for ever.
    now = (
        record.under_its_id
        if conversations.crowded(connection, this)
        else conversations.stored(connection, this)
    )
    if erased or [each.hash for each in now] != [each.hash for each in record.under_its_id]:
        job.postpone(connection)
        return erased
    if not job.finish(connection):
        return False
    for conversation, outcome in zip(now, outcomes, strict=True):
        _store(connection, record, conversation, outcome.scores, job.priority)
    if again := next((each for each in outcomes if each.retry_at), None):
        rounds = max(each.facts.get("errored_rounds", 0) for each in outcomes)
        event = job.event.model_copy(update={"errored_rounds": rounds})
        conversations.owe(
            connection, event, job.priority, again.retry_at or 0, f"{again.reason}: {again.detail}"
        )
    work.add(connection, [DayUpdated(day=row.day, experiment_id=row.experiment_id)])
    return False


def _store(
    connection: sa.Connection, record: _Record, conversation: Stored, scores: Sequence[Score], priority: int
) -> None:
    """Every verdict on the conversation as it was before goes, whichever turn and day it is on."""
    if not scores:
        return
    last, now = conversation.last, conversation.hash
    changed = [last]
    for row in conversation.rows:
        stale = [name for name, each in record.stamps.get(row.id, {}).items() if each.conversation != now]
        if stale and verdicts.retract(connection, row.id, stale) and row is not last:
            changed.append(row)
    stamped = [replace(each, conversation=now) for each in scores]
    verdicts.replace(connection, last.id, record.order.row.run_id, stamped)
    for run_id in sorted({row.run_id for row in changed}):  # so that MLflow gets their means anew
        connection.execute(runs.update().where(runs.c.id == run_id).values(revision=runs.c.revision + 1))
    work.add(connection, [VerdictsStored(day=row.day, trace_id=row.id) for row in changed], priority)
    for score in scores:
        VERDICTS.labels(score.scorer, score.verdict.status or "none").inc()
