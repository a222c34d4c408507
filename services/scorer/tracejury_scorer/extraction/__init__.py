"""From a trace of any framework to a Turn. Start at `reader`."""

from tracejury_scorer.extraction.exchange import NoTurn
from tracejury_scorer.extraction.reader import Reader

__all__ = ["NoTurn", "Reader"]
