"""How a request proves who sent it."""

from collections.abc import Mapping
from typing import Protocol

from pydantic import SecretStr


class Credentials(Protocol):
    advice: str  # what to do when they are refused

    async def arguments(self) -> Mapping[str, str]:
        """Keyword arguments for litellm. Asked before every request, so that they may be short-lived."""


class ApiKey:
    """With no key, litellm looks in the provider's usual variables or, for Bedrock, the default AWS chain."""

    def __init__(self, key: SecretStr | None = None) -> None:
        self._key = key
        self.advice = "Check judge_api_key." if key else "Check the provider's key, such as OPENAI_API_KEY."

    async def arguments(self) -> Mapping[str, str]:
        return {"api_key": self._key.get_secret_value().strip()} if self._key else {}
