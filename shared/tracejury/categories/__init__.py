"""The kinds of complaint, who owns each, and a suggestion of which one a dislike is."""

import re
import tomllib
import unicodedata
from collections.abc import Collection
from dataclasses import dataclass, replace
from functools import cache
from importlib.resources import files

from tracejury.settings import Settings

OTHER = "other"
_READ = 2_000  # characters of a reason
# The team's own keywords beat ours. A failed scorer settles a tie, or speaks when the words say nothing.
_OWN_KEYWORD, _COMPLAINT, _HINT, _FAILED_SCORER = 5, 2, 1, 0.25


@dataclass(frozen=True)
class Category:
    scorers: tuple[str, ...] = ()
    owners: tuple[str, ...] = ("review",)
    keywords: tuple[str, ...] = ()
    label: str | None = None  # None: the message catalog's

    @property
    def owner(self) -> str:
        return ", ".join(self.owners)


# In the order that settles the last ties.
BUILT_IN = {
    "figure": Category(("numeric_grounding", "correctness"), ("agent", "data")),
    "off_topic": Category(("relevance_to_query",), ("agent",)),
    "missing": Category(
        ("expected_tools_called", "tool_response_ok", "expectations_guidelines"), ("agent", "MCP")
    ),
    "readability": Category((), ("agent",)),
    "inappropriate": Category(("compliance",), ("agent", "guardrail")),
    OTHER: Category(),
}


class Categories:
    def __init__(self, settings: Settings) -> None:
        self.table = dict(BUILT_IN)
        for name, change in settings.digest_categories.items():
            base = self[name]
            self.table[name] = replace(
                base,
                scorers=base.scorers if change.scorers is None else tuple(change.scorers),
                owners=tuple(change.owners or base.owners),
                keywords=tuple(map(_folded, change.keywords)),
                label=change.label,
            )
        self.labels = {name: each.label for name, each in self.table.items() if each.label}
        self.owners = {owner for each in self.table.values() for owner in each.owners}

    def __getitem__(self, name: str) -> Category:
        """A reviewer's category may since have left the settings."""
        return self.table.get(name, Category())

    def suggest(self, reason: str | None, failed: Collection[str]) -> str:
        spaced = _folded((reason or "")[:_READ])
        joined = spaced.replace(" ", "")

        def weight(name: str) -> float:
            category = self.table[name]
            own = any(
                re.search(rf"(?<![a-z]){re.escape(word)}", spaced)
                if word.isascii()
                else word.replace(" ", "") in joined
                for word in category.keywords
            )
            ours = sum(
                points * len(set(english.findall(spaced)) | set(korean.findall(joined)))
                for points, english, korean in _rules().get(name, ())
            )
            scorers = sum(each in failed for each in category.scorers)
            return _OWN_KEYWORD * own + ours + _FAILED_SCORER * scorers

        weights = {name: weight(name) for name in self.table}
        best = max(weights, key=weights.__getitem__)
        return best if weights[best] else OTHER


def _folded(text: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", text).casefold().replace("’", "'").split())


@cache
def _rules() -> dict[str, list[tuple[int, re.Pattern[str], re.Pattern[str]]]]:
    def compiled(points: int, patterns: list[str]) -> tuple[int, re.Pattern[str], re.Pattern[str]]:
        english = "|".join(each for each in patterns if each.isascii())
        korean = "|".join(each for each in patterns if not each.isascii())
        return points, re.compile(rf"\b({english})"), re.compile(f"({korean})")

    listed = tomllib.loads(files(__package__).joinpath("keywords.toml").read_text(encoding="utf-8"))
    return {
        name: [compiled(_COMPLAINT, words["complaints"]), compiled(_HINT, words["hints"])]
        for name, words in listed.items()
    }
