"""Alerts as they are shown. Their text is read from the traces each time, so it goes when that does."""

from collections import Counter
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from typing import Any, NamedTuple
from urllib.parse import quote

import sqlalchemy as sa

from tracejury.catalog import Catalog
from tracejury.days import bounds_ms, today
from tracejury.db.tables.alerts import alerts
from tracejury.db.tables.problems import problem_answers, problems
from tracejury.messaging.events import AlertSignal
from tracejury.numerals import percent
from tracejury_reporter.alerts.regressions import MOST_COUNTED
from tracejury_reporter.alerts.stream import Kind
from tracejury_reporter.digest.scope import Scope
from tracejury_reporter.digest.wording import one_line
from tracejury_reporter.problems.causes import CRASH, DISLIKE, TOOLS
from tracejury_reporter.problems.evidence import evidence_of
from tracejury_reporter.problems.listing import HEAD, list_problems
from tracejury_reporter.problems.model import Problem
from tracejury_reporter.translation import translated

EXAMPLES = 3


class Example(NamedTuple):
    trace_id: str
    question: str
    reason: str


@dataclass(frozen=True)
class Alert:
    """Every text is one line in the chosen language. It may hold users' words, so a renderer escapes it."""

    id: int
    state: str  # open, recovered, lasting or rescored
    opened_at: float
    closed_at: float | None
    title: str
    lines: list[str]  # the counts of each signal
    ending: str | None
    problem: Problem | None  # behind most of its failures. It has no counts, and is never called new.
    owner: str
    examples: list[Example]
    link: str | None
    signals: list[AlertSignal]
    slack_error: str | None


def list_alerts(
    connection: sa.Connection,
    scope: Scope,
    first: date,
    last: date,
    language: str | None = None,
    limit: int = 20,
) -> list[Alert]:
    """Those that were open at some time in these days: the ones still open, and then the newest."""
    start, end = bounds_ms(first, scope.settings.zone)[0], bounds_ms(last, scope.settings.zone)[1]
    query = alerts.select().where(
        alerts.c.experiment_id == scope.experiment.id,
        alerts.c.opened_at < end / 1000,
        alerts.c.closed_at.is_(None) | (alerts.c.closed_at >= start / 1000),
    )
    query = query.order_by(alerts.c.closed_at.is_not(None), alerts.c.opened_at.desc()).limit(limit)
    return [load_alert(connection, scope, row, language) for row in connection.execute(query).all()]


def load_alert(
    connection: sa.Connection, scope: Scope, row: sa.Row[Any], language: str | None = None
) -> Alert:
    language = language or scope.settings.language
    say, signals = Catalog(__file__, language), [AlertSignal(**each) for each in row.signals]
    lead = signals[0]
    ids = {each.problem_id for each in signals} | {lead_id := lead.problem_id or _commonest(connection, lead)}
    known = {each: _problem(connection, scope, each) for each in ids if each}
    problem = known.get(lead_id or 0)
    scorer = TOOLS if lead.kind in (Kind.TOOL, Kind.CRASHES, Kind.SILENCE) else lead.name

    def clock(moment: datetime) -> str:
        return moment.astimezone(scope.settings.zone).strftime("%m-%d %H:%M")

    def worded(key: str, signal: AlertSignal) -> str:
        name = known[signal.problem_id].title(language) if signal.problem_id else signal.name
        counts = {"count": signal.failed, "total": signal.total, "usual": round(signal.usual or 0)}
        return one_line(say(key, name=one_line(name, 200), since=clock(signal.began_at), **counts))

    def line(signal: AlertSignal) -> str:
        is_cut_short = signal.kind == Kind.REGRESSION and signal.failed >= MOST_COUNTED
        counts = worded("many_regressed" if is_cut_short else f"counts_{signal.kind}", signal)
        if signal.kind in (Kind.REGRESSION, Kind.SILENCE):
            return counts
        usual = say("no_usual") if signal.usual is None else say("usual", rate=percent(signal.usual))
        return f"{counts} {usual}"

    ended = max((each.ended_at for each in signals if each.ended_at), default=lead.began_at)
    pages, name = scope.settings.reporter_url, quote(scope.experiment.name, safe="")
    return Alert(
        **{name: getattr(row, name) for name in ("id", "state", "opened_at", "closed_at", "slack_error")},
        title=worded(f"title_{lead.kind}" if row.state in ("open", "lasting") else f"past_{lead.kind}", lead),
        lines=[line(each) for each in signals],
        ending=say(f"ending_{row.state}", at=clock(ended)) if row.closed_at else None,
        problem=problem,
        owner=problem.owner if problem else scope.categories[scope.categories.suggest(None, [scorer])].owner,
        examples=_examples(connection, scope, lead, language),
        link=f"{pages}/alerts?experiment={name}#alert-{row.id}" if pages else scope.experiment.traces_link(),
        signals=signals,
    )


def _scorers(signal: AlertSignal) -> list[str]:
    """Under which its failures are known. When a tool crashes the agent, the crash says more."""
    return [CRASH, TOOLS] if signal.kind == Kind.TOOL or signal.name == TOOLS else [signal.name]


def _commonest(connection: sa.Connection, signal: AlertSignal) -> int | None:
    query = sa.select(HEAD, problem_answers.c.trace_id).join_from(problem_answers, problems).distinct()
    query = query.where(
        problem_answers.c.trace_id.in_(signal.trace_ids), problems.c.scorer.in_(_scorers(signal))
    )
    counts = Counter(connection.scalars(query.order_by(HEAD)))
    return next((each for each, count in counts.most_common(1) if 2 * count >= len(signal.trace_ids)), None)


def _problem(connection: sa.Connection, scope: Scope, problem_id: int) -> Problem:
    head = connection.execute(sa.select(HEAD).where(problems.c.id == problem_id)).scalar_one()
    no_day = today(scope.settings.zone) + timedelta(days=2)  # so that no day's answers are read
    return list_problems(connection, scope, no_day, no_day, only=head).problems[0]


def _examples(connection: sa.Connection, scope: Scope, signal: AlertSignal, language: str) -> list[Example]:
    """The newest that still have their text, with different questions."""
    scorers = _scorers(signal)
    evidence = evidence_of(
        connection, scope.settings, [(one, each) for one in signal.trace_ids for each in scorers]
    )
    found: dict[str, Example] = {}
    for trace_id in signal.trace_ids:
        said = [evidence[trace_id, each] for each in scorers]
        reason = next((each.reason for each in said if each.reason), "")
        reason = reason if signal.name == DISLIKE else translated(reason, language)
        if question := one_line(said[0].question, 200):
            found.setdefault(question, Example(trace_id, question, one_line(reason, 300)))
    return list(found.values())[:EXAMPLES]
