"""The judge as the replicas share it: one set of limits and one memory of replies, in SQL."""

from tracejury.db.database import Database
from tracejury.judge import Judge
from tracejury.settings import Settings
from tracejury_scorer.judge.limiter import FleetLimiter
from tracejury_scorer.judge.state import LEASE
from tracejury_scorer.judge.store import LimitStore


def open_judge(settings: Settings, db: Database, lease: float = LEASE) -> Judge | None:
    """Opens the judge that these settings name, under the fleet's limits. None when they name no model."""
    if not settings.judge_model:
        return None
    settings = _with_lowest_limits(settings)
    return Judge(settings, lambda _, breaker: FleetLimiter(db, LimitStore(settings, lease), breaker))


def _with_lowest_limits(settings: Settings) -> Settings:
    """Takes the lowest of each limit among the experiments that name this judge, and one zone."""
    sharing = [each for each in settings.variations if each.judge_id == settings.judge_id]
    lowest = {
        name: min((limit for each in sharing if (limit := getattr(each, name)) is not None), default=None)
        for name in ("judge_max_in_flight", "judge_rpm", "judge_daily_usd")
    }
    zone = min(each.timezone for each in sharing if each.judge_daily_usd == lowest["judge_daily_usd"])
    return settings.model_copy(update={**lowest, "timezone": zone})
