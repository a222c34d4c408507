"""A stand-in for a Slack webhook, on loopback. It refuses what Slack's documentation says Slack refuses.

slack.faults = [(500, "oops"), (429, "rate_limited")]   # the next answers, before it takes anything
slack.down = True                                       # 503 until further notice
slack.messages, slack.texts                             # what it took
"""

import json
import re
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

SECRET = "s3cretWebhookPathThatNoLogMayHold"
PATH = f"/services/T000/B000/{SECRET}"


def text_objects(value):
    if isinstance(value, dict) and value.get("type") in ("plain_text", "mrkdwn"):
        yield value
    elif isinstance(value, dict | list):
        for each in value.values() if isinstance(value, dict) else value:
            yield from text_objects(each)


def words(message, kind=None):
    """All text of the blocks, or only that of one kind, still escaped."""
    return "\n".join(each["text"] for each in text_objects(message["blocks"]) if kind in (None, each["type"]))


def breach(message):
    """The limit that a message breaks, if any."""

    def within(text, limit):
        return 1 <= len(text["text"].encode("utf-16-le")) // 2 <= limit

    blocks = message.get("blocks", [])
    if not (blocks or message.get("text")) or len(message.get("text", "")) >= 4000:
        return "invalid_payload"
    if len(json.dumps(blocks, ensure_ascii=False)) > 13_000:
        return "msg_blocks_too_long"
    fits = {
        "header": lambda block: block["text"]["type"] == "plain_text" and within(block["text"], 150),
        "section": lambda block: (
            within(block["text"], 3000)
            and len(fields := block.get("fields", [])) <= 10
            and all(within(each, 2000) for each in fields)
        ),
        "context": lambda block: (
            1 <= len(block["elements"]) <= 10 and all(within(each, 3000) for each in block["elements"])
        ),
        "divider": lambda block: True,
    }
    if len(blocks) > 50 or not all(each["type"] in fits and fits[each["type"]](each) for each in blocks):
        return "invalid_blocks"
    return None


class SlackServer:
    def __init__(self, port=0):
        self.messages, self.faults, self.requests, self.down = [], [], [], False
        self.interval = 1  # seconds between messages
        self._taken_at, self._lock = float("-inf"), threading.Lock()
        outer = self

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                body = self.rfile.read(int(self.headers["Content-Length"]))
                with outer._lock:
                    status, reply = outer._answer(self.path, body)
                    outer.requests.append((time.monotonic(), status))
                self.send_response(status)
                if status == 429:
                    self.send_header("Retry-After", str(max(1, outer.interval)))
                self.send_header("Content-Length", str(len(reply.encode())))
                self.end_headers()
                self.wfile.write(reply.encode())

            def log_message(self, *_):
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", port), Handler)
        self.url = f"http://127.0.0.1:{self._server.server_port}{PATH}"

    @property
    def texts(self):
        return [words(each) for each in self.messages]

    @property
    def mentions(self):
        """Whom the messages notified."""
        return [who for each in self.messages for who in re.findall(r"<[!@][^>]*>", words(each, "mrkdwn"))]

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()

    def _answer(self, path, body):
        if path != PATH:
            return 404, "no_service"
        if self.down:
            return 503, "service_unavailable"
        if self.faults:
            return self.faults.pop(0)
        if time.monotonic() - self._taken_at < self.interval:
            return 429, "rate_limited"
        try:
            message = json.loads(body)
            error = breach(message)
        except (ValueError, KeyError, TypeError):
            error = "invalid_payload"
        if error:
            return 400, error
        self.messages.append(message)
        self._taken_at = time.monotonic()
        return 200, "ok"


@pytest.fixture
def slack(monkeypatch):
    with SlackServer() as server:
        monkeypatch.setenv("TRACEJURY_SLACK_WEBHOOK_URL", server.url)
        yield server
