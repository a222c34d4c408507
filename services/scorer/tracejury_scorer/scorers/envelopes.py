"""How tools say that a call failed."""

import re
from typing import Any


def failure_in(reply: Any) -> str | None:
    text = str(reply)
    return text if re.match(r"Error|\{.(?:error.: .\w|ok.: [fF]alse)", text) else None


def first_match(reply: Any, patterns: tuple[str, ...]) -> str | None:
    return next((pattern for pattern in patterns if re.search(pattern, str(reply))), None)
