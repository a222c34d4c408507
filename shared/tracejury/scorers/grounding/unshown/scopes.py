"""Which operands go together, in order of cost: pairs, runs, a basket's totals, and then second steps."""

import math
from collections.abc import Iterator
from dataclasses import replace
from heapq import merge
from itertools import chain, combinations, product
from operator import attrgetter, itemgetter

from tracejury.scorers.grounding.units import MONEY, MONTHS, PERCENT
from tracejury.scorers.grounding.unshown.operands import Context, Operands
from tracejury.scorers.grounding.unshown.operations import (
    DIFFERENCE,
    MEAN,
    PRODUCT,
    RATIO,
    SHARE,
    SUM,
    Group,
    Operand,
    cue,
    less,
    order_in_time,
    result,
    total,
)

Costed = tuple[float, Group]

_APART, _RUN, _SUBSET, _SECOND_STEP = 2.0, 0.6, 3.0, 2.8  # costs
_MOST_GROUPS = 700  # more would explain any figure by chance, and take long
_ANY_TWO, _SHORT_LINE, _PAIRED_LINE, _FIRST_STEPS = 20, 12, 24, 16
_BY_COST = attrgetter("cost")
_ITEM = cue(r" *(?:[-*•]|\d+[.)] )")
_INTEREST = cue(
    r"interest|compound|mortgage|\bloan|deposit|instal+ment|할부|이자|복리|원리?금|만기|상환|[예적]금"
)


def groups_for(operands: Operands, context: Context) -> Iterator[Costed]:
    stated, given, filed = operands.stated(context), operands.given(context), operands.filed(context)
    lines = sorted(([filed[fact] for fact in line] for line in operands.lines), key=_mean_cost)
    cheapest = sorted(filed.values(), key=_BY_COST)[: 2 * _ANY_TWO]
    at_hand = sorted([*stated, *given], key=_BY_COST)[:16]
    groups: dict[Group, float] = {}
    for line in [*_by_unit(stated[:12]), *_listed(stated[:16]), *lines]:
        if len(groups) < _MOST_GROUPS * (2 if len(line) <= 4 else 1):
            groups.update(_along(line))
    pairs = [*combinations(at_hand, 2), *product(at_hand[:3], cheapest), *product(at_hand[3:], cheapest[:10])]
    for a, b in [*pairs, *combinations(cheapest[:_ANY_TWO], 2)]:
        if (a, b) not in groups and (b, a) not in groups and a.origin is not (b.origin or b):
            groups[a, b] = a.cost + b.cost + _distance(a, b)
    for line in _by_unit(stated[:7]):
        for subset in (each for size in range(3, len(line) + 1) for each in combinations(line, size)):
            groups.setdefault(subset, _SUBSET + 2 * _mean_cost(subset))
    totals = [each for line in lines for each in _basket(line, stated, context.passage)][:24]
    totals += _interest([*given, *cheapest[:12]]) if _INTEREST.search(context.words) else []
    groups.update(((each,), 1.0) for each in totals)
    first = sorted(zip(groups.values(), groups, strict=True), key=itemgetter(0))
    near = sorted([*at_hand, *cheapest[:12]], key=_BY_COST)[:12]
    both = merge(first, _second_steps(first, near, context.words), key=itemgetter(0))
    return ((cost, _aligned(*group) if len(group) == 2 else group) for cost, group in both)


def _mean_cost(line: Group) -> float:
    return sum(operand.cost for operand in line) / len(line)


def _by_unit(stated: list[Operand]) -> list[list[Operand]]:
    in_order = sorted(stated, key=lambda operand: operand.fact.written.start if operand.fact.written else 0)
    units = dict.fromkeys(operand.fact.unit for operand in stated)
    return [line for unit in units if len(line := [each for each in in_order if each.fact.unit == unit]) > 1]


def _listed(stated: list[Operand]) -> list[list[Operand]]:
    """Each list item's first figure of a kind: what follows is a remark, and no part of the list's total."""
    kinds: dict[tuple[str, bool], dict[int, Operand]] = {}
    for each in chain(*_by_unit(stated)):
        text, written = each.fact.record.content, each.fact.written
        if written and _ITEM.match(text, line := text.rfind("\n", 0, written.start) + 1):
            kinds.setdefault((written.unit, written.scale >= 1e6), {}).setdefault(line, each)
    return [list(items.values()) for items in kinds.values() if len(items) > 1]


