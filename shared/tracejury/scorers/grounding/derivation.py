"""Explains an amount by arithmetic, but only where a wrong amount would rarely be explained as well.

Operands are tried in circles that widen: the figures beside it in the answer, the records that the talk
names, then all records. Each circle yields rival results near the amount. Together they give the chance
that a wrong figure, written to the same precision, would have hit one. Past a limit the search ends, so
"7%" needs obvious operands and "26.82%" may come from further away.
"""

from collections.abc import Iterator
from dataclasses import replace

from tracejury.scorers.grounding.circles import Circles, Context
from tracejury.scorers.grounding.conversion import converts, possible_factors, signs_agree
from tracejury.scorers.grounding.figures import Amount
from tracejury.scorers.grounding.interest import INTEREST
from tracejury.scorers.grounding.lookup import window
from tracejury.scorers.grounding.operations import (
    AFFORDABLE,
    CHANGE,
    DIFFERENCE,
    MEAN,
    PER_PERIOD,
    PRODUCT,
    QUOTIENT,
    RATIO,
    REMAINDER,
    SHARE,
    SUM,
    YEARLY_GROWTH,
    Operation,
    Result,
    Results,
)
from tracejury.scorers.grounding.units import COUNT, MONEY, PERCENT, POINTS, TIMES, dimension

_CHANCE_ANNOUNCED = 0.15  # when words such as "total" or "평균" announce the operation
_CHANCE_UNANNOUNCED = 0.02
_ALWAYS_ANNOUNCED = (MEAN, QUOTIENT, REMAINDER, AFFORDABLE, YEARLY_GROWTH, INTEREST, *PER_PERIOD)
_FEW_RIVALS = 3  # so few do not count against an announced operation, however short the figure
_NEAR = 0.4  # rivals are counted within this share of the amount, on either side


def derive(amount: Amount, context: Context, circles: Circles) -> Result | None:
    if not amount.size:
        return None
    operations = _operations_for(amount)
    announced = [
        op
        for op in operations
        if op.cue.search(context.words) or (amount.sign and op in (DIFFERENCE, CHANGE))
    ]
    others = [op for op in operations if op not in announced and op not in _ALWAYS_ANNOUNCED]
    # How many figures of this precision lie near the amount: each rival explains one of them.
    room = 2 * _NEAR * amount.size / (amount.below + amount.above or amount.step)
    # Unannounced, the hit counts as a rival too, so a two-digit figure is hardly ever explained that way.
    limits = (max(room * _CHANCE_ANNOUNCED, _FEW_RIVALS), room * _CHANCE_UNANNOUNCED - 1)
    for chosen, limit in zip((announced, others), limits, strict=True):
        rivals: set[float] = set()
        for circle in circles.around(context) if chosen and limit >= 0 else ():
            hits = [(op, hit) for op in chosen for hit in _search(amount, circle(op), rivals)]
            if len(rivals) > limit:
                break
            hits = [(op, hit) for op, hit in hits if chosen is announced or _goes_without_saying(hit)]
            if hits:  # if these all went the other way, a luckier hit further out must not rescue the claim
                signs = ((hit, _sign(hit, op, context.sign_is_worded)) for op, hit in hits)
                return next((hit for hit, sign in signs if signs_agree(sign, amount)), None)
    return None


def _operations_for(amount: Amount) -> list[Operation]:
    if amount.unit == POINTS:
        return [DIFFERENCE]
    if amount.unit == PERCENT:
        return [CHANGE, SHARE, DIFFERENCE, MEAN, SUM, REMAINDER, YEARLY_GROWTH]
    if amount.unit == TIMES:
        return [RATIO, MEAN, DIFFERENCE]
    if amount.unit == COUNT:
        return [DIFFERENCE, SUM, MEAN, AFFORDABLE]
    return [
        DIFFERENCE,
        SUM,
        MEAN,
        PRODUCT,
        QUOTIENT,
        INTEREST,
        *PER_PERIOD,
        *([RATIO] if amount.is_bare else []),
    ]


def _goes_without_saying(result: Result) -> bool:
    """With no word to announce it, a price plus the EPS beside it is a coincidence and not a calculation."""
    fields = [fact.field for fact in result.operands if not fact.record.is_row]
    is_one_field = len({field.name for field in fields}) <= 1 or any(field.is_earlier for field in fields)
    return is_one_field or "×" in result.template


def _search(amount: Amount, results: Results, rivals: set[float]) -> Iterator[Result]:
    """The results that round to the amount. Those that come near and miss join the rivals."""
    operation = results.operation
    for factor in [1.0] if operation.gives else possible_factors(amount):
        low, high = window(amount, factor)
        size = amount.size / factor
        for result in results.between(min(low, size * (1 - _NEAR)), max(high, size * (1 + _NEAR))):
            if not operation.gives and not _in_unit(result, operation, factor, amount):
                continue
            if low <= abs(result.value) <= high:
                yield result
            else:
                rivals.add(round(abs(result.value) * factor / amount.step))


def _in_unit(result: Result, operation: Operation, factor: float, amount: Amount) -> bool:
    first = result.operands[0]
    if operation in (PRODUCT, QUOTIENT) and result.operands[1].dimension != COUNT and first.written:
        first = replace(
            first, written=replace(first.written, unit=amount.unit)
        )  # it may have changed currency
        return dimension(amount.unit) in (MONEY, "") and converts(first, factor, amount)
    if dimension(amount.unit) == PERCENT and first.dimension in (MONEY, COUNT) and not first.record.is_row:
        return False
    return converts(first, factor, amount)


def _sign(result: Result, operation: Operation, worded: bool) -> int:
    """Which way a change went, if the evidence tells which operand came first."""
    if operation not in (DIFFERENCE, CHANGE) or not result.value:
        return result.sign
    a, b = result.operands
    if a.field.is_earlier != b.field.is_earlier:
        a_is_later = b.field.is_earlier
    elif worded and a.when and b.when and a.when != b.when:  # "the difference" may be signed either way
        a_is_later = a.when > b.when
    else:
        return result.sign
    return 0 if min(a.value, b.value) < 0 else 1 if (a.value > b.value) == a_is_later else -1
