"""Puts the failures that have no known cause into groups, by what their reasons and questions say."""

import uuid
from collections import Counter
from collections.abc import Collection, Mapping
from contextlib import suppress

import sqlalchemy as sa

from tracejury.db.database import Database
from tracejury.db.states import Traffic
from tracejury.db.tables.problems import problem_answers, problems
from tracejury.db.tables.scoring import runs
from tracejury_reporter.digest.scope import Scope
from tracejury_reporter.problems.causes import DISLIKE, GROUP, Cause
from tracejury_reporter.problems.evidence import Evidence, Failure, evidence_of
from tracejury_reporter.problems.filing import problem_of
from tracejury_reporter.problems.grouping import SMALLEST, Grouping, Similarity, Text, by_words, group
from tracejury_reporter.problems.meaning import ANCHORS, Meaning, embedded_form
from tracejury_reporter.problems.vectors import Busy, Use, vectors_of
from tracejury_reporter.review.reviews import in_turn

# Texts in one comparison: new ones, the latest stragglers, and the latest of each group and of all groups.
_NEW, _STRAGGLERS, _OF_A_GROUP, _GROUPED = 1_500, 1_000, 20, 3_000
_ANSWERS = problem_answers.c


def group_new_text(db: Database, scope: Scope) -> None:
    """Raises Unavailable if the embedding model is. The text then waits, among the stragglers."""
    waiting = sa.select(_ANSWERS.scorer, sa.func.count()).filter_by(
        experiment_id=scope.experiment.id, fit=None
    )
    with db.read() as connection:
        counts = connection.execute(waiting.group_by(_ANSWERS.scorer)).all()
    for scorer, count in counts:
        with suppress(Busy):
            for _ in range(0, count, _NEW):
                _group(db, scope, scorer)


def _similarity(db: Database, scope: Scope, scorer: str, evidence: Mapping[Failure, Evidence]) -> Similarity:
    if not scope.settings.embedding_model:
        return by_words

    def read(connection: sa.Connection, ids: Collection[str]) -> list[Use]:
        return _uses(evidence_of(connection, scope.settings, [(each, scorer) for each in ids]))

    latest = sa.select(runs.c.id).filter_by(experiment_id=scope.experiment.id, traffic=Traffic.PRODUCTION)
    with db.read() as connection:  # spend is reported by run
        run_id = connection.scalar(latest.order_by(runs.c.day.desc(), runs.c.created_at.desc()).limit(1))
    uses = [*(Use("", f"{scope.experiment.id} {each}", None, each) for each in ANCHORS), *_uses(evidence)]
    return Meaning(vectors_of(db, scope, uses, read, run_id)).similarity


def _uses(evidence: Mapping[Failure, Evidence]) -> list[Use]:
    return [
        use
        for (trace_id, scorer), each in evidence.items()
        for use in (
            Use(trace_id, scorer, each.user, embedded_form(each.reason)),
            Use(trace_id, "", None, embedded_form(each.question)),
        )
        if use.text
    ]


def _group(db: Database, scope: Scope, scorer: str) -> None:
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
    found = Grouping({}, [])
    if len(ids) >= (1 if known else SMALLEST):
        found = group([texts[each] for each in ids], known, _similarity(db, scope, scorer, evidence))

    with in_turn(db) as connection:
        # Another process may have been first.
        free = set(connection.scalars(listed.where(_ANSWERS.trace_id.in_(ids))))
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
