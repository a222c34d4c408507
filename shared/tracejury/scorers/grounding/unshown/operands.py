"""The numbers that a figure may have been worked out from, each with a cost: how far-fetched it is.

A figure beside it in the answer costs least, then a value whose record and field the words name.
"""

import re
from collections import defaultdict
from collections.abc import Collection, Hashable, Iterable
from dataclasses import dataclass
from functools import cache, cached_property

from tracejury.scorers.grounding.evidence import Evidence
from tracejury.scorers.grounding.facts import Fact, Record, Source
from tracejury.scorers.grounding.fields import CODE, UNNAMED, initials_of, stems_of
from tracejury.scorers.grounding.figures import Amount
from tracejury.scorers.grounding.spelled import spelled_numbers
from tracejury.scorers.grounding.units import COUNT, MONTHS, PERCENT, dimension
from tracejury.scorers.grounding.unshown.operations import Operand, cue

_MOST_FACTS = 1200  # the newest; beyond them, only records that the answer quotes from give operands
_GIVEN, _FILED, _UNNAMED_RECORD, _UNNAMED_FIELD = 0.6, 0.8, 2.4, 1.0  # costs
_ACRONYM = re.compile(r"\b(?:[A-Z]{3,5}|[A-Z]{1,2}&[A-Z])\b")
_SYNONYMS = [
    stems_of(same)
    for same in (
        "revenue sales",
        "debt borrowings",
        "cogs cost",
        "buybacks repurchases treasury",
        "capex purchases property",
        "earnings income profit",
    )
]
_TOTAL = cue(r"total|합계|총|^\[\d+\]$")
_PER_HEAD = cue(r"\d (?:each|apiece|per (?:passenger|person|ticket|item))|[인개]당")
_EACH_YEAR = cue(r"(?:\ba|per|each|/) ?year|annually|매년")
_YEARLY = r"\A(?=(?s:.*)(?:annual|yearly|연[간봉 ]|매년|(?<!\d)1년))"
# Numbers that only the words give.
_IMPLIED = [
    (
        12,
        COUNT,
        cue(rf"monthly|(?:\ba|per|/) ?month|{_YEARLY}(?=(?s:.*)(?:(?<![\d개])월[ 급세간평]|매[월달]|한 달))"),
    ),
    (4, COUNT, cue(rf"quarterly|annuali[sz]ed|(?:\ba|per|/) ?quarter|{_YEARLY}(?=(?s:.*)(?<!\d)분기)")),
    (2, COUNT, cue(r"(?<!first )(?<!second )\bhalf|twice|doubling|절반")),
    (365, COUNT, cue(r"days|\bD[PSI]O\b|일수")),
    (100, PERCENT, cue(r"remain|\brest\b|\bleft\b|leav[ei]|\bother|retention|나머지|제외|그 ?외")),
]


@dataclass(frozen=True)
class Context:
    """What stands around a claim."""

    words: str  # its sentence, the heading above it, and for a short answer the question
    passage: str  # the paragraph that it closes, and the question
    label: str  # the few words right before it
    clause: str  # those, and the few words after it
    is_step: bool  # of a calculation, so that no word need announce arithmetic
    stated: list[tuple[Fact, Fact | None]]  # supported figures, the nearest first, with what each quotes
    counts: Collection[int]  # of the items that the answer lists


class Said:
    def __init__(self, text: str) -> None:
        self._text, stems = text.lower(), stems_of(text)
        self._stems = stems.union(*(same for same in _SYNONYMS if same & stems))
        self._initials = tuple(word.replace("&", "").lower() for word in _ACRONYM.findall(text))

    def names(self, label: str) -> float:
        """Higher, the more of the label's words are said and the fewer are not. "SG&A" says all of them."""
        stems = stems_of(label[:200])
        if self._initials and initials_of(label[:200]).startswith(self._initials):
            return float(len(stems) ** 0.5)
        count = sum(stem in self._stems if stem.isascii() else stem in self._text for stem in stems)
        return count / len(stems) ** 0.5 if stems else 0


