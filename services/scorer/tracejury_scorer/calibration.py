"""Replays a proposed example: the judge rules on the other reviewed turns, without it and with it."""

import asyncio
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache, partial
from typing import Any

import sqlalchemy as sa

from tracejury.db.queries import conversations, turns
from tracejury.db.queries.calibration import ExampleState, Replay, Trial, adopted_examples
from tracejury.db.tables.calibration import judge_examples
from tracejury.db.tables.reviews import human_verdicts
from tracejury.db.tables.scoring import runs, traces
from tracejury.erasure import marks
from tracejury.erasure.erasing import drop_replies
from tracejury.errors import TracejuryError
from tracejury.messaging.events import ExampleProposed
from tracejury.messaging.work import Filter, Job
from tracejury.scorers.base import Inquiry
from tracejury.scorers.examples import Example, evidence_of
from tracejury.scorers.running import score_turn
from tracejury.scorers.selection import Selection, select_scorers
from tracejury.service.app import Service
from tracejury.service.runtime import Runtime
from tracejury.settings import Settings
from tracejury.threads import in_thread
from tracejury.turn import Turn
from tracejury.verdict import Score, Status
from tracejury_scorer.judge import open_judge

MOST_TURNS = 200  # the most recently reviewed; each costs up to two requests


class _CannotReplay(TracejuryError):
    pass


@dataclass(frozen=True)
class _Reviewed:
    trace_id: str
    turn: Turn
    rules: tuple[str, ...] | None  # those that it was scored by
    passed: bool


@dataclass(frozen=True)
class _Material:
    proposal: sa.Row[Any]
    own: _Reviewed | None
    others: list[_Reviewed]
    reviewed: int  # the other turns, usable or not
    adopted: list[Example]


@dataclass(frozen=True)
class _ExamplesFrom:
    traces: Filter

    def __call__(self, key: sa.ColumnElement[str]) -> sa.ColumnElement[bool]:
        return key.in_(
            sa.select(sa.cast(judge_examples.c.id, sa.Text)).where(self.traces(judge_examples.c.trace_id))
        )


def subscribe_to_examples(service: Service, of_traces: Callable[[], Filter]) -> None:
    runtime, db = service.runtime, service.runtime.db

    def set_aside(connection: sa.Connection, event: ExampleProposed, cause: str) -> None:
        _conclude(connection, event, state=ExampleState.FAILED, cause=runtime.masker.text(cause))

    @service.subscriber(
        "calibration", ExampleProposed, slots=1, takes=lambda: _ExamplesFrom(of_traces()), set_aside=set_aside
    )
    async def replay(job: Job[ExampleProposed]) -> None:
        erased_at = await db.reading(marks.latest)
        material = await db.reading(_gather, job.event.example_id)
        settings = await in_thread(runtime.experiments.settings_of, material.proposal.experiment_id)
        try:
            outcome = await _Replayer(runtime, settings).replay(material)
        except _CannotReplay as problem:  # somebody is watching, so it is said at once and not waited out
            outcome = {"state": ExampleState.FAILED, "cause": runtime.masker.text(str(problem))}

        def commit(connection: sa.Connection) -> None:
            if marks.latest(connection) != erased_at:  # the judge may have been shown it all the same
                drop_replies(connection, material.proposal.proposed_at)
            if job.finish(connection):
                _conclude(connection, job.event, **outcome)

        await db.writing(commit)


