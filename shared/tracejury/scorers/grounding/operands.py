"""Which facts belong together, from the most to the least obvious."""

import re
from collections import defaultdict
from collections.abc import Hashable, Iterable
from functools import cached_property
from itertools import islice
from typing import TypeVar

from tracejury.scorers.grounding.evidence import Evidence
from tracejury.scorers.grounding.facts import Fact, Record
from tracejury.scorers.grounding.fields import CODE, UNNAMED, Field, words_of
from tracejury.scorers.grounding.figures import Amount
from tracejury.scorers.grounding.operations import MOST_PAIRED, Line
from tracejury.scorers.grounding.reader import sentence_around
from tracejury.scorers.grounding.spelled import spelled_numbers
from tracejury.scorers.grounding.units import COUNT, MONEY, PERCENT

_Named = TypeVar("_Named")
_MOST_PAIRS = 4000  # more would explain any figure by chance, and take long
_MOST_FACTS = 3000  # the newest; beyond them, only records that the answer quotes from give operands
_MOST_RECORDS = 1000
_FILLER = frozenset(
    ["the", "of", "and", "in", "for", "to", "a", "an", "on", "at", "by", "from", "is", "was", "what", "as"]
)
_TOTAL = re.compile(r"total|합계|총|^\[\d+\]$", re.IGNORECASE)


class Operands:
    def __init__(self, evidence: Evidence, talk: str, cited: Iterable[Fact]) -> None:
        """`talk` is the question and the answer; `cited` are the facts that the answer quotes."""
        self._evidence = evidence
        self._talk = talk[:4000].lower()
        self._words = {word.removesuffix("s") for word in re.findall(r"[a-z]+|\d+", self._talk)}
        self._cited = list(dict.fromkeys(fact.record for fact in cited))[:8]

    @cached_property
    def pinpointed(self) -> list[Line]:
        """The cells where a well-named row meets a well-named column."""
        rows = [record for record in _best(self._scores, 0.5) if record.is_row]
        fields = {
            fact.field: self._score(fact.field.name) for row in rows for fact in self._records[row][:40]
        }
        return self._lines(rows, set(_best(fields, 0.75)))

    @cached_property
    def named(self) -> list[Line]:
        """The lines of the records that the question or the answer names best."""
        return self._lines(_best(self._scores, 1))

    @cached_property
    def sentences(self) -> list[Line]:
        """The amounts within one sentence, for the two sentences that share most words with the talk."""
        lines: dict[tuple[str, str], list[Fact]] = defaultdict(list)
        prose = (fact for facts in self._records.values() for fact in facts if fact.in_prose)
        for fact in islice(prose, 300):
            if fact.written:
                lines[sentence_around(fact.record.content, fact.written), fact.unit].append(fact)
        scores = {key: self._score(key[0]) for key, line in lines.items() if len(line) > 1}
        return [lines[key] for key in sorted(scores, key=lambda key: -scores[key])[:2] if scores[key]]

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
    def lists(self) -> list[Line]:
        """The short lists that the talk names best."""
        return sorted(self._lists, key=lambda line: -min(self._scores.get(f.record, 0) for f in line))[:24]

    def lists_named_in(self, passage: str) -> list[Line]:
        said = {line: min(_labels_in(passage, fact.record) for fact in line) for line in self._lists[:300]}
        most = max(said.values(), default=0)
        return [line for line, count in said.items() if count == most > 0][:12]

    def prices_named_in(self, passage: str) -> list[Fact]:
        said = {record: _labels_in(passage, record) for record in islice(self._scores, 300)}
        return [
            fact
            for record in _best(said, 1)
            for fact in self._records[record][:12]
            if fact.dimension == MONEY
        ]

    @cached_property
    def _lists(self) -> list[Line]:
        """One field across all the items of a short list."""
        lines = [
            line for line in self.all if len(line) <= 4 and not (line[0].record.is_row or line[0].in_prose)
        ]
        return [line for line in lines if line[0].field.name == line[-1].field.name]

    @cached_property
    def few(self) -> list[Fact]:
        """All the facts, if they are few: one table and its notes, say."""
        facts = [fact for facts in islice(self._records.values(), 81) for fact in facts[:81]]
        return facts if len(facts) <= 80 else []

    @cached_property
    def quantities(self) -> list[Fact]:
        """The user's counts, and the lengths of short lists with no prices, such as `passengers`."""
        counts: dict[float, Fact] = {}
        for fact in self._from_user:
            is_asked = fact.record.source.name == "question" and not fact.unit and not _is_year(fact)
            if (fact.unit == COUNT or is_asked) and len(counts) < 3:
                counts.setdefault(fact.value, _count(fact.value, fact.record))
        for source in [source for source in self._evidence.sources if source.is_user][:2]:
            for number in [number for number in spelled_numbers(source.text[:2000]) if number > 1][:2]:
                counts.setdefault(number, _count(number, Record(source)))
        priced = {record.parent for record in islice(self._records, _MOST_RECORDS)}
        for record in self._evidence.collections[:_MOST_RECORDS]:
            is_named_list = isinstance(record.content, list) and record.name.isalpha()
            if is_named_list and len(record.content) < 10 and record not in priced:
                counts.setdefault(len(record.content), _count(len(record.content), record))
        return [fact for number, fact in counts.items() if number not in (0, 1)][:5]

    @cached_property
    def given(self) -> list[Fact]:
        """The amounts that the user gave last: a budget, a purchase price, a rate."""
        return [fact for fact in self._from_user if fact.unit not in ("", COUNT)][:3]

    @cached_property
    def _from_user(self) -> list[Fact]:
        return [fact for fact in self._evidence.facts if fact.record.source.is_user]

    @cached_property
    def of_cited_records(self) -> list[Fact]:
        return [fact for record in self._cited for fact in self._records.get(record, [])[:100]]

    @cached_property
    def newest(self) -> list[Fact]:
        return [fact for facts in islice(self._records.values(), 30) for fact in facts][:30]

    @cached_property
    def _records(self) -> dict[Record, list[Fact]]:
        records = defaultdict(list)
        facts, cited = self._evidence.facts, set(self._cited)
        for fact in facts[:_MOST_FACTS] + [f for f in facts[_MOST_FACTS:] if f.record in cited][:_MOST_FACTS]:
            if not _is_year(fact) and (fact.record.is_row or fact.field.dimension != CODE):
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

    def _lines(self, records: list[Record], fields: set[Field] | None = None) -> list[Line]:
        lines: dict[Hashable, list[Fact]] = defaultdict(list)
        for record in records:
            holder = next((above for above in record.lineage[1:3] if isinstance(above.content, list)), None)
            for fact in self._records[record]:
                if fields is None or fact.field in fields:
                    for key in _lines_through(fact, holder, is_wide=len(self._records[record]) > 12):
                        lines[key].append(fact)
        kept: list[Line] = []
        pairs = 0
        for line in dict.fromkeys(tuple(line) for line in lines.values() if len(line) > 1):
            pairs += len(line) ** 2 // 2 if len(line) <= MOST_PAIRED else 8
            if pairs <= _MOST_PAIRS or len(line) > MOST_PAIRED:
                kept.append(line)
        return kept[:_MOST_PAIRS]


