"""Proposing, adopting, discarding and withdrawing a judge's examples. A scorer replica replays them."""

import asyncio
import time

import sqlalchemy as sa
from pydantic import BaseModel

from tracejury.db.database import Database
from tracejury.db.queries.calibration import ExampleState, Replay, examples_for_trace
from tracejury.db.tables.calibration import judge_examples
from tracejury.db.tables.reviews import human_verdicts
from tracejury.db.tables.scoring import traces, turns
from tracejury.messaging import work
from tracejury.messaging.events import ExampleProposed
from tracejury_reporter.review.item import Item
from tracejury_reporter.review.refusals import ActionRefused

MOST_EXAMPLES = 8  # for one judge, whose every request carries them
_EXAMPLES = judge_examples.c


class Proposal(BaseModel, frozen=True):
    id: int
    trace_id: str
    question: str | None
    scorer: str
    passed: bool
    note: str | None
    proposed_by: str
    proposed_at: float
    state: ExampleState
    cause: str | None
    replay: Replay | None
    decided_by: str | None  # None on a discarded one: a new replay, verdict or note took its place
    decided_at: float | None
    withdrawn_by: str | None
    withdrawn_at: float | None
    outdated: bool  # its proposer's verdict or note has changed since


def can_propose(item: Item, scorer: str, reviewer: str) -> bool:
    score, opinion = item.verdicts.get(scorer), item.opinion(scorer, reviewer)
    if not (score and score.judge_model and opinion):
        return False
    # A judge that has come round to the reviewer's view has nothing to learn, unless this turn taught it.
    taught = (earlier := item.examples.get(scorer)) is not None and earlier.passed == opinion.passed
    return taught or score.verdict.status != ("passed" if opinion.passed else "failed")


def propose(connection: sa.Connection, item: Item, scorer: str, reviewer: str, again: bool = False) -> int:
    """Takes the place of an earlier proposal of this turn, so that a number names one replay.

    The same proposal is paid for once, unless `again` asks for a new replay of one that has had its own.
    """
    opinion, trace_id = item.opinion(scorer, reviewer), item.entry.trace_id
    if not (opinion and can_propose(item, scorer, reviewer)):
        raise ActionRefused("not_overruled")
    wanted = {"trace_id": trace_id, "scorer": scorer, "passed": opinion.passed, "note": opinion.note}
    for each in _standing(connection, trace_id, scorer):
        same = (each.passed, each.note) == (opinion.passed, opinion.note)
        if same and (each.state == ExampleState.REPLAYING or not again):
            return each.id
        if each.state == ExampleState.ADOPTED:
            raise ActionRefused("already_example", scorer=scorer)
        _change(connection, each.id, state=ExampleState.DISCARDED)
    insert = judge_examples.insert().values(
        **wanted, proposed_by=reviewer, proposed_at=time.time(), state=ExampleState.REPLAYING
    )
    example_id: int = connection.execute(insert.returning(_EXAMPLES.id)).scalar_one()
    work.add(connection, [ExampleProposed(day=item.entry.date, example_id=example_id)])
    return example_id


def replay_again(connection: sa.Connection, item: Item, proposal: Proposal) -> int:
    """Returns the number of the new replay, which may have been asked for already."""
    if proposal.state != ExampleState.DISCARDED:
        return propose(connection, item, proposal.scorer, proposal.proposed_by, again=True)
    if successors := _standing(connection, proposal.trace_id, proposal.scorer):
        return successors[0].id
    raise ActionRefused("example_gone")


def adopt(connection: sa.Connection, example_id: int, reviewer: str) -> None:
    proposal = load_proposal(connection, example_id)
    if proposal.state == ExampleState.ADOPTED:
        return
    if proposal.state == ExampleState.DISCARDED:
        raise ActionRefused("example_gone")
    if proposal.state != ExampleState.REPLAYED or not proposal.replay:
        raise ActionRefused("not_replayed")
    if is_stale(connection, proposal):
        raise ActionRefused("stale_replay")
    if len(proposal.replay.beside) >= MOST_EXAMPLES:
        raise ActionRefused("too_many_examples", scorer=proposal.scorer, limit=MOST_EXAMPLES)
    _change(connection, example_id, state=ExampleState.ADOPTED, decided_by=reviewer, decided_at=time.time())


