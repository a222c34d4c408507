"""Runs scorers on a turn. Whatever one of them does, the others give their verdicts."""

import asyncio
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import partial

from tracejury.errors import Unavailable
from tracejury.judge import Judge, JudgeUnavailable
from tracejury.judge.request import JudgeRequest
from tracejury.masking import Masker
from tracejury.scorers.base import Inquiry, Scorer
from tracejury.scorers.conversations.whole import Conversation
from tracejury.scorers.examples import taught
from tracejury.scorers.metric_scorers import FigureScorer
from tracejury.scorers.metrics.figures import TurnFigures
from tracejury.scorers.own.isolation import OwnCode
from tracejury.scorers.selection import Selection
from tracejury.scorers.tool_response import ToolResponseOk
from tracejury.threads import in_thread
from tracejury.turn import Turn
from tracejury.verdict import Kind, Score, Status, Verdict

NO_JUDGE = "no judge is configured"

_REASON_LENGTH = 2000


@dataclass(frozen=True)
class TurnScores:
    scores: list[Score]
    figures: TurnFigures  # with those that the scorers read already worked out
    outage: JudgeUnavailable | None = None


@dataclass(frozen=True)
class Asking:
    """An inquiry on its way to the judge."""

    inquiry: Inquiry
    request: JudgeRequest  # masked

    def settled(self, reply: Verdict, masker: Masker) -> Verdict:
        """The score: what the scorer's code makes of the judge's verdict, or of the lack of one."""
        verify, fallback = self.inquiry.verify, self.inquiry.fallback
        if reply.status in (Status.ERRORED, Status.NOT_ASSESSABLE) and not reply.details:
            return _masked(fallback, masker) if fallback else reply
        try:
            return _masked(verify(reply, self.request.shown), masker) if verify else reply
        except Exception as error:
            return _errored(error, masker)


async def score_turn(
    turn: Turn,
    selection: Selection,
    names: Iterable[str],
    masker: Masker,
    judge: Judge | None,
    *,
    run_id: str | None = None,
    fresh_since: float | None = None,
) -> TurnScores:
    """The masked verdicts of the named scorers, in that order.

    Replies of the judge that were remembered before `fresh_since` are asked for again.
    """
    figures = TurnFigures(turn, selection.settings)
    wanted = [selection.scorers[name] for name in names]
    scorers = {(each.group, selection.version[each.name]): each for each in wanted}  # a group asks once
    masker = masker.for_turn(turn)
    # Built-in scorers share one thread. A user's code waits for its process, so it gets its own.
    built_in = [each for each in scorers.values() if not isinstance(each, OwnCode)]
    run = partial(run_code, figures=figures, selection=selection, masker=masker)
    ready = await in_thread(lambda: {each.name: run(each) for each in built_in})
    outages: list[JudgeUnavailable] = []

    async def score(scorer: Scorer) -> Score:
        outcome = ready.get(scorer.name) or await in_thread(run, scorer)
        version = selection.version[scorer.name]
        if isinstance(outcome, Verdict):
            return Score(scorer.name, version, scorer.kind, outcome)
        assert judge
        try:
            verdict = await judge.ask(outcome.request, version, masker, run_id, fresh_since)
        except JudgeUnavailable as outage:
            if not outcome.inquiry.fallback:
                outages.append(outage)
            verdict = Verdict(Status.ERRORED, reason=str(outage))
        except Unavailable:
            raise  # the database: nothing could be stored anyway
        except Exception as error:
            verdict = _errored(error, masker)
        if outcome.inquiry.verify or outcome.inquiry.fallback:
            verdict = await in_thread(outcome.settled, verdict, masker)
        model = judge.name if scorer.kind == Kind.JUDGE and verdict.status != Status.ERRORED else None
        return Score(scorer.name, version, scorer.kind, verdict, model)

    reached = dict(zip(scorers, await asyncio.gather(*map(score, scorers.values())), strict=True))
    scores = [_part(each, reached[each.group, selection.version[each.name]]) for each in wanted]
    return TurnScores(scores, figures, outages[0] if outages else None)


def run_code(scorer: Scorer, figures: TurnFigures, selection: Selection, masker: Masker) -> Verdict | Asking:
    """All that a scorer can do without a judge: the verdict, or the request for one. Either is masked."""
    try:
        outcome = _outcome(scorer, figures, masker)
        if not isinstance(outcome, Inquiry):
            return _masked(outcome, masker)
        if not selection.settings.judge_model:
            return _masked(outcome.fallback, masker) if outcome.fallback else Verdict(reason=NO_JUDGE)
        inquiry = taught(outcome, selection.examples.get(scorer.name, ()))
        return Asking(inquiry, JudgeRequest.of(inquiry, masker, selection.settings.language))
    except Exception as error:
        return _errored(error, masker)


def _outcome(scorer: Scorer, figures: TurnFigures, masker: Masker) -> Verdict | Inquiry:
    match scorer:
        case FigureScorer():
            return scorer.read(figures)
        case ToolResponseOk():
            return figures.tool_replies
        case OwnCode(asks_a_model=True):
            return scorer.score(_masked_turn(figures.turn, masker))
    return scorer.score(figures.turn)


def _part(scorer: Scorer, whole: Score) -> Score:
    return replace(whole, scorer=scorer.name, verdict=scorer.part_of(whole.verdict))


def _masked_turn(turn: Turn, masker: Masker) -> Turn:
    """Ids and times are left as they are, because a long number in one can look like an account."""
    fields = turn.model_dump(
        include={"question", "answer", "conversation_id", "user", "tags", "expectations"}
    )
    fields["history"] = [message.model_dump() for message in turn.history]
    fields["steps"] = [
        {"name": each.name, "content": each.content, "error": each.error} for each in turn.steps
    ]
    masked = masker.value(fields)
    masked["steps"] = [dict(step) | texts for step, texts in zip(turn.steps, masked["steps"], strict=True)]
    if isinstance(turn, Conversation):
        masked["turns"] = [_masked_turn(each, masker) for each in turn.turns]
    return turn.model_validate(dict(turn) | masked)


def _masked(verdict: Verdict, masker: Masker) -> Verdict:
    if not (verdict.reason or verdict.details or verdict.label):
        return verdict
    # Together, so that a number which the details name as an account is known in the reason too.
    texts = [verdict.reason[: 2 * _REASON_LENGTH], verdict.details, verdict.label]
    reason, details, label = masker.value(texts)
    return replace(verdict, reason=reason[:_REASON_LENGTH], details=details, label=label)


def _errored(error: Exception, masker: Masker) -> Verdict:
    return _masked(
        Verdict(Status.ERRORED, reason=f"The scorer raised {type(error).__name__}: {error}"), masker
    )
