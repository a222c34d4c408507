"""The metrics of a trace as scorers, for teams that want one of them in MLflow or as a grader."""

from dataclasses import dataclass

from tracejury.scorers.base import Scorer
from tracejury.scorers.measurements import Measurement
from tracejury.scorers.metrics import handoffs, process
from tracejury.scorers.metrics.recency import claims_recency, hallucination_risk
from tracejury.scorers.metrics.retrieval import Retrieval
from tracejury.scorers.tool_response import ToolResponseOk
from tracejury.settings import Settings
from tracejury.turn import Turn
from tracejury.verdict import Kind, Status, Verdict

# In English and in Korean.
_REASONS = {
    "unseen": (
        "The trace does not show what the agent looked up.",
        "trace에 조회 내용이 기록되지 않았습니다.",
    ),
    "found": ("A search or retrieval gave a result.", "검색이나 조회에서 결과를 얻었습니다."),
    "unfound": ("No search or retrieval gave a result.", "검색이나 조회에서 얻은 결과가 없습니다."),
    "timeless": ("The answer does not claim to be current.", "답변이 최신 정보라고 주장하지 않습니다."),
    "backed": (
        "The answer claims to be current, and a tool informed it.",
        "답변이 최신 정보라고 주장하며, 도구에서 얻은 정보가 있습니다.",
    ),
    "risk": (
        "The answer claims to be current, but no search or retrieval gave a result.",
        "답변이 최신 정보라고 주장하지만, 검색이나 조회에서 얻은 결과가 없습니다.",
    ),
}


@dataclass(frozen=True)
class Grounded(Scorer):
    name = "grounded"
    kind = Kind.CODE

    retrieval: Retrieval
    language: str

    def score(self, turn: Turn) -> Verdict:
        return self._verdict(self.retrieval.grounded(turn), "found", "unfound")

    def _verdict(self, passes: bool | None, yes: str, no: str) -> Verdict:
        status = Status.NOT_ASSESSABLE if passes is None else Status.PASSED if passes else Status.FAILED
        reason = "unseen" if passes is None else yes if passes else no
        return Verdict(status, reason=_REASONS[reason][self.language == "ko"])


class HallucinationRisk(Grounded):
    """Like pii_leak, it passes when there is none."""

    name = "hallucination_risk"

    def score(self, turn: Turn) -> Verdict:
        recent = claims_recency(turn)
        risk = hallucination_risk(turn, self.retrieval, recent, self.retrieval.grounded(turn))
        return self._verdict(None if risk is None else not risk, "backed" if recent else "timeless", "risk")


class Recency(Measurement):
    name = "recency"

    def measure(self, turn: Turn) -> float | None:
        return float(claims_recency(turn))


class Turns(Measurement):
    name = "turns"

    def measure(self, turn: Turn) -> float | None:
        return process.turns(turn)


@dataclass(frozen=True)
class LoopRate(Measurement):
    name = "loop_rate"

    message_limit: int | None

    def measure(self, turn: Turn) -> float | None:
        looped = process.looped(turn, self.message_limit)
        return None if looped is None else float(looped)


@dataclass(frozen=True)
class ToolErrorRate(Measurement):
    name = "tool_error_rate"

    replies: ToolResponseOk

    def measure(self, turn: Turn) -> float | None:
        known = [call["ok"] for call in self.replies.score(turn).details["calls"] if call["ok"] is not None]
        return known.count(False) / len(known) if known else None


class AgentCount(Measurement):
    name = "agent_count"

    def measure(self, turn: Turn) -> float | None:
        return process.agent_count(turn)


class ParallelWorkerCount(Measurement):
    name = "parallel_worker_count"

    def measure(self, turn: Turn) -> float | None:
        return process.parallel_worker_count(turn)


@dataclass(frozen=True)
class RoleAdherence(Measurement):
    name = "role_adherence"

    agent_tools: dict[str, list[str]]

    def measure(self, turn: Turn) -> float | None:
        return handoffs.role_adherence(turn, self.agent_tools).share


class InformationFidelity(Measurement):
    name = "information_fidelity"

    def measure(self, turn: Turn) -> float | None:
        return handoffs.information_fidelity(turn).share


def metric_scorers(settings: Settings) -> tuple[Scorer, ...]:
    patterns = tuple(settings.tool_error_patterns)
    retrieval = Retrieval(tuple(settings.retrieval_tools), patterns)
    return (
        Grounded(retrieval, settings.language),
        HallucinationRisk(retrieval, settings.language),
        Recency(),
        Turns(),
        LoopRate(settings.message_limit),
        ToolErrorRate(ToolResponseOk(patterns)),
        AgentCount(),
        ParallelWorkerCount(),
        RoleAdherence(settings.agent_tools),
        InformationFidelity(),
    )
