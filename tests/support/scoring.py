"""Replicas and turns for tests of the judge and the scorers that use it."""

import asyncio

from tracejury.judge import Judge
from tracejury.judge.breaker import Waits
from tracejury.judge.fleet_state import LEASE
from tracejury.masking import Masker
from tracejury.scorers.estimate import estimate
from tracejury.scorers.running import score_turn
from tracejury.scorers.selection import select_scorers
from tracejury.settings import load_settings
from tracejury.turn import Step, Turn
from tracejury_scorer.judge import open_judge

RELEVANCE = "relevance_to_query"
QUICK_RETRIES = Waits(first_retry=0.01)


class Replica:
    """Selected scorers with a judge of their own, as each scorer process has."""

    def __init__(self, selection, judge):
        self.selection, self.judge, self.masker = selection, judge, Masker("a key for tests")
        self.scorers, self.names, self.versions = selection.scorers, selection.names, selection.versions

    async def score(self, turn, names, **options):
        return await score_turn(turn, self.selection, names, self.masker, self.judge, **options)

    def estimate(self, turn, names):
        return estimate(turn, self.selection, names, self.masker, self.judge)


def replica(db=None, rules=None, waits=QUICK_RETRIES, lease=LEASE, **settings):
    """With a database it shares the fleet's limits. Without one, `waits` apply."""
    loaded = load_settings(**settings)
    judge = loaded.judge_model and (open_judge(loaded, db, lease) if db else Judge(loaded, waits=waits))
    return Replica(select_scorers(loaded, rules), judge)


def turn(number=0, answer="It closed at 71,000 won.", calls=(), **fields):
    """`calls` holds a tool, its arguments and its result."""
    steps = []
    for index, (tool, arguments, result) in enumerate(calls):
        steps.append(Step(kind="tool_call", name=tool, content=arguments, call_id=str(index)))
        steps.append(Step(kind="tool_result", name=tool, content=result, call_id=str(index)))
    return Turn(**{"question": f"Price of stock {number}?", "answer": answer, "steps": steps, **fields})


async def verdict_on(one_replica, one_turn, scorer=RELEVANCE, **options):
    (score,) = (await one_replica.score(one_turn, [scorer], **options)).scores
    return score.verdict


async def score_many(replicas, count, first=0, **options):
    """Different turns all at once, dealt out among the replicas."""
    turns = enumerate(map(turn, range(first, first + count)))
    return await asyncio.gather(
        *(replicas[n % len(replicas)].score(each, [RELEVANCE], **options) for n, each in turns)
    )


def statuses(results):
    return [turn_scores.scores[0].verdict.status for turn_scores in results]
