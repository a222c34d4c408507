"""A stand-in judge that speaks OpenAI's chat API on loopback.

In a test, use the `judge` fixture and set what it should do:

    judge.delay = 0.2
    judge.script = lambda request: no("off topic") if "weather" in request.text else yes()
    judge.script = lambda request: fault(429, retry_after=1) if request.number <= 3 else yes()

As a process: `python -m tests.support.judge --port 8099 --delay 0.2`. `GET /stats` gives its counts.
"""

import argparse
import asyncio
import json
import random
import threading
import time
from collections import Counter
from dataclasses import dataclass, field

import pytest
from aiohttp import web

MODEL = "openai/gpt-4o-mini"  # litellm knows its price and window
KEY = "stand-in-judge-key-0123456789"


@dataclass
class Request:
    number: int  # from 1
    at: float  # time.monotonic()
    body: dict
    headers: dict
    status: int | None = None  # what it was answered with

    @property
    def system(self):
        return self.body["messages"][0]["content"]

    @property
    def evidence(self):
        return json.loads(self.body["messages"][-1]["content"])

    @property
    def text(self):
        return "\n".join(str(message["content"]) for message in self.body["messages"])


@dataclass
class Response:
    content: str | None = None
    status: int = 200
    error: dict | None = None
    headers: dict = field(default_factory=dict)
    delay: float | None = None  # instead of the server's
    finish_reason: str = "stop"


def says(content, **options):
    return Response(content, **options)


def verdict(result, rationale, **options):
    return says(json.dumps({"rationale": rationale, "result": result}, ensure_ascii=False), **options)


def yes(rationale="It passes.", **options):
    return verdict("yes", rationale, **options)


def no(rationale="It fails.", **options):
    return verdict("no", rationale, **options)


def garbage():
    return says("Well, {that depends")


def silence():
    return yes(delay=3600)


def fault(status, message="The stand-in was told to fail.", *, code=None, retry_after=None):
    headers = {} if retry_after is None else {"Retry-After": str(retry_after)}
    error = {"message": message, "type": code or "error", "code": code}
    return Response(status=status, error=error, headers=headers, delay=0)


def too_long():
    return fault(400, "This model's maximum context length is 4096 tokens.", code="context_length_exceeded")


class StandInJudge:
    """Serves from a thread of its own. It can be stopped and started again on the same port."""

    def __init__(self, port=0, delay=0.0, record=True):
        self.port, self.delay, self.record = port, delay, record
        self.script = lambda request: yes()
        self.embed = lambda texts: [[1.0, len(each)] for each in texts]  # or a fault
        self.in_flight = 0
        self._loop = None
        self.reset()

    def reset(self):
        self.requests, self.embedded = [], []
        self.statuses = Counter()
        self.calls = self.prompt_tokens = self.peak_in_flight = 0

    @property
    def url(self):
        return f"http://127.0.0.1:{self.port}/v1"

    @property
    def environment(self):
        return {"TRACEJURY_JUDGE_MODEL": MODEL, "TRACEJURY_JUDGE_API_BASE": self.url, "OPENAI_API_KEY": KEY}

    def __enter__(self):
        return self.start()

    def __exit__(self, *_):
        self.stop()

    def start(self):
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)
        self._thread.start()
        asyncio.run_coroutine_threadsafe(self._listen(), self._loop).result()
        return self

    def stop(self):
        if self._loop:
            asyncio.run_coroutine_threadsafe(self._runner.cleanup(), self._loop).result()
            self._loop.call_soon_threadsafe(self._loop.stop)
            self._thread.join()
            self._loop.close()
            self._loop = None

    async def _listen(self):
        app = web.Application(client_max_size=2**28)
        app.router.add_get("/stats", self._stats)
        app.router.add_post("/{prefix:.*}chat/completions", self._complete)
        app.router.add_post("/{prefix:.*}embeddings", self._embed)
        # With handler_cancellation, a client that hangs up is no longer in flight.
        self._runner = web.AppRunner(app, access_log=None, handler_cancellation=True, shutdown_timeout=0.01)
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", self.port, backlog=1024).start()
        self.port = self._runner.addresses[0][1]

    async def _stats(self, _):
        names = ("calls", "prompt_tokens", "in_flight", "peak_in_flight", "statuses")
        return web.json_response({name: getattr(self, name) for name in names})

    async def _embed(self, http):
        texts = (await http.json())["input"]
        if isinstance(vectors := self.embed(texts), Response):
            return web.json_response({"error": vectors.error}, status=vectors.status)
        self.embedded += texts
        data = [{"index": at, "embedding": each} for at, each in enumerate(vectors)][::-1]  # in any order
        return web.json_response({"data": data, "usage": {"prompt_tokens": 10 * len(texts)}})

    async def _complete(self, http):
        body = await http.json()
        self.calls += 1
        request = Request(self.calls, time.monotonic(), body, dict(http.headers))
        if self.record:
            self.requests.append(request)
        response = self.script(request)
        self.in_flight += 1
        self.peak_in_flight = max(self.peak_in_flight, self.in_flight)
        try:
            await asyncio.sleep(self.delay if response.delay is None else response.delay)
        finally:
            self.in_flight -= 1
        request.status = response.status
        self.statuses[response.status] += 1
        if response.error:
            return web.json_response(
                {"error": response.error}, status=response.status, headers=response.headers
            )
        prompt_tokens = len(request.text.encode()) // 4  # rough, and cheap
        self.prompt_tokens += prompt_tokens
        message = {"role": "assistant", "content": response.content}
        return web.json_response(
            {
                "id": f"chatcmpl-{request.number}",
                "object": "chat.completion",
                "created": int(time.time()),
                "model": body.get("model"),
                "choices": [{"index": 0, "message": message, "finish_reason": response.finish_reason}],
                "usage": {
                    "prompt_tokens": prompt_tokens,
                    "completion_tokens": 20,
                    "total_tokens": prompt_tokens + 20,
                },
            }
        )


@pytest.fixture
def judge(monkeypatch):
    """A running stand-in that says yes, and the settings that point at it."""
    with StandInJudge() as server:
        for name, value in server.environment.items():
            monkeypatch.setenv(name, value)
        yield server


def unreliable(share, seed=0):
    """A script that answers this share of requests with 429, 500, garbage or silence."""
    dice = random.Random(seed)
    faults = [fault(429, retry_after=1), fault(500), garbage(), silence()]
    return lambda request: dice.choice(faults) if dice.random() < share else yes()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="A stand-in judge on loopback.")
    parser.add_argument("--port", type=int, default=0)
    parser.add_argument("--delay", type=float, default=0, help="seconds before each reply")
    parser.add_argument("--faults", type=float, default=0, help="share of requests that go wrong")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    server = StandInJudge(options.port, options.delay, record=False)
    server.script = unreliable(options.faults, options.seed)
    print(server.start().url, flush=True)
    threading.Event().wait()
