"""The digest's wording, by language."""

import re

from tracejury.catalog import Catalog
from tracejury_reporter.digest.answers import shortened
from tracejury_reporter.translation import translated

_CONTROL = re.compile(r"[\x00-\x08\x0e-\x1b\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


class Wording(Catalog):
    def __init__(self, language: str) -> None:
        super().__init__(__file__, language)
        self._language = language

    def __call__(self, key: str, /, **values: object) -> str:
        """Whatever the values hold, the result is one line without control characters."""
        return one_line(super().__call__(key, **values))

    def cause(self, stored: str, limit: int) -> str:
        """One that a service stored in English."""
        return one_line(translated(stored, self._language), limit)

    def category(self, name: str, labels: dict[str, str]) -> str:
        return one_line(labels.get(name) or self.get(f"category_{name}", name))


def one_line(text: str, limit: int = 2_500) -> str:
    return shortened(" ".join(_CONTROL.sub("", text).split()), limit)
