"""Explains a result that comes without its working, but only where a wrong one would rarely be explained too.

Results are tried from the likeliest operands to the most far-fetched. Those that come near the figure and
miss are its rivals: they give the chance that a wrong figure, written to the same precision, would have hit
one. Past a limit the search ends, so "7%" needs obvious operands and "26.82%" may come from further away.
"""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cache
from heapq import merge
from itertools import combinations, islice, tee
from math import isclose
from operator import itemgetter
from typing import NamedTuple

from tracejury.scorers.grounding.conversion import converts, possible_factors
from tracejury.scorers.grounding.facts import Fact
from tracejury.scorers.grounding.figures import Amount
from tracejury.scorers.grounding.lookup import window
from tracejury.scorers.grounding.shown.results import last_digit_slack
from tracejury.scorers.grounding.units import COUNT, MONEY, PERCENT, POINTS, SECONDS, TIMES, dimension
from tracejury.scorers.grounding.unshown import operations as ops
from tracejury.scorers.grounding.unshown.operands import Context, Operands
from tracejury.scorers.grounding.unshown.operations import Group, Operand, Operation
from tracejury.scorers.grounding.unshown.scopes import Costed, groups_for

_CHANCE_AT_HAND = 0.15  # when words such as "total" announce the operation, and the answer gives an operand
_CHANCE_ANNOUNCED = 0.05
_CHANCE_UNANNOUNCED = 0.02
_CHANCE_UNNAMED = 0.01  # from a row that a longer answer does not name
_CHANCE_ONE_OFF = 0.004  # for a result that is one off in its last digit
_MOST_TRIES = 600  # of operands that go together; the judge can be asked about the rest
_UNROUNDED = 6  # figures
_FEW_RIVALS = 3  # so few do not count against an announced operation, however short the figure
NEAR = 0.4  # rivals are counted within this share of the amount, on either side
_UNANNOUNCED, _TIE = 2.5, 0.05  # costs
_UNNAMED = 2.6  # the cost of a cell
_SECOND_LOOK = 1.0  # how much further to look for the right way round, after finding the wrong one

_BY_UNIT = {
    POINTS: [ops.DIFFERENCE],
    PERCENT: [ops.CHANGE, ops.SHARE, ops.DIFFERENCE, ops.SUM, ops.MEAN, ops.YEARLY_GROWTH],
    TIMES: [ops.RATIO, ops.DIFFERENCE, ops.MEAN],
    COUNT: [ops.DIFFERENCE, ops.SUM, ops.MEAN, ops.AFFORDABLE],
}
_OTHERWISE = [ops.DIFFERENCE, ops.SUM, ops.MEAN, ops.PRODUCT, ops.QUOTIENT]
_NEVER_UNANNOUNCED = (ops.MEAN, ops.QUOTIENT, ops.AFFORDABLE, ops.YEARLY_GROWTH)
_FALLS = ops.cue(
    r"differ|de[cp]|fell|fall|drop|lo[ws]|less|down|\boff\b|discount|sav|cheap|reduc|below|smaller|short|miss"
    r"|차이|하[락회]|감소|할인|절[약감]|인하|손실|내[렸린]|떨어|줄|낮|밑|저렴"
)
# "from 7.1% to 7.5%" are no changes.
LEVEL = ops.cue(r"(?:\bfrom|(?<!comes )(?<!unts )\bto|\bvs\.?|versus) \Z")
_MOMENT = ops.cue(r"balance|begin|\bend|opening|closing|\d|기[초말]")  # rows that are one item over time
_ASKS_CHANGE = ops.cue(r"percent(?:age)? (?:chang|incr|decr)|growth|증[감가]율|성장률")
_LOOKS_AHEAD = ops.cue(r"\b(?:if|would|will)\b|expect|project|forecast|impl[iy]|estimat|예상|전망|[하되]면")
_COMPARES = ops.cue(r"\bthan\b|higher|lower|above|below|보다|[높낮]")


