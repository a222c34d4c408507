"""How the work went: how long it was, who took part, and whether a limit ended it."""

import re
from bisect import bisect_left
from collections import Counter

from tracejury.turn import Step, Turn

_LIMIT = re.compile(
    r"(?:max(?:imum)?[ _](?:number of )?|(?=\w+[ _]limit))"
    r"(?:messages?|turns?|iterations?|steps?|rounds?|recursion)",
    re.I,
)
# What LangChain, LangGraph, AutoGen and the Agents SDK put in the place of an answer.
_GAVE_UP = re.compile(
    r"\W*(?:agent stopped due to (?:iteration limit|max iterations)|sorry, need more steps to process"
    r"|maximum number of (?:messages|turns) \d+ reached|max turns \(\d+\) exceeded"
    r"|recursion limit of \d+ reached)",
    re.I,
)


def looped(turn: Turn, messages: int | None, message_limit: int | None) -> bool | None:
    if _GAVE_UP.match(turn.answer):
        return True
    if turn.stop_reason:
        return bool(_LIMIT.search(turn.stop_reason))
    if messages is None:
        return None
    return message_limit is not None and messages >= message_limit


def acts(turn: Turn) -> list[tuple[int, Step]]:
    """What named agents did, with each step's number."""
    numbered = enumerate(turn.steps, 1)
    return [(n, step) for n, step in numbered if step.agent and step.kind in ("generation", "tool_call")]


def parallel_worker_count(turn: Turn, agents: int | None) -> int | None:
    """The most agents that were at work at one moment."""
    if agents in (None, 1):
        return agents
    timed = [
        (step.started_ms, step.started_ms + step.duration_ms, step)
        for _, step in acts(turn)
        if step.started_ms is not None and step.duration_ms
    ]
    if len({step.agent for *_, step in timed}) != agents:
        return None
    thinking = sorted((start, end) for start, end, step in timed if step.kind == "generation")

    def waits(start: float, end: float) -> bool:
        """A lead that calls another agent as its tool is not at work meanwhile."""
        following = bisect_left(thinking, (start,))
        return following < len(thinking) and thinking[following][1] <= end

    edges = []
    for start, end, step in timed:
        if step.kind == "generation" or not waits(start, end):
            edges += [(start, 1, step.agent), (end, -1, step.agent)]
    busy: Counter[str | None] = Counter()
    most = 1
    for _, change, agent in sorted(edges):
        busy[agent] += change
        most = max(most, len(+busy))
    return most
