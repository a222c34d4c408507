"""All that the stores take from outside MLflow's public API. A test fails when one of them moves."""

from collections.abc import Callable
from typing import Any

from mlflow import MlflowClient
from mlflow.store.tracking.databricks_rest_store import DatabricksTracingRestStore

# What mlflow.log_assessment and its kin call. They talk to the global server, and this to a given one.
from mlflow.tracing.client import TracingClient
from mlflow.tracing.utils import parse_trace_id_v4
from mlflow.utils.databricks_tracing_utils import parse_uc_location
from mlflow.utils.mlflow_tags import MLFLOW_EXPERIMENT_DATABRICKS_TRACE_DESTINATION_PATH as LOCATION_TAG
from mlflow.utils.mlflow_tags import MLFLOW_EXPERIMENT_DATABRICKS_TRACE_SPAN_STORAGE_TABLE as SPANS_TAG
from mlflow.utils.rest_utils import MlflowHostCreds

__all__ = [
    "LOCATION_TAG",
    "SPANS_TAG",
    "MlflowHostCreds",
    "TracingClient",
    "parse_trace_id_v4",
    "parse_uc_location",
]


def workspace_clients(uri: str, credentials: Callable[[], Any], warehouse: str | None) -> tuple[Any, Any]:
    """An MlflowClient and a TracingClient over a connection that no other client in the process shares.

    MLflow's shared one signs in anew for every request and sends it through the SDK, which repeats writes and
    ignores time-outs. It takes the warehouse only from the environment, and starts it in the default
    profile's workspace, whichever the URI names.
    """

    class Connection(DatabricksTracingRestStore):  # type: ignore[misc]
        def _resolve_sql_warehouse_id(self, explicit: str | None = None) -> str | None:
            return explicit or warehouse

    class Tracing(TracingClient):  # type: ignore[misc]
        store = Connection(credentials)

    client = MlflowClient(uri)
    client._tracking_client._store_override, client._tracing_client = Tracing.store, Tracing(uri)
    return client, client._tracing_client


def upload_spans(tracing: Any, info: Any, data: Any) -> None:
    """Writes a trace's spans to the file that its stored head names."""
    tracing._upload_trace_data(info, data)
