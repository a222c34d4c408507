"""Which model judges, and the limits on asking it."""

import hashlib
import os
import re
from typing import Literal, Self

from pydantic import BaseModel, Field, SecretStr, field_validator, model_validator


def litellm_spelling(model: str | None) -> str | None:
    """MLflow writes openai:/gpt-4o-mini for litellm's openai/gpt-4o-mini."""
    return (model or "").strip().replace(":/", "/", 1) or None


def web_address(url: str | None) -> str | None:
    url = (url or "").strip().rstrip("/").removesuffix("/chat/completions").removesuffix("/embeddings")
    if url and not url.lower().startswith(("http://", "https://")):
        raise ValueError("it must begin with http:// or https://.")
    return url or None


def provider_of(model: str | None) -> str:
    provider, slash, _ = (model or "").partition("/")
    return provider if slash else "openai"


class JudgeSettings(BaseModel):
    """The judge.

    The [judge](judge.md) is the model that rules on what code cannot.
    """

    judge_model: str | None = None
    """Any chat model of litellm, such as `openai/gpt-4o-mini`. Without one, scorers that need a judge give no
    verdict."""
    judge_api_base: str | None = None
    """The judge's address, if it is not the provider's."""
    judge_api_key: SecretStr | None = None
    """The judge's key, which is sent to whichever judge the same settings name. By default it is taken from
    the provider's usual variable, such as `OPENAI_API_KEY`."""
    judge_timeout: float = Field(45, gt=0, le=3600)
    """How many seconds to wait for one reply."""
    judge_reasoning_effort: Literal["none", "minimal", "low", "medium", "high"] | None = None
    """How much a reasoning model thinks. By default the model decides."""

    judge_context_tokens: int | None = Field(None, ge=1024)
    """How many tokens the model's context window holds. By default it is litellm's figure, or 128,000 for a
    model that litellm does not know. [Ollama](judge.md#ollama) has other defaults."""
    judge_input_price: float | None = Field(None, ge=0, allow_inf_nan=False)
    """The price in dollars of a million input tokens. By default it is litellm's. An unknown price makes the
    cost unknown, and not 0."""
    judge_output_price: float | None = Field(None, ge=0, allow_inf_nan=False)
    """The price in dollars of a million output tokens. Set both prices or neither."""

    judge_max_in_flight: int | None = Field(None, ge=1)
    """The most requests that the whole fleet may have open with this judge. Give 1 for a local server that
    answers one at a time."""
    judge_rpm: int | None = Field(None, ge=1)
    """The most requests that the whole fleet sends to this judge in a minute, retries included. They are
    evenly spaced."""
    judge_daily_usd: float | None = Field(None, ge=0, allow_inf_nan=False)
    """The most dollars that the whole fleet [spends on this judge](judge.md#limits-for-the-fleet) in a day,
    from midnight in `timezone`. The model's price must be known."""

    @property
    def judge_id(self) -> str:
        """Tells judges apart by model and address. It is a hash, because an address may hold a secret."""
        provider = self.judge_provider.upper()
        by_litellm = os.environ.get(f"{provider}_BASE_URL") or os.environ.get(f"{provider}_API_BASE")
        address = re.sub(r"(?<=://)[^/]*@", "", self.judge_api_base or by_litellm or "").rstrip("/")
        return hashlib.sha256(f"{self.judge_model} {address}".encode()).hexdigest()[:16]

    _model_spelling = field_validator("judge_model")(litellm_spelling)
    _base_address = field_validator("judge_api_base")(web_address)

    @property
    def judge_provider(self) -> str:
        return provider_of(self.judge_model)

    @model_validator(mode="after")
    def _both_prices(self) -> Self:
        if (self.judge_input_price is None) != (self.judge_output_price is None):
            raise ValueError("Set both judge_input_price and judge_output_price, or neither.")
        return self
