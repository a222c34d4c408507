"""Accounting measures that an answer gives by name alone: "the quick ratio is 0.55", "FCF fell 12%".

Two digits are too few for a search, but the name says which rows to take, so there is little left to chance.
"""

import ast
import re
from collections import Counter
from collections.abc import Iterator
from functools import cache, reduce
from itertools import combinations, islice, product

from tracejury.scorers.grounding.conversion import converts, possible_factors
from tracejury.scorers.grounding.facts import Fact
from tracejury.scorers.grounding.fields import stems_of
from tracejury.scorers.grounding.figures import Amount
from tracejury.scorers.grounding.lookup import window
from tracejury.scorers.grounding.units import CURRENCIES, DAY, MONEY, PERCENT, POINTS, SECONDS, TIMES
from tracejury.scorers.grounding.unshown import operations as ops
from tracejury.scorers.grounding.unshown.chance import LEVEL, NEAR, most_rivals_at_hand
from tracejury.scorers.grounding.unshown.glossary import IN_PARTS, MEASURES, OF_SALES, ROWS
from tracejury.scorers.grounding.unshown.operands import Context, Operands, Said
from tracejury.scorers.grounding.unshown.series import Series, rows_of, series_of

_SIGNS = {ast.Add: "+", ast.Sub: "−", ast.Mult: "×", ast.Div: "/"}
_RATIO_FACTORS = {PERCENT: 100, POINTS: 100, TIMES: 1, "": 1, SECONDS: DAY}
_MOST_ROWS, _MOST_WAYS, _MOST_NAMED, _MOST_YEARS = 3, 24, 3, 4
_HALF_NAMED = 0.7  # one word of two
_SPANS = {"two": 2, "2": 2, "three": 3, "3": 3}
_SPAN = ops.cue(r"\b(two|three|\d)(?:[ -]year|개?년)")
_YEAR = re.compile(r"(?<![\d,.$])20\d\d(?!\d)|(?<=FY)\d\d\b")
_PER_SHARE = ops.cue(r"(?:per|\ba) (?:\w+ )?share|주당")
_LEAVES_OUT = ops.cue(r"without|exclud|net of|add\w* back|제외")
_OF_TOTAL = ops.cue(r"of (?:the |its )?total")
_ADDS = ops.cue(r"\b(?:plus|combined|together|including)\b|합|더한")


