"""Imports MLflow without the data-science stack, which it loads if it can and which tracing never uses."""

import importlib
import sys

_UNUSED = ("numpy", "pandas", "pyarrow", "scipy")


def import_mlflow_slim() -> None:
    """Saves a scorer about 80 MB. MLflow then acts as mlflow-skinny does, so not where users' code runs."""
    hidden = [name for name in _UNUSED if name not in sys.modules]
    sys.modules.update(dict.fromkeys(hidden))  # type: ignore[arg-type]  # None makes an import fail
    try:
        importlib.import_module("mlflow")
    finally:
        for name in hidden:
            del sys.modules[name]
