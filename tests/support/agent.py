"""A stand-in agent on loopback, with a token server beside it.

In a test, use the `agent` fixture. Its script runs in a thread, so it may log a trace or sleep:

    agent.script = lambda request: chat("42") if "answer" in request.question else fault(500)
"""

import json
import threading
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any
from urllib.parse import parse_qsl

import pytest


@dataclass
class Request:
    number: int  # from 1
    path: str
    body: Any
    headers: dict  # with names in lower case

    @property
    def question(self):
        return self.body["messages"][-1]["content"]


@dataclass
class Response:
    body: Any  # text is sent as it is, anything else as JSON
    status: int = 200
    headers: dict = field(default_factory=dict)


def chat(text, headers=None, **fields):
    choices = [{"index": 0, "message": {"role": "assistant", "content": text}}]
    return Response({"object": "chat.completion", "choices": choices, **fields}, headers=headers or {})


def fault(status, message="The stand-in was told to fail.", **headers):
    return Response(
        {"error": {"message": message}}, status, {k.replace("_", "-"): v for k, v in headers.items()}
    )


def hang_up():
    return None


class StandInAgent:
    def __init__(self):
        self.script = lambda request: chat("42")
        self.grant = lambda request: Response({"access_token": f"token-{request.number}", "expires_in": 3600})
        self.requests, self.grants = [], []
        self.in_flight = self.peak_in_flight = 0
        self._lock = threading.Lock()
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), self._handler())
        self._server.handle_error = lambda *_: None  # a client that gave up
        self.origin = f"http://127.0.0.1:{self._server.server_port}"
        self.url, self.token_url = f"{self.origin}/v1", f"{self.origin}/token"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()

    def _answer(self, path, text, headers):
        if path == "/token":
            self.grants.append(Request(len(self.grants) + 1, path, dict(parse_qsl(text)), headers))
            return self.grant(self.grants[-1])
        with self._lock:
            self.requests.append(request := Request(len(self.requests) + 1, path, json.loads(text), headers))
            self.in_flight += 1
            self.peak_in_flight = max(self.peak_in_flight, self.in_flight)
        try:
            return self.script(request)
        finally:
            with self._lock:
                self.in_flight -= 1

    def _handler(self):
        answer = self._answer

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                text = self.rfile.read(int(self.headers["content-length"])).decode()
                response = answer(self.path, text, {k.lower(): v for k, v in self.headers.items()})
                if response is None:
                    return
                is_text = isinstance(response.body, str)
                content = (response.body if is_text else json.dumps(response.body)).encode()
                usual = {"content-type": "text/plain" if is_text else "application/json"}
                self.send_response(response.status)
                for name, value in {**usual, **response.headers, "content-length": len(content)}.items():
                    self.send_header(name, str(value))
                self.end_headers()
                self.wfile.write(content)

            def log_message(self, *_):
                pass

        return Handler


@pytest.fixture
def agent():
    with StandInAgent() as server:
        yield server
