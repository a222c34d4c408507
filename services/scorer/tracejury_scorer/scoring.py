"""Handles one queued trace: read it, score what is owed, commit."""

import asyncio
import time
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache, lru_cache, partial
from typing import Any

import sqlalchemy as sa
import structlog

from tracejury.db.queries import queueing, turns, verdicts
from tracejury.db.queries.calibration import adopted_examples
from tracejury.db.queries.verdicts import Stamp
from tracejury.db.states import Reason, Redo, State, Traffic
from tracejury.db.tables.scoring import experiments, runs, traces
from tracejury.formats import NoTurn, Reader
from tracejury.judge import JudgeUnavailable
from tracejury.messaging.events import TraceQueued
from tracejury.messaging.work import Job
from tracejury.scorers.examples import Example
from tracejury.scorers.metrics.measure import measure
from tracejury.scorers.prices import read_prices
from tracejury.scorers.running import score_turn
from tracejury.scorers.selection import Selection, select_scorers
from tracejury.service.runtime import Runtime
from tracejury.settings import Settings
from tracejury.tags import tags_of
from tracejury.threads import in_thread
from tracejury.tracking.store import MlflowRefused, NotInMlflow, SpansMissing
from tracejury.tracking.trace import GOLDEN_TAG, RECHECK_SECONDS, Trace
from tracejury.turn import Turn
from tracejury_scorer import crashed
from tracejury_scorer.crashed import Crashed
from tracejury_scorer.downloads import Downloader
from tracejury_scorer.forgotten import Guard
from tracejury_scorer.golden_turns import call_of, golden_turn
from tracejury_scorer.judge import open_judge
from tracejury_scorer.outcome import Outcome, after_scoring
from tracejury_scorer.prices import PinnedPrices
from tracejury_scorer.room import Place, Room

_GOLDEN_TRIES = 3  # somebody waits for a golden run, so it gives late spans seconds and not half an hour
_Read = tuple[Turn | Crashed, dict[str, Any], dict[str, str] | None]  # with the trace's facts and tags


@dataclass(frozen=True)
class Order:
    """What the record says of a queued trace."""

    row: sa.Row[Any]  # the trace's columns, its run's rules and experiment, and its order's redo and time
    stamps: dict[str, Stamp]
    call: sa.Row[Any] | None  # of golden traffic: the request that it answers
    examples: dict[str, list[Example]]  # read for each trace, so that an adoption needs no restart


def load_order(connection: sa.Connection, trace_id: str) -> Order:
    row = connection.execute(_order_row(), {"id": trace_id}).one()
    call = call_of(connection, trace_id) if row.traffic == Traffic.GOLDEN else None
    stamps = verdicts.stamps(connection, traces.c.id == trace_id)[trace_id] if row.has_verdicts else {}
    return Order(row, stamps, call, adopted_examples(connection, row.owner))


@cache
def _order_row() -> sa.Executable:
    order = runs.alias()
    of_run = (
        order.c.redo,
        order.c.created_at,
        runs.c.rules,
        experiments.c.name,
        experiments.c.id.label("owner"),
        verdicts.STORED.label("has_verdicts"),
    )
    joined = traces.join(runs).join(experiments, experiments.c.id == runs.c.experiment_id)
    joined = joined.join(order, order.c.id == queueing.ORDER_ID)
    return sa.select(traces, *of_run).select_from(joined).where(traces.c.id == sa.bindparam("id"))


class Tools:
    """What one experiment's settings call for."""

    def __init__(self, settings: Settings, runtime: Runtime) -> None:
        self.settings, self.reader = settings, Reader(settings)
        self.prices = PinnedPrices(runtime.db, read_prices(settings.prices_file))
        self.judge = open_judge(settings, runtime.db)
        self.judge_is_down = False  # as the last trace found it
        self.selection = lru_cache(maxsize=16)(partial(select_scorers, settings))
        self.selection(())  # wrong scorer settings stop the start, not each trace

    def too_large(self, size_bytes: int | None) -> Outcome | None:
        limit = self.settings.max_trace_mb
        if (size_bytes or 0) <= limit * 1e6:
            return None
        detail = f"The trace has {(size_bytes or 0) / 1e6:.1f} MB; the limit (max_trace_mb) is {limit} MB."
        return Outcome(State.FAILED, Reason.TOO_LARGE, detail)


