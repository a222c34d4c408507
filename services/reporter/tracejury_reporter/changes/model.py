"""A change as it is stored in a digest and shown on the front page."""

from datetime import date
from enum import StrEnum
from typing import Any

from pydantic import BaseModel

from tracejury_reporter.problems.model import Problem
from tracejury_reporter.statistics.drops import Count


class News(StrEnum):
    """In the order in which they are listed."""

    ALERT = "alert"
    TAG = "tag"
    REGRESSED = "regressed"
    NEW = "new"
    SURGING = "surging"
    DROP = "drop"


class Share(BaseModel, frozen=True):
    failed: int
    total: int

    @classmethod
    def of(cls, count: Count) -> "Share":
        return cls(failed=count.failed, total=count.total)


class Change(BaseModel, frozen=True):
    kind: News
    of: str  # scorer, crashes, likes, tool or problem; for an alert, the kind of its first signal
    name: str = ""  # of the scorer or the tool
    days: list[date]  # on which it showed; for an alert or a tag's value, the day on which it began
    share: Share | None = None  # on those days
    usual: Share | None = None  # before them, or with the tag's other values
    latest: Share | None = None  # on the period's last day, if it did not show then
    problem: Problem | None = None
    tag: str | None = None
    value: str | None = None
    alert_id: int | None = None
    link: str | None = None

    def as_json(self) -> dict[str, Any]:
        return {**self.model_dump(mode="json"), "problem": self.problem and self.problem.as_json()}

    def is_past(self, last: date) -> bool:
        """Whether it did not show on that day. An alert is open, and a tag's value was in use."""
        return self.kind not in (News.ALERT, News.TAG) and self.days[-1] < last


class Changes(BaseModel, frozen=True):
    found: list[Change]
    has_past: bool  # whether any earlier day has answers to compare with
