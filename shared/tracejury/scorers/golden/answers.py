"""Is the answer the expected one? And, apart from that, could an answer be read off the reply at all?"""

import re

from tracejury.scorers.golden.base import GoldenScorer
from tracejury.scorers.golden.matching import as_figure, bare, mentions, same_answer
from tracejury.scorers.grounding.figures import Amount
from tracejury.scorers.grounding.reader import read, sentence_around
from tracejury.scorers.grounding.units import COUNT
from tracejury.turn import Expectations, Turn
from tracejury.verdict import Kind, Status, Verdict

_MARKER = re.compile(r"(?:final[ _]answer|최종 ?(?:답변|정답|답))[*_ ]{0,4}[:：][*_]{0,2}", re.I)
_ASKS_FOR_LINE = re.compile(r"FINAL ANSWER")
_RAW = re.compile(r'\s*(?:Traceback \(most recent call|<tool_call>|<function[=_]|\{\s*"tool_calls")')
_DENIES_OR_BOUNDS = re.compile(
    r"\b(?:not|no|never|cannot|unable|than|above|below|over|under|at least|at most|or)\b|n['’]t\b"
    r"|아[니닙닌님]|않|없|못|이상|이하|미만|초과|보다|넘|또는",
    re.I,
)
_SPARE_WORDS = 2  # a reply this much longer than the expected answer is still a bare answer, if a wrong one
_QUOTED_WORDS = 30


class ExactMatch(GoldenScorer):
    name = "exact_match"
    kind = Kind.CODE

    def against(self, turn: Turn, wanted: Expectations) -> Verdict:
        expected = wanted.expected_answer
        if expected is None:
            return self.lacks("expected_answer")
        given = short_answer(turn.answer, expected)
        if given is not None and same_answer(expected, given):
            outcome = "match"
        else:
            outcome = "slip" if mentions(expected, turn.answer if given is None else given) else "wrong"
        words = (turn.answer if given is None else given).split()
        # Whole sentences or nothing: half of a card number would slip past the masker.
        shown = " ".join(words) if len(words) <= _QUOTED_WORDS else "…"
        return Verdict(
            Status.PASSED if outcome == "match" else Status.FAILED,
            reason=self.say(outcome, expected=expected, given=shown),
            details={"outcome": outcome},
        )


class FormatValid(GoldenScorer):
    name = "format_valid"
    kind = Kind.CODE

    def against(self, turn: Turn, wanted: Expectations) -> Verdict:
        fault = _fault(turn, wanted.expected_answer)
        return Verdict(Status.FAILED if fault else Status.PASSED, reason=self.say(fault or "valid"))


def _fault(turn: Turn, expected: str | None) -> str | None:
    line = _final_line(turn.answer)
    prompts = [turn.question, *(message.content for message in turn.history if message.role == "system")]
    if not turn.answer.strip() or line == "":
        return "empty"
    if _RAW.match(turn.answer):
        return "raw"
    if line is None and any(map(_ASKS_FOR_LINE.search, prompts)):
        return "no_line"
    return "prose" if expected is not None and short_answer(turn.answer, expected) is None else None


def short_answer(reply: str, expected: str) -> str | None:
    """What the reply puts forward as its answer, right or wrong. None when that cannot be told."""
    if same_answer(expected, reply):
        return reply
    line = _final_line(reply)
    if line is not None:
        return _only_figure(line, expected) or line
    if figure := _only_figure(reply, expected):
        return figure
    is_short = len(reply.split()) <= len(expected.split()) + _SPARE_WORDS
    return reply if is_short and not mentions(expected, reply) else None


def _final_line(reply: str) -> str | None:
    """The last one counts: a team's critic may have corrected an earlier one."""
    *before, rest = _MARKER.split(reply)
    return (rest.strip().splitlines() or [""])[0].strip() if before else None


def _only_figure(text: str, expected: str) -> str | None:
    """A sentence answers "71,500원" when it states just one amount in won. A bare 3 could count anything."""
    wanted = as_figure(bare(expected))
    if not isinstance(wanted, Amount) or wanted.unit in ("", COUNT):
        return None
    alike = [each for each in read(text) if isinstance(each, Amount) and each.unit == wanted.unit]
    if len({each.value for each in alike}) != 1:
        return None
    hedged = any(_DENIES_OR_BOUNDS.search(sentence_around(text, each)) for each in alike)
    return None if hedged else text[alike[0].start : alike[0].end]