class Scoring:
    def __init__(self, runtime: Runtime) -> None:
        settings = runtime.settings
        self._runtime, self._quiet_seconds = runtime, runtime.patience.quiet_seconds
        self._by_settings = {id(each): Tools(each, runtime) for each in settings.variations}
        self._downloader = Downloader(runtime.store, settings.fetch_parallel)
        self._fetching = asyncio.Semaphore(settings.fetch_parallel)
        self.judging = asyncio.Semaphore(settings.judged_at_once)
        self._room = Room()

    async def handle(self, job: Job[TraceQueued]) -> None:
        order = await self._runtime.db.reading(load_order, job.event.trace_id)
        structlog.contextvars.bind_contextvars(run_id=order.row.run_id)
        guard = Guard(self._runtime, order.row)
        async with self._room.place(order.row.experiment_id, order.row.size_bytes) as place:
            async with self._fetching:
                read = await self._fetch(order, job.attempts, guard, place)
            outcome = read if isinstance(read, Outcome) else await self._score(order, *read)
            await guard.commit(job, outcome)

    def warm_up(self) -> None:
        """Importing litellm takes seconds, which the first traces need not wait for."""
        for judge in filter(None, (each.judge for each in self._by_settings.values())):
            with suppress(JudgeUnavailable):  # the traces will say so
                judge.model()

    def judge_is_down(self, experiment: str) -> bool:
        return self.tools(experiment).judge_is_down

    async def _fetch(self, order: Order, attempt: int, guard: Guard, place: Place) -> _Read | Outcome:
        """The turn and facts to keep about its trace, or why there is none. The spans go no further."""
        row = order.row
        if refusal := self.tools(row.name).too_large(row.size_bytes):
            return refusal
        try:
            trace = await self._downloader.get(row.experiment_id, row.id, place.size_bytes)
        except NotInMlflow:
            return Outcome(State.SKIPPED, Reason.DELETED, "MLflow no longer has this trace.")
        except SpansMissing:
            if order.call or time.time() - row.first_seen_at >= self._quiet_seconds:
                raise
            return _unfinished(row.first_seen_at)
        if order.call and trace.lacks_spans and attempt < _GOLDEN_TRIES:
            raise MlflowRefused(f"Some spans of trace {row.id} have not arrived yet.")
        self._room.measured(place, trace.info.size_bytes or await in_thread(lambda: trace.size_bytes))
        if refusal := self.tools(row.name).too_large(place.size_bytes):
            return refusal
        return await in_thread(self._read, trace, row, order.call, guard)

    def _read(
        self, trace: Trace, row: sa.Row[Any], call: sa.Row[Any] | None, guard: Guard
    ) -> _Read | Outcome:
        tools = self.tools(row.name)
        if GOLDEN_TAG in trace.info.tags and row.traffic == Traffic.PRODUCTION:
            return Outcome(State.SKIPPED, Reason.GOLDEN)
        facts = {"source_state": trace.info.state, "reader_version": tools.reader.version}
        if (turn := guard.screen(trace, tools.reader.read(trace))) is None:
            return Outcome(State.SKIPPED, Reason.FORGOTTEN)
        if call:  # the agent has answered, so there is no end to wait for
            return golden_turn(self._runtime.store, call, trace, turn), facts, None
        lacks_its_end = trace.info.in_progress or trace.lacks_spans
        if lacks_its_end and _silent_seconds(trace, turn, row.first_seen_at) < self._quiet_seconds:
            return replace(_unfinished(row.first_seen_at), facts=facts)
        masker = self._runtime.masker
        if not isinstance(turn, NoTurn):
            return turn, facts, tags_of(trace.info, masker, turn)
        tags = tags_of(trace.info, masker, turn.partial)
        detail = masker.for_turn(turn.partial).text(turn.detail)
        skip = Outcome(State.SKIPPED, turn.reason, detail, facts=facts, tags=tags)
        if trace.info.in_progress:
            skip = replace(skip, reason=Reason.NEVER_FINISHED, detail="It never ended, and has no answer.")
        if turn.partial and turn.crash:
            return Crashed.of(turn.partial, turn.crash, skip, masker), facts, tags
        return skip

    async def _score(
        self, order: Order, read: Turn | Crashed, facts: dict[str, Any], tags: dict[str, str] | None
    ) -> Outcome:
        row, masker, tools = order.row, self._runtime.masker, self.tools(order.row.name)
        selection = self.selection(order)
        # Verdicts on a trace that read differently then are about other text.
        stamps = order.stamps if all(getattr(row, name) == value for name, value in facts.items()) else {}
        grader = order.call.expectations.get("grader") if order.call else None
        wanted = selection.versions(row.id, golden=bool(order.call), grader=grader)
        if isinstance(read, Crashed):
            wanted = {name: version for name, version in wanted.items() if name in crashed.SCORERS}
        names = verdicts.owed(wanted, stamps, Redo(row.redo), row.created_at)
        fresh_since = row.created_at if row.redo == Redo.ALL else None
        prices = await tools.prices.for_trace(row, scored_before=bool(order.stamps))
        current = await self._runtime.db.reading(verdicts.current, row.id) if order.stamps else []
        stored = [each for each in current if each.scorer in stamps]
        turn = prices.with_cost(read.turn if isinstance(read, Crashed) else read)
        async with self.judging:
            turn_scores = await score_turn(
                turn, selection, names, masker, tools.judge, run_id=row.run_id, fresh_since=fresh_since
            )
        if not isinstance(read, Crashed):
            tools.judge_is_down = turn_scores.outage is not None
        text, metrics = await in_thread(
            lambda: (
                turns.to_row(turn, masker),
                measure(turn_scores.figures, stored + turn_scores.scores, prices, masker),
            )
        )
        place = {"conversation_id": text["context"].get("conversation_id"), "turn_number": turn.number}
        outcome = after_scoring(turn_scores, stamps, row.errored_rounds, {**facts, **place}, text)
        withheld = [name for name, version in wanted.items() if version is None]
        retracted = list(order.stamps.keys() - stamps)
        conversation_id = None if order.call else place["conversation_id"]
        of_whole = selection.conversation_versions(conversation_id) if conversation_id else {}
        if of_whole:
            outcome = replace(outcome, quiet_seconds=tools.settings.conversation_quiet_minutes * 60)
        if row.redo == Redo.ALL:  # of scorers that are switched off, or no longer sample it
            retracted += [
                each.scorer for each in current if each.conversation and each.scorer not in of_whole
            ]
        outcome = replace(outcome, metrics=metrics, withheld=withheld, retracted=retracted, tags=tags)
        return read.outcome(outcome) if isinstance(read, Crashed) else outcome

    def selection(self, order: Order) -> Selection:
        return (
            self.tools(order.row.name).selection(tuple(order.row.rules or ())).with_examples(order.examples)
        )

    def tools(self, experiment: str) -> Tools:
        return self._by_settings[id(self._runtime.settings.for_experiment(experiment))]


def _unfinished(first_seen_at: float) -> Outcome:
    """The pauses double, because a trace that was listed just now may be seconds ahead of its spans."""
    now = time.time()
    pause = min(max(now - first_seen_at, 5), RECHECK_SECONDS)
    return Outcome(State.PENDING, Reason.IN_PROGRESS, retry_at=now + pause)


def _silent_seconds(trace: Trace, turn: Turn | NoTurn, first_seen_at: float) -> float:
    """Since the last sign of a trace that still runs, or lacks spans."""
    last_sign = max((span.end_ns or span.start_ns for span in trace.spans), default=0) / 1e9
    if isinstance(turn, NoTurn):
        last_sign = max(last_sign, first_seen_at)  # old spans can mean a slow export, not a dead agent
    return time.time() - last_sign
