"""From two runs' figures to promoted, rejected or inconclusive. No database is involved."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean

from tracejury.golden.pass_k import Trials
from tracejury.golden.targets import SPENDING, SUCCESS, VETOES, Target
from tracejury_reporter.experiments.measures import Measures
from tracejury_reporter.statistics import paired
from tracejury_reporter.statistics.power import Pair, size_for
from tracejury_reporter.statistics.regressions import LEVEL, corrected_p_values

PROMOTED, REJECTED, INCONCLUSIVE = "promoted", "rejected", "inconclusive"
NOTICEABLE = 0.05  # five points of a rate, or five percent of an amount


@dataclass(frozen=True)
class Figure:
    """One measure on both sides, over the cases that have it on both. Every case weighs the same."""

    cases: int
    a: float
    b: float
    delta: float  # B minus A
    interval: tuple[float, float] | None
    p_value: float
    is_rate: bool
    improved: int  # 1 if better beyond chance, -1 if worse, else 0; also 0 if it has no better side


@dataclass(frozen=True)
class BrokenCase:
    case_id: str
    measure: str  # success or safety_vetoes
    p_value: float  # corrected for the number of cases


@dataclass(frozen=True)
class Settling:
    """What would settle it four times in five."""

    measure: str
    effect: float  # the difference that it is sized for
    cases: int
    repeats: int | None  # instead of more cases; None if repeats alone would not do


@dataclass(frozen=True)
class Decision:
    word: str
    reasons: list[str]
    broken_cases: list[BrokenCase]
    to_settle: Settling | None = None


def pairs_of(a: Measures, b: Measures, measure: str) -> dict[str, Pair]:
    old, new = a.get(measure, {}), b.get(measure, {})
    return {case: (values, new[case]) for case, values in old.items() if case in new}


def figure_of(a: Measures, b: Measures, target: Target) -> Figure | None:
    means = [(fmean(old), fmean(new)) for old, new in pairs_of(a, b, target.measure).values()]
    if not means:
        return None
    test = paired.of_rates if target.is_rate else paired.of_amounts
    estimate = test([new - old for old, new in means])
    before, after = map(fmean, zip(*means, strict=True))
    return Figure(len(means), before, after, *estimate, target.is_rate, estimate.sign * target.better)


def decide(
    a: Measures, b: Measures, figures: Mapping[str, Figure], target: Target, margin: float
) -> Decision:
    """`figures` has the target and success, and the vetoes if they are known."""
    aim, quality, broken = figures[target.measure], figures[SUCCESS], _broken_cases(a, b)
    # A cost may buy a fall in success within the margin. Nothing else may buy one.
    watched = (target.measure, VETOES, *([] if target.is_cost else [SUCCESS]))
    guarded = dict.fromkeys(name for name in watched if name in figures)
    against = [f"{name} is worse beyond chance" for name in guarded if figures[name].improved < 0]
    against += [f"case {each.case_id} regressed beyond chance in {each.measure}" for each in broken]
    if against:
        return Decision(REJECTED, against, broken)
    if not aim.improved:
        return _unsettled(list(pairs_of(a, b, target.measure).values()), aim, target.measure)
    better, points = f"{target.measure} is better beyond chance", f"the margin of {100 * margin:g} points"
    if not target.is_cost:
        return Decision(PROMOTED, [better], [])
    if _holds(quality, margin):
        return Decision(PROMOTED, [better, f"success stays within {points}"], [])
    if (room := round(quality.delta + margin, 9)) <= 0:
        return Decision(INCONCLUSIVE, [f"{better}, but success fell by {points} or more"], [])
    size = size_for(list(pairs_of(a, b, SUCCESS).values()), room, bounded=True, changed=False)
    reason = f"{better}, but success may have fallen by more than {points}"
    return Decision(INCONCLUSIVE, [reason], [], Settling(SUCCESS, room, *size))


def without_regressions(decision: Decision, worse: Sequence[str], unknown: Sequence[str]) -> Decision:
    """The decision when no case may get worse, even by chance. `unknown` have a result in A and none in B."""
    if worse:
        others = decision.reasons if decision.word == REJECTED else []
        reason = f"no regression is allowed, and these cases got worse: {', '.join(worse)}"
        return Decision(REJECTED, [*others, reason], decision.broken_cases)
    if unknown and decision.word == PROMOTED:
        reason = f"no regression is allowed, and B has no result for: {', '.join(unknown)}"
        return Decision(INCONCLUSIVE, [*decision.reasons, reason], [])
    return decision


def balance(figures: Mapping[str, Figure], target: Target, margin: float) -> str:
    """Quality beside spending: dominant, trade-off, dominated, unclear, or unknown with no spending."""
    spent = [figures[name] for name in SPENDING if name in figures]
    if not spent:
        return "unknown"
    moves = {each.improved for each in spent if abs(each.delta) >= NOTICEABLE * each.a}
    moves |= {figures[name].improved for name in (SUCCESS, VETOES, target.measure) if name in figures}
    if -1 in moves:
        return "trade-off" if 1 in moves else "dominated"
    return "dominant" if 1 in moves and _holds(figures[SUCCESS], margin) else "unclear"


def _unsettled(pairs: list[Pair], aim: Figure, measure: str) -> Decision:
    effect = max(abs(aim.delta), NOTICEABLE * (1 if aim.is_rate else abs(aim.a) or 1))
    reason = f"the difference in {measure} may be chance"
    if (
        aim.interval
        and effect > abs(aim.delta)
        and size_for(pairs, effect, aim.is_rate).cases == len(pairs) + 1
    ):
        reason += (
            f", and one of {100 * NOTICEABLE:g}{' points' if aim.is_rate else '%'} would probably have shown"
        )
        effect = abs(aim.delta)
    size = Settling(measure, effect, *size_for(pairs, effect, aim.is_rate)) if effect else None
    return Decision(INCONCLUSIVE, [reason], [], size)


def _holds(quality: Figure, margin: float) -> bool:
    return quality.interval is not None and quality.interval[0] >= -margin


def _broken_cases(a: Measures, b: Measures) -> list[BrokenCase]:
    """Lost successes and new vetoes are one family of tests, with one chance of a false alarm."""
    tables = {
        (case, measure): (Trials(len(old), old.count(good)), Trials(len(new), new.count(good)))
        for measure, good in ((SUCCESS, 1), (VETOES, 0))
        for case, (old, new) in pairs_of(a, b, measure).items()
    }
    p_values = zip(tables, corrected_p_values(list(tables.values())), strict=True)
    return [BrokenCase(*key, p_value) for key, p_value in p_values if p_value < LEVEL]
