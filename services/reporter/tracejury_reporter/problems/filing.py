"""Files each day's failures under their problems.

Only the changed verdicts of changed days are read, so an answer stays in its problem after its text is gone.
A day is read without a lock. Its stamp is taken first, so whatever is committed meanwhile has it read again.
"""

import hashlib
from datetime import date
from typing import Any, NamedTuple

import sqlalchemy as sa

from tracejury.days import bounds_ms
from tracejury.db.database import Database, upsert
from tracejury.db.queries.accounting import production_on
from tracejury.db.tables.feedback import rated_answers, thumbs
from tracejury.db.tables.metrics import crashes
from tracejury.db.tables.problems import problem_answers, problem_days, problems
from tracejury.db.tables.reviews import FAILED
from tracejury.db.tables.scoring import traces, verdicts
from tracejury.verdict import Kind
from tracejury_reporter.digest.scope import Scope
from tracejury_reporter.problems.causes import CRASH, DISLIKE, GROUP, RULES, TOOLS, Cause
from tracejury_reporter.problems.evidence import Failure, evidence_of
from tracejury_reporter.review.reviews import in_turn
from tracejury_reporter.thumbs import CURRENT, thumbs_between
from tracejury_reporter.trends.rollup import day_stamps

_AT_ONCE = 500
_LOOSE = {"problem_id": None, "fit": None}
KEY = sa.tuple_(problem_answers.c.trace_id, problem_answers.c.scorer)


class _Seen(NamedTuple):
    started_ms: int
    read_hash: str


def file_changed_days(db: Database, scope: Scope) -> None:
    with db.read() as connection:
        now = _day_hashes(connection, scope.experiment.id)
        read = sa.select(problem_days.c.day, problem_days.c.read_hash)
        before = dict(connection.execute(read.filter_by(experiment_id=scope.experiment.id)).all())
    for day in sorted({*now, *before}):
        if now.get(day, "") != before.get(day):
            _file_day(db, scope, day, now.get(day, ""))


def _hash(*facts: object) -> str:
    return hashlib.sha256(repr(facts).encode()).hexdigest()[:16]


def _day_hashes(connection: sa.Connection, experiment_id: str) -> dict[date, str]:
    stamps = day_stamps(connection, experiment_id, date.min, date.max)
    dislikes = (
        sa.select(rated_answers.c.day, sa.func.count(), sa.func.max(thumbs.c.recorded_at))
        .add_columns(sa.func.max(thumbs.c.given_at))
        .join(thumbs)
        .where(rated_answers.c.experiment_id == experiment_id, ~thumbs.c.liked, ~rated_answers.c.golden)
    )
    disliked = {day: rest for day, *rest in connection.execute(dislikes.group_by(rated_answers.c.day))}
    return {day: _hash(stamps.get(day), disliked.get(day)) for day in {*stamps, *disliked}}


def _failures_on(connection: sa.Connection, scope: Scope, day: date) -> dict[Failure, _Seen]:
    """What each answer is filed by. A judge's or a user's words count only if nothing better is known."""
    ours = production_on(scope.experiment.id, day)
    known: dict[Failure, _Seen] = {}
    judged: dict[Failure, _Seen] = {}
    crashed = sa.select(traces.c.id, traces.c.started_ms, crashes.c.error_type, crashes.c.step).join(crashes)
    for trace_id, started, *facts in connection.execute(crashed.where(ours)):
        known[trace_id, CRASH] = _Seen(started, _hash(*facts))
    failed = sa.select(traces.c.started_ms, *verdicts.c["trace_id", "scorer", "kind", "version", "scored_at"])
    for row in connection.execute(failed.join_from(traces, verdicts).where(ours, FAILED)):
        if row.scorer != TOOLS or (row.trace_id, CRASH) not in known:  # the crash names the tool
            is_known = row.kind == Kind.CODE or row.scorer == RULES
            seen = _Seen(row.started_ms, _hash(row.version, row.scored_at))
            (known if is_known else judged)[row.trace_id, row.scorer] = seen
    explained = {trace_id for trace_id, _ in known}
    known |= {failure: seen for failure, seen in judged.items() if failure[0] not in explained}
    explained = {trace_id for trace_id, _ in known}
    disliked = (
        sa.select(CURRENT.c.trace_id, traces.c.started_ms, CURRENT.c.given_at, CURRENT.c.question.is_(None))
        .outerjoin(traces, traces.c.id == CURRENT.c.trace_id)
        .where(thumbs_between(scope.experiment.id, day, day), ~CURRENT.c.liked)
    )
    midnight = bounds_ms(day, scope.settings.zone)[0]
    for trace_id, started, *facts in connection.execute(disliked.order_by(CURRENT.c.given_at)):
        if trace_id not in explained:
            known[trace_id, DISLIKE] = _Seen(started or midnight, _hash(started, *facts))
    return known


