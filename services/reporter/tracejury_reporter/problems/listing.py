"""The problems of a period, counted from the answers that are filed under them. It changes nothing."""

from collections import Counter, defaultdict
from collections.abc import Collection
from dataclasses import dataclass, field
from datetime import date, timedelta
from typing import Any

import sqlalchemy as sa

from tracejury.days import day_of, days_between, today
from tracejury.db.tables.feedback import thumbs
from tracejury.db.tables.problems import problem_answers, problems
from tracejury.db.tables.scoring import traces, turns
from tracejury.errors import BadInput
from tracejury_reporter.digest.scope import Scope
from tracejury_reporter.problems.causes import CRASH, GROUP, TOOLS
from tracejury_reporter.problems.concentration import concentrations
from tracejury_reporter.problems.evidence import evidence_of
from tracejury_reporter.problems.model import Concentration, Problem, Quote, State
from tracejury_reporter.tags.answers import Answers, affordable_since
from tracejury_reporter.trends.rollup import latest_day

WEEK = 7
TOP = 5  # problems that lead a digest and the front page
_COMPARED_DAYS = 30  # the most in which a page looks for a concentration, which would slow it
_FEW = 5  # causes with one answer in all are listed while a period has no more of them
_NEVER_STRAGGLERS = ("leak", "rule")
_RANK = {State.REGRESSED: 0, State.NEW: 1, State.ONGOING: 1, State.RESOLVED: 2, State.IGNORED: 2}
_ANSWERS = problem_answers.c
HEAD = sa.func.coalesce(problems.c.merged_into, problems.c.id)  # the problem that an answer counts in


@dataclass
class Affected:
    days: dict[str, date] = field(default_factory=dict)  # by trace, newest first
    users: set[str] = field(default_factory=set)
    disliked: set[str] = field(default_factory=set)


@dataclass(frozen=True)
class Listing:
    first: date
    last: date
    problems: list[Problem]  # regressed ones, then those with most answers, and closed ones last
    total: int  # problems, before any limit
    affected: dict[int, Affected]
    stragglers: list[str]  # answers that are in no problem

    def daily(self, problem: Problem) -> dict[date, int]:
        counts = Counter(self.affected[problem.id].days.values())
        return {day: counts[day] for day in days_between(self.first, self.last)}

    @property
    def busiest_day(self) -> int:
        """The most answers that one problem has on one day, so that charts can share a scale."""
        return max((count for each in self.problems for count in self.daily(each).values()), default=0)

    def problem_json(self, problem: Problem, language: str) -> dict[str, Any]:
        daily = {str(day): count for day, count in self.daily(problem).items() if count}
        traces = {"daily": daily, "trace_ids": list(self.affected[problem.id].days)}
        return {**problem.as_json(language), **traces}

    def as_json(self, language: str = "en") -> dict[str, Any]:
        return {
            "since": self.first,
            "until": self.last,
            "problems": [self.problem_json(each, language) for each in self.problems],
            "stragglers": {"answers": len(self.stragglers), "trace_ids": self.stragglers},
        }


def period(
    connection: sa.Connection, scope: Scope, since: date | None, until: date | None, days: int = WEEK
) -> tuple[date, date]:
    """By default, the days up to the latest that has answers."""
    if since and until and since > until:
        raise BadInput(f"The period ends ({until}) before it begins ({since}): swap the two days.")
    filed = sa.select(sa.func.max(_ANSWERS.day)).filter_by(experiment_id=scope.experiment.id)
    known = [latest_day(connection, scope.experiment.id), connection.scalar(filed), since]
    last = until or max(filter(None, known), default=today(scope.settings.zone))
    return since or last - timedelta(days=days - 1), last


def list_problems(
    connection: sa.Connection,
    scope: Scope,
    first: date,
    last: date,
    closed_too: bool = False,
    limit: int | None = None,
    only: int | None = None,
    also: Collection[int] = (),
    may_lag: bool = False,
) -> Listing:
    """Those that have answers in the period or, with `only`, that one in any case.

    Those in `also` follow the first `limit`, wherever they rank.
    """
    in_period = (_ANSWERS.experiment_id == scope.experiment.id) & _ANSWERS.day.between(first, last)
    affected = _affected(connection, in_period & (only == HEAD) if only else in_period)
    loose = affected.pop(0, Affected())
    rows = {
        row.id: row for row in connection.execute(_with_history(scope, [only] if only else list(affected)))
    }
    singles = [each for each, row in rows.items() if _is_single(row) and len(affected[each].days) == 1]
    for each in singles if len(singles) > _FEW else ():
        loose.days |= affected.pop(each).days
        del rows[each]
    in_problems = {trace_id for each in affected.values() for trace_id in each.days}
    states = {each: _state(row, scope, first, last) for each, row in rows.items()}
    ids = [each for each in rows if closed_too or only or states[each].is_open]
    ids.sort(key=lambda each: (_RANK[states[each]], -len(affected[each].days), each))
    chosen = [each for rank, each in enumerate(ids) if limit is None or rank < limit or each in also]
    quotes = _quotes(connection, scope, [rows[each] for each in chosen])
    shown = {each: list(affected[each].days) for each in chosen}
    sources: dict[int, Concentration] = {}
    if shown:
        since = first
        if limit or may_lag:
            since = max(first, last - timedelta(days=_COMPARED_DAYS - 1))
            since = affordable_since(connection, scope.experiment.id, since, last)
        answers = Answers.read(connection, scope.experiment.id, since, last, may_lag=may_lag)
        sources = concentrations(answers, shown)
    listed = [
        _problem(scope, rows[each], states[each], affected[each], quotes.get(each), sources.get(each))
        for each in shown
    ]
    return Listing(first, last, listed, len(ids), affected, [x for x in loose.days if x not in in_problems])


