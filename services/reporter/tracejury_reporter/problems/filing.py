"""Files the failures of changed answers under their problems.

A failure is read only when it changes, so an answer stays in its problem after its text is gone.
"""

import hashlib
from collections.abc import Collection
from datetime import date
from typing import NamedTuple

import sqlalchemy as sa

from tracejury.days import bounds_ms
from tracejury.db.database import Database
from tracejury.db.states import Traffic
from tracejury.db.tables.metrics import crashes
from tracejury.db.tables.problems import problem_answers, problems, unfiled
from tracejury.db.tables.reviews import FAILED, human_verdicts
from tracejury.db.tables.scoring import traces, verdicts
from tracejury.verdict import Kind
from tracejury_reporter.digest.scope import Scope
from tracejury_reporter.problems.causes import CRASH, DISLIKE, GROUP, RULES, TOOLS, Cause
from tracejury_reporter.problems.evidence import Failure, evidence_of
from tracejury_reporter.review.reviews import in_turn
from tracejury_reporter.thumbs import CURRENT

_AT_ONCE = 100  # changes in one transaction
_LOOSE = {"problem_id": None, "fit": None}
_ANSWERS = problem_answers.c
_REVIEWED = sa.exists().where(
    human_verdicts.c.trace_id == verdicts.c.trace_id, human_verdicts.c.scorer == verdicts.c.scorer
)
_OVERRULED = _REVIEWED & ~_REVIEWED.where(~human_verdicts.c.passed)  # by all who have reviewed it


class _Seen(NamedTuple):
    started_ms: int
    day: date
    read_hash: str

    @classmethod
    def of(cls, started_ms: int, day: date, *facts: object) -> "_Seen":
        return cls(started_ms, day, hashlib.sha256(repr(facts).encode()).hexdigest()[:16])


def file_changes(db: Database, scope: Scope) -> None:
    """Those that were made before this call, so that it ends however fast others come."""
    ours = unfiled.c.experiment_id == scope.experiment.id
    with db.read() as connection:
        last = connection.scalar(sa.select(sa.func.max(unfiled.c.id)).where(ours))
    oldest = sa.select(unfiled.c.id, unfiled.c.trace_id).where(ours, unfiled.c.id <= (last or 0))
    while last:
        with in_turn(db) as connection:
            changes = dict(connection.execute(oldest.order_by(unfiled.c.id).limit(_AT_ONCE)).all())
            _file(connection, scope, set(changes.values()))
            connection.execute(unfiled.delete().where(unfiled.c.id.in_(changes)))
        if len(changes) < _AT_ONCE:
            return


def _failures_of(connection: sa.Connection, scope: Scope, ids: Collection[str]) -> dict[Failure, _Seen]:
    """What each answer is filed by. A judge's or a user's words count only if nothing better is known."""
    real = sa.select(traces.c.id, traces.c.started_ms, traces.c.day)
    real = real.where(traces.c.id.in_(ids), traces.c.traffic == Traffic.PRODUCTION)
    known: dict[Failure, _Seen] = {}
    judged: dict[Failure, _Seen] = {}
    crashed = connection.execute(
        real.add_columns(*crashes.c["error_type", "step", "step_kind"]).join(crashes)
    )
    in_a_tool = set()
    for row in crashed:
        known[row.id, CRASH] = _Seen.of(row.started_ms, row.day, row.error_type, row.step)
        in_a_tool |= {row.id} if row.step_kind == "tool" else set()
    failed = real.add_columns(*verdicts.c["scorer", "kind", "version", "scored_at", "conversation_hash"])
    whole: set[Failure] = set()  # of a conversation, which a fault in its last answer does not explain
    for row in connection.execute(failed.join_from(traces, verdicts).where(FAILED, ~_OVERRULED)):
        whole |= {(row.id, row.scorer)} if row.conversation_hash else set()
        if row.scorer != TOOLS or row.id not in in_a_tool:  # else the crash is the tool's error
            seen = _Seen.of(row.started_ms, row.day, row.version, row.scored_at)
            (known if row.kind == Kind.CODE or row.scorer == RULES else judged)[row.id, row.scorer] = seen
    explained = {trace_id for trace_id, _ in known}
    known |= {
        failure: seen for failure, seen in judged.items() if failure[0] not in explained or failure in whole
    }
    unexplained = set(ids) - {trace_id for trace_id, _ in known}
    disliked = (
        sa.select(CURRENT.c.trace_id, CURRENT.c.day, traces.c.started_ms)
        .add_columns(CURRENT.c.given_at, CURRENT.c.question.is_(None))
        .outerjoin(traces, traces.c.id == CURRENT.c.trace_id)
        .where(CURRENT.c.trace_id.in_(unexplained), ~CURRENT.c.golden, ~CURRENT.c.liked)
    )
    for trace_id, day, started, *facts in connection.execute(disliked.order_by(CURRENT.c.given_at)):
        midnight = bounds_ms(day, scope.settings.zone)[0]
        known[trace_id, DISLIKE] = _Seen.of(started or midnight, day, started, *facts)
    return known


def _file(connection: sa.Connection, scope: Scope, ids: Collection[str]) -> None:
    wanted = _failures_of(connection, scope, ids)
    filed = sa.select(problem_answers, problems.c.kind).outerjoin(problems).where(_ANSWERS.trace_id.in_(ids))
    stored = {(row.trace_id, row.scorer): row for row in connection.execute(filed)}
    seen_before = {each: _Seen(row.started_ms, row.day, row.read_hash) for each, row in stored.items()}
    changed = sorted(
        (each for each in wanted if wanted[each] != seen_before.get(each)), key=wanted.__getitem__
    )
    if outdated := [each for each in stored if wanted.get(each) != seen_before[each]]:
        these = sa.tuple_(_ANSWERS.trace_id, _ANSWERS.scorer).in_(outdated)
        connection.execute(problem_answers.delete().where(_ANSWERS.trace_id.in_(ids), these))
    known: dict[str, int] = {}
    rows = []
    for (trace_id, scorer), found in evidence_of(connection, scope.settings, changed).items():
        row = {"trace_id": trace_id, "scorer": scorer, "experiment_id": scope.experiment.id}
        row |= wanted[trace_id, scorer]._asdict()
        if not found.causes:
            # A judge words its rationale anew each time, which must not move the answer to another group.
            was = stored.get((trace_id, scorer))
            place = {"problem_id": was.problem_id, "fit": was.fit} if was and was.kind == GROUP else _LOOSE
            rows.append({**row, "position": 0, **place})
        for position, cause in enumerate(found.causes):
            if (key := cause.hash(scorer)) not in known:
                known[key] = problem_of(connection, scope.experiment.id, scorer, cause)
            rows.append({**row, "position": position, "problem_id": known[key], "fit": 1.0})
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
