"""Reads what the record says of some failures: their causes, or else their free text."""

from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass, field

import sqlalchemy as sa

from tracejury.db.queries import crashes
from tracejury.db.tables.feedback import thumbs
from tracejury.db.tables.scoring import runs, traces, turns, verdicts
from tracejury.erasure import GONE
from tracejury.erasure.rewriting import among
from tracejury.errors import BadInput
from tracejury.scorers.compliance import FINANCIAL_ADVICE
from tracejury.scorers.rules import read_rules
from tracejury.settings import Settings
from tracejury.verdict import Kind
from tracejury_reporter.problems.causes import (
    CRASH,
    DISLIKE,
    FIGURES,
    RULES,
    TOOLS,
    Cause,
    of_crash,
    of_verdict,
)

Failure = tuple[str, str]  # a trace id, and the scorer that failed it, or CRASH or DISLIKE
_READ = 500  # characters of a question or a reason


@dataclass(frozen=True)
class Evidence:
    """Text that has expired or was erased is empty."""

    causes: list[Cause] = field(default_factory=list)
    question: str = ""
    reason: str = ""
    user: str | None = None  # who gave a dislike's reason


def evidence_of(
    connection: sa.Connection, settings: Settings, failures: Collection[Failure]
) -> dict[Failure, Evidence]:
    def failed_by(*scorers: str) -> set[str]:
        return {trace_id for trace_id, scorer in failures if scorer in scorers}

    asked = sa.select(turns.c.trace_id, sa.func.substr(turns.c.question, 1, _READ))
    asked = asked.where(among(turns.c.trace_id, {trace_id for trace_id, _ in failures}))
    questions: dict[str, str] = dict(connection.execute(asked).all())
    found = {each: Evidence(question=questions.get(each[0], "")) for each in failures}

    def note(failure: Failure, causes: list[Cause], reason: str, user: str | None = None) -> None:
        found[failure] = Evidence(causes, found[failure].question, reason[:_READ], user)

    for each in crashes.listed(connection, among(traces.c.id, failed_by(CRASH))):
        note((each.trace_id, CRASH), [of_crash(each.crash)], each.crash.error)
    said = thumbs.select().where(among(thumbs.c.trace_id, failed_by(DISLIKE)), ~thumbs.c.liked)
    for row in connection.execute(said.where(thumbs.c.reason.not_in(["", *GONE])).order_by("given_at")):
        note((row.trace_id, DISLIKE), [], row.reason, row.user)
    for scorer in {scorer for _, scorer in failures} - {CRASH, DISLIKE}:
        configured = _configured_rules(settings) if scorer == RULES else ()
        context = turns.c.context if scorer in (TOOLS, FIGURES) else sa.null()
        query = (
            sa.select(verdicts, runs.c.rules, context.label("context"))
            .outerjoin(runs, runs.c.id == verdicts.c.run_id)
            .outerjoin(turns, turns.c.trace_id == verdicts.c.trace_id)
            .where(among(verdicts.c.trace_id, failed_by(scorer)), verdicts.c.scorer == scorer)
        )
        for row in connection.execute(query.where(verdicts.c.reason.not_in(GONE))):
            steps, by_code = (row.context or {}).get("steps", ()), row.kind == Kind.CODE
            causes = of_verdict(
                scorer, by_code, row.reason, row.details or {}, steps, row.rules or configured
            )
            note((row.trace_id, scorer), causes, row.reason)
    return found


def _configured_rules(settings: Settings) -> Sequence[str]:
    if not settings.rules_file:
        return FINANCIAL_ADVICE
    with suppress(BadInput):  # only the scorers need have the file; rationales are then grouped as free text
        return read_rules(settings.rules_file)
    return ()
