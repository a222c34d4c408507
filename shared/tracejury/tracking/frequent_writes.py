"""Adds assessments and tags through MLflow's REST API. They are nine in ten of a scorer's requests.

MLflow's client takes three times the CPU for each: it looks for a Databricks notebook, proxies and a .netrc
again, and goes through protobuf both ways.
"""

import time
from datetime import UTC, datetime
from typing import Any
from urllib.parse import quote

import requests
from requests.adapters import HTTPAdapter

from tracejury.db.tables.base import storable
from tracejury.tracking.mlflow_internals import request_options, verify_rest_response
from tracejury.tracking.trace import Assessment


class FrequentWrites:
    """Credentials, headers and TLS settings are the client's own, and are read again every second."""

    def __init__(self, store: Any) -> None:
        self._store, self._host = store, str(store.get_host_creds().host).rstrip("/")
        self._session = session = requests.Session()
        found = session.merge_environment_settings(self._host, {}, None, None, None)
        session.proxies, self._authorities = found["proxies"], found["verify"]
        session.auth, session.trust_env = requests.utils.get_netrc_auth(self._host), False
        self._options: dict[str, Any] = {}
        self._options_until = 0.0
        # A write is sent again only if no connection was made.
        session.mount(self._host, HTTPAdapter(pool_maxsize=64, max_retries=1))

    def add_assessment(self, trace_id: str, assessment: Assessment) -> None:
        path = f"/api/3.0/mlflow/traces/{quote(trace_id)}/assessments"
        self._send("POST", path, _body(trace_id, assessment))

    def set_trace_tag(self, trace_id: str, key: str, value: str) -> None:
        self._send("PATCH", f"/api/2.0/mlflow/traces/{quote(trace_id)}/tags", {"key": key, "value": value})

    def _send(self, method: str, path: str, body: dict[str, Any]) -> None:
        if time.monotonic() > self._options_until:
            options = request_options(self._store, path)
            self._options = options | {"verify": self._authorities} if options["verify"] is True else options
            self._options_until = time.monotonic() + 1
        reply = self._session.request(method, self._host + path, json=body, **self._options)
        verify_rest_response(reply, path).json()  # a gateway's sign-in page comes with a 200 too


def _body(trace_id: str, assessment: Assessment) -> dict[str, Any]:
    when = (
        datetime.fromtimestamp(assessment.updated_ms / 1000, UTC)
        if assessment.updated_ms
        else datetime.now(UTC)
    )
    made = when.isoformat(timespec="milliseconds")
    fields = {
        "assessment_id": assessment.id or None,
        "assessment_name": assessment.name,
        "trace_id": trace_id,
        "source": {"source_type": assessment.source_type, "source_id": storable(assessment.source_id)[:250]},
        "create_time": made,
        "last_update_time": made,
        "feedback": {"value": assessment.value},
        "rationale": assessment.rationale and storable(assessment.rationale),
        "metadata": assessment.metadata,
        "overrides": assessment.overrides,
        "valid": True,
    }
    return {"assessment": {name: value for name, value in fields.items() if value is not None}}
