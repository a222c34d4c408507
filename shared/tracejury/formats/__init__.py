"""From a trace of any framework to a Turn. Start at `reader`."""

from tracejury.formats.chat.answers import without_thinking
from tracejury.formats.reader import Reader
from tracejury.formats.skips import NoTurn

__all__ = ["NoTurn", "Reader", "without_thinking"]
