"""One request to one model."""

import asyncio
from dataclasses import dataclass, field, replace
from functools import cache
from typing import Any

from tracejury.judge.databricks_keys import TemporaryKeys
from tracejury.judge.faults import Cause, Fault, diagnose, refused_parameter, window_without_room
from tracejury.judge.litellm_setup import list_ollama_model, load_litellm, quiet_litellm
from tracejury.judge.request import JudgeRequest
from tracejury.judge.traits import Traits
from tracejury.masking.secrets import secret_stripper
from tracejury.scorers.base import Reply
from tracejury.settings import Settings
from tracejury.spend import Spend

_SHORTEST_REPLY = 256
_ADDED_TOKENS = 600  # what a provider may add to the prompt for roles and the reply schema
# A retry inside the client would slip past the limits. The cache and the callbacks are the host program's.
PLAIN_CALL = {"max_retries": 0, "num_retries": 0, "caching": False, "no-log": True, "drop_params": True}


@dataclass(frozen=True)
class Completion:
    text: str
    ran_out: bool  # the reply hit its token limit
    blocked: str | None  # what a safety filter or a refusal put in place of a reply
    spend: Spend


@dataclass
class Terms:
    """How one inquiry is asked. They change when the provider shows that it needs others."""

    reply_tokens: int
    left_out: set[str] = field(default_factory=set)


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
        self._traits = Traits.of(settings)
        if settings.judge_provider.startswith("ollama"):
            list_ollama_model(name)
        # Some servers refuse a limit past their window, so an unknown model gets one only to keep a budget.
        self._limits_reply = self._traits.window_is_known or settings.judge_daily_usd is not None
        self._accepted: set[str] = set()
        self._refused: set[str] = set()

    @property
    def room(self) -> int:
        """For the prompt, in tokens."""
        return self._traits.window - self.terms().reply_tokens

    def terms(self) -> Terms:
        return Terms(self._traits.reply_tokens(self._traits.thinks))

    def lengthen(self, terms: Terms) -> bool:
        """Gives a reply that was cut off a thinking model's room. False if it had that."""
        before, terms.reply_tokens = terms.reply_tokens, self._traits.reply_tokens(thinks=True)
        return self._limits_reply and terms.reply_tokens > before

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
        if not self._traits.is_priced:
            return None
        parts = load_litellm().cost_per_token(
            self._name, prompt_tokens=prompt_tokens, completion_tokens=completion_tokens
        )
        return float(sum(parts))

    def highest_cost(self, request: JudgeRequest, terms: Terms) -> float | None:
        return self.cost(request.size + _ADDED_TOKENS, terms.reply_tokens)

    async def complete(self, request: JudgeRequest, terms: Terms) -> Completion:
        optional = self._optional_parameters(request, terms)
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
                        **PLAIN_CALL | optional | credentials,
                    )
            choice = response.choices[0]
        except TimeoutError:
            raise Fault(Cause.TIMEOUT, f"no reply within {timeout:g} s") from None
        except Exception as error:
            cause, message, retry_after = diagnose(error)
            if self._adapt(terms, cause, message, optional):
                cause = Cause.PARAMETER
            strip = secret_stripper(self._settings, credentials.values())
            raise Fault(cause, strip(message), retry_after) from None
        self._accepted.update(optional)
        usage = response.usage
        cost = self.cost(usage.prompt_tokens, usage.completion_tokens) if usage.prompt_tokens else None
        spend = Spend(1, usage.prompt_tokens, usage.completion_tokens, cost)
        text, ran_out = choice.message.content or "", choice.finish_reason == "length"
        if ran_out and (not text or text.lstrip().startswith("<think")):  # it thinks, whatever the table says
            self._traits = replace(self._traits, thinks=True)
        return Completion(text, ran_out, _blocked(choice), spend)

    def _adapt(self, terms: Terms, cause: Cause, message: str, sent: dict[str, Any]) -> bool:
        """Changes the terms to those that the provider's error asks for. False if it asks for none."""
        if cause == Cause.TOO_LONG and self._limits_reply and (window := window_without_room(message)):
            self._traits = replace(self._traits, window=min(window, self._traits.window))
            before = terms.reply_tokens
            terms.reply_tokens = min(self.terms().reply_tokens, max(before // 2, _SHORTEST_REPLY))
            return terms.reply_tokens < before
        parameter = refused_parameter(message, sent)
        # A model that fumbles the schema's tool call fails that one request, as a server error.
        fumbled = cause == Cause.SERVER_ERROR and parameter == "response_format"
        if not parameter or not (fumbled or cause == Cause.REJECTED):
            return False
        (terms.left_out if fumbled or parameter in self._accepted else self._refused).add(parameter)
        return True

    def _optional_parameters(self, request: JudgeRequest, terms: Terms) -> dict[str, Any]:
        """litellm drops those that it knows a model lacks. Any other is left out once it has been refused."""
        refused = self._refused | terms.left_out
        limit = "max_completion_tokens" if "max_tokens" in refused else "max_tokens"
        wanted = {
            **self._traits.parameters,
            "response_format": _schema(request.form),
            limit: terms.reply_tokens if self._limits_reply else None,
            "reasoning_effort": self._settings.judge_reasoning_effort,
        }
        return {name: value for name, value in wanted.items() if value is not None and name not in refused}


def _blocked(choice: Any) -> str | None:
    if refusal := getattr(choice.message, "refusal", None):
        return str(refusal)
    return (choice.message.content or "") if choice.finish_reason == "content_filter" else None


@cache
def _schema(form: type[Reply]) -> dict[str, Any]:
    schema = form.model_json_schema() | {"additionalProperties": False}
    return {"type": "json_schema", "json_schema": {"name": "verdict", "strict": True, "schema": schema}}
