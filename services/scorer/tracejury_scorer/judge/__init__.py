"""The judge as the replicas share it: one set of limits and one memory of replies, in SQL."""

from tracejury.db.database import Database
from tracejury.judge import Judge
from tracejury.judge.fleet_state import LEASE
from tracejury.judge.fleet_store import LimitStore, with_lowest_limits
from tracejury.settings import Settings
from tracejury_scorer.judge.limiter import FleetLimiter


def open_judge(settings: Settings, db: Database, lease: float = LEASE) -> Judge | None:
    """Opens the judge that these settings name, under the fleet's limits. None when they name no model."""
    if not settings.judge_model:
        return None
    settings = with_lowest_limits(settings)
    return Judge(settings, lambda _, breaker: FleetLimiter(db, LimitStore(settings, lease), breaker))
