"""Runs the scorers on a turn. Whatever one of them does, the others give their verdicts."""

import asyncio
import hashlib
import json
import re
from collections.abc import Iterable, Mapping, Sequence
from copy import copy
from dataclasses import dataclass, replace

from tracejury.db.queries.calibration import Example
from tracejury.errors import Unavailable
from tracejury.judge import Judge, JudgeUnavailable
from tracejury.judge.request import FRAME, JudgeRequest
from tracejury.masking import Masker
from tracejury.scorers.base import Inquiry, Scorer, YesOrNo
from tracejury.scorers.examples import GUIDANCE, shown, taught
from tracejury.scorers.golden.base import GoldenScorer
from tracejury.scorers.own.isolation import OwnCode
from tracejury.scorers.roster import is_sampled, on_call, roster
from tracejury.settings import Settings
from tracejury.threads import in_thread
from tracejury.turn import Turn
from tracejury.verdict import Kind, Score, Status, Verdict

NO_JUDGE = "no judge is configured"

_LONG_NUMBER = re.compile(r"\d(?:[ -]?\d){7}")
_TYPICAL_REPLY_TOKENS = 80
_REASON_LENGTH = 2000


@dataclass(frozen=True)
class TurnScores:
    scores: list[Score]
    outage: JudgeUnavailable | None = None


@dataclass(frozen=True)
class Estimate:
    calls: int = 0
    prompt_tokens: int = 0
    cost_usd: float | None = None  # None: the price is unknown, or there is no judge


class Panel:
    def __init__(
        self, settings: Settings, masker: Masker, judge: Judge | None, rules: list[str] | None = None
    ) -> None:
        self._settings, self._masker, self._judge = settings, masker, judge
        self.scorers = roster(settings, rules)
        self._examples: Mapping[str, Sequence[Example]] = {}
        self._on_call = on_call(settings, self.scorers.values())
        # Those for production traffic.
        self.names = [
            name
            for name, scorer in self.scorers.items()
            if not (isinstance(scorer, GoldenScorer) or name in self._on_call)
        ]
        self._versions = {name: self._version(scorer) for name, scorer in self.scorers.items()}

    def with_examples(self, examples: Mapping[str, Sequence[Example]]) -> "Panel":
        """The same scorers, with these examples by name. A judge that has any is another version."""
        panel = copy(self)
        panel._examples = examples
        changed = self.scorers.keys() & {*examples, *self._examples}
        panel._versions = self._versions | {name: panel._version(self.scorers[name]) for name in changed}
        return panel

    def versions(
        self, trace_id: str, golden: bool = False, grader: str | None = None
    ) -> dict[str, str | None]:
        """The scorers that apply to a trace. None: no judge is configured, so any stored verdict will do."""
        rates = self._settings.sample_rates
        grading = self.scorers.get(grader or "")

        def applies(scorer: Scorer) -> bool:
            if scorer.name in self._on_call:
                return grading is not None and _question(grading) == _question(scorer)
            rate = rates.get(scorer.name, rates.get(_question(scorer)))
            return golden or (scorer.name in self.names and (rate is None or is_sampled(trace_id, rate)))

        return {
            name: None
            if scorer.kind == Kind.JUDGE and not self._settings.judge_model
            else self._versions[name]
            for name, scorer in self.scorers.items()
            if applies(scorer)
        }

    async def score(
        self, turn: Turn, names: Iterable[str], *, run_id: str | None = None, fresh_since: float | None = None
    ) -> TurnScores:
        """Replies that were remembered before `fresh_since` are asked for again."""
        wanted = [self.scorers[name] for name in names]
        scorers = self._askers(wanted)
        shared = [scorer for scorer in scorers if not isinstance(scorer, OwnCode)]
        masker = self._masker
        if _LONG_NUMBER.search(f"{turn.question}\n{turn.answer}"):
            # Only a tool's reply may say that it is an account, and not every judge is shown those.
            masker = await in_thread(lambda: masker.aware_of(turn.model_dump()))
        openings = await in_thread(lambda: {each.name: self._open(each, turn, masker) for each in shared})
        outages: list[JudgeUnavailable] = []

        async def conclude(scorer: Scorer) -> Score:
            opening = openings.get(scorer.name) or await in_thread(self._open, scorer, turn, masker)
            version = self._versions[scorer.name]
            if isinstance(opening, Verdict):
                return Score(scorer.name, version, scorer.kind, opening)
            assert self._judge
            try:
                verdict = await self._judge.ask(opening, version, masker, run_id, fresh_since)
            except JudgeUnavailable as outage:
                outages.append(outage)
                verdict = Verdict(Status.ERRORED, reason=str(outage))
            except Unavailable:
                raise  # the database: nothing could be stored anyway
            except Exception as error:
                verdict = _errored(error, masker)
            model = None if verdict.status == Status.ERRORED else self._judge.name
            return Score(scorer.name, version, scorer.kind, verdict, model)

        reached = dict(
            zip(map(self._asks, scorers), await asyncio.gather(*map(conclude, scorers)), strict=True)
        )
        scores = [_part(each, reached[self._asks(each)]) for each in wanted]
        return TurnScores(scores, outages[0] if outages else None)

    def estimate(self, turn: Turn, names: Iterable[str]) -> Estimate:
        """What judging would take if nothing were remembered. It blocks while litellm is imported."""
        judges = [self.scorers[name] for name in names if self.scorers[name].kind == Kind.JUDGE]
        if not self._judge:
            return Estimate()
        model = self._judge.model()
        openings = [self._open(scorer, turn, self._masker) for scorer in self._askers(judges)]
        requests = [model.fit(opening) for opening in openings if isinstance(opening, JudgeRequest)]
        tokens = [model.tokens(request) for request in requests if request]
        return Estimate(
            len(tokens), sum(tokens), model.cost(sum(tokens), len(tokens) * _TYPICAL_REPLY_TOKENS)
        )

    def _askers(self, scorers: Iterable[Scorer]) -> list[Scorer]:
        """One of each group that puts the same question."""
        return list({self._asks(scorer): scorer for scorer in scorers}.values())

    def _asks(self, scorer: Scorer) -> tuple[str, str]:
        return _question(scorer), self._versions[scorer.name]

    def _open(self, scorer: Scorer, turn: Turn, masker: Masker) -> Verdict | JudgeRequest:
        """All that code can do: the verdict, or the request for the judge. Either comes back masked."""
        try:
            sends_it_out = isinstance(scorer, OwnCode) and scorer.asks_a_model
            outcome = scorer.score(_masked_turn(turn, masker) if sends_it_out else turn)
            if not isinstance(outcome, Inquiry):
                return _masked(outcome, masker)
            if not self._judge:
                return Verdict(reason=NO_JUDGE)
            inquiry = taught(outcome, self._examples.get(scorer.name, ()))
            return JudgeRequest.of(inquiry, masker, self._settings.language)
        except Exception as error:
            return _errored(error, masker)

    def _version(self, scorer: Scorer) -> str:
        parts = [_question(scorer), scorer.revision, scorer.identity()]
        if scorer.kind == Kind.JUDGE:
            settings = self._settings
            parts += [FRAME, YesOrNo.instructions, settings.language]
            parts += [settings.judge_model, settings.judge_reasoning_effort]
            if examples := self._examples.get(scorer.name):
                parts += [GUIDANCE, shown(examples)]
        return hashlib.sha256(json.dumps(parts, sort_keys=True, default=str).encode()).hexdigest()[:12]