class Found(NamedTuple):
    result: Operand
    size: float  # unrounded, in the figure's own terms
    fault: str | None = None  # the figure is this result, but for its "direction" or its "base"
    is_off: bool = False


def search(amount: Amount, context: Context, operands: Operands, sign_is_worded: bool) -> Found | None:
    if not amount.size:
        return None
    low, high = window(amount, 1)
    slack = last_digit_slack(amount)
    room = _room(amount)
    most = most_rivals_at_hand(amount) if context.stated else max(room * _CHANCE_ANNOUNCED, _FEW_RIVALS)
    # Sums of figures with one decimal all end in 0, so "103.20" is hit ten times as often as "103.27".
    padding = (
        10 if amount.step < 1 and round(amount.size / amount.step) % 10 == 0 and amount.unit != PERCENT else 1
    )
    rivals: set[int] = set()
    best: tuple[Found, float] | None = None
    objection: Found | None = None
    one_off: Found | None = None
    until = float("inf")
    for cost, result, size, is_announced in _near(amount, context, groups_for(operands, context)):
        if cost > until or len(rivals) > most:
            break
        fault = _fault(result, amount, context, sign_is_worded)
        if not low <= size <= high:
            if not fault:
                rivals.add(round(size / amount.step))
                if (
                    low - slack <= size <= high + slack
                    and is_announced
                    and len(rivals) <= room * _CHANCE_ONE_OFF
                ):
                    one_off = one_off or Found(result, size, is_off=True)
        elif best or len(rivals) > (limit := _most_rivals(result, is_announced, room, padding, context)):
            continue
        elif not fault:
            best, until = (Found(result, size), limit), cost + _TIE
        elif is_announced and not objection:  # a luckier hit further out must not rescue the claim
            objection = Found(result, size, fault)
            until = cost + _SECOND_LOOK if result.is_backwards or fault == "direction" else until
    if best and len(rivals) <= best[1]:
        return best[0]
    return objection or one_off


def search_unrounded(amount: Amount, context: Context, operands: Operands, is_worded: bool) -> Found | None:
    """One step from the nearest figures of the answer, which `context` gives as they were before rounding."""
    low, high = window(amount, 1)
    groups = ((0.0, pair) for pair in combinations(operands.stated(context)[:_UNROUNDED], 2))
    for tried, (_, result, size, is_announced) in enumerate(_near(amount, context, groups)):
        if tried > most_rivals_at_hand(amount) / 2 or not is_announced:
            break
        if low <= size <= high and not _fault(result, amount, context, is_worded):
            return Found(result, size)
    return None


def most_rivals_at_hand(amount: Amount) -> float:
    """Beside its operands a true result is among the first tried, however many digits it has."""
    room = _room(amount)
    return max(min(room * _CHANCE_AT_HAND, room ** (2 / 3) / 3), _FEW_RIVALS)


def _room(amount: Amount) -> float:
    """How many figures of this precision lie near the amount: each rival explains one of them."""
    return 2 * NEAR * amount.size / (amount.below + amount.above if amount.below else amount.step)


def _most_rivals(result: Operand, is_announced: bool, room: float, padding: int, context: Context) -> float:
    if context.stated and _has_unnamed_cell(result):
        return room * _CHANCE_UNNAMED - 1
    stated = [part.fact.record.source.name == "answer" for part in result.parts]
    is_one_sentence = all(stated) and all(part.cost < 0.5 for part in result.parts)
    if (
        not is_announced and not is_one_sentence
    ):  # the hit counts as a rival too, so two digits are hardly ever explained this way
        return room * (_CHANCE_ANNOUNCED if all(stated) else _CHANCE_UNANNOUNCED / padding) - 1
    is_at_hand = any(stated) and not any(part.parts for part in result.parts)
    return max(room * (_CHANCE_AT_HAND if is_at_hand else _CHANCE_ANNOUNCED), _FEW_RIVALS)


