"""Gives every answer a trace, the agent's own if it has one, and queues that for the scorers."""

import time
from dataclasses import fields
from typing import Any

import sqlalchemy as sa

from tracejury.days import day_of
from tracejury.db.queries import experiments, queueing
from tracejury.db.states import Reason, State, Traffic
from tracejury.db.tables.attempts import agent_calls, attempts
from tracejury.db.tables.scoring import runs, traces
from tracejury.formats.chat.message import label
from tracejury.messaging import work
from tracejury.messaging.events import TraceQueued
from tracejury.messaging.work import Priority
from tracejury.service.runtime import Runtime
from tracejury.tracking.layout import recorded_turn
from tracejury.tracking.recording import record_turn
from tracejury.tracking.trace import GOLDEN_TAG, Experiment, Span, TraceInfo
from tracejury.turn import Turn
from tracejury_runner.agent_traces import TraceFinder, propagated_id
from tracejury_runner.agents.base import parent_span_id
from tracejury_runner.matching import Call

EXPECTED_PATIENCE = 5  # times agent_trace_wait, when the agent named the trace or has traced other calls


class AnswerQueuer:
    """Pairs one run's answers with traces, and queues those. Every method blocks."""

    def __init__(self, runtime: Runtime, experiment: Experiment, run_id: str) -> None:
        self._runtime, self._experiment, self._run_id = runtime, experiment, run_id
        self._finder = TraceFinder(runtime.store, experiment.id, run_id, self._answer_of)
        self._experiments = {experiment.id: experiment}

    def queue_ready(self, all_asked: bool) -> int:
        """Queues the answers whose trace has come or is overdue. Returns how many still wait."""
        calls = self._calls()
        if not (waiting := [call for call in calls if call.waiting]):
            return 0
        guessable = {call.id for call in waiting if self._has_waited(call, bool(call.named_trace_id))}
        found = self._find(waiting, calls, guessable)
        it_traces = bool(found) or any(call.agent_trace_id for call in calls)
        overdue = {c.id for c in waiting if c.id in guessable and self._has_waited(c, it_traces)}
        if not all_asked or len(guessable) < len(waiting):  # the traces of later calls may settle the doubt
            overdue -= self._finder.in_doubt
        return sum(not self._queue_if_ready(c, found.get(c.id, []), c.id in overdue) for c in waiting)

    def tag_late_traces(self) -> None:
        """Tags what was exported too late, and the traces of calls that failed or were cut off."""
        calls = self._calls()
        if lacking := [call for call in calls if not call.agent_trace_id]:
            self._find(lacking, calls, {call.id for call in lacking})

    def _has_waited(self, call: Call, expected: bool) -> bool:
        patience = self._runtime.settings.agent_trace_wait * (EXPECTED_PATIENCE if expected else 1)
        return time.time() >= (call.ended_ms or call.started_ms) / 1000 + patience

    def _queue_if_ready(self, call: Call, infos: list[TraceInfo], overdue: bool) -> bool:
        """Queues one answer. False while the agent's trace may still come, or grow."""
        if overdue and not infos and (elsewhere := self._finder.look_up(call, propagated_id(call))):
            infos = [elsewhere]
            self._mark_golden(call, infos)
        # With one trace for each model call, the last has seen the most.
        info = max(infos, key=lambda h: (h.id == call.named_trace_id, h.started_ms), default=None)
        whole = info and (not info.in_progress or self._add_root(call, info))
        if not (whole or overdue):
            return False
        return bool(info and self._queue(call, info)) or self._queue(call, self._record(call))

    def _calls(self) -> list[Call]:
        ended = sa.select(attempts.c.conversation_id).where(attempts.c.result_run_id == self._run_id)
        answered = agent_calls.c.turn.is_not(None) | agent_calls.c.turn_trace_id.is_not(None)
        waits = answered & agent_calls.c.scored_trace_id.is_(None) & agent_calls.c.conversation_id.in_(ended)
        stored = (agent_calls.c[each.name] for each in fields(Call) if each.name != "waiting")
        query = sa.select(*stored, waits.label("waiting")).where(agent_calls.c.result_run_id == self._run_id)
        with self._runtime.db.read() as connection:
            rows = connection.execute(query.order_by(agent_calls.c.started_ms))
            return [Call(**row._asdict()) for row in rows]

    def _find(self, wanted: list[Call], calls: list[Call], guessable: set[str]) -> dict[str, list[TraceInfo]]:
        found = self._finder.find(wanted, calls, guessable)
        for call in calls:
            if call.id in found:
                self._mark_golden(call, found[call.id])
        return found

    def _mark_golden(self, call: Call, infos: list[TraceInfo]) -> None:
        """Makes these traces golden traffic, even if a fetch got there first."""
        for info in infos:
            # One that we marked earlier may since have been returned to production by a person.
            if info.id == call.agent_trace_id or (call.agent_trace_id and GOLDEN_TAG in info.tags):
                continue
            self._finder.tag(info)
            home = self._experiment_of(info)
            with self._runtime.db.write() as connection:
                self._store_as_golden(connection, home, info)
                this = agent_calls.c.id == call.id
                connection.execute(agent_calls.update().where(this).values(agent_trace_id=info.id))

    def _add_root(self, call: Call, info: TraceInfo) -> bool:
        """Completes a trace that continues our traceparent: its root span is ours to add."""
        store, root_id = self._runtime.store, parent_span_id(call.id)
        if info.id != propagated_id(call) or not info.experiment_id:
            return False
        # The agent's top span ends last, so the others have been sent before it.
        if all(span.parent_id != root_id for span in store.trace(info.id).spans):
            return False
        root = Span(
            root_id, None, "golden call", call.started_ms * 1_000_000, (call.ended_ms or 0) * 1_000_000
        )
        store.log_spans(info.experiment_id, {info.id: [root]})
        return True

    def _record(self, call: Call) -> TraceInfo:
        """Records the answer as a trace, under the id that we propagated so that late spans join it."""
        trace_id = call.turn_trace_id or self._runtime.store.stored_id(
            self._experiment.id, propagated_id(call)
        )
        if not call.turn_trace_id:
            turn, tags = Turn.model_validate(self._kept(call)), {GOLDEN_TAG: self._run_id}
            record_turn(self._runtime.store, self._experiment.id, trace_id, turn, call.started_ms, tags)
        return TraceInfo(trace_id, self._experiment.id, call.started_ms, "OK")

    def _kept(self, call: Call) -> Any:
        with self._runtime.db.read() as connection:
            return connection.scalar(sa.select(agent_calls.c.turn).where(agent_calls.c.id == call.id))

    def _answer_of(self, call: Call) -> str | None:
        if call.turn_trace_id and (turn := recorded_turn(self._runtime.store.trace(call.turn_trace_id))):
            return turn.answer
        return label(self._kept(call), "answer")

    def _queue(self, call: Call, info: TraceInfo) -> bool:
        """Queues the trace. False if it stands for another answer, as one of a whole conversation does."""
        home, day = self._experiment_of(info), day_of(info.started_ms, self._runtime.settings.zone)
        with self._runtime.db.write() as connection:
            self._store_as_golden(connection, home, info)
            if connection.scalar(sa.select(agent_calls.c.id).where(agent_calls.c.scored_trace_id == info.id)):
                return False
            work.add(connection, [TraceQueued(day=day, trace_id=info.id)], Priority.URGENT)
            queued = {**queueing.QUEUED, "run_id": self._run_id}
            connection.execute(traces.update().where(traces.c.id == info.id).values(queued))
            this = agent_calls.c.id == call.id
            connection.execute(agent_calls.update().where(this).values(scored_trace_id=info.id))
            connection.execute(
                runs.update().where(runs.c.id == self._run_id).values(queued=runs.c.queued + 1)
            )
        return True

    def _store_as_golden(self, connection: sa.Connection, home: Experiment, info: TraceInfo) -> None:
        experiments.remember(connection, home)  # takes turns with fetches
        day = day_of(info.started_ms, self._runtime.settings.zone)
        queueing.add_traces(connection, home.id, day, [(info, State.SKIPPED, Reason.GOLDEN)])
        if connection.scalar(sa.select(traces.c.traffic).where(traces.c.id == info.id)) == Traffic.PRODUCTION:
            queueing.mark_golden(connection, info.id, day)

    def _experiment_of(self, info: TraceInfo) -> Experiment:
        experiment_id = info.experiment_id or self._experiment.id
        if experiment_id not in self._experiments:
            self._experiments[experiment_id] = self._runtime.store.experiment(experiment_id)
        return self._experiments[experiment_id]