def _question(scorer: Scorer) -> str:
    return scorer.joint or scorer.name


def _part(scorer: Scorer, whole: Score) -> Score:
    return (
        replace(whole, scorer=scorer.name, verdict=scorer.part_of(whole.verdict)) if scorer.joint else whole
    )


def _masked_turn(turn: Turn, masker: Masker) -> Turn:
    question, answer, said, done, wanted = masker.value(
        [
            turn.question,
            turn.answer,
            [message.content for message in turn.history],
            [{"name": step.name, "content": step.content, "error": step.error} for step in turn.steps],
            turn.expectations and turn.expectations.model_dump(mode="json"),
        ]
    )
    return Turn(
        question=question,
        answer=answer,
        history=tuple(
            each.model_copy(update={"content": text}) for each, text in zip(turn.history, said, strict=True)
        ),
        steps=tuple(step.model_copy(update=fields) for step, fields in zip(turn.steps, done, strict=True)),
        usage=turn.usage,
        latency_ms=turn.latency_ms,
        number=turn.number,
        expectations=wanted,
    )


def _masked(verdict: Verdict, masker: Masker) -> Verdict:
    if not verdict.reason and not verdict.details:
        return verdict
    # Together, so that a number which the details name as an account is known in the reason too.
    reason, details = masker.value([verdict.reason[: 2 * _REASON_LENGTH], verdict.details])
    return replace(verdict, reason=reason[:_REASON_LENGTH], details=details)


def _errored(error: Exception, masker: Masker) -> Verdict:
    return _masked(
        Verdict(Status.ERRORED, reason=f"The scorer raised {type(error).__name__}: {error}"), masker
    )
