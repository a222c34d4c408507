"""The always-on services, by name."""

import socket
from collections.abc import Callable, Mapping
from typing import NamedTuple

from tracejury.service.app import Service
from tracejury.service.runtime import Runtime
from tracejury.service.serving import listen, serving, stop_signal
from tracejury.settings import Settings
from tracejury_cli.wiring import with_runtime


class Entry(NamedTuple):
    wire: Callable[[Runtime], Service]
    port: int


def _scorer(runtime: Runtime) -> Service:
    from tracejury_scorer.app import scorer_service

    return scorer_service(runtime)


def _feedback(runtime: Runtime) -> Service:
    from tracejury_feedback.app import feedback_service

    return feedback_service(runtime)


def _reporter(runtime: Runtime) -> Service:
    from tracejury_reporter.app import reporter_service

    return reporter_service(runtime)


# A scorer's port serves only probes, and several scorers may share a machine.
SERVICES = {
    "scorer": Entry(_scorer, 0),
    "feedback": Entry(_feedback, 8400),
    "reporter": Entry(_reporter, 8401),
}


def serve_until_stopped(settings: Settings, ports: Mapping[str, int | None]) -> None:
    """A port of None is the service's usual one."""
    listeners = {
        name: listen(settings.host, SERVICES[name].port if port is None else port)
        for name, port in ports.items()
    }

    async def main(runtime: Runtime) -> None:
        wired = [(SERVICES[name].wire(runtime), listener) for name, listener in listeners.items()]
        async with serving(wired):
            if "reporter" in listeners and not settings.review_token:
                show_entry_link(settings, listeners["reporter"])
            await stop_signal()

    with_runtime(settings, main, always_on=True)


def show_entry_link(settings: Settings, listener: socket.socket) -> None:
    from tracejury_reporter.web.access import entry_link

    # Past the log, which would mask the token and may be shipped elsewhere.
    print(f"Review and trends: {entry_link(settings, listener.getsockname()[1])}", flush=True)
