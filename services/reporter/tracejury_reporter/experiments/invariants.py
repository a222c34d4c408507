"""Counts that must be zero before a run's numbers can be trusted."""

import time
from collections import Counter
from collections.abc import Sequence

import sqlalchemy as sa

from tracejury.db.queries.accounting import in_run
from tracejury.db.queries.attempts import Attempt, ResultRun, attempts_of, find_runs
from tracejury.db.queries.metrics import Aggregate, aggregate
from tracejury.db.states import State, Traffic
from tracejury.db.tables.attempts import result_runs
from tracejury.db.tables.scoring import runs, traces

RECENT_DAYS = 30
MEANINGS = {
    "attempts_without_outcome": "finished attempts with no outcome",
    "calls_without_result": "tool calls with no result",
    "dangling_citations": "dangling citations",
    "unbalanced_runs": "runs whose accounting does not add up",
}

Invariants = dict[str, int]  # by the names above


def metrics_of(connection: sa.Connection, run: ResultRun) -> Aggregate | None:
    """None for imported results, which have no traces."""
    return aggregate(connection, in_run(run.run_id)) if run.run_id else None


def of_result_run(
    connection: sa.Connection, run: ResultRun, made: Sequence[Attempt], figures: Aggregate | None
) -> Invariants:
    found = dict.fromkeys(MEANINGS, 0) | {"attempts_without_outcome": sum(a.success is None for a in made)}
    if run.run_id and figures:
        graded = {trace_id for each in made for trace_id in each.trace_ids or ()}
        scored = sa.select(traces.c.id).where(in_run(run.run_id), traces.c.state != State.QUEUED)
        is_whole = set(Counter(each.case_id for each in made).values()) == {run.repeats}
        is_whole &= graded <= set(connection.scalars(scored))
        found |= {
            "calls_without_result": figures.calls_without_result,
            "dangling_citations": figures.dangling_citations,
            "unbalanced_runs": int(not is_whole or bool(_unbalanced(connection, runs.c.id == run.run_id))),
        }
    return found


def broken_lately(connection: sa.Connection) -> dict[str, Invariants]:
    """By run. Of each variant and set only the latest counts, so that a clean run ends the alarm."""
    since = time.time() - RECENT_DAYS * 86400
    finished = find_runs(connection, result_runs.c.finished_at >= since)
    latest = {(run.variant, run.set_name, run.kind): run for run in finished}
    found = {
        f"{run.id} ({run.variant})": of_result_run(
            connection, run, attempts_of(connection, run.id), metrics_of(connection, run)
        )
        for run in latest.values()
    }
    production = (runs.c.traffic == Traffic.PRODUCTION) & (runs.c.created_at >= since)
    found |= {run_id: {"unbalanced_runs": 1} for run_id in _unbalanced(connection, production)}
    return {name: counts for name, counts in found.items() if any(counts.values())}


def in_words(counts: Invariants) -> str:
    return ", ".join(f"{MEANINGS[name]}: {count}" for name, count in counts.items() if count)


def _unbalanced(connection: sa.Connection, which: sa.ColumnElement[bool]) -> list[str]:
    """No run holds more traces than it found. Fewer are in order only if a later fetch took them over."""
    held = sa.select(sa.func.count()).where(traces.c.run_id == runs.c.id).scalar_subquery()
    wrong = (held > runs.c.queued) | ((held < runs.c.queued) & (runs.c.traffic == Traffic.GOLDEN))
    return list(connection.scalars(sa.select(runs.c.id).where(which, wrong)))
