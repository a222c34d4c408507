"""Each scorer's rate against the previous seven days, and what the day's answers took."""

from collections import defaultdict
from datetime import date, timedelta
from math import ceil

import sqlalchemy as sa

from tracejury.record.accounting import production_on
from tracejury.record.tallies import Tally, tally
from tracejury.tables.scoring import traces, verdicts
from tracejury.verdict import Kind, Status
from tracejury_reporter.digest.answers import production_between
from tracejury_reporter.digest.model import ScorerRate, Usage

FALSE_ALARMS = 0.05  # the most that a day with no real change calls out any drop at all


def scorer_rates(connection: sa.Connection, experiment_id: str, day: date) -> dict[str, ScorerRate]:
    that_day = production_on(experiment_id, day)
    week = production_between(experiment_id, day - timedelta(days=7), day - timedelta(days=1))
    tallies = [each for each in tally(connection, that_day) if each.kind != Kind.MEASUREMENT]
    before = {each.scorer: each for each in tally(connection, week)}
    new, old = by_version(connection, that_day), by_version(connection, week)
    p_values = {
        each.scorer: p_value
        for each in tallies
        if (p_value := _chance_of_drop(each, new[each.scorer], old[each.scorer])) is not None
    }
    dropped = _beyond_chance(p_values)
    return {
        each.scorer: ScorerRate(
            day=each,
            before=before.get(each.scorer),
            changed=len({*new[each.scorer], *old[each.scorer]}) > 1,
            p_value=p_values.get(each.scorer),
            dropped=each.scorer in dropped,
        )
        for each in tallies
    }


def by_version(
    connection: sa.Connection, which: sa.ColumnElement[bool]
) -> dict[str, dict[str, tuple[int, int]]]:
    """Passed and failed, by scorer and version."""
    passed, failed = (verdicts.c.status == each for each in (Status.PASSED, Status.FAILED))
    groups = (verdicts.c.scorer, verdicts.c.version)
    counts = sa.select(*groups, sa.func.count().filter(passed), sa.func.count().filter(failed))
    found: dict[str, dict[str, tuple[int, int]]] = defaultdict(dict)
    for scorer, version, passes, failures in connection.execute(
        counts.join(traces).where(which, passed | failed).group_by(*groups).order_by(*groups)
    ):
        found[scorer][version] = (passes, failures)
    return found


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
    if passed / (passed + failed) >= earlier[0] / sum(earlier):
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


def usage(connection: sa.Connection, experiment_id: str, day: date) -> Usage:
    def values(measurement: str) -> list[float]:
        known = sa.select(verdicts.c.value).join(traces).where(verdicts.c.value.is_not(None))
        return sorted(
            connection.scalars(
                known.where(production_on(experiment_id, day), verdicts.c.scorer == measurement)
            )
        )

    latencies, tokens, costs = values("latency_ms"), values("total_tokens"), values("cost_usd")
    # By nearest rank, so that each is a time that some answer really took.
    p50, p95 = (latencies[ceil(len(latencies) * n / 100) - 1] if latencies else None for n in (50, 95))
    return Usage(
        latency_p50_ms=p50,
        latency_p95_ms=p95,
        tokens=round(sum(tokens)) if tokens else None,
        tokens_known=len(tokens),
        cost_usd=sum(costs) if costs else None,
        cost_known=len(costs),
    )
