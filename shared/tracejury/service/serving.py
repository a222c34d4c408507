"""Always-on services: their HTTP side, and running until a signal."""

import asyncio
import signal
import socket
import time
from collections.abc import AsyncIterator, Iterator, Sequence
from contextlib import AsyncExitStack, asynccontextmanager, contextmanager

import sqlalchemy as sa
import structlog
import uvicorn
from fastapi import FastAPI, Response
from fastapi.responses import JSONResponse, PlainTextResponse
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest

from tracejury.db.database import DatabaseError
from tracejury.errors import BadInput
from tracejury.service.app import Service

_LOST_SECONDS = 60

log = structlog.get_logger()


class _Server(uvicorn.Server):
    @contextmanager
    def capture_signals(self) -> Iterator[None]:
        yield  # `serving` stops all servers and consumers together


def with_probes(service: Service) -> FastAPI:
    app = service.api or FastAPI(openapi_url=None)

    @app.get("/healthz", include_in_schema=False)
    async def healthz() -> Response:
        lost = [each.name for each in service.consumers if time.monotonic() - each.seen_at > _LOST_SECONDS]
        if lost:
            return PlainTextResponse(f"NATS no longer has the consumer {', '.join(lost)}", 503)
        return PlainTextResponse("ok")

    @app.get("/readyz", include_in_schema=False)
    def readyz() -> Response:
        """A service with routes of its own can answer them while NATS is down."""
        try:
            with service.runtime.db.read() as connection:
                connection.execute(sa.select(1))
        except DatabaseError:
            return PlainTextResponse("the database is down", 503)
        if service.api is None and not service.bus.connected:
            return PlainTextResponse("NATS is down", 503)
        return PlainTextResponse("ok")

    @app.get("/metrics", include_in_schema=False)
    def metrics() -> Response:
        return Response(generate_latest(), media_type=CONTENT_TYPE_LATEST)

    @app.get("/asyncapi.json", include_in_schema=False)
    def events() -> Response:
        return JSONResponse(service.app.schema.to_specification().to_jsonable())

    return app


def listen(host: str, port: int) -> socket.socket:
    """Port 0 takes any free one."""
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server((host, port), family=family, backlog=1024)
    except (OSError, OverflowError) as error:
        raise BadInput(f"Cannot listen on {host} port {port} ({error}): choose another port.") from None
    # asyncio does this only for sockets of its own. Without it, a reply's body waits 40 ms behind its head.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


@asynccontextmanager
async def serving(services: Sequence[tuple[Service, socket.socket]]) -> AsyncIterator[None]:
    """On leaving, work in flight is finished or handed back."""
    servers, tasks = [], []
    async with AsyncExitStack() as stack:
        for service, listener in services:
            await stack.enter_async_context(service.running())
            app = with_probes(service)
            config = uvicorn.Config(app, log_config=None, access_log=False, timeout_graceful_shutdown=5)
            servers.append(_Server(config))
            tasks.append(asyncio.create_task(servers[-1].serve([listener])))
            log.info("Serving", service=service.name, port=listener.getsockname()[1])
        try:
            yield
        finally:
            for server in servers:
                server.should_exit = True
    await asyncio.gather(*tasks)


async def stop_signal() -> None:
    """Returns on SIGINT or SIGTERM."""
    stop = asyncio.Event()
    for each in (signal.SIGINT, signal.SIGTERM):
        asyncio.get_running_loop().add_signal_handler(each, stop.set)
    await stop.wait()
