"""MLflow's client, without the memory and CPU that a scorer has no use for."""

import sys
from functools import cache

_UNUSED = ("numpy", "pandas", "pyarrow", "scipy")  # loaded if they can be, though tracing needs none


def import_mlflow_slim() -> None:
    """Saves about 90 MB. MLflow then acts as mlflow-skinny does, so not for where users' code runs."""
    hidden = [name for name in _UNUSED if name not in sys.modules]
    sys.modules.update(dict.fromkeys(hidden))  # type: ignore[arg-type]  # None makes an import fail
    try:
        from mlflow.tracking.request_header import databricks_request_header_provider as headers
    finally:
        for name in hidden:
            del sys.modules[name]
    # Asked at each request, this tries eleven imports that fail, which is half of the request's CPU.
    provider = headers.DatabricksRequestHeaderProvider
    provider.in_context = cache(provider.in_context)
