"""Each scorer's rate against the previous seven days, and what the day's answers took."""

from tracejury.tally import Tally
from tracejury.verdict import Kind
from tracejury_reporter.digest.model import ScorerRate, Usage
from tracejury_reporter.trends.figures import DayFigures, tally_over, versions_over

FALSE_ALARMS = 0.05  # the most that a day with no real change calls out any drop at all


def scorer_rates(day: DayFigures, week: list[DayFigures]) -> dict[str, ScorerRate]:
    tallies = {name: each for name, each in day.tallies.items() if each.kind != Kind.MEASUREMENT}
    p_values = {
        name: _chance_of_drop(each, versions_over([day], name), versions_over(week, name))
        for name, each in tallies.items()
        if (before := tally_over(week, name)) and not before.is_one_sided
    }
    dropped = _beyond_chance({name: each for name, each in p_values.items() if each is not None})
    return {
        name: ScorerRate(
            day=each,
            before=tally_over(week, name),
            changed=len(versions_over([day, *week], name)) > 1,
            p_value=p_values.get(name),
            dropped=name in dropped,
        )
        for name, each in tallies.items()
    }


def _chance_of_drop(
    day: Tally, new: dict[str, tuple[int, int]], old: dict[str, tuple[int, int]]
) -> float | None:
    """Fisher's exact test, one-sided, within one version: a stricter rubric is not a worse agent."""
    shared = [version for version in new if version in old]
    if not shared or day.rate is None:
        return None
    version = max(shared, key=lambda each: sum(new[each]))
    (passed, failed), earlier = new[version], old[version]
    if day.kind == Kind.JUDGE:
        # Code can fail these without the judge but never pass them, so an outage would look like a drop.
        passed += day.errored + day.absent
    if passed * earlier[1] >= earlier[0] * failed:  # the odds of passing have not fallen
        return 1.0
    from scipy.stats import fisher_exact  # takes a second to import

    return float(fisher_exact([(passed, failed), earlier], alternative="less").pvalue)


def _beyond_chance(p_values: dict[str, float]) -> set[str]:
    """Holm (1979): the more scorers are watched, the more each must show."""
    called: set[str] = set()
    for scorer in sorted(p_values, key=p_values.__getitem__):
        if p_values[scorer] > FALSE_ALARMS / (len(p_values) - len(called)):
            break
        called.add(scorer)
    return called


def usage(day: DayFigures) -> Usage:
    latency = day.spreads.get("latency_ms")
    tokens, costs = (
        day.tallies.get(name, Tally(name, Kind.MEASUREMENT)) for name in ("total_tokens", "cost_usd")
    )
    return Usage(
        latency_p50_ms=latency.p50 if latency else None,
        latency_p95_ms=latency.p95 if latency else None,
        tokens=round(tokens.total) if tokens.measured else None,
        tokens_known=tokens.measured,
        cost_usd=costs.total if costs.measured else None,
        cost_known=costs.measured,
    )
