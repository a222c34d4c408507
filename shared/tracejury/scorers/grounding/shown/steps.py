"""The arithmetic of an answer, as far as its operands have been found supported."""

from bisect import bisect_left, insort
from collections.abc import Mapping, Sequence

from tracejury.scorers.grounding.answer import Answer
from tracejury.scorers.grounding.facts import Fact
from tracejury.scorers.grounding.figures import Amount
from tracejury.scorers.grounding.known import Known
from tracejury.scorers.grounding.shown.arithmetic import Node
from tracejury.scorers.grounding.shown.equations import Expression
from tracejury.scorers.grounding.shown.results import Match, Worked
from tracejury.scorers.grounding.units import PERCENT
from tracejury.scorers.grounding.unshown.operations import cue, order_in_time

_REACH = 50  # steps on either side that a figure may repeat
_OVER_TIME = cue(r"chang|increas|decreas|\bgr[eo]w|\bros?e\b|\bfell|declin|증[가감]|감소|성장|변[화동]")
_OF_THE_LATER = cue(r"\bthan\b|(?:percent(?:age)?|%|share|portion) of|보다|비중")


def _end(step: tuple[Worked, Expression]) -> int:
    return step[0].end


class ShownWork:
    def __init__(
        self, answer: Answer, exact: Mapping[int, float], quoted: Mapping[int, Fact], known: Known
    ) -> None:
        """`exact` and `quoted` grow as claims are supported: their unrounded sizes, and what they quote."""
        self._answer, self._exact, self._quoted, self._known = answer, exact, quoted, known
        self.pending = list(answer.expressions)
        self._accepted: list[tuple[Worked, Expression]] = []
        self._steps: list[tuple[Worked, Expression]] = []  # the parts of those, whole ones included

    def accept(self, expression: Expression) -> None:
        whole = self._worked(expression)
        self._accepted.append((whole, expression))
        insort(self._steps, (whole, expression), key=_end)
        for node in [node for node in expression.tree.walk() if node.is_calculation][1:20]:
            part = Worked([node], self._exact, self._known.scales)
            insort(self._steps, (part, Expression(node, node, is_whole=False)), key=_end)

    def check(self, expression: Expression, claim: Amount) -> tuple[Match | None, tuple[str, str] | None]:
        """How the stated result follows, or its fault and the true value. Neither, if terms are in words."""
        worked = self._worked(expression)
        is_signed = not any(node.op == "()" for node in expression.tree.walk())
        match = worked.match(claim, min(self._answer.written_sign(claim), 0) * is_signed, may_be_off=True)
        if match and not self._is_backwards(expression.tree, claim):
            return match, None
        if (value := worked.comes_to(claim)) is None or not (match or expression.is_whole):
            return None, None
        shown = f"{value:,.{4 if abs(value) < 10 else 2}f}".rstrip("0").rstrip(".")
        return None, ("base" if match else "equation", shown + "%" * (claim.unit == PERCENT))

    def giving(self, claim: Amount) -> tuple[Match, str] | None:
        """A step that comes to the claim, with its formula."""
        middle = bisect_left(self._steps, claim.start, key=_end)
        near = self._steps[max(middle - _REACH, 0) : middle + _REACH]
        nearest = sorted(near, key=lambda step: abs(_end(step) - claim.start))
        for may_be_off in (False, True):
            for worked, expression in nearest:
                if (not may_be_off or not claim.is_short) and (match := worked.match(claim, 0, may_be_off)):
                    return match, expression.span(self._answer.text)
        return None

    def rewrites(self, expression: Expression, lacking: Sequence[Amount]) -> str | None:
        """The formula just above, if this is the same with some of its steps done."""
        worked = self._worked(expression)
        for earlier, source in self._accepted[-2:]:
            if 0 < expression.start - earlier.end < 120 and worked.restates(earlier, lacking):
                return source.span(self._answer.text)
        return None

    def _worked(self, expression: Expression) -> Worked:
        return Worked([expression.tree, expression.as_spoken], self._exact, self._known.scales)

    def _is_backwards(self, tree: Node, claim: Amount) -> bool:
        """Whether a percent change divides by the later of its two values."""
        quotient = next((node for node in tree.walk() if node.op == "/"), None)
        if claim.unit != PERCENT or not quotient or len(bases := quotient.parts[1].amounts) != 1:
            return False
        gap = quotient.parts[0]
        if len(gap.amounts) == 1:  # the difference may have been taken a line above
            above = (
                each for _, each in self._accepted if each.result and each.result.size == gap.amounts[0].size
            )
            gap = next((each.tree for each in above), gap)
        others = [each for each in gap.amounts if each.size != bases[0].size]
        if gap.op != "-" or len(gap.amounts) != 2 or len(others) != 1:
            return False
        base, other = (
            self._quoted.get(each.start) or next(self._known.amounts.facts(each), None)
            for each in (bases[0], others[0])
        )
        words = f"{self._answer.passage_before(claim)}\n{self._known.question}"
        is_one_line = base and other and (base.record is other.record or base.field is other.field)
        is_asked = _OVER_TIME.search(words) and not _OF_THE_LATER.search(words)
        return bool(is_one_line and is_asked and order_in_time(base, other) > 0)
