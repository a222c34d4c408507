"""Whose figure is it? A value in the evidence has a record, a field and a period.

A figure is misplaced when the words beside it name another one, whose own value is there and differs.
The other one must be named in full, while any word of the true owner clears the figure.
"""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cache, cached_property, lru_cache
from typing import NamedTuple

from tracejury.scorers.grounding.answer import Answer
from tracejury.scorers.grounding.clauses import Clause, clauses_of, description_of
from tracejury.scorers.grounding.evidence import Evidence
from tracejury.scorers.grounding.facts import Fact, Record
from tracejury.scorers.grounding.fields import Period, stems_of, words_of
from tracejury.scorers.grounding.figures import Amount, Date
from tracejury.scorers.grounding.reader import read
from tracejury.scorers.grounding.units import MONEY
from tracejury.scorers.grounding.variants import described_instead

_MOST_RIVALS = 400
_NAMING_KEY = re.compile(
    r"(?!.*(?:method|user|currency))(?:.*[_ ]|.*[a-z](?=[A-Z]))?"
    r"(?i:name|nm|title|id|symbol|ticker|\w*code|no|number"
    r"|company|market|item|product|city|country|region|segment|plan|fund)|.*(?:명|이름|종목|회사|지역|상품|코드)"
)
_VAGUE = stems_of(
    "total net other amount value price rate count balance change cost current data 합계 기타 금액 가격"
)
_LINKING = stems_of(
    "were are been had has stood came reached totaled totalled amounted"
    " about approximately around fiscal year"
    " fy ended end reported usd krw eur rose fell increased decreased grew declined"
    " january february march april may june july august september october november december"
)
_NUMERAL = re.compile(r"\d{8,}")  # an id, which is part of a name
_YEAR = re.compile(r"(?<![\d,.$])(?:19|20)\d\d(?![\d,.]\d|\d)|(?<=FY)\d\d\b")
_OTHER_PERIOD = re.compile(
    r"\b(?:(?:begin|open|start)\w* (?:of|bal|inv)"
    r"|(?:prior|previous|last|preceding|next|following) (?:fiscal|year|day)"
    r"|(?:year|day) (?:earlier|before|ago))|기초|전년|작년|전기|전일|전날",
    re.IGNORECASE,
)
_YEAR_ENDS_EARLY = re.compile(r"\b(?:Jan|Feb)|\b0?[12]/\d\d?/|\d{4}-0[12]-", re.IGNORECASE)


class Misplaced(NamedTuple):
    fact: Fact  # what the figure quotes
    owner: str
    rival: Fact  # what the words name
    named: str


