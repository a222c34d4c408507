"""Accounting measures that an answer gives by name alone: "the quick ratio is 0.55", "FCF fell 12%".

Two digits are too few for a search, but the name says which rows to take, so there is little left to chance.
"""

import ast
from collections.abc import Iterator
from functools import cache, reduce
from itertools import combinations, islice, permutations, product

from tracejury.scorers.grounding.conversion import converts, possible_factors
from tracejury.scorers.grounding.figures import Amount
from tracejury.scorers.grounding.lookup import window
from tracejury.scorers.grounding.units import DAY, PERCENT, POINTS, SECONDS, TIMES
from tracejury.scorers.grounding.unshown import operations as ops
from tracejury.scorers.grounding.unshown.chance import NEAR, most_rivals_at_hand
from tracejury.scorers.grounding.unshown.glossary import IN_PARTS, MEASURES, OF_SALES, ROWS
from tracejury.scorers.grounding.unshown.operands import Context, Operands, Said
from tracejury.scorers.grounding.unshown.series import Series, rows_of, series_of

_SIGNS = {ast.Add: "+", ast.Sub: "−", ast.Mult: "×", ast.Div: "/"}
_RATIO_FACTORS = {PERCENT: 100, POINTS: 100, TIMES: 1, "": 1, SECONDS: DAY}
_MOST_ROWS, _MOST_WAYS, _MOST_NAMED, _MOST_YEARS = 3, 24, 3, 4
_HALF_NAMED = 0.7  # one word of two
_SPANS = {"two": 2, "2": 2, "three": 3, "3": 3}
_SPAN = ops.cue(r"\b(two|three|\d)(?:[ -]year|개?년)")
_ADDS = ops.cue(r"\b(?:plus|combined|together)\b|합|더한")


class Measures:
    def __init__(self, operands: Operands) -> None:
        self._rows = [series_of(row) for row in rows_of(operands.facts)]
        self._ways = cache(lambda formula: self._evaluate(ast.parse(formula, mode="eval").body))

    def giving(self, claim: Amount, context: Context) -> tuple[float, str] | None:
        """The unrounded size and the formula of a named measure that comes to the claim."""
        if not self._rows or (claim.size < 9.5 * claim.step and claim.scale == 1):
            return None
        (low, high), rivals, most = window(claim, 1), set(), most_rivals_at_hand(claim)
        for measure in self._named(claim, context):
            for series, is_change in _over_time(measure, claim, context):
                for factor, (value, formula) in product(_factors(series, claim), series.cells.values()):
                    size = abs(value) * factor
                    if value * claim.sign < 0 and (is_change or not series.fact):
                        continue
                    if low <= size <= high:
                        return size, formula
                    if abs(size - claim.size) <= NEAR * claim.size:
                        rivals.add(round(size / claim.step))
            if len(rivals) > most:
                break
        return None

    def _named(self, claim: Amount, context: Context) -> Iterator[Series]:
        """What the words name, and two such amounts together. The sentence speaks before the passage."""
        if _ADDS.search(context.words):
            rows = self._rows_named(context.label), self._rows_named(context.words)
            for parts in (each for named in rows for size in (2, 3) for each in combinations(named, size)):
                yield reduce(lambda a, b: a.combined("+", b), parts)
        for words in (context.words, context.passage):
            formulas = [each for name, ways in MEASURES if name.search(words) for each in ways]
            named = [series for formula in dict.fromkeys(formulas) for series in self._ways(formula)]
            yield from named
            yield from self._rows_named(words) if words is context.words and context.stated else ()
            if not any(name.search(context.label) and "/" in ways[0] for name, ways in MEASURES):
                yield from self._ratios(named[:_MOST_WAYS], claim, words)
            if any(not each.fact for each in named):
                return

    def _ratios(self, named: list[Series], claim: Amount, words: str) -> Iterator[Series]:
        if claim.unit not in _RATIO_FACTORS or not (claim.unit or claim.step < 1):
            return
        amounts = list(dict.fromkeys([*(each for each in named if each.fact), *self._rows_named(words)]))
        is_percent = claim.unit in (PERCENT, POINTS)
        if is_percent and OF_SALES.search(words):
            yield from (top.combined("/", sales) for top, sales in product(amounts, self._ways("sales")))
        if ops.SHARE.cue.search(words) or ops.RATIO.cue.search(words):
            for top, bottom in permutations(amounts, 2):
                share = top.combined("/", bottom)
                if not is_percent or any(value <= 1 for value, _ in share.cells.values()):
                    yield share

    def _rows_named(self, words: str) -> list[Series]:
        said = Said(words)
        rows = sorted(self._rows, key=lambda row: -said.names(row.heading))[:_MOST_NAMED]
        return [row for row in rows if said.names(row.heading) > _HALF_NAMED]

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


def _over_time(series: Series, claim: Amount, context: Context) -> Iterator[tuple[Series, bool]]:
    """The measure, and what the words say was done with it over the years, with whether that is a change."""
    words, span = context.words, _SPAN.search(context.words)
    is_move = claim.sign or ops.MOVED.search(context.passage if series.heading else words)
    if claim.unit != POINTS and not series.heading:  # a row as it stands is a quote
        yield series, False
    for years in range(1, min(len(series.cells), _MOST_YEARS + 1)):
        if is_move or claim.unit == POINTS:
            yield (gap := series.combined("−", series.earlier(years))), True
            if series.fact and claim.unit == PERCENT:
                yield gap.combined("/", series.earlier(years)), True
        is_the_span = not span or _SPANS.get(span[1].lower()) in (years + 1, None)
        if is_the_span and ops.MEAN.cue.search(words):
            yield series.summed(years + 1).combined("/", years + 1), False
        if series.fact and ops.SUM.cue.search(words):
            yield series.summed(years + 1), False
        if series.fact and years > 1 and ops.YEARLY_GROWTH.cue.search(words):
            grown = series.combined("/", series.earlier(years)).cells.items()
            rates = {
                at: (v ** (1 / years) - 1, f"({text})^(1/{years}) − 1") for at, (v, text) in grown if v > 0
            }
            yield Series(rates), True


def _factors(series: Series, claim: Amount) -> list[float]:
    if not series.fact:
        return [_RATIO_FACTORS[claim.unit]] if claim.unit in _RATIO_FACTORS else []
    is_amount = not claim.unit or claim.unit not in _RATIO_FACTORS
    return [each for each in possible_factors(claim) if is_amount and converts(series.fact, each, claim)]
