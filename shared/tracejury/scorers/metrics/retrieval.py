"""Did the agent look anything up, and did it find something?"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import lru_cache
from typing import Any, Literal

from tracejury.scorers.envelopes import decoded
from tracejury.scorers.golden.base import shows_its_work
from tracejury.scorers.tool_response import problem_in
from tracejury.turn import Step, ToolUse, Turn

_Purpose = Literal["reads", "acts", "local"]

# Read against the words of a tool's name, in this order. A name that is only a noun, such as weather, reads.
_PURPOSES: tuple[tuple[_Purpose, str], ...] = (
    ("local", r"^(get )?(current )?(date|time|datetime|now|today|clock)$|^(transfer|hand ?off|delegate) to "),
    ("reads", r"search|retriev|look ?up|\b(find|query|fetch|get|list|read|browse|check)\b|검색|조회"),
    (
        "local",
        r"calc|\b(compute|math|add|sum|subtract|multiply|divide|convert|think|plan|reflect|echo|format|"
        r"translate|summari[sz]e|generate|draw|python|code|execute|run|eval|final|finish|ask)\b|계산",
    ),
    (
        "acts",
        r"\b(send|post|create|make|write|save|set|update|modify|edit|delete|remove|cancel|book|reserve|"
        r"schedule|place|buy|sell|pay|refund|transfer|submit|register|notify)\b|전송|등록|취소",
    ),
)
_RUN_BY_PROVIDER = ("web_search", "file_search")
_RESULTS = re.compile(
    r"(search_?|organic_?)?results?|organic|hits|doc(ument)?s|matches|items|rows|records|data|결과", re.I
)
_BOOKKEEPING = re.compile(
    r"ok|success|status\w*|\w*code|type|is_?error|errors?|message|msg|note|q|query|meta\w*|took\w*|page\w*|"
    r"limit|offset|(request|trace)_?id|(total|num|n)?_?(count|results|hits|found)|total",
    re.I,
)
_NOTHING = re.compile(
    r"^\W*(none|null|n/a|empty)?\W*$"
    r"|\b(no|0|zero) (\w+ ){0,3}(results?|match(es)?|hits|documents?|records?|found)\b"
    r"|\b(nothing|not) (was )?found|(n't|not) (find|match|return) any"
    r"|(결과|문서|자료|내역|정보)[가는이]? ?(없|0건)|찾지 못|찾을 수 없",
    re.I,
)
_SHORT = 160  # a longer text that says "no results" is a document about something
_DEEPEST = 8


@dataclass(frozen=True)
class Retrieval:
    tools: tuple[str, ...] = ()  # patterns of the names that search or retrieve; by default, guessed
    error_patterns: tuple[str, ...] = ()

    def attempts(self, turn: Turn) -> list[ToolUse]:
        return [use for use in turn.tool_uses if self._purpose(use.call) == "reads"]

    def grounded(self, turn: Turn) -> bool | None:
        """None when the trace hides the steps, or the reply of a search."""
        found = [self._found(use, turn) for use in self.attempts(turn)]
        return True if any(found) else None if None in found or not shows_its_work(turn) else False

    def knows_otherwise(self, turn: Turn) -> bool:
        """With no need to search: an earlier turn had looked things up, or an action reported back."""
        earlier = (
            Step(kind="tool_result", name=each.name or "", content=each.content)
            for each in reversed(turn.history)
            if each.role == "tool"
        )
        replies = (*(result for _, result in turn.tool_uses if result), *earlier)
        return not self.attempts(turn) and any(
            self._purpose(each) != "local" and self._holds_something(each, None) for each in replies
        )

    def _found(self, use: ToolUse, turn: Turn) -> bool | None:
        call, result = use
        if call.error or (result and result.error):
            return False
        if result is None or result.content is None:
            return is_shown_by_citations(use, turn) or None
        return self._holds_something(result, decoded(call.content))

    def _holds_something(self, result: Step, arguments: Any) -> bool:
        asked = list(arguments.values()) if isinstance(arguments, dict) else [arguments]
        return has_results(result.content, asked) and not problem_in(result, self.error_patterns)

    def _purpose(self, call: Step) -> _Purpose:
        if call.retrieval or matches(call.name, self.tools):
            return "reads"
        guess = _guessed(call.name)
        return "acts" if self.tools and guess == "reads" else guess


def matches(tool: str, patterns: Sequence[str]) -> bool:
    return any(fnmatchcase(tool.casefold(), pattern.casefold()) for pattern in patterns)


def is_shown_by_citations(use: ToolUse, turn: Turn) -> bool:
    """A provider's own search hides its results, and gives them back as citations."""
    return use.call.name in _RUN_BY_PROVIDER and any(step.kind == "citation" for step in turn.steps)


@lru_cache(maxsize=1024)
def _guessed(tool: str) -> _Purpose:
    own_name = re.split(r"__|[./]", tool)[-1]  # without an MCP server's
    words = re.sub(r"(?<=[a-z])(?=[A-Z])|[\W_]+", " ", own_name).strip().lower()
    return next((purpose for purpose, pattern in _PURPOSES if re.search(pattern, words)), "reads")


def has_results(reply: Any, asked: Sequence[Any] = (), depth: int = 0) -> bool:
    """A status, a count and an echo of the query are no result."""
    reply = decoded(reply)
    if isinstance(reply, str):
        return len(reply) > _SHORT or not _NOTHING.search(reply)
    if isinstance(reply, dict):
        parts = [value for name, value in reply.items() if _RESULTS.fullmatch(str(name))] or [
            value
            for name, value in reply.items()
            if not (_BOOKKEEPING.fullmatch(str(name)) or value in asked)
        ]
    elif isinstance(reply, list | tuple):
        # A listed record is a result, whatever its fields are called. A block of content wraps the reply.
        if any(isinstance(each, dict) and each and each.get("type") != "text" for each in reply):
            return True
        parts = list(reply)
    else:
        return reply is not None and reply is not False
    return depth > _DEEPEST or any(has_results(part, asked, depth + 1) for part in parts)
