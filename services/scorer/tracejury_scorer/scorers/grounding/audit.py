"""Takes each claim of an answer through the checks: quoted, counted, worked out, or unsupported."""

import re
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations

from tracejury.turn import Turn
from tracejury_scorer.scorers.grounding.circles import Circles, Context
from tracejury_scorer.scorers.grounding.dates import Calendar, spans_between
from tracejury_scorer.scorers.grounding.derivation import derive
from tracejury_scorer.scorers.grounding.direction import worded_sign
from tracejury_scorer.scorers.grounding.evidence import Evidence
from tracejury_scorer.scorers.grounding.facts import Fact, Field, Record, Source
from tracejury_scorer.scorers.grounding.figures import Amount, Clock, Date, Figure
from tracejury_scorer.scorers.grounding.lookup import Lookup, window
from tracejury_scorer.scorers.grounding.operands import Operands
from tracejury_scorer.scorers.grounding.reader import sentence_around
from tracejury_scorer.scorers.grounding.units import COUNT, DAY, SECONDS

_MOST_FAILED_SEARCHES = 60  # by then the verdict is settled, and a search that fails is the slow kind
_UNNAMED = Field("")
_LABEL = re.compile(r"([A-Za-z]{3,}|[가-힣]{2,})(?: is| was| of)?[ *:|(]*\Z")
_SHORT_ANSWER = 3  # figures
_REACH = 50  # claims on either side that may be its operands
_LIST_ITEM = re.compile(r"^([ #*]{0,8}?)(?:(\d{1,3})[.)]|[-*•|]) ", re.MULTILINE)


@dataclass
class Finding:
    text: str
    start: int
    end: int
    supported: bool = False
    source: str | None = None
    formula: str | None = None
    nearest: str | None = None


