"""The library that reads and scores an agent's turns. Importing it changes nothing in the program."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

__all__ = ["check", "load_verdicts"]
# Each name's module is imported on first use: pandas alone takes half a second.
_HOMES = {"check": "tracejury.checking", "load_verdicts": "tracejury.export"}

if TYPE_CHECKING:
    from tracejury.checking import check
    from tracejury.export import load_verdicts
else:

    def __getattr__(name: str) -> Any:
        if name not in _HOMES:
            raise AttributeError(f"module 'tracejury' has no attribute {name!r}")
        return getattr(import_module(_HOMES[name]), name)
