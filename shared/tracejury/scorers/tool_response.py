"""Did every tool answer? A tool can report a failure inside a span that succeeded."""

import json
import re
from dataclasses import dataclass
from typing import Any

from tracejury.catalog import Catalog
from tracejury.errors import BadInput
from tracejury.scorers.base import Scorer
from tracejury.scorers.envelopes import decoded, failure_in, sole_text
from tracejury.scorers.refusals import is_a_state, refusal_in
from tracejury.turn import Step, ToolUse, Turn
from tracejury.verdict import Kind, Status, Verdict

_RAISED = re.compile(r"^[A-Za-z_][\w.]*(?::.*)?$", re.M)
_PROBLEM_LENGTH = 200
_PROBLEMS_NAMED = 3


def problem_in(result: Step, patterns: tuple[str, ...] = ()) -> str | None:
    """What went wrong in a tool's result, in the tool's own words, or None."""
    problem = result.error
    # A retriever returns documents, and a document may well be about an error.
    is_state = isinstance(result.content, str) and is_a_state(result.content, result.name)
    if not (problem or result.retrieval or is_state):
        problem = failure_in(result.content) or _refusal(result)
    problem = problem or _first_match(result.content, patterns)
    return _shortened(problem) if problem else None


def _refusal(result: Step) -> str | None:
    text = None if result.from_model else sole_text(result.content)
    return text if text and refusal_in(text, result.name) else None


def _found_nothing(call: Step, result: Step) -> bool:
    """Whether a retriever came back with no document."""
    if not (call.retrieval or result.retrieval or "retriever" in call.name.lower()):
        return False
    reply = decoded(result.content)
    return all(part in ("", [], {}) for part in (reply.values() if isinstance(reply, dict) else [reply]))


def _first_match(reply: Any, patterns: tuple[str, ...]) -> str | None:
    if not patterns or reply is None:
        return None
    # As it came, and as JSON in one spelling, where Hangul is not escaped.
    spellings = [reply] if isinstance(reply, str) else []
    spellings.append(json.dumps(decoded(reply), ensure_ascii=False, default=str, skipkeys=True))
    matches = (re.search(pattern, text) for pattern in patterns for text in spellings)
    return next((match[0] or match.re.pattern for match in matches if match), None)


def _shortened(problem: str) -> str:
    """Cut at a word without digits: half of a phone number or key would no longer be masked."""
    if raised := _RAISED.findall(problem.partition("Traceback (most recent call last)")[2]):
        problem = raised[-1]  # a traceback says what went wrong last
    words = problem[: _PROBLEM_LENGTH * 4].split()
    if len(whole := " ".join(words)) <= _PROBLEM_LENGTH:
        return whole or "error"
    words = whole[:_PROBLEM_LENGTH].split()[:-1]
    while words and any(map(str.isdigit, words[-1])):
        words.pop()
    return " ".join([*words, "…"])


@dataclass(frozen=True)
class ToolResponseOk(Scorer):
    name = "tool_response_ok"
    kind = Kind.CODE
    revision = 3

    patterns: tuple[str, ...] = ()
    language: str = "en"

    def __post_init__(self) -> None:
        for pattern in self.patterns:
            try:
                re.compile(pattern)
            except re.error as error:
                raise BadInput(
                    f"tool_error_patterns: {pattern!r} is not a regular expression ({error}); "
                    "put a backslash before signs that are meant literally."
                ) from None

    def score(self, turn: Turn) -> Verdict:
        say = Catalog(__file__, self.language)
        calls = [self._outcome(use) for use in turn.tool_uses]
        details = {"calls": calls}
        if not calls:
            return Verdict(Status.NOT_APPLICABLE, reason=say("tool_response_ok.no_calls"), details=details)
        if problems := [f"{call['tool']}: {call['problem']}" for call in calls if call["ok"] is False]:
            named = "; ".join(list(dict.fromkeys(problems))[:_PROBLEMS_NAMED])
            reason = say("tool_response_ok.failed", failed=len(problems), calls=len(calls), problems=named)
            return Verdict(Status.FAILED, reason=reason, details=details)
        empty = sum("empty" in call for call in calls)
        if unrecorded := sum(call["ok"] is None for call in calls) - empty:
            reason = say("tool_response_ok.unrecorded", unrecorded=unrecorded, calls=len(calls))
            return Verdict(Status.NOT_ASSESSABLE, reason=reason, details=details)
        answered = len(calls) - empty
        reasons = [say("tool_response_ok.passed", calls=answered)] if answered else []
        reasons += [say("tool_response_ok.empty", empty=empty)] if empty else []
        status = Status.PASSED if answered else Status.NOT_APPLICABLE
        return Verdict(status, reason=" ".join(reasons), details=details)

    def _outcome(self, use: ToolUse) -> dict[str, Any]:
        call, result = use
        span_error = call.error or (result.error if result else None)
        problem = _shortened(span_error) if span_error else result and problem_in(result, self.patterns)
        recorded = result is not None and result.content is not None
        empty = result is not None and not problem and _found_nothing(call, result)
        duration_ms = call.duration_ms if call.duration_ms is not None or not result else result.duration_ms
        return {
            "tool": call.name,
            "span_ok": not span_error,
            "ok": False if problem else (recorded and not empty) or None,
            "duration_ms": duration_ms,
            "problem": problem,
        } | ({"empty": True} if empty else {})
