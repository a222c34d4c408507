"""A stand-in Databricks workspace on loopback, speaking MLflow's own messages.

Experiments, runs and traces in the workspace's storage go on to a real MLflow server. Traces in Unity
Catalog are kept here. As Databricks does, it chooses assessment ids itself.
"""

import json
import re
import threading
import time
import uuid
from collections import defaultdict
from datetime import datetime
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, unquote, urlsplit

import httpx
from google.protobuf.json_format import MessageToDict
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

from tracejury.tracking.mlflow_internals import LOCATION_TAG, SPANS_TAG

TOKEN, WAREHOUSE, CREDENTIAL = "made-up-token", "0123abcd", "bedrock-judge"
_V4 = "/api/4.0/mlflow/traces"
_TRACE = rf"{_V4}/[^/]+/(\w+)"


class Refusal(Exception):
    pass


class Workspace:
    def __init__(self, mlflow_url):
        self._mlflow = httpx.Client(base_url=mlflow_url, timeout=60)
        self.requests = []  # method and path
        self.infos, self.spans, self.files = {}, defaultdict(list), {}
        self.linked = set()
        self.storage_is_locked = False
        self.warehouse_state = "RUNNING"
        self.copies = 1  # how often each assessment arrives, as behind a gateway that repeats requests
        self.fault = lambda method, path: None  # "refuse", or "drop reply"
        self.key_seconds, self.keys_given = 3600, 0
        workspace = self

        class Handler(BaseHTTPRequestHandler):
            def answer(self):
                body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
                status, reply = workspace._answer(self.command, self.path, body, self.headers)
                content = reply if isinstance(reply, bytes) else json.dumps(reply).encode()
                self.send_response(status)
                self.send_header("Content-Type", "application/json")
                self.send_header("Content-Length", str(len(content)))
                self.end_headers()
                self.wfile.write(content)

            do_GET = do_POST = do_PUT = do_PATCH = do_DELETE = answer  # noqa: N815 - http.server's names

            def log_message(self, *_):
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self._server.socket.listen(256)
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=[0.02], daemon=True).start()

    def close(self):
        self._server.shutdown()
        self._server.server_close()

    def new_experiment(self, in_catalog):
        name, location = f"/Shared/{uuid.uuid4().hex}", f"main.agents.t{uuid.uuid4().hex[:8]}"
        tags = {LOCATION_TAG: location, SPANS_TAG: f"{location}_otel_spans"} if in_catalog else {}
        made = {"name": name, "tags": [{"key": key, "value": value} for key, value in tags.items()]}
        self._mlflow.post("/api/2.0/mlflow/experiments/create", json=made).raise_for_status()
        return name

    def count(self, method, part):
        return sum(method == how and part in path for how, path in self.requests)

    def _answer(self, method, target, body, headers):
        path = urlsplit(target).path
        self.requests.append((method, path))
        fault = self.fault(method, path)
        public = path.startswith(("/.well-known/", "/files/"))
        if not public and headers.get("Authorization") != f"Bearer {TOKEN}":
            return 401, {"error_code": "UNAUTHENTICATED", "message": "Invalid access token."}
        try:
            reply = fault == "refuse" or self._route(method, target, path, body)
        except Refusal as refusal:
            return refusal.args[0], {"error_code": refusal.args[1], "message": refusal.args[2]}
        if fault:
            return 500, {"error_code": "INTERNAL_ERROR", "message": "spoilt"}
        return reply if isinstance(reply, tuple) else (200, reply)

    def _route(self, method, target, path, body):
        query = parse_qs(urlsplit(target).query)
        if path.startswith("/.well-known/"):
            return {}
        if path.startswith("/files/"):
            return self._file(method, path, body)
        if asked := re.search(r"/([^/]+)/credentials-for-data-", path):
            return {
                "credential_info": {"signed_uri": f"{self.url}/files/{asked[1]}", "type": "AWS_PRESIGNED_URL"}
            }
        if "/sql/warehouses/" in path:
            if WAREHOUSE not in path:
                raise Refusal(404, "RESOURCE_DOES_NOT_EXIST", "No such warehouse.")
            self.warehouse_state = "RUNNING" if path.endswith("/start") else self.warehouse_state
            return {"id": WAREHOUSE, "state": self.warehouse_state}
        if path.endswith("/temporary-service-credentials"):
            return self._keys(json.loads(body)["credential_name"])
        if path.endswith("/otel/v1/traces"):
            for span in ExportTraceServiceRequest.FromString(body).resource_spans[0].scope_spans[0].spans:
                self.spans[span.trace_id.hex()].append(MessageToDict(span))
            return {}
        if path.startswith(_V4):
            return self._in_catalog(method, path, query, json.loads(body or "{}"))
        return self._pass_on(method, target, path, query, body)

    def _file(self, method, path, body):
        if method == "PUT":
            if self.storage_is_locked:
                raise Refusal(403, "PERMISSION_DENIED", "Access denied.")
            self.files[path] = body
        return self.files[path]

    def _keys(self, name):
        if name != CREDENTIAL:
            raise Refusal(403, "PERMISSION_DENIED", f"User does not have ACCESS on Credential '{name}'.")
        self.keys_given += 1
        keys = {"access_key_id": f"TEMP{self.keys_given}", "secret_access_key": "s", "session_token": "t"}
        return {"aws_temp_credentials": keys, "expiration_time": int((time.time() + self.key_seconds) * 1000)}

    def _pass_on(self, method, target, path, query, body):
        if path.endswith("get-by-name") and not query["experiment_name"][0].startswith("/"):
            raise Refusal(400, "INVALID_PARAMETER_VALUE", "An experiment name must be an absolute path.")
        times = 1
        if method == "POST" and path.endswith("/assessments"):
            sent = json.loads(body)
            sent["assessment"].pop("assessment_id", None)
            body, times = json.dumps(sent), self.copies
        for _ in range(times):
            reply = self._mlflow.request(
                method, target, content=body, headers={"Content-Type": "application/json"}
            )
        spans_at = rb"dbfs:/databricks/mlflow-tracking/\1/\2/artifacts"
        return reply.status_code, re.sub(rb'[^"]*/(\d+)/traces/(tr-\w+)/artifacts', spans_at, reply.content)

    def _in_catalog(self, method, path, query, sent):
        if path.endswith("/search-long-running"):
            return {"done": True, "response": {"trace_infos": self._search(sent)}}
        if path.endswith("/batchGet"):
            ids = [each for each in query["trace_ids"] if each in self.infos]
            return {"traces": [{"trace_info": self.infos[each], "spans": self.spans[each]} for each in ids]}
        if path.endswith("/link-to-run/batchCreate"):
            self.linked.update(sent["trace_ids"])
            return {}
        trace_id, part, item = re.fullmatch(rf"{_TRACE}/(\w+)/?(.*)", path).groups()
        if (method, part) == ("POST", "info"):
            self.infos[trace_id] = {"tags": {}, "assessments": [], **sent}
            return self.infos[trace_id]
        if not (info := self.infos.get(trace_id)):
            raise Refusal(404, "NOT_FOUND", "No such trace.")
        if part == "info":
            return {"trace": {"trace_info": info}}
        if part == "tags":
            info["tags"].pop(unquote(item)) if item else info["tags"].update({sent["key"]: sent["value"]})
            return {}
        return self._assess(method, info["assessments"], item, sent)

    def _assess(self, method, assessments, assessment_id, sent):
        if method == "POST":
            assessments += [{**sent, "assessment_id": f"a-{uuid.uuid4().hex}"} for _ in range(self.copies)]
            return assessments[-1]
        if not (
            found := next((each for each in assessments if each["assessment_id"] == assessment_id), None)
        ):
            raise Refusal(404, "NOT_FOUND", "No such assessment.")
        found.update(sent) if method == "PATCH" else assessments.remove(found)
        return found

    def _search(self, sent):
        asked = {"experiment_id": sent["locations"][0]["mlflow_experiment"]["experiment_id"]}
        experiment = self._mlflow.get("/api/2.0/mlflow/experiments/get", params=asked).json()["experiment"]
        location = {each["key"]: each["value"] for each in experiment.get("tags", [])}.get(LOCATION_TAG)
        if location is None:
            raise Refusal(404, "ENDPOINT_NOT_FOUND", "Search with version 3.")
        if sent.get("sql_warehouse_id") != WAREHOUSE or self.warehouse_state != "RUNNING":
            raise Refusal(400, "INVALID_PARAMETER_VALUE", "Could not resolve a SQL warehouse ID.")
        # The only filter that is known to work there.
        period = re.fullmatch(r"(?:timestamp_ms >= (\d+) AND timestamp_ms < (\d+))?", sent.get("filter", ""))
        if not period:
            raise Refusal(400, "INVALID_PARAMETER_VALUE", "Unsupported filter.")
        here = [each for each in self.infos.values() if location.split(".")[2] in str(each["trace_location"])]
        found = [each for each in here if int(period[1] or 0) <= _ms(each) < int(period[2] or 2**62)]
        return sorted(found, key=_ms, reverse="DESC" in sent["order_by"][0])


def _ms(info):
    return round(datetime.fromisoformat(info["request_time"]).timestamp() * 1000)