def _has_unnamed_cell(result: Operand) -> bool:
    """An answer that gives other figures also speaks of the rows that it works with."""
    if result.parts:
        return any(map(_has_unnamed_cell, result.parts))
    return result.fact.record.is_row and result.cost > _UNNAMED


def _fault(result: Operand, amount: Amount, context: Context, sign_is_worded: bool) -> str | None:
    is_change = result.template.endswith(("/ {1}", "− 1")) and result.kind == PERCENT
    if (result.is_backwards or _is_gap_over_later(result, context)) and not _COMPARES.search(context.words):
        return "base"
    if is_change and result.sign < 0 == amount.sign and not _FALLS.search(context.words):
        # An unsigned change is a rise, unless the evidence's dates show a fall.
        return None if ops.order_in_time(*(part.origin for part in result.parts)) else "base"
    if result.template == "{0} / {1}" and amount.sign < 0 and result.value > 0:
        top = result.parts[0]  # a part of a whole is not negative, unless the part is a fall
        is_move = top.fact.sign < 0 or ops.MOVED.search(f"{top.fact.record.name} {top.fact.label.name}")
        if top.fact is top.origin and not (is_move or sign_is_worded):
            return "direction"
    # "The difference" may be signed either way, and so may one year that is "higher" than another.
    is_over_time = sign_is_worded and not _COMPARES.search(context.words)
    return "direction" if result.sign * amount.sign < 0 and (is_change or is_over_time) else None


def _is_gap_over_later(result: Operand, context: Context) -> bool:
    """A change in two steps: the answer gives both values and their difference, which is then divided."""
    if result.template != "{0} / {1}" or result.kind != PERCENT or not _ASKS_CHANGE.search(context.passage):
        return False
    gap, base = result.parts
    return not gap.origin and any(
        origin
        and base.origin
        and origin.record is base.origin.record
        and ops.order_in_time(base.origin, origin) > 0
        and isclose(abs(base.value - fact.value), abs(gap.value))
        for fact, origin in context.stated
    )


def _near(
    amount: Amount, context: Context, groups: Iterator[Costed]
) -> Iterator[tuple[float, Operand, float, bool]]:
    """Results near the amount, by cost: each with its size in the amount's terms, and if it was announced."""
    possible = _BY_UNIT.get(amount.unit, _OTHERWISE) + [ops.RATIO] * (not amount.unit)
    possible += [ops.CHANGE] * (amount.is_bare and amount.step <= 0.01 and not context.stated)  # 0.14
    signed = [ops.DIFFERENCE, ops.CHANGE] if amount.sign or amount.unit == POINTS else []
    implied = signed or [ops.SHARE] * context.label.endswith("(")  # "$18 million (15%)"
    announced = [
        each for each in possible if context.is_step or each in implied or each.cue.search(context.words)
    ]
    is_ratio = not amount.sign and (amount.unit in (PERCENT, TIMES) or amount.size < 10)
    if is_ratio and context.stated and LEVEL.search(context.label):
        announced = [each for each in announced if each in (ops.SHARE, ops.RATIO)] or announced
    others = [each for each in possible if each not in announced and each not in _NEVER_UNANNOUNCED]
    first, second = tee(groups)
    tries = merge(
        ((cost, group, announced) for cost, group in first),
        ((cost + _UNANNOUNCED, group, others) for cost, group in second),
        key=itemgetter(0),
    )
    factors, fits = possible_factors(amount), cache(_fits(amount))
    least, most = amount.size * (1 - NEAR), amount.size * (1 + NEAR)
    for cost, group, operations in islice(tries, _MOST_TRIES * (3 if context.stated else 1)):
        overlaps = len(group) == 2 and group[1] in group[0].parts  # (a + b) - b would be a
        for operation in operations if group else ():
            if (overlaps and operation is not ops.SHARE) or _is_senseless(operation, group, amount, context):
                continue
            for result in operation.results(*group) if operation.takes_many or len(group) == 2 else ():
                if operation is ops.PRODUCT and "(1 " in result.template and _is_reported(result, context):
                    continue
                is_announced = operations is announced or len(group) == 1
                own = 0.01 if operation.gives == PERCENT and amount.is_bare else 1.0
                for factor in [own] if operation.gives else factors:
                    if not least <= (size := abs(result.value) * factor) <= most:
                        continue
                    is_in_unit = operation.gives or fits(result.fact, result.kind, operation, factor)
                    if amount.unit == PERCENT and not (operation.gives or result.kind) and group[0].parts:
                        continue
                    if is_in_unit and (is_announced or _goes_without_saying(result)):
                        yield cost, result, size, is_announced


