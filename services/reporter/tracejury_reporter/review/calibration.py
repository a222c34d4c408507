"""Proposing, adopting and discarding a judge's examples. A scorer replica does the replay in between."""

import asyncio
import time

import sqlalchemy as sa
from pydantic import BaseModel

from tracejury.db.database import Database
from tracejury.db.queries.calibration import ExampleState, Replay, examples_for_trace
from tracejury.db.tables.calibration import judge_examples
from tracejury.db.tables.scoring import turns
from tracejury.messaging import work
from tracejury.messaging.events import ExampleProposed
from tracejury_reporter.review.item import Item
from tracejury_reporter.review.refusals import ActionRefused

MOST_EXAMPLES = 8  # for one judge, whose every request carries them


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
    decided_by: str | None


def can_propose(item: Item, scorer: str, reviewer: str) -> bool:
    score, opinion = item.verdicts.get(scorer), item.opinion(scorer, reviewer)
    if not (score and score.judge_model and opinion):
        return False
    # A later run may have come round to the reviewer's view, and then there is nothing to teach.
    return score.verdict.status != ("passed" if opinion.passed else "failed")


def propose(connection: sa.Connection, item: Item, scorer: str, reviewer: str) -> int:
    """Takes the place of an earlier proposal of this turn, so that a number names one replay."""
    opinion, trace_id, examples = item.opinion(scorer, reviewer), item.entry.trace_id, judge_examples.c
    if not (opinion and can_propose(item, scorer, reviewer)):
        raise ActionRefused("not_overruled")
    wanted = {"trace_id": trace_id, "scorer": scorer, "passed": opinion.passed, "note": opinion.note}
    if any(each.trace_id == trace_id for each in examples_for_trace(connection, trace_id).get(scorer, [])):
        raise ActionRefused("already_example", scorer=scorer)
    earlier = (examples.trace_id == trace_id) & (examples.scorer == scorer)
    for each in connection.scalars(
        sa.select(examples.id).where(earlier, examples.state != ExampleState.DISCARDED)
    ).all():
        discard(connection, each, reviewer)
    insert = judge_examples.insert().values(
        **wanted, proposed_by=reviewer, proposed_at=time.time(), state=ExampleState.REPLAYING
    )
    example_id: int = connection.execute(insert.returning(examples.id)).scalar_one()
    work.add(connection, [ExampleProposed(day=item.entry.date, example_id=example_id)])
    return example_id


def adopt(connection: sa.Connection, example_id: int, reviewer: str) -> None:
    scorer = load_proposal(connection, example_id).scorer
    # Two adoptions take turns, so that the second finds its replay out of date.
    rivals = sa.select(judge_examples.c.id).where(judge_examples.c.scorer == scorer)
    connection.execute(rivals.order_by(judge_examples.c.id).with_for_update())
    proposal = load_proposal(connection, example_id)
    if proposal.state == ExampleState.ADOPTED:
        return
    if proposal.state != ExampleState.REPLAYED or not proposal.replay:
        raise ActionRefused("not_replayed")
    if is_stale(connection, proposal):
        raise ActionRefused("stale_replay")
    if len(proposal.replay.beside) >= MOST_EXAMPLES:
        raise ActionRefused("too_many_examples", scorer=scorer, limit=MOST_EXAMPLES)
    _decide(connection, example_id, ExampleState.ADOPTED, reviewer)


def discard(connection: sa.Connection, example_id: int, reviewer: str) -> None:
    """Also withdraws an adopted one."""
    load_proposal(connection, example_id)
    _decide(connection, example_id, ExampleState.DISCARDED, reviewer)


def is_stale(connection: sa.Connection, proposal: Proposal) -> bool:
    if proposal.state != ExampleState.REPLAYED or not proposal.replay:
        return False
    adopted = examples_for_trace(connection, proposal.trace_id).get(proposal.scorer, [])
    return proposal.replay.beside != [each.id for each in adopted]


def load_proposal(connection: sa.Connection, example_id: int) -> Proposal:
    found = 0 < example_id < 2**63 and _proposals(connection, judge_examples.c.id == example_id)
    if not found:
        raise ActionRefused("unknown_example", number=example_id)
    return found[0]


async def wait_for_replay(db: Database, example_id: int) -> Proposal:
    while True:
        proposal = await db.reading(load_proposal, example_id)
        if proposal.state != ExampleState.REPLAYING:
            return proposal
        await asyncio.sleep(0.2)


def standing_proposals(connection: sa.Connection) -> list[Proposal]:
    return _proposals(connection, judge_examples.c.state != ExampleState.DISCARDED)


def _proposals(connection: sa.Connection, which: sa.ColumnElement[bool]) -> list[Proposal]:
    question = sa.select(turns.c.question).where(turns.c.trace_id == judge_examples.c.trace_id)
    query = sa.select(judge_examples, question.label("question")).where(which)
    return [
        Proposal(**row._asdict()) for row in connection.execute(query.order_by(judge_examples.c.id.desc()))
    ]


def _decide(connection: sa.Connection, example_id: int, state: ExampleState, reviewer: str) -> None:
    decided = {"state": state, "decided_by": reviewer, "decided_at": time.time()}
    connection.execute(judge_examples.update().where(judge_examples.c.id == example_id).values(decided))
