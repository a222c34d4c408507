"""Takes each claim of an answer through the checks: quoted, shown to follow, worked out, or unsupported."""

import math
import re
from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property
from itertools import islice, pairwise

from tracejury.scorers.grounding.answer import Answer
from tracejury.scorers.grounding.asides import is_aside, is_supposed
from tracejury.scorers.grounding.conversion import has_digits_of, possible_factors, restates
from tracejury.scorers.grounding.direction import goes_the_other_way, worded_sign
from tracejury.scorers.grounding.facts import Fact, Record, Source, without_ids
from tracejury.scorers.grounding.fields import UNNAMED, stems_of
from tracejury.scorers.grounding.figures import Amount, Clock, Date, Figure
from tracejury.scorers.grounding.findings import CheckedFigure
from tracejury.scorers.grounding.known import MOST_SOURCES, Known, with_scales
from tracejury.scorers.grounding.owners import Owners
from tracejury.scorers.grounding.shown.equations import Expression
from tracejury.scorers.grounding.shown.steps import ShownWork
from tracejury.scorers.grounding.units import COUNT, DAY, MONTHS, PERCENT, SECONDS
from tracejury.scorers.grounding.unshown.chance import search, search_unrounded
from tracejury.scorers.grounding.unshown.measures import Measures, speaks_of
from tracejury.scorers.grounding.unshown.operands import Context, Operands
from tracejury.scorers.grounding.unshown.precedents import Precedents
from tracejury.turn import Turn

_MOST_FAILED_SEARCHES = 24  # by then the verdict is settled, and a search that fails is the slow kind
_MOST_PASSES = 3  # over equations, of which an earlier one may use a later one's result
_SHORT_ANSWER = 4  # figures
_SCALES = (1e3, 1e4, 1e6, 1e8, 1e9, 1e12)  # an operand leaves out its scale word
_REACH = 50  # claims on either side that may be a claim's operands
_EARLIER_CHARACTERS, _NEARBY = 3000, 1500
_FOLLOWS = re.compile(
    r"(?:[=≈→]|\b(?:giv(?:es|ing)|yield(?:s|ing)|impl(?:y|ies|ying)|to get|would (?:be|reach)))"
    r"(?: us| about| roughly| approximately)*\s*\Z"
)
_PER_DOLLAR = re.compile(r"\$1(?:\.00)? (?:of|in)|(?:every|each|per) dollar")  # a ratio, said in dollars
_LABEL_ENDS = re.compile(r"\n|\. |, (?:and|but|while) |(?<=[\d%)x]),? (?:and )?(?=\D{8})|illion,? (?:and )?")
_CLAUSE_ENDS = re.compile(r"[\n;]|[.,] | (?:and|but|while) ")


def audit(turn: Turn, answer: Answer) -> list[CheckedFigure]:
    return Audit.of(turn, answer).findings


def _is_rounded_cell(fact: Fact, claim: Amount) -> bool:
    scale = claim.scale if fact.record.source.scales else 1
    is_as_written = abs(fact.value) * scale == claim.size and (claim.unit != PERCENT or fact.unit)
    return fact.record.is_row and not is_as_written


