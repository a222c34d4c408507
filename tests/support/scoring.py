"""Panels and turns for tests of the judge and the scorers that use it."""

import asyncio

from tracejury.judge import Judge
from tracejury.masking import Masker
from tracejury.scorers.panel import Panel
from tracejury.settings import load_settings
from tracejury.turn import Step, Turn

RELEVANCE = "relevance_to_query"


def replica(db=None, rules=None, **settings):
    """A panel with a judge of its own, as each scorer process has."""
    loaded = load_settings(**settings)
    return Panel(loaded, Masker("a key for tests"), Judge.open(loaded, db), rules)


def turn(number=0, answer="It closed at 71,000 won.", calls=(), **fields):
    """`calls` holds a tool, its arguments and its result."""
    steps = []
    for index, (tool, arguments, result) in enumerate(calls):
        steps.append(Step(kind="tool_call", name=tool, content=arguments, call_id=str(index)))
        steps.append(Step(kind="tool_result", name=tool, content=result, call_id=str(index)))
    return Turn(**{"question": f"Price of stock {number}?", "answer": answer, "steps": steps, **fields})


async def verdict_on(panel, one_turn, scorer=RELEVANCE, **options):
    (score,) = (await panel.score(one_turn, [scorer], **options)).scores
    return score.verdict


async def sit(panels, count, first=0, **options):
    """Different turns all at once, dealt out among the panels."""
    turns = enumerate(map(turn, range(first, first + count)))
    return await asyncio.gather(
        *(panels[n % len(panels)].score(each, [RELEVANCE], **options) for n, each in turns)
    )


def statuses(results):
    return [turn_scores.scores[0].verdict.status for turn_scores in results]
