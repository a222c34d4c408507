"""Draws an audit's sample, and enlarges it.

The draw puts a reserve in order behind the sample. Enlarging opens more of that, so the whole sample comes
from the same verdicts, whatever has become of them since.
"""

import time
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date, timedelta
from itertools import islice
from random import SystemRandom
from typing import Any

import sqlalchemy as sa

from tracejury.days import today
from tracejury.db.queries.calibration import adopted_examples
from tracejury.db.tables.audits import audit_items, audits
from tracejury.db.tables.scoring import runs, traces, verdicts
from tracejury.errors import TracejuryError
from tracejury.scorers.compliance import Compliance
from tracejury.scorers.selection import select_scorers
from tracejury.verdict import Status
from tracejury_reporter.digest.answers import production_between
from tracejury_reporter.digest.scope import Scope
from tracejury_reporter.review.audit.results import DECIDED, has_changed
from tracejury_reporter.review.audit.sample import MAX_SIZE, audit_row
from tracejury_reporter.review.refusals import ActionRefused
from tracejury_reporter.statistics.stratified import turns
from tracejury_reporter.trends.figures import DayFigures, tally_over, versions_over
from tracejury_reporter.trends.rollup import figures_by_day, latest_day
from tracejury_reporter.trends.selection import Selection, Stream

USUAL_DAYS, MAX_DAYS = 7, 90


@dataclass(frozen=True)
class Draw:
    population: dict[str, Any]  # the columns of `audits` that say what was drawn from
    size: int
    rules: list[str]
    order: list[tuple[str, bool]]  # trace ids, and whether the scorer passed them


def draw(
    connection: sa.Connection, scope: Scope, scorer: str, since: date | None, until: date | None, size: int
) -> Draw:
    """Only reads, since going through a period's verdicts must not keep the scorers from writing."""
    _require_size(size)
    days = _period(connection, scope, scorer, since, until)
    first, last, (version,) = min(days), max(days), versions_over(days.values(), scorer)
    status = verdicts.c.status
    # One statement, so that the counts and the sample are of the same moment.
    shuffled = (
        sa.select(
            verdicts.c.trace_id,
            verdicts.c.run_id,
            status,
            sa.func.count().over(partition_by=status).label("total"),
            sa.func.row_number().over(partition_by=status, order_by=sa.func.random()).label("place"),
        )
        .join(traces)
        .where(production_between(scope.experiment.id, first, last), verdicts.c.scorer == scorer, DECIDED)
        .subquery()
    )
    rows = connection.execute(shuffled.select().where(shuffled.c.place <= MAX_SIZE).order_by("place")).all()
    strata = [[row for row in rows if row.status == each] for each in (Status.PASSED, Status.FAILED)]
    passed, failed = (each[0].total if each else 0 for each in strata)

    # Shuffled, so that a position says nothing of the verdict, and any start of the order is a fair sample.
    order = list(islice(turns([passed, failed]), MAX_SIZE))
    mixed = [each for part in (order[:size], order[size:]) for each in SystemRandom().sample(part, len(part))]
    waiting = [iter(each) for each in strata]
    whose = {"experiment_id": scope.experiment.id, "scorer": scorer, "version": version}
    return Draw(
        {**whose, "first_day": first, "last_day": last, "passed": passed, "failed": failed},
        min(size, len(order)),
        _rules(connection, scope, scorer, version, rows[0].run_id),
        [(next(waiting[stratum]).trace_id, stratum == 0) for stratum in mixed],
    )


def save(connection: sa.Connection, drawn: Draw, reviewer: str) -> tuple[int, bool]:
    """The audit's number, and whether it is new. The same verdicts get no second try at a better result."""
    for row in connection.execute(audits.select().filter_by(**drawn.population)).all():
        if not has_changed(connection, row):
            return row.id, False
    new = {"size": drawn.size, "rules": drawn.rules, "drawn_by": reviewer, "drawn_at": time.time()}
    number = connection.execute(
        audits.insert().values(drawn.population | new).returning(audits.c.id)
    ).scalar_one()
    items = [
        {"audit_id": number, "position": position, "trace_id": trace_id, "scorer_passed": passed}
        for position, (trace_id, passed) in enumerate(drawn.order, 1)
    ]
    connection.execute(audit_items.insert(), items)
    return number, True


