"""The digest's wording, by language."""

import re
import tomllib
from importlib.resources import files

from tracejury_reporter.digest.answers import shortened

_CONTROL = re.compile(r"[\x00-\x08\x0e-\x1b\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


class Catalog:
    def __init__(self, language: str) -> None:
        source = files(__package__).joinpath("messages", f"{language}.toml")
        self.messages: dict[str, str] = tomllib.loads(source.read_text(encoding="utf-8"))

    def __call__(self, key: str, /, **values: object) -> str:
        """Whatever the values hold, the result is one line without control characters."""
        shown = {name: f"{value:,}" if isinstance(value, int) else value for name, value in values.items()}
        return one_line(self.messages[key].format(**shown))

    def category(self, name: str, labels: dict[str, str]) -> str:
        return one_line(labels.get(name) or self.messages.get(f"category_{name}", name))


def one_line(text: str, limit: int = 2_500) -> str:
    return shortened(" ".join(_CONTROL.sub("", text).split()), limit)
