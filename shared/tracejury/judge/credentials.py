"""How a request proves who sent it."""

import os
import re
from collections.abc import Mapping
from typing import Protocol

_SECRET_NAME = re.compile(r"KEY|TOKEN|SECRET|PASSWORD", re.I)
_URL_SECRETS = re.compile(r"(?<=://)[^/\s@]+@|(?<=[?&])(?:api[-_]?)?key=[^&\s]+", re.I)


class Credentials(Protocol):
    advice: str  # what to do when they are refused

    async def arguments(self) -> Mapping[str, str]:
        """Keyword arguments for litellm. Asked before every request, so that they may be short-lived."""


class ProviderDefaults:
    """litellm finds them: in the provider's usual variables or, for Bedrock, the default AWS chain."""

    advice = "Check the provider's key, such as OPENAI_API_KEY."

    async def arguments(self) -> Mapping[str, str]:
        return {}


def without_secrets(text: str, sent: Mapping[str, str]) -> str:
    """Providers quote a wrong key in their errors."""
    for name, value in {**os.environ, **sent}.items():
        if len(value) >= 8 and _SECRET_NAME.search(name):
            text = text.replace(value, "[secret]")
    return _URL_SECRETS.sub("", text)
