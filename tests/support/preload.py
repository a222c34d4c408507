"""Imports what takes a command seconds to import.

Tests fork their commands from a process that has run this, and `make install` runs it to compile the modules.
"""

import gc
from importlib import import_module

from tracejury.environment import set_process_defaults

SLOW = (
    "tracejury_cli.main",
    "tracejury_cli.wiring",
    "tracejury.tracking.client",
    "fastapi",
    "jinja2",
    "litellm",
    "openai.resources",
    "psycopg",
    "scipy.stats",
    "sklearn.feature_extraction.text",
    "uvicorn",
)

set_process_defaults()
gc.disable()
for name in SLOW:
    import_module(name)
gc.freeze()  # a fork's collector would otherwise touch, and so copy, all of this
gc.enable()
