"""One request to one model."""

import asyncio
from dataclasses import dataclass
from functools import cache
from typing import Any

from tracejury.judge.databricks_keys import TemporaryKeys
from tracejury.judge.faults import Cause, Fault, diagnose, refused_parameter
from tracejury.judge.litellm_setup import load_litellm, model_facts, quiet_litellm
from tracejury.judge.request import JudgeRequest
from tracejury.masking.secrets import secret_stripper
from tracejury.scorers.base import Reply
from tracejury.settings import Settings
from tracejury.spend import Spend

_REPLY_TOKENS = 1024
_THINKING_TOKENS = 8192  # a reasoning model's thoughts count against the limit on its reply
_ADDED_TOKENS = 600  # what a provider may add to the prompt for roles and the reply schema
# A retry inside the client would slip past the limits. The cache and the callbacks are the host program's.
_PLAIN_CALL = {"max_retries": 0, "num_retries": 0, "caching": False, "no-log": True, "drop_params": True}


@dataclass(frozen=True)
class Completion:
    text: str
    ran_out: bool  # the reply hit its token limit
    spend: Spend


class Model:
    """Making one imports litellm, which takes seconds: do it off the event loop."""

    def __init__(self, settings: Settings, keys: TemporaryKeys | None = None) -> None:
        self._name = name = str(settings.judge_model)
        self._settings, self._keys = settings, keys
        with quiet_litellm() as litellm:
            try:
                litellm.get_llm_provider(name, api_base=settings.judge_api_base)
            except litellm.BadRequestError:
                advice = "write it as provider/model, such as openai/gpt-4o-mini"
                raise Fault(Cause.UNKNOWN_MODEL, advice) from None
        facts = model_facts(name)
        # litellm gives 0 for a price that it does not know.
        self._is_priced = bool(facts.get("input_cost_per_token") or facts.get("output_cost_per_token"))
        window: int | None = settings.judge_context_tokens or facts.get("max_input_tokens")
        may_think = facts.get("supports_reasoning") or settings.judge_reasoning_effort or not self._is_priced
        self._reply_tokens = min(
            _THINKING_TOKENS if may_think else _REPLY_TOKENS,
            facts.get("max_output_tokens") or _THINKING_TOKENS,
            window // 4 if window else _THINKING_TOKENS,
        )
        # Some servers refuse a limit past their window, so an unknown model gets one only to keep a budget.
        self._limits_reply = window is not None or settings.judge_daily_usd is not None
        self.room = window - self._reply_tokens if window else float("inf")  # for the prompt
        self._refused: set[str] = set()

    def tokens(self, request: JudgeRequest) -> int:
        """By litellm's bundled tokenizer, so only an estimate for most models."""
        return int(load_litellm().token_counter(messages=request.messages))

    def fit(self, request: JudgeRequest) -> JudgeRequest | None:
        """Shortened until it fits the model's window. None if it never does."""
        fitted: JudgeRequest | None = request
        # Counting tokens is slow, so the size in bytes settles the clear cases.
        while fitted and fitted.size > self.room:
            if fitted.size < self.room * 10 and self.tokens(fitted) <= self.room:
                break
            fitted = fitted.shorter()
        return fitted

    def cost(self, prompt_tokens: int, completion_tokens: int) -> float | None:
        given = self._settings.judge_input_price, self._settings.judge_output_price
        if given[0] is not None and given[1] is not None:
            return (prompt_tokens * given[0] + completion_tokens * given[1]) / 1e6
        if not self._is_priced:
            return None
        parts = load_litellm().cost_per_token(
            self._name, prompt_tokens=prompt_tokens, completion_tokens=completion_tokens
        )
        return float(sum(parts))

    def highest_cost(self, request: JudgeRequest) -> float | None:
        return self.cost(request.size + _ADDED_TOKENS, self._reply_tokens)

    async def complete(self, request: JudgeRequest) -> Completion:
        optional = self._optional_parameters(request)
        # With no key, litellm looks in the provider's usual variables or, for Bedrock, the default AWS chain.
        key = self._settings.judge_api_key
        credentials = await self._keys.arguments() if self._keys else {}
        timeout = self._settings.judge_timeout
        try:
            # litellm's own timeout is per read, so a reply that trickles would hold its slot for good.
            async with asyncio.timeout(timeout):
                with quiet_litellm() as litellm:
                    response = await litellm.acompletion(
                        model=self._name,
                        messages=request.messages,
                        api_base=self._settings.judge_api_base,
                        api_key=key.get_secret_value().strip() if key else None,
                        timeout=timeout + 5,
                        **_PLAIN_CALL | optional | credentials,
                    )
            choice = response.choices[0]
        except TimeoutError:
            raise Fault(Cause.TIMEOUT, f"no reply within {timeout:g} s") from None
        except Exception as error:
            cause, message, retry_after = diagnose(error)
            if cause == Cause.REJECTED and (parameter := refused_parameter(message, optional)):
                self._refused.add(parameter)
                cause = Cause.PARAMETER
            strip = secret_stripper(self._settings, credentials.values())
            raise Fault(cause, strip(message), retry_after) from None
        usage = response.usage
        cost = self.cost(usage.prompt_tokens, usage.completion_tokens) if usage.prompt_tokens else None
        spend = Spend(1, usage.prompt_tokens, usage.completion_tokens, cost)
        return Completion(choice.message.content or "", choice.finish_reason == "length", spend)

    def _optional_parameters(self, request: JudgeRequest) -> dict[str, Any]:
        """litellm drops those that it knows a model lacks. Any other is left out once it has been refused."""
        limit = "max_completion_tokens" if "max_tokens" in self._refused else "max_tokens"
        wanted = {
            "temperature": 0,
            "response_format": _schema(request.form),
            limit: self._reply_tokens if self._limits_reply else None,
            "reasoning_effort": self._settings.judge_reasoning_effort,
        }
        return {
            name: value for name, value in wanted.items() if value is not None and name not in self._refused
        }


@cache
def _schema(form: type[Reply]) -> dict[str, Any]:
    schema = form.model_json_schema() | {"additionalProperties": False}
    return {"type": "json_schema", "json_schema": {"name": "verdict", "strict": True, "schema": schema}}
