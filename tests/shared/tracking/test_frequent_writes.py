"""Assessments go past MLflow's client, and must reach any server that it reaches, and no other."""

import json
import ssl
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from google.protobuf.json_format import ParseDict
from mlflow.protos.service_pb2 import CreateAssessment

from tests.support.servers import certificate
from tracejury.tracking.client import MlflowStore
from tracejury.tracking.store import MlflowUnavailable
from tracejury.tracking.trace import Assessment

SAID = Assessment(
    "a", "정확도", 0.5, "이유", "CODE", "c", {"k": "v"}, overrides="b", updated_ms=1_793_000_000_123
)


@contextmanager
def listening(tls=None, moved_to=None):
    """Gives its address, and the path, headers and body of each request."""
    seen = []

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            headers = {name: value for name, value in self.headers.items() if name != "Content-Length"}
            seen.append((self.path, headers, ParseDict(body, CreateAssessment())))
            self.send_response(307 if moved_to else 200)
            self.send_header("Location", f"{moved_to}{self.path}")
            self.end_headers()
            self.wfile.write(json.dumps(body).encode())

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        if tls:
            server.socket = tls.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield f"{'https' if tls else 'http'}://127.0.0.1:{server.server_port}", seen
        finally:
            server.shutdown()


def send(url, by_client=False):
    store = MlflowStore(url)
    store._is_checked = True
    if by_client:
        store._frequent = None
    store.add_assessment("tr-1", SAID)


@pytest.fixture
def tls(tmp_path, monkeypatch):
    """For a server whose certificate is server.crt."""
    monkeypatch.chdir(tmp_path)
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    context.load_cert_chain(certificate(tmp_path / "server.crt"), "server.key")
    return context


@pytest.mark.parametrize(
    ("address", "variables"),
    [
        ("{host}", {"MLFLOW_TRACKING_TOKEN": "a-token"}),
        ("{host}/prefix/", {"MLFLOW_TRACKING_USERNAME": "kim", "MLFLOW_TRACKING_PASSWORD": "secret"}),
        ("kim:s%40cret@{host}", {}),
        ("{host}", {"NETRC": "netrc"}),
        ("{host}", {"http_proxy": "http://{host}", "no_proxy": ""}),
        ("kim:secret@{host}", {"http_proxy": "http://lee:other@{host}", "no_proxy": ""}),
    ],
)
def test_an_assessment_is_sent_as_mlflows_own_client_would_send_it(address, variables, monkeypatch, tmp_path):
    (tmp_path / "netrc").write_text("machine 127.0.0.1 login kim password secret")
    monkeypatch.chdir(tmp_path)
    with listening() as (url, seen):
        host = url.removeprefix("http://")
        for name, value in variables.items():
            monkeypatch.setenv(name, value.format(host=host))
        for by_client in (False, True):
            send(f"http://{address.format(host=host)}", by_client)
    assert seen[0] == seen[1]
    assert "Authorization" in seen[0][1] or seen[0][0].startswith(url)


def test_a_redirect_is_followed_and_another_host_gets_no_token(monkeypatch):
    monkeypatch.setenv("MLFLOW_TRACKING_TOKEN", "a-token")
    with listening() as (new, arrived), listening(moved_to=new) as (old, asked):
        send(old)
    assert arrived[0][2] == asked[0][2]
    assert ("Authorization" in asked[0][1], "Authorization" in arrived[0][1]) == (True, False)


@pytest.mark.parametrize("variable", ["MLFLOW_TRACKING_SERVER_CERT_PATH", "REQUESTS_CA_BUNDLE"])
def test_a_server_is_written_to_only_once_its_certificate_is_trusted(variable, tls, monkeypatch):
    with listening(tls) as (url, seen):
        with pytest.raises(MlflowUnavailable):
            send(url)
        assert not seen
        monkeypatch.setenv(variable, "server.crt")
        send(url)
    assert len(seen) == 1


def test_a_server_that_asks_for_the_clients_certificate_gets_it(tls, tmp_path, monkeypatch):
    ours = certificate(tmp_path / "client.crt")
    (tmp_path / "client.pem").write_text(ours.read_text() + ours.with_suffix(".key").read_text())
    tls.load_verify_locations(ours)
    tls.verify_mode = ssl.CERT_REQUIRED
    monkeypatch.setenv("MLFLOW_TRACKING_SERVER_CERT_PATH", "server.crt")
    monkeypatch.setenv("MLFLOW_TRACKING_CLIENT_CERT_PATH", "client.pem")
    with listening(tls) as (url, seen):
        send(url)
    assert len(seen) == 1


def test_a_plugin_that_signs_requests_signs_these_too(monkeypatch):
    class Plugin:
        def get_name(self):
            return "ours"

        def get_auth(self):
            return lambda request: request.headers.update(Authorization="signed") or request

    monkeypatch.setattr("mlflow.tracking.request_auth.registry._request_auth_provider_registry", [Plugin()])
    monkeypatch.setenv("MLFLOW_TRACKING_AUTH", "ours")
    with listening() as (url, seen):
        send(url)
    assert seen[0][1]["Authorization"] == "signed"
