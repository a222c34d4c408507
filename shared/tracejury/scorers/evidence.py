"""The parts of a turn that judge scorers show to the judge."""

from typing import Any

from tracejury.scorers.base import Excerpt
from tracejury.turn import Turn

MAX_CALLS = 100


def exchange(turn: Turn, earlier: int, chars: int = 500) -> dict[str, Any]:
    """The question, after the last few messages, without which "yes, that one" means nothing."""
    spoken = [
        message for message in turn.history if message.role in ("user", "assistant") and message.content
    ]
    before = [
        {message.role: Excerpt(message.content, chars)} for message in spoken[max(0, len(spoken) - earlier) :]
    ]
    return ({"earlier": before} if before else {}) | {"question": Excerpt(turn.question, 20_000)}


def tool_calls(turn: Turn, result_chars: int) -> list[Any]:
    calls: list[Any] = []
    for call, result in turn.tool_uses[:MAX_CALLS]:
        shown = {"tool": call.name, "args": Excerpt(call.content, 600)}
        if error := call.error or (result and result.error):
            shown["error"] = Excerpt(error, result_chars)
        elif result:
            shown["result"] = Excerpt(result.content, result_chars)
        calls.append(shown)
    if left := len(turn.tool_uses) - len(calls):
        calls.append(f"[cut] {left} more calls")
    return calls
