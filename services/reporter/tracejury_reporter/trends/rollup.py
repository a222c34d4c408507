"""Keeping each day's figures, and knowing whether they are still exact.

A day's stamp is read before the day is counted. Whatever is committed in between changes the stamp, so the
figures are then counted again. Counting needs no lock, and any number of reporters may do this at once.

A large day takes seconds to count. While it is being scored, pages show its latest roll-up and say so.
"""

import time
from collections.abc import Callable
from datetime import date, timedelta
from math import inf
from typing import NamedTuple

import sqlalchemy as sa
from pydantic import TypeAdapter

from tracejury.db.database import Database, upsert
from tracejury.db.queries import experiments
from tracejury.db.queries.accounting import on_day
from tracejury.db.tables.scoring import traces
from tracejury.db.tables.trends import day_answers, day_changes, day_figures
from tracejury.erasure import rollups
from tracejury_reporter.statistics.drops import EARLIER_DAYS
from tracejury_reporter.tags.columns import as_stored
from tracejury_reporter.trends.figures import DayFigures, count_day
from tracejury_reporter.trends.selection import Selection, Stream

DAYS_AT_ONCE = 30
LARGE = 1_000  # traces, which take about a tenth of a second to count
_REST = 4  # times as long as large days took to roll up: the pages share the process
_STORED = TypeAdapter(DayFigures)


class _Changed(NamedTuple):
    day: date
    experiment_id: str
    stamp: int


def figures_by_day(connection: sa.Connection, selection: Selection) -> dict[date, DayFigures]:
    """For every day of the selection, in order. A day that has changed since its roll-up is counted now."""
    experiment_id, stream, first, last, may_lag = vars(selection).values()
    stamps = day_stamps(connection, experiment_id, first, last)
    kept = sa.select(day_figures.c.day, day_figures.c.stamp, day_figures.c.figures).where(
        day_figures.c.experiment_id == experiment_id,
        day_figures.c.stream == stream,
        day_figures.c.day.between(first, last),
    )
    usable = {
        day: figures
        for day, stamp, figures in connection.execute(kept)
        if stamps.get(day) == stamp or (may_lag and stream == Stream.PRODUCTION and figures["found"] >= LARGE)
    }
    found = {day: DayFigures() for day in selection.days}
    for day in stamps:
        if day in usable:
            found[day] = _STORED.validate_python(usable[day])
        else:
            found[day] = count_day(connection, experiment_id, stream, day)
    return found


def lagging(connection: sa.Connection, experiment_id: str, first: date, last: date) -> dict[date, float]:
    """The large days of real traffic that have changed since their roll-up, with the time of that."""
    stored, figures = day_figures.c, day_figures.c.figures
    stamp = sa.select(sa.func.coalesce(sa.func.sum(day_changes.c.stamp), 0)).where(
        day_changes.c.experiment_id == experiment_id, day_changes.c.day == stored.day
    )
    outdated = sa.select(stored.day, figures).where(
        stored.experiment_id == experiment_id,
        stored.stream == Stream.PRODUCTION,
        stored.day.between(first, last),
        stored.stamp != stamp.scalar_subquery(),
    )
    rows = connection.execute(outdated)
    return {day: each.get("counted_at") or 0 for day, each in rows if each["found"] >= LARGE}


def latest_day(
    connection: sa.Connection, experiment_id: str, *conditions: sa.ColumnElement[bool]
) -> date | None:
    mine = sa.and_(traces.c.experiment_id == experiment_id, *conditions)
    latest: date | None = connection.scalar(sa.select(sa.func.max(traces.c.day)).where(mine))
    return latest


def day_stamps(connection: sa.Connection, experiment_id: str, first: date, last: date) -> dict[date, int]:
    """Of the days that have traces. They are found by hopping along the index, not by reading every trace."""
    earliest = sa.select(sa.func.min(traces.c.day).label("day")).where(
        traces.c.experiment_id == experiment_id, traces.c.day <= last
    )
    days = earliest.where(traces.c.day >= first).cte(recursive=True)
    following = earliest.where(traces.c.day > days.c.day).correlate(days).scalar_subquery()
    days = days.union_all(sa.select(following).where(days.c.day.is_not(None)))
    stamp = sa.select(sa.func.sum(day_changes.c.stamp)).where(
        day_changes.c.experiment_id == experiment_id, day_changes.c.day == days.c.day
    )
    rows = connection.execute(sa.select(days.c.day, stamp.scalar_subquery()).where(days.c.day.is_not(None)))
    return {day: int(total or 0) for day, total in rows}


