"""Every table, by subject. Importing this package puts them all in `metadata`."""

from tracejury.db.tables import (  # noqa: F401
    alerts,
    attempts,
    audits,
    calibration,
    digests,
    feedback,
    golden,
    judge,
    ledger,
    metrics,
    privacy,
    problems,
    reviews,
    scoring,
    trends,
)
from tracejury.db.tables.base import metadata

__all__ = ["metadata"]
