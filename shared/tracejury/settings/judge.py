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
    judge_model: str | None = None
    judge_api_base: str | None = None
    judge_api_key: SecretStr | None = None  # instead of the provider's usual variable
    judge_timeout: float = Field(45, gt=0, le=3600)  # seconds
    judge_reasoning_effort: Literal["none", "minimal", "low", "medium", "high"] | None = None

    # For models that litellm does not know, or knows at other terms.
    judge_context_tokens: int | None = Field(None, ge=1024)
    judge_input_price: float | None = Field(None, ge=0, allow_inf_nan=False)  # dollars a million tokens
    judge_output_price: float | None = Field(None, ge=0, allow_inf_nan=False)

    # For the whole fleet, and for each judge.
    judge_max_in_flight: int | None = Field(None, ge=1)
    judge_rpm: int | None = Field(None, ge=1)
    judge_daily_usd: float | None = Field(None, ge=0, allow_inf_nan=False)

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
