"""Whose digest it is: the experiment, with its own settings."""

from dataclasses import dataclass
from datetime import date, datetime, timedelta
from functools import cached_property
from urllib.parse import quote

from tracejury.categories import Categories
from tracejury.masking import Masker
from tracejury.settings import Settings
from tracejury.tracking.trace import Experiment


@dataclass(frozen=True)
class Scope:
    experiment: Experiment
    settings: Settings
    masker: Masker

    def __post_init__(self) -> None:
        object.__setattr__(self, "settings", self.settings.for_experiment(self.experiment.name))

    @cached_property
    def categories(self) -> Categories:
        return Categories(self.settings)

    def deadline(self, day: date) -> float:
        """When the digest of `day` is due, complete or not."""
        morning = day + timedelta(days=1)
        return datetime.combine(morning, self.settings.digest_deadline, self.settings.zone).timestamp()

    def digest_link(self, day: date) -> str | None:
        if pages := self.settings.reporter_url:
            return f"{pages}/digests/{day}?experiment={quote(self.experiment.name, safe='')}"
        return self.experiment.traces_link()

    def review_link(self, trace_id: str) -> str | None:
        pages = self.settings.reporter_url
        return pages and pages + item_path(trace_id)


def item_path(trace_id: str) -> str:
    return f"/review/{quote(trace_id, safe='')}"
