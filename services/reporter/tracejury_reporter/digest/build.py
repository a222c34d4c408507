"""Makes a day's digest from the record. It changes nothing."""

from collections import Counter
from dataclasses import replace
from datetime import date, timedelta

import sqlalchemy as sa

from tracejury.db.queries.accounting import judge_state, of_day, production_on
from tracejury.db.queries.judge_spend import spend_by_day
from tracejury.db.queries.unread import unread_among
from tracejury.db.tables.scoring import fetches, traces
from tracejury.spend import Spend
from tracejury_reporter.changes.finding import find_changes
from tracejury_reporter.digest import answers
from tracejury_reporter.digest.candidates import candidates
from tracejury_reporter.digest.lateness import late_for
from tracejury_reporter.digest.model import Digest, Dislike, Rising
from tracejury_reporter.digest.nightly import nightly_results
from tracejury_reporter.digest.rates import scorer_rates, usage
from tracejury_reporter.digest.scope import Scope
from tracejury_reporter.review.audit.results import audits_for
from tracejury_reporter.statistics.drops import EARLIER_DAYS
from tracejury_reporter.thumbs import CURRENT, ratings_on, thumbs_between
from tracejury_reporter.trends.figures import crashes_over
from tracejury_reporter.trends.period import Thumbs, thumbs_by_day
from tracejury_reporter.trends.rollup import figures_by_day
from tracejury_reporter.trends.selection import Selection, Stream

AUDIT_DAYS = 14  # how long after its last day an audit is still listed


def build_digest(connection: sa.Connection, scope: Scope, day: date, issuing: bool = False) -> Digest:
    experiment_id = scope.experiment.id
    # The fetch and the accounting come first: if they say that the day is done, all that follows is too.
    fetched = connection.execute(fetches.select().filter_by(experiment_id=experiment_id, day=day)).first()
    fetch = "none" if fetched is None else "complete" if fetched.complete_at else "incomplete"
    accounting = of_day(connection, experiment_id, day)
    judge = judge_state(connection, production_on(experiment_id, day))
    selection = Selection(experiment_id, Stream.PRODUCTION, day, day)
    longer = selection.with_earlier(EARLIER_DAYS)
    counted, rated = figures_by_day(connection, longer), thumbs_by_day(connection, longer)
    *earlier, figures = counted.values()
    # The counts are exact. Only the comparisons by tag may lag, and not after `catch_up_for_digest`.
    changes, top, _ = find_changes(connection, scope, replace(selection, may_lag=True), counted, rated)

    thumbs = thumbs_between(experiment_id, day, day)
    liked = list(connection.scalars(sa.select(CURRENT.c.trace_id).where(thumbs, CURRENT.c.liked)))
    own = answers.dislikes(connection, scope, thumbs)
    late = answers.dislikes(connection, scope, late_for(connection, scope, day, issuing))
    dislikes = [*own, *(each.model_copy(update={"late": True}) for each in late)]
    failed = answers.failed_answers(connection, scope, production_on(experiment_id, day))
    doubted = set(liked)
    missed: dict[str, Dislike] = {}
    for each in dislikes:
        if each.judge_missed:
            missed.setdefault(each.trace_id, each)
    return Digest(
        experiment=scope.experiment.name,
        date=day,
        link=scope.digest_link(day),
        fetch=fetch,
        partial=fetch != "complete" or accounting.pending > 0,
        accounting=accounting,
        unread=unread_among(connection, production_on(experiment_id, day)),
        judge_status=judge.status,
        judge_error=judge.error,
        judge_spend=spend_by_day(connection, experiment_id, day, day).get(day, Spend()),
        scorers=scorer_rates(figures, earlier, changes),
        usage=usage(figures),
        likes=len(liked),
        dislike_count=len(own),
        like_ratio=Thumbs(len(liked), len(own)).ratio,
        dislikes=dislikes,
        judge_missed=list(missed.values()),
        judge_doubted=[each for each in failed if each.trace_id in doubted],
        candidates=candidates(connection, scope, dislikes, failed),
        priority=rising(connection, scope, day),
        golden=nightly_results(connection, experiment_id, day),
        ratings=ratings_on(connection, experiment_id, day),
        labels=scope.categories.labels,
        audits=audits_for(connection, selection, figures.tallies, AUDIT_DAYS),
        changes=changes,
        problems=top.problems,
        crash_counts=crashes_over([figures]),
        crash_rate_before=crashes_over(earlier[-7:]).rate,
        crashes=answers.crashed(connection, scope, production_on(experiment_id, day)),
    )


def rising(connection: sa.Connection, scope: Scope, day: date) -> list[Rising]:
    """Categories whose dislikes rose two weeks running. The last week ends with `day`."""
    experiment_id, first = scope.experiment.id, day - timedelta(days=20)
    oldest_week = (experiment_id, first, first + timedelta(days=6))
    watched = sa.exists().where(thumbs_between(*oldest_week)) | sa.exists(
        sa.select(traces.c.id).where(answers.production_between(*oldest_week))
    )
    if not connection.scalar(sa.select(watched)):
        return []  # a week before the record began is not a week without dislikes
    counts = Counter(
        (each.category, (each.date - first).days // 7)
        for each in answers.dislikes(connection, scope, thumbs_between(experiment_id, first, day))
    )
    found = []
    for name in sorted({name for name, _ in counts}):
        weeks, category = (counts[name, 0], counts[name, 1], counts[name, 2]), scope.categories[name]
        if weeks[0] < weeks[1] < weeks[2]:
            found.append(
                Rising(category=name, weeks=weeks, scorers=list(category.scorers), owner=category.owner)
            )
    return sorted(found, key=lambda each: each.weeks[0] - each.weeks[2])
