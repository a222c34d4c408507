"""All that the stores take from outside MLflow's public API. A test fails when one of them moves."""

from collections.abc import Callable
from traceback import walk_tb
from typing import Any

from mlflow import MlflowClient, __version__
from mlflow.environment_variables import MLFLOW_ALLOW_HTTP_REDIRECTS, MLFLOW_HTTP_REQUEST_TIMEOUT
from mlflow.store.tracking.databricks_rest_store import DatabricksTracingRestStore
from mlflow.store.tracking.rest_store import RestStore

# What mlflow.log_assessment and its kin call. They talk to the global server, and this to a given one.
from mlflow.tracing.client import TracingClient
from mlflow.tracing.utils import parse_trace_id_v4
from mlflow.tracing.utils.otlp import MLFLOW_EXPERIMENT_ID_HEADER, OTLP_TRACES_PATH
from mlflow.tracing.utils.truncation import set_request_response_preview as add_previews
from mlflow.utils.databricks_tracing_utils import parse_uc_location
from mlflow.utils.mlflow_tags import MLFLOW_EXPERIMENT_DATABRICKS_TRACE_DESTINATION_PATH as LOCATION_TAG
from mlflow.utils.mlflow_tags import MLFLOW_EXPERIMENT_DATABRICKS_TRACE_SPAN_STORAGE_TABLE as SPANS_TAG
from mlflow.utils.rest_utils import (
    MlflowHostCreds,
    _resolve_http_request_headers_and_auth,
    http_request,
    http_request_safe,
    verify_rest_response,
)
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

__all__ = [
    "LOCATION_TAG",
    "SPANS_TAG",
    "MlflowHostCreds",
    "TracingClient",
    "add_previews",
    "parse_trace_id_v4",
    "parse_uc_location",
    "verify_rest_response",
]

_AT_ONCE = {"max_retries": 1, "backoff_factor": 0}  # whatever retries the user has set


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


def plain_server(tracing: Any) -> Any:
    """The client's store if it is an MLflow server, and no plugin signs its requests. Otherwise None."""
    if type(store := tracing.store) is not RestStore:
        return None
    credentials = store.get_host_creds()
    return None if credentials.auth or credentials.aws_sigv4 else store


def request_options(store: Any, path: str) -> dict[str, Any]:
    """How the client asks for this path. The headers hold a token or a password."""
    return {
        "headers": _resolve_http_request_headers_and_auth(store.get_host_creds(), path)[0],
        "timeout": MLFLOW_HTTP_REQUEST_TIMEOUT.get(),
        "redirect": MLFLOW_ALLOW_HTTP_REDIRECTS.get(),
    }


def upload_spans(tracing: Any, info: Any, data: Any) -> None:
    """Writes a trace's spans to the file that its stored head names."""
    tracing._upload_trace_data(info, data)


def http_status(error: BaseException) -> int | None:
    """Of the reply that made the client raise. Its errors leave that out if the reply was JSON."""
    frames = (
        frame for frame, _ in walk_tb(error.__traceback__) if frame.f_code is verify_rest_response.__code__
    )
    return next((frame.f_locals["response"].status_code for frame in frames), None)


def stated_version(tracing: Any) -> str:
    """What the server answers at /version. MLflow's client asks only once, even if that fails."""
    if not isinstance(store := tracing.store, RestStore):
        return str(__version__)  # the URI names a database, so this process is the server
    reply = http_request(store.get_host_creds(), "/version", "GET", timeout=3, **_AT_ONCE)
    return str(reply.text) if reply.ok else ""


def search_one_dataset(tracing: Any) -> None:
    """A read that only a SQL store answers. A file store's HTTP 500 would be retried for minutes."""
    if isinstance(store := tracing.store, RestStore):
        path, options = "/api/3.0/mlflow/datasets/search", _AT_ONCE | {"raise_on_status": False}
        http_request_safe(store.get_host_creds(), path, "POST", json={"max_results": 1}, **options)


def post_spans(tracing: Any, experiment_id: str, spans: list[Any], text_as_json: bool) -> None:
    """Sends spans over OTLP, without the attribute from which 3.7 to 3.12 would make an id in quotes."""
    if not isinstance(store := tracing.store, RestStore):
        tracing.log_spans(experiment_id, spans)
        return
    request = ExportTraceServiceRequest()
    sent = request.resource_spans.add().scope_spans.add().spans
    for span in spans:
        sent.append(span.to_otel_proto(serialize_strings=text_as_json))
        del sent[-1].attributes[[each.key for each in sent[-1].attributes].index("mlflow.traceRequestId")]
    headers = {"Content-Type": "application/x-protobuf", MLFLOW_EXPERIMENT_ID_HEADER: experiment_id}
    http_request_safe(
        store.get_host_creds(),
        OTLP_TRACES_PATH,
        "POST",
        data=request.SerializeToString(),
        extra_headers=headers,
    )


def stored_info(tracing: Any, trace_id: str) -> Any:
    """From the server. The client also answers for a Python agent's trace that is yet to be sent."""
    return tracing.store.get_trace_info(trace_id)


def partial_trace(tracing: Any, trace_id: str) -> Any:
    """A trace with the spans that have arrived. The client itself returns only whole ones."""
    return tracing.store.get_trace(trace_id, allow_partial=True)
