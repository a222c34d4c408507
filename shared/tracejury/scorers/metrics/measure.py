"""All the metrics of a turn, ready to be stored."""

import logging
from collections.abc import Iterable
from dataclasses import replace
from functools import cache

from tracejury.masking import Masker
from tracejury.scorers.golden.base import shows_its_work
from tracejury.scorers.metrics.failures import failure_events, unanswered
from tracejury.scorers.metrics.figures import TurnFigures
from tracejury.scorers.metrics.model import ToolCall, TraceMetrics
from tracejury.scorers.metrics.replies import cited_sources
from tracejury.scorers.prices import Snapshot
from tracejury.verdict import Score, Status

_NAME_LENGTH = 200


def measure(figures: TurnFigures, scores: Iterable[Score], prices: Snapshot, masker: Masker) -> TraceMetrics:
    """Gathers the figures, masked. Of a scorer's `scores`, the last one that is no error counts."""
    turn, masker = figures.turn, masker.for_turn(figures.turn)
    masked = cache(lambda name: masker.text(name)[:_NAME_LENGTH])
    statuses = {each.scorer: each.verdict.status for each in scores if each.verdict.status != Status.ERRORED}
    try:
        _, dangling = cited_sources(turn)
        events = failure_events(figures, dangling or [], statuses)
        return TraceMetrics(
            grounded=figures.grounded,
            recency=figures.recency,
            hallucination_risk=figures.hallucination_risk,
            turns=figures.llm_calls,
            looped=figures.looped,
            agent_count=figures.agent_count,
            parallel_worker_count=figures.parallel_worker_count,
            role_adherence=figures.role_adherence.share,
            information_fidelity=figures.information_fidelity.share,
            priced_cost_usd=prices.cost(turn),
            snapshot_id=prices.id,
            calls_without_result=len(unanswered(turn)) if shows_its_work(turn) else None,
            dangling_citations=None if dangling is None else len(dangling),
            tool_calls=tuple(
                ToolCall(masked(call["tool"]), call["span_ok"], call["ok"], call["duration_ms"])
                for call in figures.tool_replies.details["calls"]
            ),
            failure_events=tuple(replace(each, subject=masked(each.subject)) for each in events),
        )
    except Exception as error:  # content that no rule foresaw must not cost the trace its verdicts
        logging.getLogger("tracejury").warning("A turn has no metrics: %s.", type(error).__name__)
        return TraceMetrics(snapshot_id=prices.id)
