"""The demo: three weeks of a sample agent, in a home and on servers of their own."""

import shutil
import sys
from collections.abc import Callable
from contextlib import ExitStack
from importlib import import_module
from threading import Thread
from typing import TYPE_CHECKING

from tracejury.days import parse_day
from tracejury.settings import Settings
from tracejury_cli.demo.home import demo_home, own_mlflow
from tracejury_cli.output import note

if TYPE_CHECKING:
    from tracejury.service.runtime import Runtime

_SLOW = ("tracejury_cli.demo.weeks", "tracejury.tracking.client", "sklearn.feature_extraction.text")


def run_demo(user: Settings, serve: bool, command: Callable[[], object] | None = None) -> None:
    """Prints what was found or, if there is one, runs the command in the demo's home."""
    last = parse_day("yesterday", user.zone)
    program = "tracejury" if shutil.which("tracejury") else sys.argv[0]

    def fill(settings: Settings) -> None:
        note("Running a sample agent for three weeks and scoring its answers. This takes about a minute.")
        imports = Thread(target=lambda: list(map(import_module, _SLOW)), daemon=True)  # while MLflow starts
        imports.start()
        servers.enter_context(own_mlflow(settings))
        imports.join()
        from tracejury_cli.demo.weeks import play
        from tracejury_cli.wiring import with_runtime

        with_runtime(settings, lambda runtime: play(runtime, last))

    with ExitStack() as servers, demo_home(user, last, fill) as settings:
        servers.enter_context(own_mlflow(settings))
        if command:
            command()
            return
        from tracejury_cli.demo.findings import findings
        from tracejury_cli.views.demo import show_findings, show_next_steps
        from tracejury_cli.wiring import with_runtime

        found = findings(settings, last)
        show_findings(found, settings.language)
        show_next_steps(found, program, settings.home, serve)
        if serve:
            with_runtime(settings, _stay_up)


async def _stay_up(runtime: "Runtime") -> None:
    from tracejury.service.serving import listen, stop_signal
    from tracejury.threads import in_thread
    from tracejury_cli.services import serving_on, show_entry_link

    experiment = await in_thread(runtime.store.experiment, runtime.settings.require_experiment())
    listeners = {name: listen("127.0.0.1", 0) for name in ("scorer", "feedback", "reporter")}
    async with serving_on(runtime, listeners):
        print(f"\nMLflow: {experiment.traces_link()}")
        show_entry_link(runtime.settings, listeners["reporter"])
        note("Ctrl-C stops the servers.")
        await stop_signal()