class Owners:
    def __init__(self, evidence: Evidence, answer: Answer, question: str) -> None:
        self._evidence, self._text = evidence, answer.text
        amounts = (claim for claim in answer.claims if isinstance(claim, Amount))
        self._amounts = [
            each for each in amounts if not _NUMERAL.fullmatch(answer.text, each.start, each.end)
        ]
        is_brief = len(self._amounts) == 1 and len(question) < 200 and question.count("?") <= 1
        self._asked = [Clause(question.rstrip("?"), "", (0, len(answer.text)))] * is_brief
        self._said = f"{answer.text}\n{question if is_brief else ''}".lower()
        self._names = cache(_names)
        self._marks = cache(
            lambda record: [_spelled(name).rpartition(" ")[2] for name in _names(record).values()]
        )
        self._is_said = cache(lambda label: all(word in self._said for word in _spelled(label).split()))

    def misplaced(self, claim: Amount, sources: Sequence[Fact]) -> Misplaced | None:
        """None if any of the facts that the claim may quote can be what its words name."""
        filed = [fact for fact in sources if not fact.in_prose]
        if not filed or _NUMERAL.fullmatch(self._text, claim.start, claim.end):
            return None
        clauses = [*clauses_of(self._text, claim, self._amounts), *self._asked]
        found = []
        for fact in filed:
            if not (objection := self._objection(fact, clauses) or self._other_variant(fact, claim)):
                return None
            found.append(objection)
        return None if any(_bears_out(fact, found[0]) for fact in sources if fact.in_prose) else found[0]

    def _objection(self, fact: Fact, clauses: Sequence[Clause]) -> Misplaced | None:
        record, field = fact.record, fact.field
        names, said = self._names(record), " ".join(clause.words for clause in clauses).lower()
        for rival in self._lines.get(record, ()):
            if rival.field is field or rival.value == fact.value or rival.unit == "%" != fact.unit:
                continue
            if fact.period and rival.period and fact.period != rival.period:
                if self._is_another_period(fact, rival, clauses):
                    return Misplaced(fact, field.name, rival, rival.field.name)
            elif self._is_another(fact, field.name, rival, rival.field.name, clauses, is_subject=True):
                return Misplaced(fact, field.name, rival, rival.field.name)
        for rival in self._lines.get(field if record.is_row else field.name, ()):
            if rival.record is record or abs(rival.value) == abs(fact.value):
                continue
            if not rival.record.period and not any(word in said for word in self._marks(rival.record)):
                continue
            theirs = self._names(rival.record)
            differing = [key for key in names if theirs.get(key, names[key]) != names[key]]
            if fact.period != rival.period and fact.period and rival.period:
                is_one_series = rival.record.parent is record.parent and differing in ([], [""])
                if is_one_series and self._is_another_period(fact, rival, clauses):
                    return Misplaced(fact, _shown(fact.period), rival, _shown(rival.period))
                continue
            for key in differing:
                own = " ".join(_own_labels(record, rival.record, names, theirs))
                if self._is_another(fact, own, rival, theirs[key], clauses, is_subject=record.is_row):
                    return Misplaced(fact, names[key], rival, theirs[key])
        return None

    def _other_variant(self, fact: Fact, claim: Amount) -> Misplaced | None:
        if fact.dimension != MONEY or fact.record.is_row:
            return None
        found = described_instead(fact, self._lines[fact.field.name], description_of(self._text, claim))
        return Misplaced(fact, found[1], found[0], found[2]) if found else None

    def _is_another(
        self, fact: Fact, own: str, rival: Fact, label: str, clauses: Sequence[Clause], is_subject: bool
    ) -> bool:
        """`is_subject`: headings are everyday words, so they count only right before the figure."""
        if not self._is_said(label):
            return False
        mine, theirs, phrase = stems_of(own), stems_of(label), _phrase(label)
        if not theirs - _VAGUE or not mine - _VAGUE or (is_subject and theirs <= mine):
            return False
        for level, clause in enumerate(clauses):
            if _has_any(phrase.sub(" ", clause.words.lower()), mine):
                return False
            *lead, rest = phrase.split(clause.before.lower())
            is_cell = clause.span[1] - clause.span[0] < 40 and "|" in self._text[clause.span[1] :][:12]
            if is_cell and not lead:
                *lead, rest = phrase.split(clause.after.lower())
            if not lead:
                continue
            if is_subject and (_content(rest) or _content(re.split(r"[,:;]|\b(?:in|for) ", lead[-1])[-1])):
                return False
            whole = phrase.sub(" ", self._text[slice(*clause.span)].lower())
            return not self._is_stated(rival, clause) or (level == 0 and _has_any(whole, mine))
        return False

    def _is_another_period(self, fact: Fact, rival: Fact, clauses: Sequence[Clause]) -> bool:
        def is_named(each: Fact, periods: list[Period]) -> bool:
            return any(period == each.period[: len(period)] for period in periods)

        for level, clause in enumerate(clauses):
            if _OTHER_PERIOD.search(_phrase(fact.record.name).sub(" ", clause.words.lower())):
                return False
            if not (periods := _periods_in(clause.words, fact.period[0])):
                continue
            is_early = _YEAR_ENDS_EARLY.search(fact.field.name) or fact.period[1:2] in ((1,), (2,))
            if is_named(fact, periods) or (is_early and (fact.period[0] - 1,) in periods):
                return False
            both = is_named(fact, _periods_in(self._text[slice(*clause.span)], fact.period[0]))
            # A row may give a year twice, for its quarter and its half.
            twins = [
                each for each in self._lines.get(rival.record, ()) if each.period[:1] == rival.period[:1]
            ]
            is_stated = any(
                self._is_stated(each, clause) for each in (twins if rival.record.is_row else [rival])
            )
            return is_named(rival, periods) and (not is_stated or (level == 0 and both))
        return False

    def _is_stated(self, rival: Fact, clause: Clause) -> bool:
        """Then the name is there for that figure: "In 2019 it was 500, up from 400"."""
        first, last = (bisect_left(self._amounts, at, key=lambda each: each.start) for at in clause.span)
        return any(
            abs(abs(rival.value) * scale - each.size) <= each.step
            for each in self._amounts[first:last][:50]
            for scale in (1, each.scale, 100, *rival.record.source.scales, *rival.record.scales)
        )

    @cached_property
    def _lines(self) -> dict[object, list[Fact]]:
        """The facts of each record, of each column, and of each key wherever it stands."""
        lines: dict[object, list[Fact]] = defaultdict(list)
        for fact in self._evidence.facts:
            if fact.field.name or fact.record.is_row:
                for key in (fact.record, fact.field if fact.record.is_row else fact.field.name):
                    if len(line := lines[key]) < _MOST_RIVALS:
                        line.append(fact)
        return lines


