"""Hides keys and passwords, which servers and libraries quote in their errors."""

import os
import re
from collections.abc import Callable, Iterable

from pydantic import SecretStr

from tracejury.settings import Settings

_SECRET_NAME = re.compile(r"key|token|secret|password", re.I)
_URL_SECRET = re.compile(rf"(?<=://)[^/\s@]+(?=@)|([?&][\w-]*(?:{_SECRET_NAME.pattern})=)[^&\s]+", re.I)
_SHORTEST = 8  # a shorter value would be found in ordinary words


def secret_stripper(settings: Settings, more: Iterable[str] = ()) -> Callable[[str], str]:
    """A function that writes *** for the secrets of the settings, the environment, `more` and any URL."""
    values = (value for each in settings.variations for _, value in each)
    known = {*more, *(value.get_secret_value() for value in values if isinstance(value, SecretStr))}
    known |= {value for name, value in os.environ.items() if _SECRET_NAME.search(name)}
    secrets = sorted((each for each in known if len(each) >= _SHORTEST), key=len, reverse=True)

    def strip(text: str) -> str:
        for secret in secrets:
            text = text.replace(secret, "***")
        return _URL_SECRET.sub(r"\1***", text)

    return strip