class Audit:
    def __init__(self, turn: Turn, answer: str, claims: list[Figure]) -> None:
        self._turn = turn
        self._answer = answer
        self._claims = claims
        self._evidence = Evidence(turn)
        self._lookup = Lookup(self._evidence)
        self._calendar = Calendar(self._evidence)
        self._findings = [Finding(turn.answer[c.start : c.end], c.start, c.end) for c in claims]
        self._cited: list[Fact] = []
        self._explained: dict[tuple[float, float, str], tuple[str, str]] = {}
        self._stated = Record(Source("answer"), content=answer)

    def findings(self) -> list[Finding]:
        for claim, finding in zip(self._claims, self._findings, strict=True):
            finding.source = self._source(claim)
            finding.supported = finding.source is not None
        # A worked-out figure can be the operand of one that stands before it, hence a second round.
        if self._work_out():
            self._work_out()
        for claim, finding in zip(self._claims, self._findings, strict=True):
            if not finding.supported:
                finding.nearest = self._nearest(claim)
        return self._findings

    def _source(self, claim: Figure) -> str | None:
        if isinstance(claim, Date):
            return self._calendar.date_source(claim, self._words_around(claim))
        if isinstance(claim, Clock):
            return self._calendar.clock_source(claim, self._words_around(claim))
        if fact := self._lookup.fact(claim):
            self._cited.append(fact)
            return fact.place
        if claim.scale == DAY and self._answer[claim.end - 1] == "일":
            return self._calendar.has_day_of_month(claim.size / DAY) or self._lookup.mention(claim)
        return self._lookup.mention(claim)

    def _work_out(self) -> bool:
        progress, failed = False, 0
        for index, (claim, finding) in enumerate(zip(self._claims, self._findings, strict=True)):
            if isinstance(claim, Amount) and not finding.supported and failed < _MOST_FAILED_SEARCHES:
                same = (
                    claim.value,
                    claim.step,
                    claim.unit,
                )  # a result that the answer repeats is explained once
                if found := self._explained.get(same) or self._explain(claim, index):
                    finding.source, finding.formula = self._explained[same] = found
                finding.supported = finding.formula is not None
                progress |= finding.supported
                failed += not finding.supported
        return progress

    def _explain(self, claim: Amount, index: int) -> tuple[str, str] | None:
        """The source and the formula."""
        if place := self._lookup.count(claim):
            return place, f"count({place})"
        if claim.is_whole and claim.unit in ("", COUNT) and claim.size in self._list_lengths:
            return "answer", "count(answer)"
        if self._lookup.opposite(claim):
            return None
        beside = self._supported_beside(index)
        if claim.unit == SECONDS and (span := self._time_between(claim, beside)):
            return "times", span
        result = derive(claim, self._context(claim, beside), self._circles)
        return (result.operands[0].record.source.name, str(result)) if result else None

    def _context(self, claim: Amount, beside: list[Figure]) -> Context:
        words = self._words_around(claim)
        stated = [Fact(c.value, _UNNAMED, self._stated, c) for c in beside if isinstance(c, Amount)]
        referred = [fact for fact in stated if fact.written and self._is_referred_to(fact.written, words)]
        worded = bool(worded_sign(self._answer, claim))
        if len(self._claims) <= _SHORT_ANSWER:  # "It comes to 12%" leaves the question to say what was done
            words += "\n" + self._turn.question[:500]
        return Context(words, stated, referred[:4], worded)

    def _is_referred_to(self, other: Amount, words: str) -> bool:
        """Whether the words repeat the label before the other figure. "최고" stands for "최고가" too."""
        label = _LABEL.search(self._answer, max(other.start - 30, 0), other.start)
        return (
            label is not None and (label[1].lower() if label[1].isascii() else label[1][:2]) in words.lower()
        )

    def _supported_beside(self, index: int) -> list[Figure]:
        """The nearest first. What comes before a result is likelier to be its operand than what follows."""
        near = range(max(index - _REACH, 0), min(index + _REACH, len(self._claims)))
        ranked = sorted(near, key=lambda other: index - other if other < index else 2.5 * (other - index))
        return [self._claims[other] for other in ranked if self._findings[other].supported]

    def _time_between(self, claim: Amount, beside: list[Figure]) -> str | None:
        """A duration from two times or two dates: a flight, a layover, a stay."""
        low, high = window(claim, 1)
        moments = sorted([c for c in beside if not isinstance(c, Amount)][:6], key=lambda c: c.start)
        if len(self._evidence.clocks) <= 4:  # so few that it is plain which are meant
            moments += [clock for clock, _, _ in self._evidence.clocks]
        spans = (span for first, second in combinations(moments, 2) for span in spans_between(first, second))
        return next((formula for seconds, formula in spans if low <= seconds <= high), None)

    def _nearest(self, claim: Figure) -> str | None:
        if isinstance(claim, Date):
            return self._calendar.nearest_date(claim)
        if isinstance(claim, Clock):
            return self._calendar.nearest_clock(claim)
        if fact := self._lookup.opposite(claim):
            return f"{'+' if fact.sign > 0 else '-'}{str(fact).lstrip('+-')} ({fact.place})"
        fact = self._lookup.nearest(claim)
        return f"{fact} ({fact.place})" if fact else None

    def _words_around(self, claim: Figure) -> str:
        """Its sentence, and the heading or lead-in above it."""
        above = self._answer[max(claim.start - 160, 0) : claim.start].split("\n")[:-1]
        headings = [line for line in above if line.rstrip(" *").endswith(":") or line.startswith(("#", "|"))]
        return " ".join([*headings[-1:], sentence_around(self._answer, claim)])

    @cached_property
    def _circles(self) -> Circles:
        return Circles(Operands(self._evidence, f"{self._turn.question[:2000]}\n{self._answer}", self._cited))

    @cached_property
    def _list_lengths(self) -> set[int]:
        """ "Here are 3 options" is borne out by the list that follows it."""
        lengths: set[int] = set()
        for block in self._answer.split("\n\n"):
            items = _LIST_ITEM.findall(block)
            lengths |= (
                {sum(indent == items[0][0] for indent, _ in items) - ("|" in block)} if items else set()
            )
        numbers = [int(number) for _, number in _LIST_ITEM.findall(self._answer) if number]
        return (lengths | {max(numbers, default=0)}) - {0}
