"""Every figure of a run, attempt by attempt. What is unknown is left out, never taken for zero."""

from collections import defaultdict
from collections.abc import Callable, Mapping
from statistics import fmean

import sqlalchemy as sa

from tracejury.db.queries.accounting import in_run
from tracejury.db.queries.attempts import Attempt, ResultRun
from tracejury.db.queries.tallies import tally
from tracejury.db.tables.metrics import tool_calls, trace_metrics
from tracejury.db.tables.scoring import traces, verdicts
from tracejury.golden.targets import ALIASES, BUILT_IN, SUCCESS, VETOES
from tracejury.verdict import Kind, Status
from tracejury_reporter.experiments.sides import Side

ByCase = dict[str, list[float]]  # one value for each attempt
Measures = Mapping[str, ByCase]

_PRICED = "priced_cost_usd"
_METRICS = ("grounded", "hallucination_risk", "turns", _PRICED)
_SUMMED = ("turns", "tool_calls", "llm_calls", _PRICED)  # over a conversation; the rest are averaged


def scorers_of(connection: sa.Connection, run: ResultRun) -> dict[str, Kind]:
    """Those that have a rate or a mean."""
    tallies = tally(connection, in_run(run.run_id)) if run.run_id else []
    known = (each for each in tallies if each.mean is not None)
    return {each.scorer: each.kind for each in known if each.scorer not in ALIASES}


def measures_of(connection: sa.Connection, side: Side, scorers: Mapping[str, Kind]) -> Measures:
    by_trace = _by_trace(connection, side.run.run_id, scorers) if side.run.run_id else {}
    found: dict[str, ByCase] = defaultdict(lambda: defaultdict(list))
    for each in side.attempts:
        figures = {name: _of_attempt(name, values.get, each) for name, values in by_trace.items()}
        priced = figures.pop(_PRICED, None)
        figures |= {
            SUCCESS: each.success,
            VETOES: side.vetoes.get((each.case_id, each.trial)),
            "tokens": each.tokens,
            "cost": priced if each.cost_usd is None else each.cost_usd,
            "latency": each.latency_ms,
        }
        for name, value in figures.items():
            if value is not None:
                found[name][each.case_id].append(float(value))
    return {name: dict(cases) for name, cases in found.items()}


def _of_attempt(name: str, value_of: Callable[[str], float | None], attempt: Attempt) -> float | None:
    values = [value_of(trace_id) for trace_id in attempt.trace_ids or ()]
    if not (known := [value for value in values if value is not None]):
        return None
    if name in _SUMMED:
        return sum(known) if len(known) == len(values) and not attempt.agent_failed else None
    return fmean(known)


def _by_trace(
    connection: sa.Connection, run_id: str, scorers: Mapping[str, Kind]
) -> dict[str, dict[str, float | None]]:
    found: dict[str, dict[str, float | None]] = defaultdict(dict)
    said = verdicts.c
    scores = sa.select(said.trace_id, said.scorer, said.status, said.value).join(traces).where(in_run(run_id))
    for row in connection.execute(scores.where(said.scorer.in_(scorers))):
        if scorers[row.scorer] == Kind.MEASUREMENT:
            found[row.scorer][row.trace_id] = row.value
        elif row.status in (Status.PASSED, Status.FAILED) and row.scorer not in BUILT_IN:
            found[row.scorer][row.trace_id] = row.status == Status.PASSED
    for metrics in connection.execute(sa.select(trace_metrics).join(traces).where(in_run(run_id))):
        found["loop_rate"][metrics.trace_id] = metrics.looped
        for name in _METRICS:
            found[name][metrics.trace_id] = getattr(metrics, name)
    errors = sa.func.avg(sa.cast(~tool_calls.c.content_ok, sa.Integer))
    calls = sa.select(tool_calls.c.trace_id, errors).join(traces).where(in_run(run_id))
    for call in connection.execute(calls.group_by(tool_calls.c.trace_id)):
        found["tool_error_rate"][call.trace_id] = call[1]
    return found