class Audit:
    """Claims are filed by where they start in the answer's text."""

    def __init__(self, known: Known, answer: Answer) -> None:
        self.known, self.answer = known, answer
        self.found: dict[int, CheckedFigure] = {}
        for claim in answer.claims:
            start, end = answer.written_span(claim)
            self.found[claim.start] = CheckedFigure(answer.written[start:end], start, end)
        self._places = {start: place for place, start in enumerate(self.found)}
        self._amounts = [claim for claim in answer.claims if isinstance(claim, Amount)]
        self._quoted: dict[int, Fact] = {}
        self._exact: dict[int, float] = {}  # the unrounded size of each supported amount
        self._asides: set[int] = set()
        self._misplaced: set[int] = set()  # another's figures, and too long to be so by chance
        self._results = {each.result.start for each in answer.expressions if each.result and each.is_whole}
        self._shown = ShownWork(answer, self._exact, self._quoted, known)
        self._precedents = Precedents(known)

    @classmethod
    def of(cls, turn: Turn, answer: Answer, verified: Mapping[int, str] = {}) -> "Audit":
        """`verified` has formulas that were checked elsewhere, by the start of the claim that each gives."""
        checked = cls(known := Known(turn), answer)
        checked._run(verified)
        said = [message.content for message in turn.history if message.role == "assistant"]
        if said and checked.unexplained:
            # It may repeat a total from a turn ago. That working is checked again, never believed.
            earlier = cls(known, Answer("\n\n".join(said[-3:])[-_EARLIER_CHARACTERS:]))
            claims = checked.unexplained
            if any(has_digits_of(claim, other) for claim in claims for other in earlier._amounts):
                earlier._run({})
                if [claim for claim in claims if checked._restate(claim, earlier)]:
                    checked._work_out()
        for figure in answer.claims:
            if not (finding := checked.found[figure.start]).supported:
                finding.nearest = finding.nearest or known.nearest(figure)
        return checked

    @property
    def findings(self) -> list[CheckedFigure]:
        return [finding for start, finding in self.found.items() if start not in self._asides]

    @property
    def unexplained(self) -> list[Amount]:
        """The amounts that nothing supports and nothing contradicts."""
        open_claims = (claim for claim in self._amounts if self._is_open(claim))
        return [
            c for c in open_claims if not self.found[c.start].fault and not self.known.amounts.opposite(c)
        ]

    @cached_property
    def operands(self) -> Operands:
        return Operands(self.known.evidence, self._quoted.values(), self.known.question)

    @cached_property
    def _measures(self) -> Measures:
        return Measures(self.operands)

    @cached_property
    def _as_record(self) -> Record:
        source = Source("answer")
        source.scales = self.known.scales  # its working may count in the evidence's millions
        return Record(source, content=self.answer.text)

    def context_of(self, claim: Amount, unrounded: bool = False) -> Context:
        words, question = self.answer.words_around(claim), self.known.question
        stated = []
        for other in self._supported_beside(claim):
            if isinstance(other, Amount):
                value = math.copysign(self._exact[other.start], other.value) if unrounded else other.value
                stated.append((Fact(value, UNNAMED, self._as_record, other), self._quoted.get(other.start)))
        if len(self._amounts) <= _SHORT_ANSWER:  # "It comes to 12%" leaves the question to say what was done
            words += "\n" + question
        distinct = list({(fact.value, fact.unit): (fact, origin) for fact, origin in stated[::-1]}.values())
        distinct.sort(key=stated.index)
        before = self.answer.text[max(claim.start - 60, 0) : claim.start]
        is_step = claim.start in self.answer.operands or bool(_FOLLOWS.search(before))
        passage = f"{self.answer.passage_before(claim)}\n{question}"
        label = _LABEL_ENDS.split(before)[-1]
        clause = label + _CLAUSE_ENDS.split(self.answer.text[claim.start : claim.end + 60])[0]
        return Context(words, passage, label, clause, is_step, distinct[:24], self.answer.list_lengths)

    def _run(self, verified: Mapping[int, str]) -> None:
        owners = Owners(self.known.evidence, self.answer, self.known.question)
        for claim in self.answer.claims:
            if isinstance(claim, Amount):
                self._quote(claim, owners)
                if claim.start in verified:
                    self._support(claim, claim.size, "judge", verified[claim.start])
            else:
                self._look_up(claim)
        self._work_out()
        for first, second in pairwise(self._amounts):
            if goes_the_other_way(self.answer.text, first, second):
                texts = [self.found[each.start].text for each in (first, second)]
                self._object(second, "direction", texts[0], basis=" → ".join(texts))

    def _look_up(self, claim: Date | Clock) -> None:
        calendar, words, finding = (
            self.known.calendar,
            self.answer.words_around(claim),
            self.found[claim.start],
        )
        finding.source = (
            calendar.date_source(claim, words)
            if isinstance(claim, Date)
            else calendar.clock_source(claim, words)
        )
        finding.supported = finding.source is not None

    def _quote(self, claim: Amount, owners: Owners) -> None:
        answer = self.answer
        unsaid = _SCALES if claim.start in answer.operands else answer.scales | self.known.asked_scales
        facts = self.known.sources_of(claim, unsaid)
        if facts and claim.is_short and claim.start not in self.answer.operands:
            # Some row rounds to any two digits, so the words must lead to it.
            words = " ".join([answer.words_around(claim), answer.passage_before(claim), self.known.question])
            facts = [fact for fact in facts if not _is_rounded_cell(fact, claim) or speaks_of(words, fact)]
        if not facts:
            is_day = claim.scale == DAY and self.answer.text[claim.end - 1] == "일"
            day = is_day and self.known.calendar.day_of_month_source(claim.size / DAY)
            if source := day or self.known.amounts.mention(claim):
                self._support(claim, claim.size, source)
            return
        fact = self._likeliest(claim, facts) if len(facts) > 1 else facts[0]
        sizes = (abs(fact.value) * factor for factor in possible_factors(claim))
        exact = min(sizes, key=lambda size: abs(size - claim.size))
        is_labelled = len(facts) < MOST_SOURCES
        is_labelled &= claim.start not in self.answer.operands and claim.start not in self._results
        if is_labelled and (other := owners.misplaced(claim, facts)):
            nearest = f"{other.rival} ({other.rival.place})"
            self._object(
                claim,
                "owner",
                nearest,
                named=without_ids(other.named),
                value=str(other.rival),
                owner=without_ids(other.owner),
            )
            is_whole_cell = fact.record.is_row and abs(exact - claim.size) < claim.step / 1000
            if claim.size >= (100 if is_whole_cell else 1000) * claim.step:
                self._misplaced.add(claim.start)
            return
        self._quoted[claim.start] = fact
        self._support(claim, exact if abs(exact - claim.size) <= claim.size / 4 else claim.size, fact.place)

    def _likeliest(self, claim: Amount, facts: list[Fact]) -> Fact:
        """Of rows with one value, that which the answer quoted before, or else that which its words name."""
        said = stems_of(self.answer.text[max(claim.start - 60, 0) : claim.start])
        before = set(islice(reversed(self._quoted.values()), _REACH))
        return max(
            facts, key=lambda f: f.record.is_row and len(stems_of(f.record.name) & said) + (f in before)
        )

    def _work_out(self) -> None:
        """What the answer shows comes first. A result may be an earlier one's operand, hence two rounds."""
        for _ in range(2):
            self._follow_equations()
            progress, failed = False, 0
            for claim in self._amounts:
                if self._is_open(claim) and self._explain(claim, may_search=failed < _MOST_FAILED_SEARCHES):
                    progress = True
                    if claim.start in self.answer.operands:
                        self._follow_equations(claim.start - _NEARBY, claim.start + _NEARBY)
                else:
                    failed += self._is_open(claim)
            if not progress or not failed:
                return

    def _follow_equations(self, start: int = 0, end: float = math.inf) -> None:
        pending = self._shown.pending
        for _ in range(_MOST_PASSES):
            grounded = {each for each in pending if start <= each.start <= end and self._follow(each)}
            pending[:] = [each for each in pending if each not in grounded]
            if not grounded:
                return

    def _follow(self, expression: Expression) -> bool:
        """Checks its result, and tells whether all its operands are supported."""
        operands = [each for each in expression.tree.amounts if each.start in self.found]
        lacking = [each for each in operands if not (self.found[each.start].supported or self._repeat(each))]
        if lacking and (formula := self._shown.rewrites(expression, lacking)):
            for each in lacking:
                self._support(each, each.size, "answer", formula)
            lacking = []
        formula, claim = expression.span(self.answer.text), expression.result
        if claim and claim.start in self.found:
            match, fault = self._shown.check(expression, claim)
            if fault:
                self._object(claim, fault[0], f"{fault[1]} ({formula})", formula=formula, value=fault[1])
            elif match and not lacking:
                self._support(claim, match.size, "answer", formula, match.is_off)
            elif not match:
                self._results.discard(claim.start)
        if not lacking:
            self._shown.accept(expression)
            self._precedents.add_shown(expression, self._quoted, self.found)
        return not lacking

    def _repeat(self, claim: Amount) -> bool:
        """Supports a figure that the answer's arithmetic gives, or that it has said in other units."""
        if self.found[claim.start].fault in ("equation", "base"):
            return False
        if found := self._shown.giving(claim):
            self._support(claim, found[0].size, "answer", found[1], found[0].is_off)
            return True
        return not self.found[claim.start].fault and self._restate(claim, self)

    def _restate(self, claim: Amount, where: "Audit") -> bool:
        others = where._supported_beside(claim) if where is self else where._amounts
        for other in others:
            exact = None if other.start in where._asides else where._exact.get(other.start)
            if isinstance(other, Amount) and exact and (size := restates(claim, other, exact)):
                return self._support(
                    claim, size, where.found[other.start].source, where.found[other.start].formula
                )
        return False

    def _explain(self, claim: Amount, may_search: bool) -> bool:
        finding, known = self.found[claim.start], self.known
        if claim.start in self._results or self._repeat(claim):  # a result stands or falls with its equation
            return finding.supported
        if claim.start in self._misplaced:
            return False
        if claim.is_whole and claim.unit in ("", COUNT) and not finding.fault:
            own_list = "answer" if claim.size in self.answer.list_lengths else None
            if place := known.amounts.count(claim.size) or own_list:
                return self._support(claim, claim.size, place, f"count({place})")
        beside = self._supported_beside(claim)
        if claim.unit == SECONDS and (formula := known.time_between(claim, beside)):
            return self._support(claim, claim.size, "times", formula)
        if claim.unit == MONTHS and claim.scale == 12 and (formula := known.years_covered(claim, beside)):
            return self._support(claim, claim.size, "times", formula)
        if formula := known.temperature(claim, self.answer.text[claim.end : claim.end + 12]):
            return self._support(claim, claim.size, "conversion", formula)
        if is_supposed(self.answer.text, claim):
            return self._support(claim, claim.size, "supposition")
        is_blank_cell = not claim.size and (claim.is_bare or known.has_tables)
        is_id = claim.is_bare and known.is_argument(claim, self.answer.text)
        if (
            is_blank_cell
            or is_id
            or is_aside(self.answer.text, claim, (c for c in beside if isinstance(c, Amount)))
        ):
            self._asides.add(claim.start)
            return self._support(claim, claim.size, None)
        if not may_search or (not claim.is_short and known.amounts.opposite(claim)):
            return False  # the evidence says that it went the other way, whatever arithmetic may give
        return self._search(claim)

    def _search(self, claim: Amount) -> bool:
        if same := self._precedents.giving(claim, is_change=bool(claim.sign)):
            return self._support(claim, same[0].size, "answer", same[1])
        is_worded = bool(worded_sign(self.answer.text, claim))
        context = self.context_of(claim)
        meanings = [claim, *with_scales(claim, () if claim.is_short else self.known.asked_scales)]
        is_ratio = claim.unit == COUNT or (claim.unit == "USD" and _PER_DOLLAR.search(context.words))  # 4.5회
        if is_ratio and claim.step < 1:
            meanings.append(replace(claim, unit=""))
        for meant in meanings:
            if measure := self._measures.giving(meant, context):
                return self._support(claim, measure[0] * claim.scale / meant.scale, "measure", measure[1])
            if found := search(meant, context, self.operands, is_worded):
                found = found._replace(size=found.size * claim.scale / meant.scale)
                break
        else:  # from 51.2% to 53.4% may be 2.1 points
            found = search_unrounded(claim, self.context_of(claim, unrounded=True), self.operands, is_worded)
        if not found:
            return False
        formula = str(found.result)
        if found.fault:
            value = f"{found.result.sign * found.size / claim.scale:+,.6g}" if found.result.sign else formula
            self._object(claim, found.fault, formula, formula=formula, basis=f"{formula} = {value}")
            return False
        self._precedents.add_found(found.result, claim)
        return self._support(claim, found.size, found.result.fact.record.source.name, formula, found.is_off)

    def _supported_beside(self, claim: Figure) -> list[Figure]:
        """The nearest first. What comes before a result is likelier to be its operand than what follows."""
        index, claims = self._places[claim.start], self.answer.claims
        near = range(max(index - _REACH, 0), min(index + _REACH, len(claims)))
        ranked = sorted(near, key=lambda other: index - other if other < index else 2.5 * (other - index))
        beside = (claims[other] for other in ranked)
        return [
            each for each in beside if self.found[each.start].supported and each.start not in self._asides
        ]

    def _is_open(self, claim: Amount) -> bool:
        finding = self.found[claim.start]
        return not finding.supported and finding.fault in (None, "owner")

    def _support(
        self, claim: Amount, size: float, source: str | None, formula: str | None = None, is_off: bool = False
    ) -> bool:
        finding = self.found[claim.start]
        finding.supported, finding.source, finding.formula = True, source, formula
        finding.last_digit_off, finding.fault, finding.nearest = is_off, None, None
        self._exact[claim.start] = size
        return True

    def _object(self, claim: Amount, fault: str, nearest: str, **particulars: str) -> None:
        finding = self.found[claim.start]
        finding.supported, finding.source, finding.formula = False, None, None
        finding.fault, finding.nearest, finding.particulars = fault, nearest, particulars
        self._exact.pop(claim.start, None)
        self._asides.discard(claim.start)