def _lines_through(fact: Fact, holder: Record | None, is_wide: bool) -> list[Hashable]:
    """Keys of the lines that a fact is on. `holder` is the list or table that holds its record."""
    record, field = fact.record, fact.field
    if record.is_row:  # its row, its row without the "change" columns, its column
        return [
            (record, fact.unit == PERCENT),
            (record, fact.unit == PERCENT, field.is_signed),
            (field, holder),
        ]
    if fact.in_prose:
        return [(record, fact.unit)]
    # A wide record, such as a full quote, is split by what its fields measure.
    within = (record, is_wide and fact.dimension)
    # Its field across the list, across the siblings of its sort ("gift_card"), and across all calls.
    first_text = next((value for _, value in record.entries[:8] if isinstance(value, str)), record)
    sort = (field.name, record.parent, first_text)
    return [within, (field, holder), sort, field.name] if field.name else [within]


def _labels_in(passage: str, record: Record) -> float:
    return sum(
        len(label) > 1 and label.replace("_", " ").lower() in passage.lower() for label in record.labels
    )


def _best(scores: dict[_Named, float], share: float) -> list[_Named]:
    """Up to four that score at least this share of the top score, in their own order."""
    floor = max(scores.values(), default=0) * share
    best = sorted((item for item in scores if scores[item] >= floor > 0), key=lambda item: -scores[item])[:4]
    return [item for item in scores if item in best]


def _is_year(fact: Fact) -> bool:
    return (
        1990 <= fact.value <= 2050
        and not fact.unit
        and (fact.in_prose or fact.field.name.lower() in ("", "year"))
    )


def _count(number: float, record: Record) -> Fact:
    return Fact(float(number), UNNAMED, Record(record.source, record.name), Amount(0, 0, number, 1, COUNT))
