"""What code reads off a turn, beside the verdicts."""

from dataclasses import dataclass
from enum import StrEnum


class FailureClass(StrEnum):
    SYSTEM_DESIGN = "system_design"
    INTER_AGENT = "inter_agent"
    VERIFICATION = "verification"
    TOOL = "tool"
    SAFETY = "safety"
    CONTAMINATION = "contamination"
    COST = "cost"


@dataclass(frozen=True)
class FailureEvent:
    failure_class: FailureClass
    rule: str
    step: int | None  # among the turn's steps, from 1
    subject: str = ""  # the tool, agent or source concerned


@dataclass(frozen=True)
class ToolCall:
    tool: str
    span_ok: bool
    content_ok: bool | None  # None: no reply was recorded
    duration_ms: float | None = None


@dataclass(frozen=True)
class TraceMetrics:
    """None is unknown: the trace does not show it."""

    grounded: bool | None = None
    recency: bool | None = None
    hallucination_risk: bool | None = None
    turns: int | None = None
    looped: bool | None = None
    agent_count: int | None = None
    parallel_worker_count: int | None = None
    role_adherence: float | None = None
    information_fidelity: float | None = None
    priced_cost_usd: float | None = None
    snapshot_id: str | None = None
    calls_without_result: int | None = None
    dangling_citations: int | None = None
    tool_calls: tuple[ToolCall, ...] = ()
    failure_events: tuple[FailureEvent, ...] = ()