def _is_reported(product: Operand, context: Context) -> bool:
    """A price is taxed or discounted, but a year's result is raised by a percentage only to look ahead."""
    fact = product.parts[0].origin or product.parts[0].fact
    is_large = product.fact.unit == "USD" and product.fact.value >= 1e7
    return bool((is_large or (fact.record.is_row and fact.period)) and not _LOOKS_AHEAD.search(context.words))


def _is_senseless(operation: Operation, group: Group, amount: Amount, context: Context) -> bool:
    """The answer's percentages are seldom divided again, and its revenue does not change into its profit."""
    rows = [each.origin for each in group if each.origin and each.origin.record.is_row and each.origin.period]
    if context.stated and len(rows) == len(group) == 2:
        is_across = rows[0].record.name != rows[1].record.name and not _MOMENT.search(rows[0].record.name)
        if is_across and (operation is ops.CHANGE or ops.order_in_time(*rows)):
            return not _COMPARES.search(context.words)
        if operation is ops.DIFFERENCE and ops.order_in_time(*rows) and not amount.sign:
            return bool(LEVEL.search(context.label))
    if operation not in (ops.SHARE, ops.CHANGE, ops.RATIO):
        return False
    if len(group) == 2 and all(each.parts for each in group):  # nor is a share taken of shares, or of gaps
        return group[0].kind in (PERCENT, TIMES) or (operation is ops.CHANGE and "−" in group[0].template)
    if operation is ops.CHANGE and min(sizes := [abs(each.value) for each in group]) * 1000 < max(sizes):
        return True
    is_of_percents = operation is ops.SHARE or (operation is ops.CHANGE and not amount.sign)
    return is_of_percents and any(
        each.kind == PERCENT and each.fact.record.source.name == "answer" for each in group
    )


def _fits(amount: Amount) -> Callable[[Fact, str, Operation, float], bool]:
    wanted = dimension(amount.unit)

    def fits(fact: Fact, kind: str, operation: Operation, factor: float) -> bool:
        """Whether a result in the unit of this fact, times the factor, may be written as the amount is."""
        if kind in (PERCENT, TIMES) and kind != dimension(fact.unit) and kind != fact.dimension:  # of ratios
            is_days = kind == TIMES and wanted == SECONDS and operation in (ops.PRODUCT, ops.QUOTIENT)
            return factor == amount.scale and (is_days or wanted in (kind, ""))
        if operation in (ops.PRODUCT, ops.QUOTIENT):
            if wanted not in (MONEY, ""):
                return False
            if fact.written:  # it may have changed currency
                fact = replace(fact, written=replace(fact.written, unit=amount.unit))
        if kind == PERCENT != wanted and amount.step >= 1:  # "33 stores" are no gap between two margins
            return False
        return not (wanted == PERCENT and kind in (MONEY, COUNT)) and converts(fact, factor, amount)

    return fits


def _goes_without_saying(result: Operand) -> bool:
    """With no word to announce it, a price plus the EPS beside it is a coincidence and not a calculation."""
    fields = [part.fact.field for part in result.parts if not part.fact.record.is_row]
    is_one_field = len({field.name for field in fields}) <= 1 or any(field.is_earlier for field in fields)
    return is_one_field or "×" in result.template