def discard(connection: sa.Connection, example_id: int, reviewer: str) -> None:
    """Drops a proposal. One that has been adopted meanwhile stays."""
    proposal = load_proposal(connection, example_id)
    if proposal.state == ExampleState.ADOPTED:
        raise ActionRefused("adopted_meanwhile", reviewer=proposal.decided_by)
    if proposal.state != ExampleState.DISCARDED:
        _change(
            connection, example_id, state=ExampleState.DISCARDED, decided_by=reviewer, decided_at=time.time()
        )
    elif not proposal.decided_by:
        raise ActionRefused("example_gone")


def withdraw(connection: sa.Connection, example_id: int, reviewer: str) -> None:
    """Takes an example from its judge, and keeps the record of its adoption. A mere proposal is dropped."""
    if load_proposal(connection, example_id).state != ExampleState.ADOPTED:
        return discard(connection, example_id, reviewer)
    withdrawal = {"withdrawn_by": reviewer, "withdrawn_at": time.time()}
    return _change(connection, example_id, state=ExampleState.DISCARDED, **withdrawal)


def drop_outdated(connection: sa.Connection, trace_id: str, scorer: str, reviewer: str) -> None:
    """No judge is taught what this reviewer no longer says."""
    for each in _standing(connection, trace_id, scorer):
        if each.outdated and each.proposed_by == reviewer:
            if each.state == ExampleState.ADOPTED:
                withdraw(connection, each.id, reviewer)
            else:
                _change(connection, each.id, state=ExampleState.DISCARDED)


def is_stale(connection: sa.Connection, proposal: Proposal) -> bool:
    """Whether its replay tried something other than what adopting it would do."""
    if proposal.state != ExampleState.REPLAYED or not proposal.replay:
        return False
    adopted = examples_for_trace(connection, proposal.trace_id).get(proposal.scorer, [])
    return proposal.outdated or proposal.replay.beside != [each.id for each in adopted]


def load_proposal(connection: sa.Connection, example_id: int) -> Proposal:
    found = 0 < example_id < 2**63 and _proposals(connection, _EXAMPLES.id == example_id)
    if not found:
        raise ActionRefused("unknown_example", number=example_id)
    return found[0]


async def wait_for_replay(db: Database, example_id: int) -> Proposal:
    while True:
        proposal = await db.reading(load_proposal, example_id)
        if proposal.state != ExampleState.REPLAYING:
            return proposal
        await asyncio.sleep(0.2)


def proposals(connection: sa.Connection, experiment_id: str | None, past: bool = False) -> list[Proposal]:
    """Newest first, of one experiment or all: those that stand or, if `past`, that people took away."""
    is_gone = _EXAMPLES.state == ExampleState.DISCARDED
    ours = sa.exists().where(traces.c.id == _EXAMPLES.trace_id, traces.c.experiment_id == experiment_id)
    which = is_gone & _EXAMPLES.decided_by.is_not(None) if past else ~is_gone
    return _proposals(connection, which & ours if experiment_id else which)


def _standing(connection: sa.Connection, trace_id: str, scorer: str) -> list[Proposal]:
    of_turn = (_EXAMPLES.trace_id == trace_id) & (_EXAMPLES.scorer == scorer)
    return _proposals(connection, of_turn & (_EXAMPLES.state != ExampleState.DISCARDED))


def _proposals(connection: sa.Connection, which: sa.ColumnElement[bool]) -> list[Proposal]:
    said = human_verdicts.c
    question = sa.select(turns.c.question).where(turns.c.trace_id == _EXAMPLES.trace_id)
    outdated = sa.exists().where(
        said.trace_id == _EXAMPLES.trace_id,
        said.scorer == _EXAMPLES.scorer,
        said.reviewer == _EXAMPLES.proposed_by,
        (said.passed != _EXAMPLES.passed) | said.note.is_distinct_from(_EXAMPLES.note),
    )
    query = sa.select(judge_examples, question.label("question"), outdated.label("outdated")).where(which)
    return [Proposal(**row._asdict()) for row in connection.execute(query.order_by(_EXAMPLES.id.desc()))]


def _change(connection: sa.Connection, example_id: int, **values: object) -> None:
    connection.execute(judge_examples.update().where(_EXAMPLES.id == example_id).values(values))
