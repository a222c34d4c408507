"""A problem as it is shown, in a list, on a page or in a digest."""

import re
from datetime import date
from enum import StrEnum
from typing import Any

from pydantic import BaseModel

from tracejury.catalog import Catalog
from tracejury.erasure import GONE
from tracejury.masking import TOKEN
from tracejury.numerals import percent
from tracejury_reporter.problems.causes import DISLIKE, GROUP
from tracejury_reporter.problems.templates import BLANK

_QUOTED = 120  # characters of a title
_STOP_AFTER_BLANK = re.compile(rf"{BLANK}[.{BLANK}]+(?!\w)")


def _readable(quoted: str) -> str:
    """Without the hashes of masked values. A blank that ends a sentence needs no full stop."""
    text = " ".join(TOKEN.sub(BLANK, "" if quoted in GONE else quoted).split())
    return _STOP_AFTER_BLANK.sub(BLANK, _cut(text))


def _cut(text: str) -> str:
    """After a sentence, or else after a word."""
    if len(text) <= _QUOTED:
        return text
    start, half = text[: _QUOTED + 1], _QUOTED // 2
    if (end := start.rfind(". ", half)) > 0:
        return text[: end + 1]
    return text[: end if (end := start.rfind(" ", half)) > 0 else _QUOTED] + BLANK


class State(StrEnum):
    NEW = "new"
    ONGOING = "ongoing"
    REGRESSED = "regressed"
    RESOLVED = "resolved"
    IGNORED = "ignored"

    @property
    def is_open(self) -> bool:
        return self not in (State.RESOLVED, State.IGNORED)


class Quote(BaseModel, frozen=True):
    """The words that a title takes from one answer, under the names by which erasure knows a digest's."""

    trace_id: str
    message: str | None = None  # of the trace or its verdict
    user: str | None = None
    reason: str | None = None  # that user's


class Concentration(BaseModel, frozen=True):
    """The problem is in `answers` of `of` with this value, and in `other_answers` of `other_of` others."""

    tag: str
    value: str
    answers: int
    of: int
    other_answers: int
    other_of: int

    def worded(self, language: str) -> str:
        shares = {"own": percent(self.answers / self.of), "rest": percent(self.other_answers / self.other_of)}
        return Catalog(__file__, language)("concentrated", tag=self.tag, value=self.value, **shares)


class Problem(BaseModel, frozen=True):
    """Counts are of one period. The first and the last day are of all time."""

    id: int
    kind: str
    scorer: str
    origin: str
    quote: Quote | None  # None: no answer has its text any more
    name: str | None  # as a person gave it
    state: State
    category: str
    owner: str
    answers: int
    users: int | None  # None: no answer says whose it is
    dislikes: int
    first_seen: date | None
    last_seen: date | None
    link: str | None
    concentrated_in: Concentration | None = None

    def title(self, language: str = "en") -> str:
        if self.name:
            return self.name
        say = Catalog(__file__, language)
        kind = "disliked" if (self.kind, self.scorer) == (GROUP, DISLIKE) else self.kind
        origin = say.get(f"data_{self.origin}", self.origin) if kind == "leak" else self.origin
        quoted = _readable((self.quote and (self.quote.reason or self.quote.message)) or "")
        if kind.startswith("figure_"):
            origin, quoted = quoted, ""  # a field, which needs no quotation marks
        label = say(f"kind_{kind}", scorer=self.scorer)
        return ": ".join(filter(None, [label, origin, quoted and f"“{quoted}”"]))

    def counts(self, language: str) -> str:
        say = Catalog(__file__, language)
        users = [say("users", count=self.users)] if self.users else []
        dislikes = [say("dislikes", count=self.dislikes)] if self.dislikes else []
        return " · ".join([say("answers", count=self.answers), *users, *dislikes])

    def state_in(self, language: str) -> str:
        return Catalog(__file__, language)(f"state_{self.state}")

    def as_json(self, language: str = "en") -> dict[str, Any]:
        return {"id": self.id, "title": self.title(language), **self.model_dump(mode="json")}
