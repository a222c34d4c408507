"""Reads scored traces as the answers that are watched."""

import zlib
from collections import defaultdict
from collections.abc import Mapping

import sqlalchemy as sa

from tracejury.db.tables.feedback import thumbs
from tracejury.db.tables.metrics import crashes, tool_calls
from tracejury.db.tables.problems import problem_answers
from tracejury.db.tables.scoring import traces, verdict_history, verdicts
from tracejury.verdict import Kind as ScorerKind
from tracejury.verdict import Status
from tracejury_reporter.alerts.stream import Kind, Subject
from tracejury_reporter.alerts.watch import BY_CODE, Answer
from tracejury_reporter.problems.causes import CRASH, DISLIKE

CRASHES, DISLIKES = Subject(Kind.CRASHES, CRASH), Subject(Kind.DISLIKES, DISLIKE)
FRESH_SECONDS = 900  # from a trace's end until it is listed. Later than that, it is part of a catch-up.
STALE_SECONDS = 6 * 3_600  # until it is counted, which may wait for the scorers or for the reporter
_LATENCY = sa.select(verdicts.c.value).where(
    verdicts.c.trace_id == traces.c.id, verdicts.c.scorer == "latency_ms"
)
_ENDED_MS = traces.c.started_ms + sa.func.coalesce(_LATENCY.scalar_subquery(), 0)
IS_NEWS = sa.and_(
    (traces.c.first_seen_at - FRESH_SECONDS) * 1000 <= _ENDED_MS,
    # Scoring an answer again changes our opinion of it, and nothing in the agent.
    ~sa.exists().where(verdict_history.c.trace_id == traces.c.id),
)


def read_answers(connection: sa.Connection, arrived: Mapping[str, float], now: float) -> list[Answer]:
    """Those of the traces that are news, in the order given. `arrived` has the time of each one's scoring."""
    failed: dict[str, dict[Subject, bool]] = defaultdict(dict)
    kinds: dict[str, str] = {}
    said = sa.select(*verdicts.c["trace_id", "scorer", "version", "kind", "status", "judge_model"])
    for row in connection.execute(said.where(verdicts.c.trace_id.in_(arrived))):
        rate, fails = Subject(Kind.RATE, row.scorer, row.version), row.status == Status.FAILED
        is_decided = fails or row.status == Status.PASSED
        if row.kind == ScorerKind.JUDGE:
            # Code fails plain cases without the judge. In one rate, an outage would leave only those.
            by_code = rate._replace(version=row.version + BY_CODE)
            failed[row.trace_id][by_code] = fails and not row.judge_model
            is_decided &= bool(row.judge_model)
        if is_decided:
            failed[row.trace_id][rate] = fails
    calls = tool_calls.select().where(tool_calls.c.trace_id.in_(arrived)).order_by(tool_calls.c.position)
    for row in connection.execute(calls):
        kinds.setdefault(row.trace_id, row.tool)
        if row.content_ok is not None or not row.span_ok:  # the last call stands for its retries
            failed[row.trace_id][Subject(Kind.TOOL, row.tool)] = not (row.span_ok and row.content_ok)

    filed = defaultdict(set)
    under = sa.select(*problem_answers.c["trace_id", "scorer", "problem_id"])
    for trace_id, scorer, problem_id in connection.execute(
        under.where(problem_answers.c.trace_id.in_(arrived))
    ):
        if problem_id:
            filed[trace_id].add((scorer, problem_id))
    facts = sa.select(
        traces.c.id,
        sa.func.coalesce(traces.c.user_hash, traces.c.conversation_id).label("user"),
        sa.exists().where(crashes.c.trace_id == traces.c.id).label("crashed"),
        sa.exists().where(thumbs.c.trace_id == traces.c.id, ~thumbs.c.liked).label("disliked"),
    )
    answers = {}
    facts = facts.where(traces.c.id.in_(arrived), IS_NEWS, (now - STALE_SECONDS) * 1000 <= _ENDED_MS)
    for row in connection.execute(facts):
        results = {**failed[row.id], CRASHES: bool(row.crashed), DISLIKES: bool(row.disliked)}
        problems = [
            rate._replace(kind=Kind.PROBLEM, problem_id=problem_id)
            for scorer, problem_id in sorted(filed[row.id])
            for rate, fails in results.items()
            if fails and rate.name == scorer and rate.kind != Kind.TOOL
        ]
        # Too short to name anybody, so that `forget` has nothing to take from the watch.
        user = zlib.crc32(row.user.encode()) % 2**14 if row.user else None
        answers[row.id] = Answer(row.id, arrived[row.id], user, kinds.get(row.id, ""), results, problems)
    return [answers[each] for each in arrived if each in answers]
