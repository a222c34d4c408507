"""One inquiry from start to verdict."""

import asyncio
import random
import tempfile
import threading
import time
import uuid
from collections import Counter
from contextlib import ExitStack
from dataclasses import replace
from functools import partial

from tracejury.db.database import Database
from tracejury.db.tables.judge import judge_gate, judge_replies, judge_spend
from tracejury.judge import metrics
from tracejury.judge.breaker import REST, Breaker
from tracejury.judge.credentials import Credentials, ProviderDefaults
from tracejury.judge.databricks_keys import TemporaryKeys
from tracejury.judge.faults import Cause, Fault, JudgeUnavailable
from tracejury.judge.limit_store import LimitStore, Receipt, Remembered
from tracejury.judge.limiter import Limiter
from tracejury.judge.limits import Ask, Limits
from tracejury.judge.model import Model
from tracejury.judge.reading import read_reply
from tracejury.judge.request import JudgeRequest
from tracejury.masking import Masker
from tracejury.settings import Settings
from tracejury.threads import in_thread
from tracejury.verdict import Status, Verdict

FIRST_WAIT = 0.3  # seconds before a request that met a server error is sent again; it doubles

_SLOW_TO_SEARCH = 20_000  # bytes
_TRIES = {
    Cause.UNREACHABLE: 4,
    Cause.SERVER_ERROR: 4,
    Cause.THROTTLED: 30,
    Cause.PARAMETER: 6,
    Cause.TOO_LONG: 8,
}
_WORDS = {
    "en": {
        "too_long": "The answer and its evidence are too long for the judge, even when shortened.",
        "shortened": "(The evidence was shortened to fit the judge.)",
    },
    "ko": {
        "too_long": "근거를 줄여도 답변과 근거가 심사 모델의 입력 한도를 넘습니다.",
        "shortened": "(심사 모델의 입력 한도에 맞게 근거를 줄였습니다.)",
    },
}


