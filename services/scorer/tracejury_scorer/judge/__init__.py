"""The judge as the replicas share it: one set of limits and one memory of replies, in SQL."""

from tracejury.db.database import Database
from tracejury.judge import Judge
from tracejury.settings import Settings


def open_judge(settings: Settings, db: Database) -> Judge | None:
    """Opens the judge that these settings name, under the fleet's limits. None when they name no model."""
    return Judge.open(settings, db)
