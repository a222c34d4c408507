"""One inquiry from start to verdict."""

import asyncio
import random
import threading
import time
from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from functools import partial

from tracejury.catalog import Catalog
from tracejury.errors import BadInput
from tracejury.judge import metrics
from tracejury.judge.breaker import Breaker, Waits
from tracejury.judge.databricks_keys import TemporaryKeys
from tracejury.judge.faults import Cause, Fault, JudgeUnavailable
from tracejury.judge.limits import Call, CallResult, Limiter, MemoryLimiter, Remembered
from tracejury.judge.model import Model, Terms
from tracejury.judge.reading import read_reply
from tracejury.judge.request import JudgeRequest
from tracejury.masking import Masker
from tracejury.settings import Settings
from tracejury.threads import in_thread
from tracejury.verdict import Status, Verdict

_SLOW_TO_SEARCH = 20_000  # bytes
_TRIES = {
    Cause.UNREACHABLE: 4,
    Cause.SERVER_ERROR: 4,
    Cause.THROTTLED: 30,
    Cause.PARAMETER: 8,
    Cause.TOO_LONG: 8,
}


class Judge:
    def __init__(
        self,
        settings: Settings,
        limiter: Callable[[Settings, Breaker], Limiter] = MemoryLimiter,
        waits: Waits = Waits(),  # noqa: B008 - it is frozen
    ) -> None:
        self.name = str(settings.judge_model)
        self._settings, self._waits = settings, waits
        self._say = Catalog(__file__, settings.language)
        named = settings.judge_credential
        if named and settings.judge_api_key:
            raise BadInput("judge_api_key would be used instead of --judge-credential: unset one of them.")
        self._keys = TemporaryKeys(named, self.name) if named else None
        self._breaker = Breaker(settings, waits)
        self._limiter = limiter(settings, self._breaker)
        self._model: Model | None = None
        self._loading = threading.Lock()
        self._awaiting_model = asyncio.Lock()

    @classmethod
    def open(cls, settings: Settings) -> "Judge | None":
        """A judge whose limits hold within this process. None when the settings name no model."""
        return cls(settings) if settings.judge_model else None

    def model(self) -> Model:
        """Loads the model, which blocks for seconds the first time."""
        with self._loading:
            if self._model is None:
                try:
                    self._model = Model(self._settings, self._keys)
                except Fault as fault:
                    raise self._breaker.trip(fault) from None
            return self._model

    async def ask(
        self,
        request: JudgeRequest,
        version: str,
        masker: Masker,
        run_id: str | None = None,
        fresh_since: float | None = None,
    ) -> Verdict:
        """Asks for a verdict, which is errored if the request fails. A judge that is down raises."""
        if (model := self._model) is None:
            async with self._awaiting_model:  # or every waiting call would start a thread
                model = await in_thread(self.model)
        call = Call(request.key(version), time.time(), fresh_since=fresh_since or 0)
        fitted = request if request.size <= model.room else await in_thread(model.fit, request)
        tries: Counter[Cause] = Counter()
        terms = model.terms()
        while fitted:
            call = replace(call, highest_usd=self._highest_cost(model, fitted, terms))
            granted = await self._limiter.acquire(call)
            if isinstance(granted, dict):
                metrics.REMEMBERED.inc()
                return self._verdict(granted, request)
            result = CallResult(call, granted, run_id)
            try:
                return await self._call(model, fitted, terms, result, masker, first=not tries)
            except Fault as raw:
                fault = Fault(raw.cause, masker.text(str(raw))[:300], raw.retry_after)
                metrics.ERRORS.labels(fault.cause).inc()
                tries[fault.cause] += 1
                gave_up = tries[fault.cause] >= _TRIES.get(fault.cause, 1)
                if (
                    fault.cause == Cause.THROTTLED
                ):  # short waits use the tries up within the provider's minute
                    gave_up &= time.time() - call.queued_at >= self._waits.throttled
                if fault.cause != Cause.TIMEOUT and not result.spend:
                    result.charged_usd = 0
                self._breaker.failed(call.key, fault, gave_up)
                if fault.cause == Cause.THROTTLED:
                    result.pause = self._breaker.pause_after(fault)
            finally:
                await self._limiter.release(result)
            if fault.cause == Cause.TOO_LONG:
                fitted = None if gave_up else fitted.shorter()
            elif gave_up:
                return Verdict(Status.ERRORED, reason=f"The judge gave no verdict: {fault}")
            elif fault.cause in (Cause.UNREACHABLE, Cause.SERVER_ERROR):
                wait = self._waits.first_retry * 2 ** (tries[fault.cause] - 1)
                await asyncio.sleep(wait * random.uniform(1, 1.5))
        return Verdict(Status.NOT_ASSESSABLE, reason=self._say("too_long"))

    async def _call(
        self,
        model: Model,
        request: JudgeRequest,
        terms: Terms,
        result: CallResult,
        masker: Masker,
        first: bool,
    ) -> Verdict:
        await asyncio.sleep(result.started_at - time.time())
        if first:
            self._breaker.sending(result.call.key)
        result.charged_usd = result.call.highest_usd  # a call that is never answered may still be billed
        metrics.CALLS.inc()
        began = time.monotonic()
        completion = await model.complete(request, terms)
        metrics.LATENCY.observe(time.monotonic() - began)
        self._breaker.answered()

        result.spend = spend = completion.spend
        metrics.TOKENS.labels("prompt").inc(spend.prompt_tokens)
        metrics.TOKENS.labels("completion").inc(spend.completion_tokens)
        if spend.cost_usd is not None:
            result.charged_usd = spend.cost_usd
            metrics.SPEND.inc(spend.cost_usd)

        if completion.blocked is not None:
            metrics.ERRORS.labels(Cause.FILTERED).inc()
            words = f": {masker.text(completion.blocked)[:200]!r}" if completion.blocked else "."
            return Verdict(Status.ERRORED, reason=f"The judge refused, or a safety filter blocked it{words}")
        read = partial(read_reply, completion.text, request)  # it searches the evidence for forged verdicts
        reply = read() if request.size < _SLOW_TO_SEARCH else await in_thread(read)
        if reply is None:
            if completion.ran_out and model.lengthen(terms):
                raise Fault(Cause.PARAMETER, "its reply was cut off")
            metrics.ERRORS.labels("garbled").inc()
            fault = "was cut off" if completion.ran_out else "holds no clear verdict"
            return Verdict(
                Status.ERRORED, reason=f"The judge's reply {fault}: {masker.text(completion.text)[:200]!r}"
            )
        result.reply = {
            "fields": masker.value(reply.model_dump(mode="json")),
            "shortened": request.share < 1,
        }
        return self._verdict(result.reply, request)

    def _verdict(self, remembered: Remembered, request: JudgeRequest) -> Verdict:
        verdict = request.form.model_validate(remembered["fields"]).verdict()
        if not remembered["shortened"]:
            return verdict
        reason = f"{verdict.reason} {self._say('shortened')}".strip()
        return replace(verdict, reason=reason, details=verdict.details | {"evidence_shortened": True})

    def _highest_cost(self, model: Model, request: JudgeRequest, terms: Terms) -> float:
        if self._settings.judge_daily_usd is None:
            return 0
        if (cost := model.highest_cost(request, terms)) is None:
            raise JudgeUnavailable(
                f"TRACEJURY_JUDGE_DAILY_USD cannot be kept, because the price of {self.name} is unknown: "
                "set judge_input_price and judge_output_price, in dollars a million tokens.",
                time.time() + self._waits.outage,
            )
        return cost
