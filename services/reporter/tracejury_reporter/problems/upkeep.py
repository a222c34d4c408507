"""Brings the problems up to date. Any number of processes may do so at once."""

import time
import uuid
from collections import Counter
from collections.abc import Callable

import sqlalchemy as sa

from tracejury.db.database import Database
from tracejury.db.tables.problems import problem_answers, problems
from tracejury.service.runtime import Runtime
from tracejury_reporter.digest.scope import Scope
from tracejury_reporter.problems.causes import DISLIKE, GROUP, Cause
from tracejury_reporter.problems.evidence import evidence_of
from tracejury_reporter.problems.filing import file_changes, problem_of
from tracejury_reporter.problems.grouping import SMALLEST, Grouping, Text, group
from tracejury_reporter.review.reviews import in_turn

# Texts in one comparison: new ones, the latest stragglers, and the latest of each group and of all groups.
_NEW, _STRAGGLERS, _OF_A_GROUP, _GROUPED = 1_500, 1_000, 20, 3_000
# A thumb counts only once the feedback service has matched it, which is some time after its event.
_ALERT_SECONDS, _IDLE_SECONDS = 60, 300
_ANSWERS = problem_answers.c


def update_problems(db: Database, scope: Scope) -> None:
    file_changes(db, scope)
    loose = (_ANSWERS.experiment_id == scope.experiment.id) & _ANSWERS.problem_id.is_(None)
    waiting = sa.select(_ANSWERS.scorer, sa.func.count()).where(loose, _ANSWERS.fit.is_(None))
    with db.read() as connection:
        counts = connection.execute(waiting.group_by(_ANSWERS.scorer)).all()
    for scorer, count in counts:
        for _ in range(0, count, _NEW):
            _group_free_text(db, scope, scorer)


class Keeper:
    """Updates the problems for a while after each event, and otherwise now and then."""

    def __init__(self, runtime: Runtime, clock: Callable[[], float] = time.monotonic) -> None:
        self._runtime, self._clock = runtime, clock
        self._alert_until = self._due = self._rested = clock()

    def note_change(self) -> None:
        self._alert_until = self._clock() + _ALERT_SECONDS

    def update(self) -> None:
        runtime, now = self._runtime, self._clock()
        if now < self._rested or self._alert_until < now < self._due:
            return
        ours = runtime.experiments.ours()
        for experiment in runtime.experiments.known():
            if experiment.id in ours:
                update_problems(runtime.db, Scope(experiment, runtime.settings, runtime.masker))
        self._due = now + _IDLE_SECONDS
        self._rested = now + min(5 * (self._clock() - now), _ALERT_SECONDS / 2)  # the pages share the process


def _group_free_text(db: Database, scope: Scope, scorer: str) -> None:
    ours = (_ANSWERS.experiment_id == scope.experiment.id) & (_ANSWERS.scorer == scorer)
    loose, newest = ours & _ANSWERS.problem_id.is_(None), _ANSWERS.started_ms.desc()
    listed = sa.select(_ANSWERS.trace_id).where(loose)
    place = sa.func.row_number().over(partition_by=_ANSWERS.problem_id, order_by=newest).label("place")
    ranked = sa.select(_ANSWERS.trace_id, _ANSWERS.problem_id, _ANSWERS.started_ms, place).join(problems)
    members = ranked.where(ours, problems.c.kind == GROUP).subquery()
    latest = sa.select(members.c.trace_id, members.c.problem_id).where(members.c.place <= _OF_A_GROUP)
    with db.read() as connection:
        unseen = listed.where(_ANSWERS.fit.is_(None)).order_by(_ANSWERS.started_ms).limit(_NEW)
        new = list(connection.scalars(unseen))
        old = connection.scalars(listed.where(_ANSWERS.fit == 0).order_by(newest).limit(_STRAGGLERS)).all()
        grouped = dict(connection.execute(latest.order_by(members.c.started_ms.desc()).limit(_GROUPED)).all())
        evidence = evidence_of(
            connection, scope.settings, [(each, scorer) for each in (*new, *old, *grouped)]
        )
    texts = {key[0]: Text(each.reason, each.question) for key, each in evidence.items()}
    ids = [each for each in dict.fromkeys([*new, *old]) if any(texts[each])]
    known = [(problem, texts[each]) for each, problem in grouped.items() if any(texts[each])]
    is_worth_it = len(ids) >= (1 if known else SMALLEST)
    found = group([texts[each] for each in ids], known) if is_worth_it else Grouping({}, [])

    with in_turn(db) as connection:
        free = set(
            connection.scalars(listed.where(_ANSWERS.trace_id.in_(ids)))
        )  # another may have been first
        placed = dict(found.joined)
        for fits in found.new:
            if sum(ids[each] in free for each in fits) >= SMALLEST:
                reasons = [texts[ids[each]].reason for each in fits]
                placed[_new_group(connection, scope, scorer, reasons)] = fits
        rows = [
            {"answer": ids[position], "problem_id": problem_id, "fit": fit}
            for problem_id, fits in placed.items()
            for position, fit in fits.items()
        ]
        update = problem_answers.update().where(loose)
        if rows:
            connection.execute(update.where(_ANSWERS.trace_id == sa.bindparam("answer")), rows)
        connection.execute(update.where(_ANSWERS.trace_id.in_(new)).values(fit=0))


def _new_group(connection: sa.Connection, scope: Scope, scorer: str, reasons: list[str]) -> int:
    suggested = Counter(scope.categories.suggest(each, ()) for each in reasons[:_OF_A_GROUP])
    category = suggested.most_common(1)[0][0] if scorer == DISLIKE else None
    return problem_of(
        connection, scope.experiment.id, scorer, Cause(GROUP, detail=uuid.uuid4().hex), category
    )
