"""Puts the exam's cases to the judge, by the same path as real traces."""

import asyncio
import secrets
from collections.abc import Callable, Sequence

from tracejury.errors import BadInput
from tracejury.judge import Judge
from tracejury.judge.breaker import Breaker, Waits
from tracejury.judge.limits import CallResult, MemoryLimiter
from tracejury.masking import Masker
from tracejury.scorers.catalog import default_scorers, optional_scorers
from tracejury.scorers.running import score_turn
from tracejury.scorers.selection import Selection
from tracejury.settings import Settings
from tracejury.spend import Spend
from tracejury_scorer.exam.questions import Case
from tracejury_scorer.exam.results import PASS_MARK, Answer, Results


async def run_exam(
    settings: Settings,
    cases: Sequence[Case],
    pass_mark: float = PASS_MARK,
    progress: Callable[[int], None] = lambda done: None,
    waits: Waits = Waits(),  # noqa: B008 - it is frozen
) -> Results:
    """With the shipped prompts and rules, whichever scorers the settings switch on. Nothing is stored."""
    if not settings.judge_model:
        raise BadInput("There is no judge to test: set TRACEJURY_JUDGE_MODEL, and the provider's key.")
    calls: list[CallResult] = []

    def limiter(settings: Settings, breaker: Breaker) -> MemoryLimiter:
        return _Recording(settings, breaker, calls)

    judge, masker = Judge(settings, limiter, waits), Masker(secrets.token_hex())
    built_in = (*default_scorers(settings), *optional_scorers(settings))
    selection = Selection(settings, {each.name: each for each in built_in}, frozenset())
    slots, answers = asyncio.Semaphore(settings.judge_parallel), dict[str, Answer]()

    async def ask(case: Case) -> None:
        async with slots:
            scored = await score_turn(
                case.turn, selection, [case.verdict_name], masker, judge, run_id=case.id
            )
        last = next((each for each in reversed(calls) if each.run_id == case.id), None)
        answered = last is not None and last.spend is not None and not scored.outage
        answers[case.id] = Answer(case, scored.scores[0].verdict, answered)
        progress(len(answers))

    await asyncio.gather(*map(ask, cases))
    spend = sum((each.spend for each in calls if each.spend), Spend())
    return Results(judge.name, [answers[case.id] for case in cases], spend, pass_mark)


class _Recording(MemoryLimiter):
    """Keeps what became of each call. One with a spend got a reply."""

    def __init__(self, settings: Settings, breaker: Breaker, calls: list[CallResult]) -> None:
        super().__init__(settings, breaker)
        self._calls = calls

    async def release(self, result: CallResult) -> None:
        self._calls.append(result)
        await super().release(result)