def _names(record: Record) -> dict[str, str]:
    """What tells a record from others of its kind, by key. Its heading or its own key is under ""."""
    entries = [entry for each in record.lineage for entry in each.entries[:30]]
    names = {
        key: value
        for key, value in reversed([*entries, *record.source.arguments.items()])
        if isinstance(value, str) and 1 < len(value) < 60 and _NAMING_KEY.fullmatch(key[-40:])
    }
    return names | {"": record.name} if record.name[:1] not in ("", "[") else names


def _own_labels(
    record: Record, rival: Record, names: dict[str, str], theirs: dict[str, str]
) -> Iterator[str]:
    """An id that both share, such as their order's, says nothing. A name that both share leaves it open."""
    yield from (name for key, name in names.items() if theirs.get(key) != name or "name" in key.lower())
    yield from (label for label in record.labels[1:] if label not in (*names.values(), *rival.labels))


def _bears_out(prose: Fact, found: Misplaced) -> bool:
    """Whether a sentence of the evidence may say just what the answer says."""
    sentence = prose.sentence.lower()
    named, owner = stems_of(found.named) - _VAGUE, stems_of(found.owner) - _VAGUE
    is_theirs = _has_any(sentence, named - owner) and not _has_any(sentence, owner - named)
    return is_theirs or prose.record.source.is_user or bool(prose.written and prose.written.is_short)


def _spelled(label: str) -> str:
    """Without what follows it in brackets: a footnote's mark, or a unit."""
    words = re.sub(r"(?<=[a-z])(?=[A-Z][a-z])|_", " ", re.sub(r"\s*\(.*", "", label[:120])).lower()
    return " ".join(re.findall(r"\w+", words))


@lru_cache(maxsize=1024)
def _phrase(label: str) -> re.Pattern[str]:
    words = r"[\W_]{0,3}".join(_spelled(label).split()) or "(?!)"
    return re.compile(rf"(?<![a-z\d가-힣]){words}(?![a-z\d])(?:(?<=[가-힣])[은는이가의])?")


def _has_any(text: str, stems: frozenset[str]) -> bool:
    """Korean joins particles to a word, so it is sought inside the text."""
    return bool(stems & stems_of(text)) or any(stem in text for stem in stems if not stem.isascii())


def _content(text: str) -> bool:
    words = " ".join(word for word in words_of(re.sub(r"\(.*?\)|\d+\w*", " ", text)) if len(word) > 1)
    return bool(stems_of(words) - _LINKING)


def _periods_in(text: str, year: int) -> list[Period]:
    """`year` stands in where a date leaves it out."""
    dates = [figure for figure in read(text) if isinstance(figure, Date) and figure.month]
    periods = [tuple(filter(None, (date.year or year, date.month, date.day))) for date in dates]
    years = [int(found) % 2000 + 2000 if len(found) == 2 else int(found) for found in _YEAR.findall(text)]
    return periods + [(each,) for each in years if all(date.year != each for date in dates)]


def _shown(period: Period) -> str:
    return "-".join(f"{part:02}" for part in period)