def _file_day(db: Database, scope: Scope, day: date, read_hash: str) -> None:
    place = {"experiment_id": scope.experiment.id, "day": day}
    with db.read() as connection:
        wanted = _failures_on(connection, scope, day)
        filed = sa.select(*problem_answers.c["trace_id", "scorer", "read_hash"]).filter_by(**place)
        stored = {(trace_id, scorer): seen for trace_id, scorer, seen in connection.execute(filed)}
    changed = [failure for failure, seen in wanted.items() if stored.get(failure) != seen.read_hash]
    changed.sort(key=wanted.__getitem__)
    changed += stored.keys() - wanted.keys()
    for start in range(0, len(changed), _AT_ONCE):
        these = changed[start : start + _AT_ONCE]
        with db.read() as connection:
            evidence = evidence_of(connection, scope.settings, [each for each in these if each in wanted])
        with in_turn(db) as connection:
            causes = {failure: each.causes for failure, each in evidence.items()}
            _replace(connection, place, these, causes, wanted)
    with db.write() as connection:
        insert = upsert(connection, problem_days).values(**place, read_hash=read_hash)
        connection.execute(insert.on_conflict_do_update(index_elements=place, set_={"read_hash": read_hash}))


def _replace(
    connection: sa.Connection,
    place: dict[str, Any],
    failures: list[Failure],
    causes: dict[Failure, list[Cause]],
    seen: dict[Failure, _Seen],
) -> None:
    these = problem_answers.c.trace_id.in_({trace_id for trace_id, _ in failures}) & KEY.in_(failures)
    # A judge words its rationale anew each time, which must not move the answer to another group.
    in_groups = problem_answers.select().join(problems).where(these, problems.c.kind == GROUP)
    grouped = {
        (row.trace_id, row.scorer): {"problem_id": row.problem_id, "fit": row.fit}
        for row in connection.execute(in_groups)
    }
    connection.execute(problem_answers.delete().where(these))
    ids: dict[str, int] = {}
    rows = []
    for (trace_id, scorer), found in causes.items():
        row = {"trace_id": trace_id, "scorer": scorer, **place, **seen[trace_id, scorer]._asdict()}
        if not found:
            rows.append({**row, "position": 0, **grouped.get((trace_id, scorer), _LOOSE)})
        for position, cause in enumerate(found):
            if (key := cause.hash(scorer)) not in ids:
                ids[key] = problem_of(connection, place["experiment_id"], scorer, cause)
            rows.append({**row, "position": position, "problem_id": ids[key], "fit": 1.0})
    if rows:
        connection.execute(problem_answers.insert(), rows)


def problem_of(
    connection: sa.Connection, experiment_id: str, scorer: str, cause: Cause, category: str | None = None
) -> int:
    """The id of that cause's problem, which is made if there is none. The caller has its turn."""
    key = {"experiment_id": experiment_id, "cause_hash": cause.hash(scorer)}
    if known := connection.scalar(sa.select(problems.c.id).filter_by(**key)):
        return int(known)
    new = problems.insert().values(**key, kind=cause.kind, scorer=scorer, origin=cause.origin)
    return int(connection.execute(new.values(category=category).returning(problems.c.id)).scalar_one())
