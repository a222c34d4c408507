"""A crash is skipped for having no answer. The work that the agent did before it is scored all the same."""

from dataclasses import dataclass, replace

from tracejury.db.states import State
from tracejury.formats.crashes import Crash
from tracejury.masking import Masker
from tracejury.turn import Turn
from tracejury_scorer.outcome import Outcome

# Those that need no answer. The time until an error is no answer's latency.
SCORERS = (
    *("tool_response_ok", "tool_calls", "tool_error_rate", "total_tokens", "cost_usd"),
    *("llm_calls", "turns", "loop_rate", "agent_count", "parallel_worker_count"),
)
_LENGTH = 1_000
_MARGIN = 2_000  # longer than any value that is masked


@dataclass(frozen=True)
class Crashed:
    """A trace that crashed, masked but for its turn."""

    turn: Turn
    crash: Crash
    skip: Outcome

    @classmethod
    def of(cls, partial: Turn, crash: Crash, skip: Outcome, masker: Masker) -> "Crashed":
        # An error often repeats an argument that only its field shows to be personal.
        aware = masker.for_turn(partial)

        def masked(text: str | None) -> str | None:
            return text and aware.text(text[: _LENGTH + _MARGIN])[:_LENGTH]

        crash = Crash(masked(crash.error_type), masked(crash.message), masked(crash.step), crash.step_kind)
        # The error says why the agent stopped, which is how a loop limit is recognised.
        return cls(partial.model_copy(update={"stop_reason": crash.error or None}), crash, skip)

    def outcome(self, scored: Outcome) -> Outcome:
        reason, detail = self.skip.reason, self.skip.detail
        return replace(
            scored, state=State.SKIPPED, reason=reason, detail=detail, retry_at=None, crash=self.crash
        )
