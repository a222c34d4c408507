"""Every table, by subject. Importing this package puts them all in `metadata`."""

from tracejury.tables import attempts, digests, feedback, golden, judge, metrics, reviews, scoring
from tracejury.tables.base import metadata

__all__ = ["attempts", "digests", "feedback", "golden", "judge", "metadata", "metrics", "reviews", "scoring"]