def enlarge(connection: sa.Connection, number: int, size: int) -> None:
    """To `size` answers in all, or to as many as the period had."""
    _require_size(size)
    row = audit_row(connection, number)
    if size < row.size:
        raise ActionRefused("audit.smaller", size=row.size)
    connection.execute(audits.update().filter_by(id=number).values(size=min(size, row.passed + row.failed)))


def auditable(connection: sa.Connection, scope: Scope) -> list[str]:
    """The scorers that have lately passed or failed an answer."""
    return _scorers(_days(connection, scope, None, None))


def _require_size(size: int) -> None:
    if not 1 <= size <= MAX_SIZE:
        raise ActionRefused("audit.bad_size", limit=MAX_SIZE)


def _days(
    connection: sa.Connection, scope: Scope, since: date | None, until: date | None
) -> dict[date, DayFigures]:
    last = until or latest_day(connection, scope.experiment.id) or today(scope.settings.zone)
    last = last if until or not since else max(since, last)
    first = since or last - timedelta(days=MAX_DAYS - 1)
    if not 0 <= (last - first).days < MAX_DAYS:
        raise ActionRefused("audit.bad_period", since=str(first), until=str(last), limit=MAX_DAYS)
    return figures_by_day(connection, Selection(scope.experiment.id, Stream.PRODUCTION, first, last))


def _scorers(days: Mapping[date, DayFigures]) -> list[str]:
    return sorted({name for day in days.values() for name in day.versions})


def _period(
    connection: sa.Connection, scope: Scope, scorer: str, since: date | None, until: date | None
) -> dict[date, DayFigures]:
    """The days to draw from, less those at either end on which the scorer decided nothing."""
    days = _days(connection, scope, since, until)
    versions = {day: set(found) for day, each in days.items() if (found := versions_over([each], scorer))}
    if not versions:
        named = {"scorer": scorer[:100], "since": str(min(days)), "until": str(max(days))}
        if known := _scorers(days):
            raise ActionRefused("audit.other_scorers", **named, known=", ".join(known))
        raise ActionRefused("audit.nothing_scored", since=named["since"], until=named["until"])
    # Today's verdicts are still coming, and would outdate the audit at once.
    ended = [day for day in versions if until or day < today(scope.settings.zone)]
    first, last = min(versions), max(ended or versions)
    # The latest stretch of days that one version scored.
    other = max(
        (day for day in versions if day <= last and len(versions[day] | versions[last]) > 1), default=None
    )
    if other == last:
        raise ActionRefused("audit.mixed_day", scorer=scorer, day=str(last))
    if since and other:
        raise ActionRefused(
            "audit.mixed_period", scorer=scorer, day=str(min(d for d in versions if d > other))
        )
    if not since:
        first = min(
            day for day in versions if day > max(other or date.min, last - timedelta(days=USUAL_DAYS))
        )
    chosen = {day: each for day, each in days.items() if first <= day <= last}
    if (tally := tally_over(chosen.values(), scorer)) and tally.is_one_sided:
        raise ActionRefused("audit.one_sided", scorer=scorer)
    return chosen


def _rules(
    connection: sa.Connection, scope: Scope, scorer: str, version: str, run_id: str | None
) -> list[str]:
    """What people are to judge by. Nothing, rather than rules that this version may not have had."""
    of_run = connection.scalar(sa.select(runs.c.rules).where(runs.c.id == run_id))
    try:
        selection = select_scorers(scope.settings, of_run)
    except TracejuryError:
        return []
    if (
        selection.with_examples(adopted_examples(connection, scope.experiment.id)).version.get(scorer)
        != version
    ):
        return []
    found = selection.scorers[scorer]
    if isinstance(found, Compliance):
        return list(found.rules)
    return [rubric] if (rubric := getattr(found, "rubric", None)) else []
