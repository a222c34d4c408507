"""Did the agent make only the tool calls that it needed?"""

import json
from contextlib import suppress
from dataclasses import dataclass

from tracejury.turn import ToolUse, Turn
from tracejury.verdict import Kind, Status, Verdict
from tracejury_scorer.scorers.base import Inquiry, Scorer, prompt
from tracejury_scorer.scorers.evidence import exchange, tool_calls

_REASONS = {
    "en": {
        "few": "Fewer than two tool calls were made.",
        "repeat": "Call {again} repeats call {first}: {tool} with the same arguments.",
    },
    "ko": {
        "few": "도구 호출이 두 번 미만입니다.",
        "repeat": "{again}번째 호출이 {first}번째 호출과 같습니다: {tool}, 동일한 인자.",
    },
}


@dataclass(frozen=True)
class ToolCallEfficiency(Scorer):
    name = "tool_call_efficiency"
    kind = Kind.JUDGE

    language: str = "en"
    rubric: str = prompt("tool_call_efficiency")

    def score(self, turn: Turn) -> Verdict | Inquiry:
        reasons = _REASONS[self.language]
        if len(turn.tool_uses) < 2:
            return Verdict(Status.NOT_APPLICABLE, reason=reasons["few"])
        if repeat := self._exact_repeat(turn.tool_uses):
            return Verdict(Status.FAILED, reason=reasons["repeat"].format(**repeat), details=repeat)
        return Inquiry(self.rubric, exchange(turn, earlier=2) | {"calls": tool_calls(turn, result_chars=200)})

    def _exact_repeat(self, uses: list[ToolUse]) -> dict[str, str | int] | None:
        seen: dict[tuple[str, str], int] = {}
        for number, (call, _result) in enumerate(uses, 1):
            first = seen.setdefault((call.name, _canonical(call.content)), number)
            if first != number:
                return {"tool": call.name, "first": first, "again": number}
        return None


def _canonical(value: object) -> str:
    """The same text whatever the order of keys or the spacing."""
    if isinstance(value, str):
        with suppress(ValueError, RecursionError):
            value = json.loads(value)
    return json.dumps(value, sort_keys=True, default=str)