class Operands:
    def __init__(self, evidence: Evidence, cited: Iterable[Fact], question: str) -> None:
        self._evidence, self._question = evidence, question
        self._cited = set(list(dict.fromkeys(fact.record for fact in cited if not fact.in_prose))[:16])

    def stated(self, context: Context) -> list[Operand]:
        """The answer's supported figures: those of the claim's sentence first, then those that it names."""
        said, stated = stems_of(context.words), []
        for rank, (fact, origin) in enumerate(context.stated):
            cost = min(0.3 * rank, 0.9 + 0.1 * rank)
            if (sentence := fact.sentence) not in context.words:
                cost = 0.5 + (min(cost, 0.5) if _is_named(sentence, said) else cost)
            kind = dimension(fact.unit) or (_kind(origin) if origin else "")
            stated.append(Operand(fact.value, fact, kind, cost, origin))
        return stated

    def given(self, context: Context) -> list[Operand]:
        """What the user said last, such as a budget or a number of shares, and what the words imply."""
        implied = [_number(number, unit) for number, unit, words in _IMPLIED if words.search(context.words)]
        if _EACH_YEAR.search(context.words):  # "$40 million a year for 10 years"
            terms = (fact for fact, _ in context.stated[:3] if fact.unit == MONTHS and fact.value > 12)
            implied += [_number(fact.value / 12, COUNT) for fact in terms]
        if _PER_HEAD.search(" ".join(fact.sentence for fact, _ in context.stated[:3])):
            implied += [_number(count, COUNT) for count in sorted(context.counts)[:3] if count > 1]
        return [Operand(fact.value, fact, _kind(fact), _GIVEN, fact) for fact in [*implied, *self._given]]

    def filed(self, context: Context) -> dict[Fact, Operand]:
        """The evidence's numbers."""
        said, own = Said(context.passage), Said(context.label)

        @cache
        def named(label: str) -> float:
            return said.names(label) + own.names(label) if label[:1] not in ("", "[") else 0

        records = {record: sum(map(named, record.labels)) for record in {fact.record for fact in self.facts}}
        near = {fact: named(words) for fact, words in self._words_near.items()}
        best = max(records.values(), default=0), max(near.values(), default=0)
        best_field = max((named(fact.field.name) for fact in self.facts), default=0)
        operands = {}
        for fact in self.facts:
            record = fact.record
            if fact in near:
                share, field_share = near[fact] / (max(best[1], best[0]) or 1), 0.5
            else:
                share = records[record] / best[0] if best[0] else 0.5
                field_share = named(fact.field.name) / best_field if best_field else 0.5
                if record in self._cited or (record.is_row and _TOTAL.search(record.name)):
                    share = max(share, 0.6)
            cost = _FILED + _UNNAMED_RECORD * (1 - share) + _UNNAMED_FIELD * (1 - field_share)
            cost += 0.1 * min(self._ages[record.source], 8)
            operands[fact] = Operand(fact.value, fact, _kind(fact), cost, fact)
        return operands

    @cached_property
    def facts(self) -> list[Fact]:
        facts = self._evidence.facts
        chosen = (
            facts[:_MOST_FACTS] + [fact for fact in facts[_MOST_FACTS:] if fact.record in self._cited][:300]
        )
        return [fact for fact in chosen if _measures(fact)]

    @cached_property
    def lines(self) -> list[list[Fact]]:
        """Facts that belong together: a row, a column, a record, a key across records, a sentence."""
        lines: dict[Hashable, list[Fact]] = defaultdict(list)
        for fact in self.facts:
            record, field = fact.record, fact.field
            holder = next((above for above in record.lineage[1:3] if isinstance(above.content, list)), None)
            if fact.in_prose:
                keys: list[Hashable] = [(record, fact.sentence[:40], fact.unit)]
            elif record.is_row:  # its row without the "change" columns, and its column
                keys = [(record, fact.unit == PERCENT, field.is_signed), (field, holder)]
            else:  # a wide record, such as a full quote, is split by what its fields measure
                keys = [(record, len(record.entries) > 12 and fact.dimension)]
                sort = next((value for _, value in record.entries[:8] if isinstance(value, str)), record)
                keys += [(field, holder), (field.name, record.parent, sort), field.name] * bool(field.name)
            for key in keys:
                lines[key].append(fact)
        return [list(line) for line in dict.fromkeys(tuple(line) for line in lines.values() if len(line) > 1)]

    @cached_property
    def _ages(self) -> dict[Source, int]:
        return {source: age for age, source in enumerate(self._evidence.sources)}

    @cached_property
    def _words_near(self) -> dict[Fact, str]:
        return {
            fact: fact.record.content[max(fact.written.start - 90, 0) : fact.written.end + 40]
            for fact in self.facts
            if fact.written and fact.in_prose
        }

    @cached_property
    def _given(self) -> list[Fact]:
        pasted = {fact.record.source for fact in self.facts if fact.record.is_row}
        said = [
            fact
            for fact in self._evidence.facts
            if fact.record.source.is_user
            and _measures(fact)
            and (fact.record.source not in pasted or (fact.in_prose and fact.sentence in self._question))
        ]
        counts = [fact.value for fact in said if fact.unit == COUNT or (not fact.unit and fact.value < 1e4)][
            :3
        ]
        for source in [source for source in self._evidence.sources if source.is_user][:2]:
            counts += spelled_numbers(source.text[:2000])[:2]
        priced = {fact.record.parent for fact in self.facts}
        for record in self._evidence.collections[:_MOST_FACTS]:  # a list with no prices, such as `passengers`
            if isinstance(record.content, list) and record.name.isalpha() and record not in priced:
                counts += [len(record.content)] * (len(record.content) < 10)
        amounts = [fact for fact in said if fact.unit != COUNT and (fact.unit or fact.value >= 1e4)][:3]
        return amounts + [_number(count, COUNT) for count in dict.fromkeys(counts) if count > 1][:5]


def _is_named(line: str, said: frozenset[str]) -> bool:
    """Whether the label of a line such as "- Net income: $500" is mostly among the words said."""
    label = stems_of(re.split(r"[:=|]|\d", line.lstrip("|-*0123456789. "), maxsplit=1)[0])
    return 2 * len(label & said) > len(label) - 1 > -1


def _kind(fact: Fact) -> str:
    """Headings are too free to tell what a cell measures."""
    return dimension(fact.unit) if fact.record.is_row else fact.dimension


def _measures(fact: Fact) -> bool:
    if (
        not fact.unit
        and 1990 <= fact.value <= 2050
        and (fact.in_prose or re.search("^$|year", fact.field.name))
    ):
        return fact.record.is_row and bool(fact.written)  # else it is a year
    return fact.may_be_quoted and (fact.record.is_row or fact.field.dimension != CODE)


def _number(number: float, unit: str) -> Fact:
    return Fact(float(number), UNNAMED, Record(Source("question")), Amount(0, 0, number, 1, unit))
