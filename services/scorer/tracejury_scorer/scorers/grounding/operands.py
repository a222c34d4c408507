"""Which facts belong together, from the most to the least obvious."""

import re
from collections import defaultdict
from collections.abc import Hashable, Iterable
from functools import cached_property
from itertools import islice

from tracejury_scorer.scorers.grounding.evidence import Evidence
from tracejury_scorer.scorers.grounding.facts import CODE, Fact, Field, Record, words_of
from tracejury_scorer.scorers.grounding.figures import Amount
from tracejury_scorer.scorers.grounding.operations import Line
from tracejury_scorer.scorers.grounding.units import COUNT

_MOST_PAIRS = 4000  # more would explain any figure by chance, and take long
_MOST_RECORDS = 1000
_FILLER = frozenset("the of and in for to a an on at by from is was what as".split())
_TOTAL = re.compile(r"total|합계|총|^\[\d+\]$", re.IGNORECASE)


class Operands:
    def __init__(self, evidence: Evidence, talk: str, cited: Iterable[Fact]) -> None:
        """`talk` is the question and the answer; `cited` are the facts that the answer quotes."""
        self._evidence = evidence
        self._talk = talk[:4000].lower()
        self._words = {word.removesuffix("s") for word in re.findall(r"[a-z]+|\d+", self._talk)}
        self._cited = list(dict.fromkeys(fact.record for fact in cited))[:8]

    @cached_property
    def named(self) -> list[Line]:
        """The lines of the records that the question or the answer names best."""
        best = max(self._scores.values(), default=0)
        return self._lines([record for record, score in self._scores.items() if score >= best > 0][:4])

    @cached_property
    def related(self) -> list[Line]:
        """The same, for all records that are named at all or quoted from, and for totals."""
        ranked = sorted(self._scores, key=lambda record: -self._scores[record])
        chosen = {*(record for record in ranked[:4] if self._scores[record]), *self._cited}
        totals = [record for record in self._scores if record.is_row and _TOTAL.search(record.name)][:3]
        return self._lines([record for record in self._records if record in chosen or record in totals])

    @cached_property
    def all(self) -> list[Line]:
        """Every record, and every field across the records that share it."""
        return self._lines(list(self._records))

    @cached_property
    def anywhere(self) -> list[Line]:
        """Any two numbers of a small result: a table and its notes, say."""
        facts = [fact for facts in self._records.values() for fact in facts]
        return [(a, b) for n, a in enumerate(facts) for b in facts[:n]] if len(facts) <= 80 else []

    @cached_property
    def quantities(self) -> list[Fact]:
        """How many: the counts that the user gave, and the lengths of short named lists such as `passengers`."""
        counts: dict[float, Fact] = {}
        for fact in self._evidence.facts:
            if (
                fact.record.source.is_user
                and fact.unit in ("", COUNT)
                and not _is_year(fact)
                and len(counts) < 3
            ):
                counts.setdefault(fact.value, _count(fact.value, fact.record))
        for record in self._evidence.collections[:_MOST_RECORDS]:
            if isinstance(record.content, list) and record.name.isalpha() and len(record.content) < 10:
                counts.setdefault(len(record.content), _count(len(record.content), record))
        return [fact for number, fact in counts.items() if number not in (0, 1)][:5]

    @cached_property
    def given(self) -> list[Fact]:
        """The amounts that the user gave last: a budget, a purchase price, a rate."""
        return [
            fact
            for fact in self._evidence.facts
            if fact.record.source.is_user and fact.unit not in ("", COUNT)
        ][:3]

    @cached_property
    def newest(self) -> list[Fact]:
        return [fact for facts in islice(self._records.values(), 30) for fact in facts][:30]

    @cached_property
    def _records(self) -> dict[Record, list[Fact]]:
        records = defaultdict(list)
        for fact in self._evidence.facts:
            if fact.record.is_row or (fact.field.dimension != CODE and not _is_year(fact)):
                records[fact.record].append(fact)
        return records

    @cached_property
    def _scores(self) -> dict[Record, float]:
        records = [record for record in self._records if not isinstance(record.content, str)][:_MOST_RECORDS]
        return {record: max(map(self._score, record.labels)) for record in records}

    def _score(self, label: str) -> float:
        """Higher, the more of the label's words are said and the fewer are not."""
        words = [word for word in words_of(label) if word not in _FILLER and not label.startswith("[")]
        # Korean joins particles to a word, so it is sought inside the text.
        said = sum(
            word.removesuffix("s") in self._words if word.isascii() else word in self._talk for word in words
        )
        return said * said / len(words) if words else 0

    def _lines(self, records: list[Record]) -> list[Line]:
        lines: dict[Hashable, list[Fact]] = defaultdict(list)
        for record in records:
            holder = next((above for above in record.lineage[1:3] if isinstance(above.content, list)), None)
            for fact in self._records[record]:
                lines[record, fact.unit == "%" or (fact.in_prose and fact.unit)].append(fact)
                if record.is_row or fact.field.name:
                    lines[fact.field, holder].append(fact)
                    if not record.is_row:
                        lines[fact.field.name].append(fact)  # across lists and calls
        kept: list[Line] = []
        pairs = 0
        for line in dict.fromkeys(tuple(line) for line in lines.values() if len(line) > 1):
            pairs += len(line) ** 2 // 2 if len(line) <= 24 else 8
            if pairs <= _MOST_PAIRS or len(line) > 24:
                kept.append(line)
        return kept[:_MOST_PAIRS]


def _is_year(fact: Fact) -> bool:
    return (
        1990 <= fact.value <= 2050
        and not fact.unit
        and (fact.in_prose or fact.field.name.lower() in ("", "year"))
    )


def _count(number: float, record: Record) -> Fact:
    return Fact(float(number), Field(""), Record(record.source, record.name), Amount(0, 0, number, 1, COUNT))
