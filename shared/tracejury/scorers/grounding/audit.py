"""Takes each claim of an answer through the checks: quoted, counted, worked out, or unsupported."""

from dataclasses import dataclass
from functools import cached_property
from itertools import combinations

from tracejury.scorers.grounding.answer import Answer
from tracejury.scorers.grounding.circles import Circles, Context
from tracejury.scorers.grounding.dates import Calendar, spans_between
from tracejury.scorers.grounding.derivation import derive
from tracejury.scorers.grounding.direction import worded_sign
from tracejury.scorers.grounding.evidence import Evidence
from tracejury.scorers.grounding.facts import Fact
from tracejury.scorers.grounding.figures import Amount, Clock, Date, Figure
from tracejury.scorers.grounding.lookup import Lookup, window
from tracejury.scorers.grounding.operands import Operands
from tracejury.scorers.grounding.units import COUNT, DAY, SECONDS
from tracejury.turn import Turn

_MOST_FAILED_SEARCHES = 60  # by then the verdict is settled, and a search that fails is the slow kind
_SHORT_ANSWER = 3  # figures
_REACH = 50  # claims on either side that may be a claim's operands
_EARLIER_CHARACTERS = 3000

_Explanation = tuple[str, str]  # the source and the formula


@dataclass
class CheckedFigure:
    text: str
    start: int
    end: int
    supported: bool = False
    source: str | None = None
    formula: str | None = None
    nearest: str | None = None


class Known:
    """The evidence of one turn, indexed."""

    def __init__(self, turn: Turn) -> None:
        self.question = turn.question
        self.evidence = Evidence(turn)
        self.amounts = Lookup(self.evidence)
        self.calendar = Calendar(self.evidence)

    def nearest(self, claim: Figure) -> str | None:
        if isinstance(claim, Date):
            return self.calendar.nearest_date(claim)
        if isinstance(claim, Clock):
            return self.calendar.nearest_clock(claim)
        if fact := self.amounts.opposite(claim):
            return f"{'+' if fact.sign > 0 else '-'}{str(fact).lstrip('+-')} ({fact.place})"
        fact = self.amounts.nearest(claim)
        return f"{fact} ({fact.place})" if fact else None


def audit(turn: Turn, answer: Answer) -> list[CheckedFigure]:
    known = Known(turn)
    findings = _Audit(known, answer).run()
    pairs = list(zip(answer.claims, findings, strict=True))
    said = [message.content for message in turn.history if message.role == "assistant"]
    if said and any(isinstance(claim, Amount) and not finding.supported for claim, finding in pairs):
        # It may repeat a total that was worked out a turn ago. That working is checked again, never believed.
        earlier = _Audit(known, Answer("\n\n".join(said[-3:])[-_EARLIER_CHARACTERS:]))
        earlier.run()
        for claim, finding in pairs:
            if isinstance(claim, Amount) and not finding.supported and (found := earlier.explained(claim)):
                finding.supported, (finding.source, finding.formula) = True, found
    for claim, finding in pairs:
        finding.nearest = None if finding.supported else known.nearest(claim)
    return findings


class _Audit:
    def __init__(self, known: Known, answer: Answer) -> None:
        self._known = known
        self._answer = answer
        self._findings = [
            CheckedFigure(answer.written[c.start : c.end], c.start, c.end) for c in answer.claims
        ]
        self._cited: list[Fact] = []
        self._explained: dict[tuple[float, float, str], _Explanation] = {}

    def run(self) -> list[CheckedFigure]:
        for claim, finding in zip(self._answer.claims, self._findings, strict=True):
            finding.source = self._quoted_from(claim)
            finding.supported = finding.source is not None
        # A worked-out figure can be the operand of one that stands before it, hence a second round.
        if self._work_out():
            self._work_out()
        return self._findings

    def explained(self, claim: Amount) -> _Explanation | None:
        """How the same figure was worked out elsewhere in this answer."""
        return self._explained.get((claim.value, claim.step, claim.unit))

    def _quoted_from(self, claim: Figure) -> str | None:
        amounts, calendar = self._known.amounts, self._known.calendar
        if isinstance(claim, Date):
            return calendar.date_source(claim, self._answer.words_around(claim))
        if isinstance(claim, Clock):
            return calendar.clock_source(claim, self._answer.words_around(claim))
        if fact := amounts.fact(claim):
            self._cited.append(fact)
            return fact.place
        is_day = claim.scale == DAY and self._answer.text[claim.end - 1] == "일"
        return (is_day and calendar.day_of_month_source(claim.size / DAY)) or amounts.mention(claim)

    def _work_out(self) -> bool:
        """Whether any more claims are now supported."""
        progress, failed = False, 0
        for index, (claim, finding) in enumerate(zip(self._answer.claims, self._findings, strict=True)):
            if not isinstance(claim, Amount) or finding.supported or failed >= _MOST_FAILED_SEARCHES:
                continue
            if found := self.explained(claim) or self._explain(claim, index):
                finding.source, finding.formula = self._explained[claim.value, claim.step, claim.unit] = found
                finding.supported = progress = True
            else:
                failed += 1
        return progress

    def _explain(self, claim: Amount, index: int) -> _Explanation | None:
        if claim.is_whole and claim.unit in ("", COUNT):
            own_list = "answer" if claim.size in self._answer.list_lengths else None
            if place := self._known.amounts.count(claim.size) or own_list:
                return place, f"count({place})"
        if self._known.amounts.opposite(claim):
            return None  # the evidence says that it went the other way, whatever arithmetic may give
        beside = self._supported_beside(index)
        if claim.unit == SECONDS and (formula := self._time_between(claim, beside)):
            return "times", formula
        words = self._answer.words_around(claim)
        if len(self._findings) <= _SHORT_ANSWER:  # "It comes to 12%" leaves the question to say what was done
            words += "\n" + self._known.question[:500]
        stated = [self._answer.as_operand(other) for other in beside if isinstance(other, Amount)]
        worded = bool(worded_sign(self._answer.text, claim))
        result = derive(
            claim, Context(words, self._answer.passage_before(claim), stated, worded), self._circles
        )
        return (result.operands[0].record.source.name, str(result)) if result else None

    def _supported_beside(self, index: int) -> list[Figure]:
        """The nearest first. What comes before a result is likelier to be its operand than what follows."""
        near = range(max(index - _REACH, 0), min(index + _REACH, len(self._findings)))
        ranked = sorted(near, key=lambda other: index - other if other < index else 2.5 * (other - index))
        return [self._answer.claims[other] for other in ranked if self._findings[other].supported]

    def _time_between(self, claim: Amount, beside: list[Figure]) -> str | None:
        """A duration from two times or two dates: a flight, a layover, a stay."""
        low, high = window(claim, 1)
        moments = sorted([c for c in beside if not isinstance(c, Amount)][:6], key=lambda c: c.start)
        pairs = [*combinations(moments, 2), *self._known.calendar.timed]
        spans = (span for first, second in pairs for span in spans_between(first, second))
        return next((formula for seconds, formula in spans if low <= seconds <= high), None)

    @cached_property
    def _circles(self) -> Circles:
        talk = f"{self._known.question[:2000]}\n{self._answer.text}"
        return Circles(Operands(self._known.evidence, talk, self._cited))
