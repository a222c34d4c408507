"""The golden cases behind a night's figure: which changed, and what they ask."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from typing import NamedTuple

import sqlalchemy as sa

from tracejury.db.queries.attempts import Attempt, ResultRun, changes
from tracejury.db.tables.attempts import attempts
from tracejury.db.tables.golden import golden_cases

_Counts = tuple[str | None, int, int, int]  # a case's hash, and its passed, failed and undecided attempts


class Night(NamedTuple):
    """A run's cases against those of its baseline, as in the digest."""

    run: ResultRun
    newly_failing: list[str]
    newly_fixed: list[str]
    new_and_failing: list[str]  # added or edited since, so they are in neither of those


def nights_with_changes(connection: sa.Connection, runs: Sequence[ResultRun]) -> list[Night]:
    compared = [run for run in runs if run.baseline_id and run.finished_at]
    counts = _counts(connection, {each for run in compared for each in (run.id, run.baseline_id)})
    found = []
    for run in compared:
        old, new = counts[run.baseline_id], counts[run.id]
        moved = sorted(case for case in new if old.get(case) != new[case])
        fresh = [case for case in moved if new[case][2] and (case not in old or old[case][0] != new[case][0])]
        night = Night(run, *changes(_attempts(old, moved), _attempts(new, moved)), fresh)
        if any(night[1:]):
            found.append(night)
    return found


def _counts(
    connection: sa.Connection, run_ids: Collection[str | None]
) -> dict[str | None, dict[str, _Counts]]:
    """Counted in SQL, because a period has tens of thousands of attempts and few cases move."""
    made, count = attempts.c, sa.func.count().filter
    case = (made.result_run_id, made.case_id, made.case_hash)
    query = sa.select(*case, count(made.success), count(~made.success), count(made.success.is_(None)))
    found: dict[str | None, dict[str, _Counts]] = defaultdict(dict)
    for row in connection.execute(query.where(made.result_run_id.in_(run_ids)).group_by(*case)).all():
        found[row[0]][row[1]] = (row[2], row[3], row[4], row[5])
    return found


def _attempts(counts: dict[str, _Counts], cases: Sequence[str]) -> list[Attempt]:
    return [
        Attempt(case, 0, success, case_hash=counts[case][0])
        for case in cases
        if case in counts
        for success, times in zip((True, False, None), counts[case][1:], strict=True)
        for _ in range(times)
    ]


def questions_of(
    connection: sa.Connection, set_name: str | None, version: int | None
) -> dict[str, list[str]]:
    """Each case's questions in the order asked. Imported results have none."""
    rows, found = golden_cases.c, defaultdict(list)
    query = sa.select(sa.func.coalesce(rows.conversation, rows.id), rows.question).order_by(rows.turn)
    for case, question in connection.execute(query.where(rows.set_name == set_name, rows.number == version)):
        found[case].append(question)
    return dict(found)
