"""Runs the scorers on a turn. Whatever one of them does, the others give their verdicts."""

import asyncio
import hashlib
import json
from collections.abc import Iterable
from dataclasses import asdict, dataclass, replace

from tracejury.errors import Unavailable
from tracejury.masking import Masker
from tracejury.settings import Settings
from tracejury.threads import in_thread
from tracejury.turn import Turn
from tracejury.verdict import Kind, Ruling, Status, Verdict
from tracejury_scorer.judge import Judge, JudgeUnavailable
from tracejury_scorer.judge.request import FRAME, Request
from tracejury_scorer.roster import is_sampled, roster
from tracejury_scorer.scorers.base import Inquiry, Scorer, YesOrNo

NO_JUDGE = "no judge is configured"

_TYPICAL_REPLY_TOKENS = 80


@dataclass(frozen=True)
class Sitting:
    rulings: list[Ruling]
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
        self._versions = {name: self._version(scorer) for name, scorer in self.scorers.items()}

    async def __aenter__(self) -> "Panel":
        return self

    async def __aexit__(self, *_: object) -> None:
        pass

    def versions(self, trace_id: str) -> dict[str, str | None]:
        """The scorers that apply to a trace. None: no judge is configured, so any stored verdict will do."""
        rates = self._settings.sample_rates
        return {
            name: None
            if scorer.kind == Kind.JUDGE and not self._settings.judge_model
            else self._versions[name]
            for name, scorer in self.scorers.items()
            if name not in rates or is_sampled(trace_id, rates[name])
        }

    async def score(
        self, turn: Turn, names: Iterable[str], *, run_id: str | None = None, fresh_since: float | None = None
    ) -> Sitting:
        """Replies that were remembered before `fresh_since` are asked for again."""
        scorers = [self.scorers[name] for name in names]
        openings = await in_thread(lambda: [self._open(scorer, turn) for scorer in scorers])
        outages: list[JudgeUnavailable] = []

        async def conclude(scorer: Scorer, opening: Verdict | Request) -> Ruling:
            version = self._versions[scorer.name]
            if isinstance(opening, Verdict):
                return Ruling(scorer.name, version, scorer.kind, opening)
            assert self._judge
            try:
                verdict = await self._judge.ask(opening, version, self._masker, run_id, fresh_since)
            except JudgeUnavailable as outage:
                outages.append(outage)
                verdict = Verdict(Status.ERRORED, reason=str(outage))
            except Unavailable:
                raise  # the database: nothing could be stored anyway
            except Exception as error:
                verdict = self._errored(error)
            model = None if verdict.status == Status.ERRORED else self._judge.name
            return Ruling(scorer.name, version, scorer.kind, verdict, model)

        rulings = await asyncio.gather(*map(conclude, scorers, openings))
        return Sitting(rulings, outages[0] if outages else None)

    def estimate(self, turn: Turn, names: Iterable[str]) -> Estimate:
        """What judging would take if nothing were remembered. It blocks while litellm is imported."""
        judges = [self.scorers[name] for name in names if self.scorers[name].kind == Kind.JUDGE]
        if not self._judge:
            return Estimate()
        model = self._judge.model()
        openings = [self._open(scorer, turn) for scorer in judges]
        requests = [model.fit(opening) for opening in openings if isinstance(opening, Request)]
        tokens = [model.tokens(request) for request in requests if request]
        return Estimate(
            len(tokens), sum(tokens), model.cost(sum(tokens), len(tokens) * _TYPICAL_REPLY_TOKENS)
        )

    def _open(self, scorer: Scorer, turn: Turn) -> Verdict | Request:
        """All that code can do: the verdict, or the request for the judge. Either comes back masked."""
        try:
            outcome = scorer.score(turn)
            if not isinstance(outcome, Inquiry):
                return self._masked(outcome)
            if not self._judge:
                return Verdict(reason=NO_JUDGE)
            return Request.of(outcome, self._masker, self._settings.language)
        except Exception as error:
            return self._errored(error)

    def _masked(self, verdict: Verdict) -> Verdict:
        return replace(
            verdict, reason=self._masker.text(verdict.reason), details=self._masker.value(verdict.details)
        )

    def _errored(self, error: Exception) -> Verdict:
        cause = " ".join(self._masker.text(str(error)[:2000]).split())[:300]
        return Verdict(Status.ERRORED, reason=f"The scorer raised {type(error).__name__}: {cause}")

    def _version(self, scorer: Scorer) -> str:
        parts = [scorer.name, scorer.revision, asdict(scorer)]
        if scorer.kind == Kind.JUDGE:
            settings = self._settings
            parts += [FRAME, YesOrNo.instructions, settings.language]
            parts += [settings.judge_model, settings.judge_reasoning_effort]
        return hashlib.sha256(json.dumps(parts, sort_keys=True, default=str).encode()).hexdigest()[:12]
