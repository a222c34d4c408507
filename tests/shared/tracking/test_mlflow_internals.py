import inspect
import re
from pathlib import Path

import pytest
from mlflow.store.tracking.databricks_rest_store import DatabricksTracingRestStore

from tracejury import tracking
from tracejury.tracking import mlflow_internals
from tracejury.tracking.mlflow_internals import TracingClient

CALLS = {
    "get_trace_info": ["trace_id"],
    "get_trace": ["trace_id"],
    "log_assessment": ["trace_id", "assessment"],
    "update_assessment": ["trace_id", "assessment_id", "assessment"],
    "delete_assessment": ["trace_id", "assessment_id"],
    "log_spans": ["location", "spans"],
    "start_trace": ["trace_info"],
    "delete_traces": ["experiment_id"],
    "_upload_trace_data": ["trace_info", "trace_data"],
}


@pytest.mark.parametrize(("name", "first"), CALLS.items())
def test_the_tracing_client_takes_what_we_pass(name, first):
    assert list(inspect.signature(getattr(TracingClient, name)).parameters)[1 : len(first) + 1] == first


def test_a_workspace_is_reached_with_our_credentials_and_our_warehouse(monkeypatch, tmp_path):
    monkeypatch.setenv("DATABRICKS_CONFIG_FILE", str(tmp_path / "none"))
    credentials = object
    client, tracing = mlflow_internals.workspace_clients("databricks://p", credentials, "ours")
    assert "_resolve_sql_warehouse_id" in vars(DatabricksTracingRestStore)
    assert tracing.store._append_sql_warehouse_id_param("/traces") == "/traces?sql_warehouse_id=ours"
    assert client._tracking_client.store is tracing.store
    assert tracing.store.get_host_creds is credentials
    assert TracingClient("databricks://p").store.get_host_creds is not credentials  # the host program's


def test_no_other_file_reaches_past_the_public_api():
    inside = re.compile(r"from mlflow\.(?!entities |exceptions )|(client|tracing)\._")
    files = Path(tracking.__file__).parent.rglob("*.py")
    assert [each.name for each in files if inside.search(each.read_text())] == ["mlflow_internals.py"]