class Measures:
    def __init__(self, operands: Operands) -> None:
        self._rows = [series_of(row) for row in rows_of(operands.facts)]
        uses = Counter(stem for heading in {row.heading for row in self._rows} for stem in stems_of(heading))
        firsts = ((stem, row) for row in self._rows[::-1] for stem in stems_of(row.heading.partition(" ")[0]))
        self._leads = {stem: row for stem, row in firsts if uses[stem] == 1 and len(stem) > 3}
        self._ways = cache(lambda formula: self._evaluate(ast.parse(formula, mode="eval").body))

    def giving(self, claim: Amount, context: Context) -> tuple[float, str] | None:
        """The unrounded size and the formula of a named measure that comes to the claim."""
        is_one_digit = claim.size < 9.5 * claim.step and claim.scale == 1
        if not self._rows or (is_one_digit and claim.unit not in (PERCENT, TIMES) and claim.step >= 1):
            return None
        (low, high), rivals, most = window(claim, 1), set(), 0 if is_one_digit else most_rivals_at_hand(claim)
        years, other_years = self._years_meant(context), []
        for measure in self._named(claim, context):
            for size, year, formula in _near(measure, claim, context):
                if year not in years:
                    other_years.append((size, formula))
                elif low <= size <= high:
                    return size, formula
                else:
                    rivals.add(round(size / claim.step))
            if len(rivals) > most:
                return None
        for size, formula in other_years[: max(int(most) - len(rivals), 0)]:
            if low <= size <= high:
                return size, formula
        return None

    def _years_meant(self, context: Context) -> set[int]:
        """Those that the nearest words name, or else the latest. "From 7%" looks a year further back."""
        said = _YEAR.findall(context.words) or _YEAR.findall(context.passage)
        years = {int(year) % 2000 + 2000 for year in said}
        years |= {cell.period[0] for _, cell in context.stated[:2] if cell and cell.period}
        years = years or {max(year for row in self._rows for _, year in row.cells)}
        return years | {year - 1 for year in years if LEVEL.search(context.label)}

    def _named(self, claim: Amount, context: Context) -> Iterator[Series]:
        """What the words name, and two such amounts together. The sentence speaks before the passage."""
        if _ADDS.search(context.words):
            rows = self._rows_named(context.label), self._rows_named(context.words)
            for parts in (each for named in rows for size in (2, 3) for each in combinations(named, size)):
                yield reduce(lambda a, b: a.combined("+", b), parts)
        for words in dict.fromkeys((context.clause, context.words, context.passage)):
            formulas = [each for name, ways in MEASURES if name.search(words) for each in ways]
            named = [series for formula in dict.fromkeys(formulas) for series in self._ways(formula)]
            yield from named
            if words == context.clause and context.label.endswith(" by "):  # "exceeded FCF by $682"
                yield from (
                    last.combined("−", each) for each in named for last in _last_amount(context, each)
                )
            if words == context.words and _LEAVES_OUT.search(words):
                wholes = [each for each in named if each.fact] or self._rows_named(context.clause)
                for whole, part, sign in product(wholes[:2], self._rows_named(words), "−+"):
                    yield from [whole.combined(sign, part)] * (whole is not part)
            yield from self._rows_named(words) if words != context.passage and context.stated else ()
            if not any(name.search(context.label) and "/" in ways[0] for name, ways in MEASURES):
                yield from self._ratios(named[:_MOST_WAYS], claim, words, context)
            if words != context.clause and any(not each.fact for each in named):
                return

    def _ratios(self, named: list[Series], claim: Amount, words: str, context: Context) -> Iterator[Series]:
        """One named amount over another, and the answer's last amount over a named one."""
        amounts = list(dict.fromkeys([*(each for each in named if each.fact), *self._rows_named(words)]))
        is_percent, is_ratio = claim.unit in (PERCENT, POINTS), claim.unit in (TIMES, SECONDS, "")
        if claim.unit in CURRENCIES and _PER_SHARE.search(context.clause):
            bottoms = self._ways("shares")
        elif is_percent or (is_ratio and (claim.unit or claim.step < 1)):
            # The items of a list leave it to its lead-in to say what they are.
            said = words if claim.sign else f"{words} {context.passage}"
            bottoms = self._ways("sales") * bool(is_percent and OF_SALES.search(said))
            bottoms += amounts * bool(ops.SHARE.cue.search(said) or ops.RATIO.cue.search(said))
        else:
            return
        for row in amounts if is_percent and _OF_TOTAL.search(context.passage) else ():
            below = self._rows[self._rows.index(row) + 1 :] if row.heading else []
            totals = (each for each in below if each.heading.lower().startswith("total"))
            yield from (row.combined("/", total) for total in islice(totals, 1))
        for bottom in dict.fromkeys(bottoms):
            for top in [*amounts, *_last_amount(context, bottom)]:
                share = top.combined("/", bottom)
                is_part = any(value <= 1 for value, _ in share.cells.values())
                if top is not bottom and (is_part or not is_percent):
                    yield share

    def _rows_named(self, words: str) -> list[Series]:
        """By half of their words, or by a first word that no other row has: "restructuring"."""
        said = Said(words)
        leads = (self._leads.get(stem) for stem in sorted(stems_of(words)))
        rows = sorted(self._rows, key=lambda row: -said.names(row.heading))[:_MOST_NAMED]
        named = [row for row in rows if said.names(row.heading) > _HALF_NAMED]
        return list(dict.fromkeys([*named, *filter(None, leads)]))[: _MOST_NAMED + 1]

    def _evaluate(self, node: ast.expr) -> list[Series]:
        """Each way that a formula can be worked out: several rows may go by one name."""
        match node:
            case ast.BinOp(left, op, ast.Constant(int(number))):
                return [each.combined(_SIGNS[type(op)], number) for each in self._evaluate(left)]
            case ast.BinOp(left, op, right):
                pairs = product(self._evaluate(left), self._evaluate(right))
                ways = (a.combined(_SIGNS[type(op)], b) for a, b in pairs)
                return list(islice((each for each in ways if each.cells), _MOST_WAYS))
            case ast.Call(ast.Name("held"), [balance]):  # at the year's end, or on average
                rows = self._evaluate(balance)
                return rows + [each.summed(2).combined("/", 2) for each in rows]
            case ast.Call(ast.Name("change"), [balance]):
                return [each.combined("−", each.earlier(1)) for each in self._evaluate(balance)]
        name = ast.unparse(node)
        found = {(*row.cells.items(),): row for row in self._rows if ROWS[name].match(row.heading)}
        rows = sorted(found.values(), key=lambda row: -max(abs(v) for v, _ in row.cells.values()))[
            :_MOST_ROWS
        ]
        return [*rows, rows[0].combined("+", rows[1])] if name in IN_PARTS and len(rows) > 1 else rows


