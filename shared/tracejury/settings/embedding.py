"""Which model groups free text by its meaning."""

from typing import Self

from pydantic import Field, SecretStr, field_validator, model_validator

from tracejury.settings.judge import JudgeSettings, litellm_spelling, provider_of, web_address


class EmbeddingSettings(JudgeSettings):
    """Grouping by meaning.

    An [embedding model](problems.md#grouping-by-meaning) shares the judge's budget and time-out, but never
    its address or key.
    """

    embedding_model: str | None = None
    """Any embedding model of litellm, as `provider/model`. Without one, texts are grouped by their words."""
    embedding_api_base: str | None = None
    """The embedding model's address, if it is not the provider's. If `judge_api_base` is set for the same
    provider, this must be set too."""
    embedding_api_key: SecretStr | None = None
    """The embedding model's key. By default it is taken from the provider's usual variable."""
    embedding_price: float | None = Field(None, ge=0, allow_inf_nan=False)
    """The price in dollars of a million tokens, or 0 for your own server. By default it is litellm's. An
    unknown price makes the cost of judging unknown."""

    _spelling = field_validator("embedding_model")(litellm_spelling)
    _address = field_validator("embedding_api_base")(web_address)

    @property
    def embedding_provider(self) -> str:
        return provider_of(self.embedding_model)

    @model_validator(mode="after")
    def _names_its_host(self) -> Self:
        """Whoever keeps the judge on their own server would not expect text to go to the provider's."""
        is_unclear = self.judge_api_base and not self.embedding_api_base
        if self.embedding_model and is_unclear and self.embedding_provider == self.judge_provider:
            raise ValueError(
                "judge_api_base does not hold for embedding_model: set embedding_api_base too, "
                "to the same address or to the provider's."
            )
        return self
