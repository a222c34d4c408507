"""The days and the traffic that an address asks for."""

from dataclasses import dataclass
from datetime import date, timedelta
from typing import Annotated, ClassVar

from fastapi import Depends, Query

from tracejury.days import today
from tracejury_reporter.trends.rollup import lagging, latest_day
from tracejury_reporter.trends.selection import Selection, Stream
from tracejury_reporter.web.page import Page, Visit

LENGTHS = (7, 30, 90)
USUAL = 30
Length = Annotated[int, Query(ge=1, le=max(LENGTHS))]


@dataclass(frozen=True)
class Window:
    page: Visit
    length: int
    last: date
    fixed: bool  # the address names the last day
    stream: Stream = Stream.PRODUCTION

    lengths: ClassVar[tuple[int, ...]] = LENGTHS

    @property
    def first(self) -> date:
        return self.last - timedelta(days=self.length - 1)

    @property
    def selection(self) -> Selection:
        return Selection(self.page.experiment.id, self.stream, self.first, self.last, may_lag=True)

    @property
    def counted_at(self) -> float | None:
        """When the figures were counted, if a large day among them has changed since."""
        with self.page.db.read() as connection:
            behind = lagging(connection, self.page.experiment.id, self.first, self.last)
        return min(behind.values()) if behind and self.stream == Stream.PRODUCTION else None

    @property
    def earlier(self) -> date:
        return self.first - timedelta(days=1)

    @property
    def later(self) -> date | None:
        now = today(self.page.settings.zone)
        return min(self.last + timedelta(days=self.length), now) if self.fixed and self.last < now else None

    def url(self, path: str, /, **changed: object) -> str:
        query = {
            "days": self.length,
            "until": self.last if self.fixed else None,
            "traffic": self.stream,
        } | changed
        usual = {"days": USUAL, "traffic": Stream.PRODUCTION}
        return self.page.url(path, **{name: each for name, each in query.items() if each != usual.get(name)})


def _of_traces(
    page: Page, days: Length = USUAL, until: str | None = None, traffic: Stream = Stream.PRODUCTION
) -> Window:
    """Up to yesterday, so that a stopped fetch leaves a gap, unless that would miss the latest traces."""
    experiment_id, last = page.experiment.id, page.day(until or None)
    if not until:
        with page.db.read() as connection:
            # Last night's golden run does not begin a new day of production.
            real = [traffic.of_traces] if traffic == Stream.PRODUCTION else []
            latest = latest_day(connection, experiment_id, *real)
        if latest and not last - timedelta(days=days) < latest <= last:
            last = min(latest, today(page.settings.zone))
    return Window(page, days, last, bool(until), traffic)


def _of_runs(page: Page, days: Length = USUAL, until: str | None = None) -> Window:
    return Window(page, days, page.day(until or "today"), bool(until))


TraceWindow = Annotated[Window, Depends(_of_traces)]
RunWindow = Annotated[Window, Depends(_of_runs)]
