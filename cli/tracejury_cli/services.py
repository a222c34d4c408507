"""The always-on services, by name."""

import socket
from collections.abc import Mapping
from contextlib import AbstractAsyncContextManager

from tracejury.service.app import Service
from tracejury.service.runtime import Runtime
from tracejury.service.serving import listen, serving, stop_signal
from tracejury.settings import Settings
from tracejury_cli.wiring import with_runtime

# The ports of a scorer and a fetcher serve only probes, and several of each may share a machine.
USUAL_PORTS = {"fetcher": 0, "scorer": 0, "feedback": 8400, "reporter": 8401}


def serving_on(runtime: Runtime, listeners: Mapping[str, socket.socket]) -> AbstractAsyncContextManager[None]:
    """Runs the named services for the length of a block. A process imports only those that it runs."""

    def wire(name: str) -> Service:
        if name == "fetcher":
            from tracejury_fetcher.app import fetcher_service

            return fetcher_service(runtime)
        if name == "scorer":
            from tracejury_scorer.app import scorer_service

            return scorer_service(runtime)
        if name == "feedback":
            from tracejury_feedback.app import feedback_service

            return feedback_service(runtime)
        from tracejury_reporter.app import reporter_service

        reporter = reporter_service(runtime)
        if "feedback" not in listeners:  # its digests must not lack the thumbs that only MLflow has
            from tracejury_feedback.app import scan_regularly

            scan_regularly(reporter)
        return reporter

    return serving([(wire(name), listener) for name, listener in listeners.items()])


def serve_until_stopped(settings: Settings, ports: Mapping[str, int | None]) -> None:
    """A port of None is the service's usual one."""
    listeners = {
        name: listen(settings.host, USUAL_PORTS[name] if port is None else port)
        for name, port in ports.items()
    }

    async def main(runtime: Runtime) -> None:
        async with serving_on(runtime, listeners):
            if "reporter" in listeners and not settings.review_token:
                show_entry_link(settings, listeners["reporter"])
            await stop_signal()

    with_runtime(settings, main, always_on=True)


def show_entry_link(settings: Settings, listener: socket.socket) -> None:
    from tracejury_reporter.web.access import entry_link

    # Past the log, which would mask the token and may be shipped elsewhere.
    print(f"Review and trends: {entry_link(settings, listener.getsockname()[1])}", flush=True)
