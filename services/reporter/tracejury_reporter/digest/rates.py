"""Each scorer's rate against the previous seven days, and what the day's answers took."""

from tracejury.tally import Tally
from tracejury.verdict import Kind
from tracejury_reporter.changes.model import Changes, News
from tracejury_reporter.digest.model import ScorerRate, Usage
from tracejury_reporter.statistics.drops import chance_of_drop, ordinary
from tracejury_reporter.trends.drops import Of, comparable, of_scorer
from tracejury_reporter.trends.figures import DayFigures, tally_over, versions_over


def scorer_rates(day: DayFigures, earlier: list[DayFigures], changes: Changes) -> dict[str, ScorerRate]:
    week = earlier[-7:]
    dropped = {each.name for each in changes.found if (each.kind, each.of) == (News.DROP, Of.SCORER)}
    return {
        name: ScorerRate(
            day=each,
            before=tally_over(week, name),
            changed=len(versions_over([day, *week], name)) > 1,
            p_value=_p_value(day, earlier, name),
            dropped=name in dropped,
            of_conversations=name in day.of_conversations,
        )
        for name, each in day.tallies.items()
        if each.kind != Kind.MEASUREMENT
    }


def _p_value(day: DayFigures, earlier: list[DayFigures], scorer: str) -> float | None:
    compared = comparable(of_scorer(day, scorer), [of_scorer(each, scorer) for each in earlier])
    return chance_of_drop(compared[0], ordinary(compared[1])) if compared else None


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
