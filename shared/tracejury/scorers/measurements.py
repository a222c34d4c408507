"""Plain numbers about a turn. An unknown value is absent, never 0: it would drag every mean down."""

from abc import abstractmethod
from dataclasses import dataclass

from tracejury.scorers.base import Scorer
from tracejury.turn import Turn
from tracejury.verdict import Kind, Verdict


@dataclass(frozen=True)
class Measurement(Scorer):
    kind = Kind.MEASUREMENT

    def score(self, turn: Turn) -> Verdict:
        value = self.measure(turn)
        return Verdict() if value is None else Verdict(value=value)

    @abstractmethod
    def measure(self, turn: Turn) -> float | None: ...


class LatencyMs(Measurement):
    name = "latency_ms"

    def measure(self, turn: Turn) -> float | None:
        # No answer takes no time: a span that starts and ends at once was not timed.
        return turn.latency_ms if turn.latency_ms and turn.latency_ms > 0 else None


class TotalTokens(Measurement):
    name = "total_tokens"

    def measure(self, turn: Turn) -> float | None:
        # Streaming clients report 0 tokens when the provider sent no usage.
        usage = turn.usage
        if usage.total_tokens:
            return usage.total_tokens
        return (
            usage.input_tokens + usage.output_tokens if usage.input_tokens and usage.output_tokens else None
        )


class CostUsd(Measurement):
    name = "cost_usd"

    def measure(self, turn: Turn) -> float | None:
        return turn.usage.cost_usd


class ToolCalls(Measurement):
    name = "tool_calls"

    def measure(self, turn: Turn) -> float | None:
        # A trace that shows only the question and the answer does not show that no tool ran.
        saw_inside = any(step.kind in ("generation", "tool_call") for step in turn.steps)
        return len(turn.tool_uses) if saw_inside else None


class LlmCalls(Measurement):
    name = "llm_calls"

    def measure(self, turn: Turn) -> float | None:
        return sum(step.kind == "generation" for step in turn.steps) or None


MEASUREMENTS: tuple[Scorer, ...] = (LatencyMs(), TotalTokens(), CostUsd(), ToolCalls(), LlmCalls())