class Judge:
    def __init__(self, name: str, settings: Settings, db: Database | None, credentials: Credentials) -> None:
        self.name = name
        self._settings, self._credentials = settings, credentials
        self._words = _WORDS[settings.language]
        self._cleanup = ExitStack()
        self._breaker = Breaker(name, settings.judge_timeout, self._credentials.advice)
        limits = Limits(settings.judge_max_in_flight, settings.judge_rpm, settings.judge_daily_usd)
        limit_store = LimitStore(uuid.uuid4().hex[:12], name, limits, settings.zone)
        self._limiter = Limiter(db or self._scratch_database(), limit_store, self._breaker)
        self._model: Model | None = None
        self._loading = threading.Lock()

    @classmethod
    def open(cls, settings: Settings, db: Database | None = None) -> "Judge | None":
        """None when no model is set. With no database, memory and limits last until `close`."""
        if not (model := settings.judge_model):
            return None
        named = settings.judge_credential
        return cls(model, settings, db, TemporaryKeys(named, model) if named else ProviderDefaults())

    async def close(self) -> None:
        """Call it when no request is out. It leaves the given database open."""
        await self._limiter.finish()
        self._cleanup.close()

    def model(self) -> Model:
        """Blocks for seconds the first time."""
        with self._loading:
            if self._model is None:
                try:
                    self._model = Model(self.name, self._settings, self._credentials)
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
        """A request that fails gives an errored verdict; a judge that fails raises JudgeUnavailable."""
        model = self._model or await in_thread(self.model)
        ask = Ask(request.key(version), time.time(), fresh_since=fresh_since or 0)
        fitted = request if request.size <= model.room else await in_thread(model.fit, request)
        tries: Counter[Cause] = Counter()
        while fitted:
            ask = replace(ask, highest_usd=self._highest_cost(model, fitted))
            leave = await self._limiter.enter(ask)
            if isinstance(leave, dict):
                metrics.REMEMBERED.inc()
                return self._verdict(leave, request)
            receipt = Receipt(ask, leave, run_id)
            try:
                return await self._call(model, fitted, receipt, masker, first=not tries)
            except Fault as raw:
                fault = Fault(raw.cause, masker.text(str(raw))[:300], raw.retry_after)
                metrics.ERRORS.labels(fault.cause).inc()
                tries[fault.cause] += 1
                gave_up = tries[fault.cause] >= _TRIES.get(fault.cause, 1)
                if fault.cause != Cause.TIMEOUT:
                    receipt.charged_usd = 0
                self._breaker.failed(ask.key, fault, gave_up)
                if fault.cause == Cause.THROTTLED:
                    receipt.pause = self._breaker.pause_after(fault)
            finally:
                await self._limiter.leave(receipt)
            if fault.cause == Cause.TOO_LONG:
                fitted = None if gave_up else fitted.shorter()
            elif gave_up:
                return Verdict(Status.ERRORED, reason=f"The judge gave no verdict: {fault}")
            elif fault.cause in (Cause.UNREACHABLE, Cause.SERVER_ERROR):
                await asyncio.sleep(FIRST_WAIT * 2 ** (tries[fault.cause] - 1) * random.uniform(1, 1.5))
        return Verdict(Status.NOT_ASSESSABLE, reason=self._words["too_long"])

    async def _call(
        self, model: Model, request: JudgeRequest, receipt: Receipt, masker: Masker, first: bool
    ) -> Verdict:
        await asyncio.sleep(receipt.started_at - time.time())
        if first:
            self._breaker.sending(receipt.ask.key)
        receipt.charged_usd = receipt.ask.highest_usd  # a call that is never answered may still be billed
        metrics.CALLS.inc()
        began = time.monotonic()
        completion = await model.complete(request)
        metrics.LATENCY.observe(time.monotonic() - began)
        self._breaker.answered()

        receipt.spend = spend = completion.spend
        metrics.TOKENS.labels("prompt").inc(spend.prompt_tokens)
        metrics.TOKENS.labels("completion").inc(spend.completion_tokens)
        if spend.cost_usd is not None:
            receipt.charged_usd = spend.cost_usd
            metrics.SPEND.inc(spend.cost_usd)

        read = partial(read_reply, completion.text, request)  # it searches the evidence for forged verdicts
        reply = read() if request.size < _SLOW_TO_SEARCH else await in_thread(read)
        if reply is None:
            metrics.ERRORS.labels("garbled").inc()
            fault = "was cut off" if completion.ran_out else "holds no clear verdict"
            return Verdict(
                Status.ERRORED, reason=f"The judge's reply {fault}: {masker.text(completion.text)[:200]!r}"
            )
        receipt.reply = {
            "fields": masker.value(reply.model_dump(mode="json")),
            "shortened": request.share < 1,
        }
        return self._verdict(receipt.reply, request)

    def _verdict(self, remembered: Remembered, request: JudgeRequest) -> Verdict:
        verdict = request.form.model_validate(remembered["fields"]).verdict()
        if not remembered["shortened"]:
            return verdict
        reason = f"{verdict.reason} {self._words['shortened']}".strip()
        return replace(verdict, reason=reason, details=verdict.details | {"evidence_shortened": True})

    def _highest_cost(self, model: Model, request: JudgeRequest) -> float:
        if self._settings.judge_daily_usd is None:
            return 0
        if (cost := model.highest_cost(request)) is None:
            raise JudgeUnavailable(
                f"TRACEJURY_JUDGE_DAILY_USD cannot be kept, because the price of {self.name} is unknown: "
                "set judge_input_price and judge_output_price, in dollars a million tokens.",
                time.time() + REST,
            )
        return cost

    def _scratch_database(self) -> Database:
        folder = self._cleanup.enter_context(tempfile.TemporaryDirectory(prefix="tracejury-"))
        db = Database(f"sqlite:///{folder}/judge.db")
        self._cleanup.callback(db.close)
        with db.write() as connection:
            for table in (judge_gate, judge_replies, judge_spend):
                table.create(connection)
        return db