class _Replayer:
    def __init__(self, runtime: Runtime, settings: Settings) -> None:
        self._runtime, self._settings = runtime, settings
        self._judge = open_judge(settings, runtime.db)
        self._judging = asyncio.Semaphore(settings.judge_parallel)
        self._selection = lru_cache(maxsize=16)(partial(select_scorers, settings))

    async def replay(self, material: _Material) -> dict[str, Any]:
        proposal, own, name = material.proposal, material.own, material.proposal.scorer
        if not self._judge:
            raise _CannotReplay("No judge is configured for the scorer service: set TRACEJURY_JUDGE_MODEL.")
        if own is None:
            raise _CannotReplay("The text of this turn is no longer kept.")
        selection = await in_thread(self._selection, own.rules)
        inquiry = selection.scorers[name].score(own.turn) if name in selection.scorers else None
        if not isinstance(inquiry, Inquiry):
            raise _CannotReplay(f"{name} is switched off, or no longer asks a judge about this turn.")
        evidence = await in_thread(evidence_of, inquiry, self._runtime.masker, self._settings.language)
        example = Example(proposal.id, proposal.trace_id, proposal.passed, proposal.note, evidence)
        before, after = {name: material.adopted}, {name: sorted([*material.adopted, example])}

        async def trial(each: _Reviewed) -> Trial | None:
            scorers = self._selection(each.rules)
            async with self._judging:
                old = await self._score(scorers.with_examples(before), name, each.turn)
                new = await self._score(scorers.with_examples(after), name, each.turn)
            if {old.verdict.status, new.verdict.status} & {None, Status.ERRORED}:
                return None
            people = Status.PASSED if each.passed else Status.FAILED
            return Trial(
                trace_id=each.trace_id, people=people, before=old.verdict.status, after=new.verdict.status
            )

        tasks = [asyncio.create_task(trial(each)) for each in material.others]
        try:
            trials = [each for each in await asyncio.gather(*tasks) if each]
        finally:
            for task in tasks:
                task.cancel()
        if material.others and not trials:
            raise _CannotReplay(
                "The judge gave no verdict on any of the reviewed turns: run `tracejury doctor`."
            )
        old, new = (selection.with_examples(each).version[name] for each in (before, after))
        replay = Replay(
            beside=[each.id for each in material.adopted],
            version_before=old,
            version_after=new,
            trials=trials,
            left_out=material.reviewed - len(trials),
        )
        return {
            "state": ExampleState.REPLAYED,
            "evidence": evidence,
            "replay": replay.model_dump(mode="json"),
        }

    async def _score(self, selection: Selection, name: str, turn: Turn) -> Score:
        turn_scores = await score_turn(turn, selection, [name], self._runtime.masker, self._judge)
        if turn_scores.outage:
            raise _CannotReplay(str(turn_scores.outage))
        return turn_scores.scores[0]


def _gather(connection: sa.Connection, example_id: int) -> _Material:
    found = sa.select(judge_examples, traces.c.experiment_id).where(traces.c.id == judge_examples.c.trace_id)
    proposal = connection.execute(found.where(judge_examples.c.id == example_id)).one()
    adopted = adopted_examples(connection, proposal.experiment_id).get(proposal.scorer, [])
    # A judge that is shown the answer to a turn proves nothing on it, nor on a copy of it.
    taught = {proposal.trace_id, *(each.trace_id for each in adopted)}
    given = {(turn.question, turn.answer) for each in taught if (turn := turns.load(connection, each))}
    votes: dict[str, int] = defaultdict(int)
    said = human_verdicts.c
    for trace_id, passed in connection.execute(
        sa.select(said.trace_id, said.passed)
        .where(said.scorer == proposal.scorer, said.trace_id.not_in(taught))
        .where(traces.c.id == said.trace_id, traces.c.experiment_id == proposal.experiment_id)
        .order_by(said.given_at.desc())
    ):
        votes[trace_id] += 1 if passed else -1
    latest = list(votes)[:MOST_TURNS]
    loaded = (_load(connection, each, proposal.scorer, votes[each] > 0) for each in latest if votes[each])
    others = [each for each in loaded if each and (each.turn.question, each.turn.answer) not in given]
    return _Material(
        proposal,
        _load(connection, proposal.trace_id, proposal.scorer, proposal.passed),
        others,
        len(latest),
        adopted,
    )


def _load(connection: sa.Connection, trace_id: str, scorer: str, passed: bool) -> _Reviewed | None:
    turn = conversations.as_judged(connection, trace_id, scorer)
    rules = connection.scalar(sa.select(runs.c.rules).join(traces).where(traces.c.id == trace_id))
    return _Reviewed(trace_id, turn, None if rules is None else tuple(rules), passed) if turn else None


def _conclude(connection: sa.Connection, event: ExampleProposed, **values: Any) -> None:
    waiting = (judge_examples.c.id == event.example_id) & (judge_examples.c.state == ExampleState.REPLAYING)
    connection.execute(judge_examples.update().where(waiting).values(values))
