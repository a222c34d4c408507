"""Every table, by subject. Importing this package puts them all in `metadata`."""

from tracejury.tables import judge, scoring
from tracejury.tables.base import metadata

__all__ = ["judge", "metadata", "scoring"]
