"""From a trace of any framework to a Turn. Start at `reader`."""

from tracejury.formats.exchange import NoTurn
from tracejury.formats.reader import Reader

__all__ = ["NoTurn", "Reader"]
