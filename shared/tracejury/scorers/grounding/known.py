"""The evidence of one turn, indexed: where a figure stands as it is, and what stands nearest."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import combinations, islice

from tracejury.scorers.grounding.amounts import rescale
from tracejury.scorers.grounding.dates import Calendar, spans_between
from tracejury.scorers.grounding.evidence import Evidence
from tracejury.scorers.grounding.facts import Fact
from tracejury.scorers.grounding.figures import Amount, Clock, Date, Figure
from tracejury.scorers.grounding.lookup import Lookup, window
from tracejury.scorers.grounding.units import MONEY, dimension
from tracejury.turn import Turn

MOST_SOURCES = 20  # a value that stands in more places is anybody's
_MOST_FACTS = 1000
_QUESTION_START, _QUESTION_END = 400, 600  # characters; what lies between is a pasted document


class Known:
    def __init__(self, turn: Turn) -> None:
        question = turn.question
        is_long = len(question) > _QUESTION_START + _QUESTION_END
        self.question = f"{question[:_QUESTION_START]}\n{question[-_QUESTION_END:]}" if is_long else question
        self.evidence = Evidence(turn)
        self.amounts = Lookup(self.evidence)
        self.calendar = Calendar(self.evidence)

    @cached_property
    def has_tables(self) -> bool:
        return any(fact.record.is_row for fact in self.evidence.facts)

    @cached_property
    def scales(self) -> frozenset[float]:
        """What its numbers may be counted in. A page of accounts may be cut off below its "in millions"."""
        declared = frozenset().union(*(source.scales for source in self.evidence.sources))
        facts = self.evidence.facts[:_MOST_FACTS]
        written = {fact.written.scale for fact in facts if fact.written and fact.dimension in (MONEY, "")} - {
            1
        }
        is_open = any(fact.record.is_row or fact.field.is_large or fact.record.scales for fact in facts)
        return (declared or frozenset([1e3, 1e6, 1e8] if is_open else [])) | written

    def sources_of(self, claim: Amount, unsaid: Iterable[float]) -> list[Fact]:
        """What it may quote. `unsaid` are scales that it may leave out: "8,420" for "$8,420 million"."""
        if facts := list(islice(self.amounts.facts(claim), MOST_SOURCES)):
            return facts
        for scale in unsaid if claim.scale == 1 and dimension(claim.unit) in (MONEY, "") else ():
            spelled = replace(claim, below=claim.below * scale, above=claim.above * scale)
            rescale(spelled, scale)
            found = islice(self.amounts.facts(spelled), MOST_SOURCES)
            facts += [f for f in found if not claim.is_short or (f.written and f.written.scale == scale)]
        return facts

    def time_between(self, claim: Amount, beside: Sequence[Figure]) -> str | None:
        """A duration from two times or two dates: a flight, a layover, a stay."""
        low, high = window(claim, 1)
        moments = sorted([c for c in beside if not isinstance(c, Amount)][:6], key=lambda c: c.start)
        pairs = [*combinations(moments, 2), *self.calendar.timed]
        spans = (span for first, second in pairs for span in spans_between(first, second))
        return next((formula for seconds, formula in spans if low <= seconds <= high), None)

    def nearest(self, claim: Figure) -> str | None:
        if isinstance(claim, Date):
            return self.calendar.nearest_date(claim)
        if isinstance(claim, Clock):
            return self.calendar.nearest_clock(claim)
        if fact := self.amounts.opposite(claim):
            return f"{'+' if fact.sign > 0 else '-'}{str(fact).lstrip('+-')} ({fact.place})"
        fact = self.amounts.nearest(claim)
        return f"{fact} ({fact.place})" if fact else None
