"""All the metrics of a turn, ready to be stored."""

import logging
from collections.abc import Collection
from dataclasses import replace
from functools import cache

from tracejury.masking import Masker
from tracejury.scorers.golden.base import shows_its_work
from tracejury.scorers.metrics import failures, handoffs, process
from tracejury.scorers.metrics.model import ToolCall, TraceMetrics
from tracejury.scorers.metrics.recency import claims_recency, hallucination_risk
from tracejury.scorers.metrics.replies import cited_sources
from tracejury.scorers.metrics.retrieval import Retrieval
from tracejury.scorers.prices import Snapshot
from tracejury.scorers.tool_response import ToolResponseOk
from tracejury.settings import Settings
from tracejury.turn import Turn

_NAME_LENGTH = 200


class Meter:
    def __init__(self, settings: Settings, masker: Masker) -> None:
        self._settings, self._masker = settings, masker
        patterns = tuple(settings.tool_error_patterns)
        self._retrieval = Retrieval(tuple(settings.retrieval_tools), patterns)
        self._replies = ToolResponseOk(patterns)

    def measure(self, turn: Turn, prices: Snapshot, failed: Collection[str] = ()) -> TraceMetrics:
        """`failed` names the scorers whose current verdict is a failure."""
        try:
            return self._measure(turn, prices, failed)
        except Exception as error:  # content that no rule foresaw must not cost the trace its verdicts
            logging.getLogger("tracejury").warning("A turn has no metrics: %s.", type(error).__name__)
            return TraceMetrics(snapshot_id=prices.id)

    def _measure(self, turn: Turn, prices: Snapshot, failed: Collection[str]) -> TraceMetrics:
        settings, retrieval = self._settings, self._retrieval
        masked = cache(lambda name: self._masker.text(name)[:_NAME_LENGTH])
        grounded, recent = retrieval.grounded(turn), claims_recency(turn)
        roles, facts = (
            handoffs.role_adherence(turn, settings.agent_tools),
            handoffs.information_fidelity(turn),
        )
        _, dangling = cited_sources(turn)
        found = TraceMetrics(
            grounded=grounded,
            recency=recent,
            hallucination_risk=hallucination_risk(turn, retrieval, recent, grounded),
            turns=process.turns(turn),
            looped=process.looped(turn, settings.message_limit),
            agent_count=process.agent_count(turn),
            parallel_worker_count=process.parallel_worker_count(turn),
            role_adherence=roles.share,
            information_fidelity=facts.share,
            priced_cost_usd=prices.cost(turn),
            snapshot_id=prices.id,
            calls_without_result=len(failures.unanswered(turn)) if shows_its_work(turn) else None,
            dangling_citations=None if dangling is None else len(dangling),
            tool_calls=tuple(
                ToolCall(masked(call["tool"]), call["span_ok"], call["ok"], call["duration_ms"])
                for call in self._replies.score(turn).details["calls"]
            ),
        )
        events = [
            *failures.of_design(turn, found),
            *roles.events,
            *facts.events,
            *failures.of_tools(turn, found, retrieval.attempts(turn)),
            *failures.of_answer(turn, found, dangling or [], failed),
            *failures.of_contamination(turn),
            *failures.of_cost(turn, settings),
        ]
        events.sort(key=lambda event: (event.step is None, event.step))
        return replace(found, failure_events=tuple(replace(e, subject=masked(e.subject)) for e in events))
