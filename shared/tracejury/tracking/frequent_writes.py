"""Adds assessments and tags through MLflow's REST API. They are nine in ten of a scorer's requests.

MLflow's client takes four times the CPU for each: it looks for a Databricks notebook, proxies, certificates
and a .netrc again, and goes through protobuf both ways.
"""

import io
import json
import time
from datetime import UTC, datetime
from typing import Any
from urllib.parse import quote

import requests
import urllib3
from requests.adapters import HTTPAdapter
from requests.utils import DEFAULT_CA_BUNDLE_PATH, prepend_scheme_if_needed, select_proxy, urldefragauth

from tracejury.db.tables.base import storable
from tracejury.tracking.mlflow_internals import request_options, verify_rest_response
from tracejury.tracking.trace import Assessment

# A write is sent again only if no connection was made, or to follow a redirect.
_RETRIES = urllib3.Retry(connect=1, read=False, other=0)


class FrequentWrites:
    """Signs in, and reaches the server, as the client does. Credentials are read again every second."""

    def __init__(self, store: Any) -> None:
        self._store, self._host = store, str(store.get_host_creds().host).rstrip("/")
        self._address, self._session = urldefragauth(self._host), requests.Session()
        self._options: dict[str, Any] = {}
        self._options_until = 0.0
        self._pools = self._connect()

    def add_assessment(self, trace_id: str, assessment: Assessment) -> None:
        path = f"/api/3.0/mlflow/traces/{quote(trace_id)}/assessments"
        self._send("POST", path, _body(trace_id, assessment))

    def set_trace_tag(self, trace_id: str, key: str, value: str) -> None:
        self._send("PATCH", f"/api/2.0/mlflow/traces/{quote(trace_id)}/tags", {"key": key, "value": value})

    def _connect(self) -> urllib3.PoolManager:
        """With the proxy and the certificates that `requests` would choose."""
        credentials, adapter = self._store.get_host_creds(), HTTPAdapter(pool_maxsize=64)
        found = self._session.merge_environment_settings(self._host, {}, None, credentials.verify, None)
        _, tls = adapter.build_connection_pool_key_attributes(
            requests.Request("POST", self._host).prepare(),
            DEFAULT_CA_BUNDLE_PATH if found["verify"] is True else found["verify"],
            credentials.client_cert_path,
        )
        pools = urllib3.PoolManager(maxsize=64, **tls)
        if proxy := select_proxy(self._host, found["proxies"]):
            pools = adapter.proxy_manager_for(prepend_scheme_if_needed(proxy, "http"), **tls)
        return pools

    def _current_options(self, path: str) -> dict[str, Any]:
        if time.monotonic() > self._options_until:
            options = request_options(self._store, path)
            sample = requests.Request("POST", self._host, options["headers"], json={})
            headers = dict(self._session.prepare_request(sample).headers)  # with a password from .netrc
            del headers["Content-Length"]
            self._options, self._options_until = options | {"headers": headers}, time.monotonic() + 1
        return self._options

    def _send(self, method: str, path: str, body: dict[str, Any]) -> None:
        options, data = self._current_options(path), json.dumps(body, allow_nan=False).encode()
        try:
            got = self._pools.urlopen(method, self._address + path, body=data, retries=_RETRIES, **options)
        except urllib3.exceptions.HTTPError as error:
            raise ConnectionError(error) from error
        reply = requests.Response()
        reply.status_code, reply.raw, reply.encoding = got.status, io.BytesIO(got.data), "utf-8"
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