def _along(line: Group) -> Iterator[tuple[Group, float]]:
    """The pairs of a line, its stretches of neighbours, and the whole of it."""
    if len(line) <= _PAIRED_LINE:
        pairs = list(combinations(line, 2))
    else:  # a series: its ends, its extremes, and the steps at either end
        marks = [line[0], line[-1], min(line, key=attrgetter("value")), max(line, key=attrgetter("value"))]
        pairs = [*combinations(dict.fromkeys(marks), 2), (line[0], line[1]), (line[-2], line[-1])]
    crowd = 0.25 * math.log2(len(line) / 2)  # of two, a pair is all that there is
    first, last = line[0].fact, line[-1].fact
    # One item over time is what is compared most, so naming it badly costs once and not twice.
    is_over_time = first.record is last.record and first.record.is_row and bool(first.period)
    for a, b in pairs:
        yield (a, b), min(a.cost + b.cost, max(a.cost, b.cost) + 1 if is_over_time else math.inf) + crowd
    spans = [(0, len(line))] if len(line) > _SHORT_LINE else combinations(range(len(line) + 1), 2)
    for start, end in spans:
        if len(run := tuple(line[start:end])) > 2:
            yield run, 2 * _mean_cost(run) + (len(run) < len(line)) * (_RUN + crowd)


def _distance(a: Operand, b: Operand) -> float:
    """What it costs to bring two operands together."""
    x, y = a.origin, b.origin
    if x and y and x.record.is_row and y.record.is_row and x.record is not y.record and x.period and y.period:
        if order_in_time(x, y):  # one row's year has little to do with another row's other year
            return _APART
        return 0.6 if a.fact is x and b.fact is y else 0.4
    if not (a.fact is a.origin and b.fact is b.origin) or "question" in (
        a.fact.record.source.name,
        b.fact.record.source.name,
    ):
        return 0.4
    return 0.6 if a.fact.record is b.fact.record or a.fact.field is b.fact.field else _APART


def _aligned(a: Operand, b: Operand) -> tuple[Operand, Operand]:
    """Brings "$3.4 billion" to the scale of a table that counts in millions."""
    for spelled, bare in ((a, b), (b, a)):
        written = spelled.fact.written
        if (
            written
            and written.scale >= 1e3
            and bare.value
            and spelled.value
            and {a.kind, b.kind} <= {MONEY, ""}
        ):
            if (bare.fact.written and bare.fact.written.scale > 1) or not bare.origin:
                continue
            record = bare.origin.record
            scales = bare.origin.field.scales or record.scales or record.source.scales
            scales = scales or frozenset([1e3, 1e6] if record.is_row else [])
            gap = math.log(abs(spelled.value)) - math.log(abs(bare.value))
            scale = min([1, *scales], key=lambda each: abs(math.log(each) - gap))
            if scale > 1:
                return spelled, replace(bare, value=bare.value * scale)
    return a, b


def _basket(items: Group, stated: list[Operand], passage: str) -> Iterator[Operand]:
    """An order's total when items are taken out or exchanged, and what is refunded."""
    first = items[0].fact
    if first.record.is_row or first.dimension != MONEY or len(items) > _SHORT_LINE:
        return
    holder = next((above for above in first.record.lineage[1:3] if isinstance(above.content, list)), None)
    if not holder or len(holder.content) != len(items) or holder not in items[-1].fact.record.lineage:
        return
    are_named = (any(len(name) > 4 and name in passage for name in each.fact.record.labels) for each in items)
    if holder.name.isalpha() or all(are_named):
        yield total(*items)  # such as the legs of a journey
    prices = {item.value for item in items}
    listed = {
        each.value: each for each in stated if each.origin and each.origin.field.name == first.field.name
    }
    old, new = (
        [item for item in items if item.value in listed],
        [listed[p] for p in listed if p not in prices],
    )
    sorts = {each.origin.record.title for each in new if each.origin}
    replaced = old if len(old) == len(new) else [item for item in items if item.fact.record.title in sorts]
    named = [item for item in items if (title := item.fact.record.title) and title.lower() in passage.lower()]
    for part in (old, named):
        if 0 < len(part) < len(items):
            yield from (total(*part), less(total(*items), total(*part)))
    if new and len(replaced) == len(new):
        gap = less(total(*new), total(*replaced))
        yield from (total(*new), total(*replaced), gap, total(total(*items), gap))