def speaks_of(words: str, cell: Fact) -> bool:
    """Whether they name its row, by any word or as a measure. Across languages they may."""
    heading = cell.record.name[:120]
    is_plain = re.fullmatch(r"[A-Za-z]{2,14}(?:[ ,].*)?", heading) and not re.search("[가-힣]", words)
    if not is_plain or Said(words).names(heading):
        return True
    parts = {part for name, ways in MEASURES if name.search(words) for part in re.findall(r"\w+", ways[0])}
    return any(ROWS[part].match(heading) for part in parts & ROWS.keys())


def _last_amount(context: Context, row: Series) -> Iterator[Series]:
    """That which the claim's sentence has worked out, in each scale that the row may count in."""
    for fact, origin in context.stated[:2]:
        is_result = not origin and fact.dimension == MONEY and fact.sentence in context.words
        if is_result and fact.written and row.fact:
            for factor in possible_factors(fact.written):
                if converts(row.fact, factor, fact.written):
                    yield Series(dict.fromkeys(row.cells, (fact.value / factor, str(fact))), row.fact)


def _near(measure: Series, claim: Amount, context: Context) -> Iterator[tuple[float, int, str]]:
    """Its values near the claim, each with its year and formula."""
    for series, is_change in _over_time(measure, claim, context):
        for factor, ((_, year), (value, formula)) in product(_factors(series, claim), series.cells.items()):
            goes_its_way = value * claim.sign >= 0 or (series.fact and not is_change)
            if goes_its_way and abs(abs(value) * factor - claim.size) <= NEAR * claim.size:
                yield abs(value) * factor, year, formula


def _over_time(series: Series, claim: Amount, context: Context) -> Iterator[tuple[Series, bool]]:
    """The measure, and what the words say was done with it over the years, with whether that is a change."""
    words, span = context.words, _SPAN.search(context.words)
    said = context.passage if series.heading else words if series.fact else context.label[-24:]
    is_growth = series.fact and claim.unit == PERCENT  # which may itself be "up from 5%"
    is_move = claim.sign or (ops.MOVED.search(said) and (is_growth or not LEVEL.search(context.label)))
    if claim.unit != POINTS and not series.heading:  # a row as it stands is a quote
        yield series, False
    for years in range(1, min(len(series.cells), _MOST_YEARS + 1)):
        if is_move or claim.unit == POINTS:
            yield (gap := series.combined("−", series.earlier(years))), True
            if is_growth:
                yield gap.combined("/", series.earlier(years)), True
        is_the_span = not span or _SPANS.get(span[1].lower()) in (years + 1, None)
        if is_the_span and ops.MEAN.cue.search(words):
            yield series.summed(years + 1).combined("/", years + 1), False
        if series.fact and ops.SUM.cue.search(words):
            yield series.summed(years + 1), False
        if series.fact and years > 1 and ops.YEARLY_GROWTH.cue.search(f"{words} {context.passage}"):
            grown = series.combined("/", series.earlier(years)).cells.items()
            roots = Series(
                {at: (v ** (1 / years), f"({text})^(1/{years})") for at, (v, text) in grown if v > 0}
            )
            yield from [(roots.combined("−", 1), True), *[(roots, False)] * claim.is_bare]


def _factors(series: Series, claim: Amount) -> list[float]:
    if not series.fact and claim.unit in CURRENCIES:  # per share, and shares may count in thousands
        return [1, 1000] * (claim.scale == 1 and claim.step < 1)
    if not series.fact:
        return [_RATIO_FACTORS[claim.unit]] if claim.unit in _RATIO_FACTORS else []
    is_amount = not claim.unit or claim.unit not in _RATIO_FACTORS
    return [each for each in possible_factors(claim) if is_amount and converts(series.fact, each, claim)]
