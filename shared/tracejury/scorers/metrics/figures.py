"""The one definition of each figure that code reads off a turn. Scorers and stored metrics both use it."""

from dataclasses import dataclass
from functools import cached_property

from tracejury.scorers.golden.base import shows_its_work
from tracejury.scorers.metrics import handoffs, process
from tracejury.scorers.metrics.recency import claims_recency
from tracejury.scorers.metrics.retrieval import Retrieval
from tracejury.scorers.tool_response import ToolResponseOk
from tracejury.settings import Settings
from tracejury.turn import Turn
from tracejury.verdict import Verdict


@dataclass(frozen=True)
class TurnFigures:
    """Each is worked out when it is first read. An unknown one is None, since 0 would drag means down."""

    turn: Turn
    settings: Settings

    @cached_property
    def total_tokens(self) -> int | None:
        # Streaming clients report 0 tokens when the provider sent no usage.
        usage = self.turn.usage
        parts = usage.input_tokens and usage.output_tokens and usage.input_tokens + usage.output_tokens
        return usage.total_tokens or parts or None

    @cached_property
    def llm_calls(self) -> int | None:
        return sum(step.kind == "generation" for step in self.turn.steps) or None

    @cached_property
    def looped(self) -> bool | None:
        return process.looped(self.turn, self.llm_calls, self.settings.message_limit)

    @cached_property
    def agent_count(self) -> int | None:
        agents = {step.agent for _, step in process.acts(self.turn)}
        return (len(agents) or 1) if shows_its_work(self.turn) else None

    @cached_property
    def parallel_worker_count(self) -> int | None:
        return process.parallel_worker_count(self.turn, self.agent_count)

    @cached_property
    def role_adherence(self) -> handoffs.Share:
        return handoffs.role_adherence(self.turn, self.settings.agent_tools)

    @cached_property
    def information_fidelity(self) -> handoffs.Share:
        return handoffs.information_fidelity(self.turn)

    @cached_property
    def tool_replies(self) -> Verdict:
        settings = self.settings
        return ToolResponseOk(tuple(settings.tool_error_patterns), settings.language).score(self.turn)

    @cached_property
    def tool_error_rate(self) -> float | None:
        known = [call["ok"] for call in self.tool_replies.details["calls"] if call["ok"] is not None]
        return known.count(False) / len(known) if known else None

    @cached_property
    def retrieval(self) -> Retrieval:
        return Retrieval(tuple(self.settings.retrieval_tools), tuple(self.settings.tool_error_patterns))

    @cached_property
    def grounded(self) -> bool | None:
        return self.retrieval.grounded(self.turn)

    @cached_property
    def recency(self) -> bool:
        return claims_recency(self.turn)

    @cached_property
    def hallucination_risk(self) -> bool | None:
        if not self.recency or self.grounded:
            return False
        return None if self.grounded is None else not self.retrieval.knows_otherwise(self.turn)