def catch_up(db: Database, seconds: float = inf) -> int:
    """Rolls up the days that changed, latest first, for about that long. Says how many."""
    deadline, done = time.monotonic() + seconds, 0
    for changed in sorted(_outdated(db), reverse=True):
        if time.monotonic() >= deadline:
            break
        _roll_up(db, changed)
        done += 1
    return done


def catch_up_for_digest(db: Database, experiment_id: str, day: date) -> None:
    """Rolls up the large days that a digest reads, so that its comparisons by tag do not lag."""
    first = day - timedelta(days=EARLIER_DAYS)
    for changed in _outdated(db):
        if changed.experiment_id == experiment_id and first <= changed.day <= day and _is_large(db, changed):
            _roll_up(db, changed)


class Roller:
    """Leaves a small day alone while it is being scored, since pages count it afresh."""

    def __init__(self, db: Database, clock: Callable[[], float] = time.monotonic) -> None:
        self._db, self._seen, self._has_news = db, set[_Changed](), True
        self._clock, self._rests_until = clock, -inf

    def note_change(self) -> None:
        self._has_news = True

    def roll_up_rested(self) -> None:
        if not (self._has_news or self._seen):
            return
        self._has_news = False
        before, self._seen = self._seen, _outdated(self._db)
        # A few at a time, so that a long backlog does not hold a shutdown up.
        for changed in sorted(before & self._seen, reverse=True)[:DAYS_AT_ONCE]:
            _roll_up(self._db, changed)
        if (began := self._clock()) >= self._rests_until:
            for changed in sorted(self._seen - before, reverse=True)[:DAYS_AT_ONCE]:
                if _is_large(self._db, changed):
                    _roll_up(self._db, changed)
            self._rests_until = self._clock() + _REST * (self._clock() - began)


def _is_large(db: Database, changed: _Changed) -> bool:
    beyond = sa.select(traces.c.day).where(on_day(changed.experiment_id, changed.day)).offset(LARGE - 1)
    with db.read() as connection:
        return connection.scalar(beyond.limit(1)) is not None


def _outdated(db: Database) -> set[_Changed]:
    outdated, stamped = set(), sa.select(day_figures.c.day, day_figures.c.stamp)
    with db.read() as connection:
        for experiment in experiments.known(connection):
            kept = stamped.filter_by(experiment_id=experiment.id, stream=Stream.PRODUCTION)
            stamps = day_stamps(connection, experiment.id, date.min, date.max).items()
            changed = stamps - {(day, stamp) for day, stamp in connection.execute(kept)}
            outdated |= {_Changed(day, experiment.id, stamp) for day, stamp in changed}
    return outdated


def _roll_up(db: Database, changed: _Changed) -> None:
    began = time.time()
    with db.read() as connection:
        cleared = rollups.clearings(connection, changed.experiment_id, changed.day)
        counted = {each: count_day(connection, changed.experiment_id, each, changed.day) for each in Stream}
        answers = {**changed._asdict(), **as_stored(connection, changed.experiment_id, changed.day)}
    counted[Stream.PRODUCTION].counted_at = began
    rows = [
        {**changed._asdict(), "stream": stream, "figures": _STORED.dump_python(figures, mode="json")}
        for stream, figures in counted.items()
    ]
    with db.write() as connection:
        if rollups.hold(connection, changed.experiment_id, changed.day) != cleared:
            return  # it may have what was erased meanwhile; the day stays outdated
        for table, values in ((day_figures, rows), (day_answers, [answers])):
            insert = upsert(connection, table)
            newer = {each.name: insert.excluded[each.name] for each in table.c if not each.primary_key}
            connection.execute(
                insert.on_conflict_do_update(index_elements=list(table.primary_key), set_=newer), values
            )
