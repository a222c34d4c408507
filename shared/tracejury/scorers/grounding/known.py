"""The evidence of one turn, indexed: where a figure stands as it is, and what stands nearest."""

import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import combinations, islice

from tracejury.scorers.grounding.amounts import rescale
from tracejury.scorers.grounding.dates import Calendar, spans_between
from tracejury.scorers.grounding.evidence import Evidence
from tracejury.scorers.grounding.facts import Fact
from tracejury.scorers.grounding.fields import Field, words_of
from tracejury.scorers.grounding.figures import Amount, Clock, Date, Figure
from tracejury.scorers.grounding.lookup import Lookup, window
from tracejury.scorers.grounding.units import MONEY, declared_scales, dimension
from tracejury.turn import Turn

MOST_SOURCES = 20  # a value that stands in more places is anybody's
_MOST_FACTS = 1000
_QUESTION_LENGTH = 1000  # characters at either end of a message; what lies between is a pasted document
_DEGREES = re.compile(r" ?(?:[°º] ?|degrees )([CF])| ?([℃℉])")
_TEMPERATURE = re.compile(r"temp(?!l)|celsius|fahrenheit|feels|기온|온도", re.IGNORECASE)
_ASKS = re.compile(
    r"^(?:.*\?|.{0,30}(?:question|질문) ?:"
    r"|\W*(?:question|질문|calculate|compute|what|how)\b|.*(?:줘|주세요)).*",
    re.IGNORECASE | re.MULTILINE,
)


def _asked(message: str) -> str:
    """Without a document that was pasted into it, whose words would name every row."""
    ends = f"{message[:_QUESTION_LENGTH]}\n{message[_QUESTION_LENGTH:][-_QUESTION_LENGTH:]}"
    asked = "\n".join(_ASKS.findall(ends) if ends.count("\n") > 6 else ())
    if asked or len(message) <= _QUESTION_LENGTH:
        return asked or message
    return "\n".join([message[:400].partition("\n")[0], message.rstrip()[-600:].rpartition("\n")[2]])


def with_scales(claim: Amount, scales: Iterable[float]) -> Iterator[Amount]:
    """The claim with each scale word that it may have left out."""
    for scale in scales if claim.scale == 1 and dimension(claim.unit) in (MONEY, "") else ():
        spelled = replace(claim, below=claim.below * scale, above=claim.above * scale)
        rescale(spelled, scale)
        yield spelled


class Known:
    def __init__(self, turn: Turn) -> None:
        self.question = _asked(turn.question)
        self.asked_scales = declared_scales(self.question)  # "Answer in millions."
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

    def sources_of(self, claim: Amount, unsaid: Collection[float]) -> list[Fact]:
        """What it may quote. `unsaid` are scales that it may leave out: "8,420" for "$8,420 million"."""
        if facts := list(islice(self.amounts.facts(claim), MOST_SOURCES)):
            return facts
        for spelled in with_scales(claim, unsaid):
            found = islice(self.amounts.facts(spelled), MOST_SOURCES)
            is_telling = not claim.is_short or (claim.step <= 0.01 and len(unsaid) == 1)
            facts += [f for f in found if is_telling or (f.written and f.written.scale == spelled.scale)]
        return facts

    def is_argument(self, claim: Amount, text: str) -> bool:
        """Whether it is the id that a tool was called with. `arguments_grounded` checks that."""
        numeral = re.compile(rf"\D*{re.escape(text[claim.start : claim.end])}")
        noun = words_of(text[max(claim.start - 20, 0) : claim.start])[-1:]
        return any(
            field.identifies(0) or (field.words[:1] == noun and not field.dimension and not field.is_large)
            for source in self.evidence.sources
            for key, value in source.arguments.items()
            if isinstance(value, str | int) and numeral.fullmatch(str(value)[:60]) and (field := Field(key))
        )

    def time_between(self, claim: Amount, beside: Sequence[Figure]) -> str | None:
        """A duration from two times or two dates: a flight, a layover, a stay."""
        low, high = window(claim, 1)
        moments = sorted([c for c in beside if not isinstance(c, Amount)][:6], key=lambda c: c.start)
        pairs = [*combinations(moments, 2), *self.calendar.timed]
        spans = (span for first, second in pairs for span in spans_between(first, second))
        return next((formula for seconds, formula in spans if low <= seconds <= high), None)

    def years_covered(self, claim: Amount, beside: Sequence[Figure]) -> str | None:
        """ "Over 3 years", from the years that the answer names or that a table has columns for."""
        named = {each.year for each in beside if isinstance(each, Date) and each.year}
        filed = {f.period[0] for f in self.evidence.facts[:_MOST_FACTS] if f.record.is_row and f.period}
        spans = [
            (min(years), max(years))
            for years in (named, filed, named | {*sorted(filed)[-1:]})
            if len(years) > 1
        ]
        return next((f"{a}–{b}" for a, b in spans if claim.size / 12 - (b - a) in (0, 1)), None)

    def temperature(self, claim: Amount, after: str) -> str | None:
        """The conversion from the other scale, if the words `after` the claim make it a temperature."""
        if not (unit := _DEGREES.match(after)):
            return None
        is_celsius = unit[unit.lastindex or 1] in "C℃"
        for fact in self.evidence.facts[:_MOST_FACTS]:
            end = fact.written.end if fact.written and fact.in_prose else None
            theirs = _DEGREES.match(fact.record.content, end) if end else None
            if theirs and (theirs[theirs.lastindex or 1] in "C℃") == is_celsius:
                continue
            if theirs or _TEMPERATURE.search(f"{fact.field.parent} {fact.label.name}"):
                value = (fact.value - 32) / 1.8 if is_celsius else fact.value * 1.8 + 32
                if abs(value - claim.value) <= claim.below:
                    return f"({fact} − 32) / 1.8" if is_celsius else f"{fact} × 1.8 + 32"
        return None

    def nearest(self, claim: Figure) -> str | None:
        if isinstance(claim, Date):
            return self.calendar.nearest_date(claim)
        if isinstance(claim, Clock):
            return self.calendar.nearest_clock(claim)
        if fact := self.amounts.opposite(claim):
            return f"{'+' if fact.sign > 0 else '-'}{str(fact).lstrip('+-')} ({fact.place})"
        fact = self.amounts.nearest(claim)
        return f"{fact} ({fact.place})" if fact else None
