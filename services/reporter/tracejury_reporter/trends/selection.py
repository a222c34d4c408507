"""What a page looks at: one experiment's traffic of one kind, over some days."""

from dataclasses import dataclass, replace
from datetime import date, timedelta
from enum import StrEnum

import sqlalchemy as sa

from tracejury.days import days_between
from tracejury.db.queries.attempts import NIGHTLY
from tracejury.db.states import Traffic
from tracejury.db.tables.scoring import runs, traces


class Stream(StrEnum):
    PRODUCTION = "production"
    GOLDEN = "golden"  # of nightly runs
    MANUAL = "manual"  # of every other golden run

    @property
    def of_runs(self) -> sa.ColumnElement[bool]:
        if self == Stream.PRODUCTION:
            return runs.c.traffic == Traffic.PRODUCTION
        nightly = runs.c.kind == NIGHTLY
        return (runs.c.traffic == Traffic.GOLDEN) & (nightly if self == Stream.GOLDEN else ~nightly)

    @property
    def of_traces(self) -> sa.ColumnElement[bool]:
        """A golden trace that no golden run graded, such as a second copy of an answer, is in no stream."""
        if self == Stream.PRODUCTION:
            return traces.c.traffic == Traffic.PRODUCTION
        return (traces.c.traffic == Traffic.GOLDEN) & sa.exists().where(
            runs.c.id == traces.c.run_id, self.of_runs
        )


@dataclass(frozen=True)
class Selection:
    experiment_id: str
    stream: Stream
    first: date
    last: date  # included
    may_lag: bool = False  # a large day that is being scored may be shown as it was last rolled up

    @property
    def days(self) -> list[date]:
        return days_between(self.first, self.last)

    def with_earlier(self, days: int) -> "Selection":
        return replace(self, first=self.first - timedelta(days=days))