def _interest(operands: list[Operand]) -> Iterator[Operand]:
    """What the user's amount earns or costs, at a yearly rate and over a term."""
    amounts = [each for each in operands if each.fact.record.source.is_user and each.kind in (MONEY, "")][:2]
    rates = [each for each in operands if each.kind == PERCENT and 0.001 <= each.value < 100][:3]
    terms = [each.value for each in operands if each.kind == MONTHS and 1 <= each.value <= 1200][:2]
    factors = [pair for term in terms for pair in ((term, f"× {term:g}"), (1 / term, f"/ {term:g}"))]
    for rate in rates:
        yearly = rate.value if not rate.fact.unit and rate.value < 0.25 else rate.value / 100
        monthly, shown = yearly / 12, f"{yearly * 100:g}%"
        factors.append((monthly, f"× {shown} / 12"))
        for term in terms:
            grown = [
                (1 + monthly * term, f"(1 + {shown} × {term / 12:g})"),
                ((1 + yearly) ** (term / 12), f"(1 + {shown})^{term / 12:g}"),
                ((1 + monthly) ** term, f"(1 + {shown} / 12)^{term:g}"),
            ]
            factors += [pair for f, text in grown for pair in ((f, f"× {text}"), (f - 1, f"× ({text} − 1)"))]
            instalment = monthly / (1 - (1 + monthly) ** -term)
            factors.append((instalment, f"× ({shown} / 12) / (1 − (1 + {shown} / 12)^−{term:g})"))
    return (
        result(each.value * factor, f"{{0}} {text}", each) for each in amounts for factor, text in factors
    )


def _second_steps(first: list[Costed], near: list[Operand], words: str) -> Iterator[Costed]:
    """The likeliest results as operands: with another number, or with their like from another row or year."""
    if not first:
        return
    yield first[0][0] + _SECOND_STEP, ()  # none costs less, so what follows is built only if it is reached
    operations = [
        SUM,
        DIFFERENCE,
        PRODUCT,
        *(each for each in (MEAN, SHARE, RATIO) if each.cue.search(words)),
    ]
    steps = [
        replace(step, cost=cost + _SECOND_STEP)
        for cost, group in first[:_FIRST_STEPS]
        for operation in operations
        if operation.takes_many or len(group) == 2
        for step in operation.results(*(_aligned(*group) if len(group) == 2 else group))
        if step.value and (operation is not SHARE or abs(step.value) <= 100)
    ]
    pairs: list[Costed] = [
        (step.cost + other.cost, (step, other))
        for step, other in product(steps, near)
        if all(abs(other.value) != abs(part.value) for part in step.parts)
    ]
    pairs += [(step.cost, (step, part)) for step in steps for part in step.parts[:4]]
    for template in dict.fromkeys(step.template for step in steps):
        alike = combinations([step for step in steps if step.template == template], 2)
        pairs += [((a.cost + b.cost) / 2, (a, b)) for a, b in alike if _are_parallel(a, b)]
    products = [step for step in steps if step.template == "{0} × {1}" and _is_one_record(step)]
    if len(worths := {step.fact.record: step for step in products}) > 1:  # a portfolio
        whole = total(*worths.values())
        pairs += [(products[0].cost, group) for group in [(whole,), *product(worths.values(), [whole])]]
    yield from sorted(pairs, key=itemgetter(0))


def _is_one_record(step: Operand) -> bool:
    return step.parts[0].fact.record is step.parts[1].fact.record


def _are_parallel(a: Operand, b: Operand) -> bool:
    if len(a.parts) != len(b.parts):
        return False
    facts = [(x.origin, y.origin) for x, y in zip(a.parts, b.parts, strict=True) if x.origin and y.origin]
    same = [(x.field is y.field, x.record is y.record) for x, y in facts]
    return len(same) == len(a.parts) and len(set(same)) == 1 and sum(same[0]) == 1