def _affected(connection: sa.Connection, which: sa.ColumnElement[bool]) -> defaultdict[int, Affected]:
    """By problem, with the stragglers under 0."""
    query = (
        sa.select(HEAD, _ANSWERS.trace_id, _ANSWERS.day, traces.c.user_hash, thumbs.c.user)
        .select_from(problem_answers.outerjoin(problems))
        .outerjoin(traces, traces.c.id == _ANSWERS.trace_id)
        .outerjoin(thumbs, (thumbs.c.trace_id == _ANSWERS.trace_id) & ~thumbs.c.liked)
        .where(which)
        .order_by(_ANSWERS.started_ms.desc(), _ANSWERS.trace_id)
    )
    found: defaultdict[int, Affected] = defaultdict(Affected)
    for problem_id, trace_id, day, asker, disliker in connection.execute(query):
        affected = found[problem_id or 0]
        affected.days[trace_id] = day
        if disliker:
            affected.disliked.add(trace_id)
        if (user := asker or disliker) and user != "anonymous":
            affected.users.add(user)
    return found


def _with_history(scope: Scope, ids: Collection[int]) -> sa.Select[Any]:
    """The problems' rows, with when their first and last answers began. An index has both."""
    part = problems.alias()
    head = sa.func.coalesce(part.c.merged_into, part.c.id)
    began = sa.select().where(_ANSWERS.problem_id == part.c.id)
    earliest, latest = (
        began.add_columns(end(_ANSWERS.started_ms)).scalar_subquery() for end in (sa.func.min, sa.func.max)
    )
    ends = sa.select(head.label("head"), sa.func.min(earliest).label("first_ms"))
    ends = ends.add_columns(sa.func.max(latest).label("last_ms"))
    listed = sa.bindparam(None, list(ids), sa.Integer, expanding=True, literal_execute=True)
    seen = ends.where(part.c.experiment_id == scope.experiment.id, head.in_(listed)).group_by(head).subquery()
    return sa.select(problems, seen.c.first_ms, seen.c.last_ms).join(seen, seen.c.head == problems.c.id)


def _is_single(row: sa.Row[Any]) -> bool:
    return bool(row.first_ms == row.last_ms and row.kind not in _NEVER_STRAGGLERS and not row.changed_at)


def _state(row: sa.Row[Any], scope: Scope, first: date, last: date) -> State:
    """By when answers were given, so that scoring an old day late or again regresses nothing."""
    if row.status == State.RESOLVED and (row.last_ms or 0) > row.resolved_at * 1000:
        return State.REGRESSED
    if row.status:
        return State(row.status)
    lately = max(first, last - timedelta(days=WEEK - 1))
    is_new = row.first_ms and day_of(row.first_ms, scope.settings.zone) >= lately
    return State.NEW if is_new else State.ONGOING


def _quotes(connection: sa.Connection, scope: Scope, rows: list[sa.Row[Any]]) -> dict[int, Quote]:
    """Each from the most typical answer that still has its text, so that a title outlives no answer."""
    readable = sa.exists().where(turns.c.trace_id == _ANSWERS.trace_id)
    typical = sa.select(_ANSWERS.trace_id).order_by(
        _ANSWERS.fit.desc(), _ANSWERS.started_ms, _ANSWERS.trace_id
    )
    shown = {}
    for row in rows:
        own = typical.where(_ANSWERS.problem_id == row.id)
        if row.kind != GROUP:  # any will do
            own = own.order_by(None).order_by(_ANSWERS.started_ms.desc())
        tried = (connection.scalar(each.limit(1)) for each in (own.where(readable), own))
        if trace_id := next(filter(None, tried), None):
            shown[row.id] = (trace_id, row.scorer)
    evidence, quotes = evidence_of(connection, scope.settings, set(shown.values())), {}
    for row in (each for each in rows if each.id in shown):
        found, trace_id = evidence[shown[row.id]], shown[row.id][0]
        if row.kind == GROUP and found.user:
            quotes[row.id] = Quote(trace_id=trace_id, user=found.user, reason=found.reason)
            continue
        details = (each.detail for each in found.causes if each.hash(row.scorer) == row.cause_hash)
        if words := (found.reason or found.question) if row.kind == GROUP else next(details, ""):
            quotes[row.id] = Quote(trace_id=trace_id, message=words)
    return quotes


def _problem(
    scope: Scope,
    row: sa.Row[Any],
    state: State,
    affected: Affected,
    quote: Quote | None,
    source: Concentration | None,
) -> Problem:
    # A crash leaves its user without an answer, as a failed tool does.
    category = row.category or scope.categories.suggest(None, [TOOLS if row.scorer == CRASH else row.scorer])
    pages, zone = scope.settings.reporter_url, scope.settings.zone
    return Problem(
        **{name: getattr(row, name) for name in ("id", "kind", "scorer", "origin", "name")},
        quote=quote,
        concentrated_in=source,
        state=state,
        category=category,
        owner=row.owner or scope.categories[category].owner,
        answers=len(affected.days),
        users=len(affected.users) or None,
        dislikes=len(affected.disliked),
        first_seen=row.first_ms and day_of(row.first_ms, zone),
        last_seen=row.last_ms and day_of(row.last_ms, zone),
        link=f"{pages}/problems/{row.id}" if pages else None,
    )
