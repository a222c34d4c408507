"""An audit as it stands: how far people have got, and the corrected rate."""

from collections import Counter
from collections.abc import Mapping, Sequence
from datetime import date, timedelta
from itertools import takewhile
from typing import Any

import sqlalchemy as sa
from pydantic import BaseModel

from tracejury.db.tables.audits import audit_items, audits
from tracejury.db.tables.scoring import verdicts
from tracejury.tally import Tally
from tracejury.verdict import Status
from tracejury_reporter.review.audit.sample import MAX_SIZE, Drawn, audit_row, sample_of
from tracejury_reporter.statistics.stratified import Stratum, estimate, interval, rulings_to_halve
from tracejury_reporter.trends.figures import versions_over
from tracejury_reporter.trends.rollup import figures_by_day
from tracejury_reporter.trends.selection import Selection, Stream

FIRST_ESTIMATE = 10  # rulings; an estimate from fewer would spell out the scorer's verdicts on them
LISTED = 30
DECIDED = verdicts.c.status.in_([Status.PASSED, Status.FAILED])


class Group(BaseModel, frozen=True):
    """The answers that the scorer passed, or those that it failed, and what people said of the drawn ones."""

    verdicts: int
    drawn: int
    chance: float
    # Withheld while any answer is undecided: they would tell its verdict to whoever looks at it again.
    passed: int | None
    failed: int | None


class Audit(BaseModel, frozen=True):
    number: int
    scorer: str
    version: str
    since: date
    until: date
    passed: int  # by the scorer, at the draw
    failed: int
    rate: float
    changed: bool  # the period's verdicts are no longer those that were drawn from
    size: int
    ruled: int
    counted: int  # the rulings before the first answer that has none
    undecided: list[int]  # positions, among those
    corrected_rate: float | None
    interval: tuple[float, float] | None
    rulings_to_halve: int | None
    strata: dict[str, Group] | None  # withheld until all is ruled: it tells the verdicts of what is left
    drawn_by: str
    drawn_at: float

    @property
    def verdicts(self) -> int:
        return self.passed + self.failed

    @property
    def largest(self) -> int:
        return min(self.verdicts, MAX_SIZE)

    def corrects(self, first: date, last: date, tally: Tally) -> bool:
        """Whether the tally of those days counts the very verdicts that were drawn from."""
        same = (tally.scorer, tally.passed, tally.failed) == (self.scorer, self.passed, self.failed)
        rated = self.interval is not None and tally.rate is not None
        return same and rated and first <= self.since and self.until <= last and not self.changed

    def as_json(self) -> dict[str, Any]:
        return self.model_dump(mode="json")


def load_audit(connection: sa.Connection, number: int) -> Audit:
    row, sample = audit_row(connection, number), sample_of(connection, number)
    # Only an unbroken start of the random order is a random sample. The rest may have been picked.
    counted = list(takewhile(lambda each: each.is_settled, sample))
    strata = [_stratum(row.passed, counted, True), _stratum(row.failed, counted, False)]
    undecided = [each.position for each in counted if each.passed is None]
    rated = len(counted) >= min(FIRST_ESTIMATE, row.size) and len(undecided) < len(counted)
    return Audit(
        number=row.id,
        scorer=row.scorer,
        version=row.version,
        since=row.first_day,
        until=row.last_day,
        passed=row.passed,
        failed=row.failed,
        rate=row.passed / (row.passed + row.failed),
        changed=has_changed(connection, row),
        size=row.size,
        ruled=sum(each.is_settled for each in sample),
        counted=len(counted),
        undecided=undecided,
        corrected_rate=estimate(strata) if rated else None,
        interval=interval(strata) if rated else None,
        rulings_to_halve=rulings_to_halve(strata, MAX_SIZE) if rated else None,
        strata=_groups(strata) if len(counted) == row.size else None,
        drawn_by=row.drawn_by,
        drawn_at=row.drawn_at,
    )


def latest_audits(connection: sa.Connection, experiment_id: str) -> list[Audit]:
    newest = sa.select(audits.c.id).filter_by(experiment_id=experiment_id).order_by(audits.c.id.desc())
    return [load_audit(connection, number) for number in connection.scalars(newest.limit(LISTED)).all()]


def audits_for(
    connection: sa.Connection, shown: Selection, tallies: Mapping[str, Tally], days_before: int = 0
) -> list[Audit]:
    """At most one for each scorer: the one that corrects its tally, else the latest that touches the days."""
    if shown.stream != Stream.PRODUCTION:
        return []
    touching = audits.select().where(
        audits.c.experiment_id == shown.experiment_id,
        audits.c.first_day <= shown.last,
        audits.c.last_day >= shown.first - timedelta(days=days_before),
    )

    def preference(row: sa.Row[Any]) -> tuple[bool, date, int]:
        tally = tallies.get(row.scorer)
        same = tally is not None and (tally.passed, tally.failed) == (row.passed, row.failed)
        return same and shown.first <= row.first_day and row.last_day <= shown.last, row.last_day, row.id

    found: dict[str, Audit] = {}
    for row in sorted(connection.execute(touching), key=preference, reverse=True):
        if row.scorer not in found and (audit := load_audit(connection, row.id)).interval:
            found[row.scorer] = audit
    return [found[scorer] for scorer in sorted(found)]


def has_changed(connection: sa.Connection, row: sa.Row[Any]) -> bool:
    """Counts alone would miss answers that left while as many came, so the drawn ones are looked for too."""
    days = figures_by_day(
        connection, Selection(row.experiment_id, Stream.PRODUCTION, row.first_day, row.last_day)
    )
    if versions_over(days.values(), row.scorer) != {row.version: (row.passed, row.failed)}:
        return True
    still = sa.exists().where(
        verdicts.c.trace_id == audit_items.c.trace_id, verdicts.c.scorer == row.scorer, DECIDED
    )
    return bool(connection.scalar(sa.select(sa.exists().where(audit_items.c.audit_id == row.id, ~still))))


def _stratum(size: int, counted: Sequence[Drawn], scorer_passed: bool) -> Stratum:
    said = Counter(each.passed for each in counted if each.scorer_passed == scorer_passed)
    return Stratum(size, said[True], said[False], said[None], presumed=scorer_passed)


def _groups(strata: Sequence[Stratum]) -> dict[str, Group]:
    decided = not any(each.undecided for each in strata)
    return {
        name: Group(
            verdicts=each.size,
            drawn=int(each.drawn),
            chance=each.drawn / each.size,
            passed=int(each.passed) if decided else None,
            failed=int(each.failed) if decided else None,
        )
        for name, each in zip(("passed", "failed"), strata, strict=True)
        if each.size
    }
