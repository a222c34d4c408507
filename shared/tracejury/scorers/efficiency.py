"""Did the agent make only the tool calls that it needed?"""

import json
from contextlib import suppress
from dataclasses import dataclass

from tracejury.catalog import Catalog
from tracejury.scorers.base import Inquiry, JudgeScorer
from tracejury.scorers.evidence import exchange, tool_calls
from tracejury.turn import ToolUse, Turn
from tracejury.verdict import Status, Verdict


@dataclass(frozen=True)
class ToolCallEfficiency(JudgeScorer):
    name = "tool_call_efficiency"

    language: str = "en"

    def score(self, turn: Turn) -> Verdict | Inquiry:
        say = Catalog(__file__, self.language)
        if len(turn.tool_uses) < 2:
            return Verdict(Status.NOT_APPLICABLE, reason=say("tool_call_efficiency.few"))
        if repeat := _exact_repeat(turn.tool_uses):
            return Verdict(Status.FAILED, reason=say("tool_call_efficiency.repeat", **repeat), details=repeat)
        return Inquiry(self.rubric, exchange(turn, earlier=2) | {"calls": tool_calls(turn, result_chars=200)})


def _exact_repeat(uses: list[ToolUse]) -> dict[str, str | int] | None:
    """A call made again to no effect. If the reply changed, as in a retry or polling, the judge decides."""
    alike: dict[tuple[str, str], list[int]] = {}
    for index, (call, result) in enumerate(uses):
        if call.content is not None or (result and result.content is not None):  # else nothing was recorded
            alike.setdefault((call.name, _canonical(call.content)), []).append(index)
    for (tool, _), indexes in alike.items():
        if len(indexes) > 1 and len({_reply(uses[index]) for index in indexes} - {None}) <= 1:
            return {"tool": tool, "first": indexes[0] + 1, "again": indexes[1] + 1}
    return None


def _reply(use: ToolUse) -> str | None:
    call, result = use
    reply = call.error or (result and (result.error or result.content))
    return None if reply is None else _canonical(reply)


def _canonical(value: object) -> str:
    """The same text whatever the order of keys or the spacing."""
    if isinstance(value, str):
        with suppress(ValueError, RecursionError):
            value = json.loads(value)
    return json.dumps(value, sort_keys=True, default=str)
