"""The variables by which MLflow and litellm are set up, which hold for a whole process.

Only tracejury's own processes set them. A program that imports the library keeps its own.
"""

import os

# With these, nothing contacts a host that the user did not configure.
OFFLINE = {
    "MLFLOW_DISABLE_TELEMETRY": "true",
    "MLFLOW_MODEL_CATALOG_URI": "",
    "LITELLM_LOCAL_MODEL_COST_MAP": "True",
    "LITELLM_OFFLINE_MODE": "true",
    "LITELLM_MODE": "PRODUCTION",  # otherwise litellm loads any .env file that it finds
}
_DEFAULTS = {
    **OFFLINE,
    # MLflow's defaults block for four minutes when the server is down; the work table retries instead.
    "MLFLOW_HTTP_REQUEST_MAX_RETRIES": "1",
    "MLFLOW_HTTP_REQUEST_BACKOFF_FACTOR": "0",
    "MLFLOW_HTTP_REQUEST_TIMEOUT": "30",
    "MLFLOW_DATABRICKS_ENDPOINT_HTTP_RETRY_TIMEOUT": "20",  # for a workspace's span files
    "MLFLOW_HTTP_POOL_MAXSIZE": "64",
    # Standard output belongs to the command's result.
    "MLFLOW_SUPPRESS_PRINTING_URL_TO_STDOUT": "true",
    "MLFLOW_CONFIGURE_LOGGING": "false",
    "MLFLOW_ENABLE_ARTIFACTS_PROGRESS_BAR": "false",
}


def set_process_defaults() -> None:
    """Sets each variable that the user has not. Call it before MLflow or litellm is imported."""
    for name, value in _DEFAULTS.items():
        os.environ.setdefault(name, value)
