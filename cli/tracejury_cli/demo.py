"""The demo: a day of the sample agent, on servers and in a home that vanish afterwards."""

import os
import socket
import tempfile
from datetime import date
from pathlib import Path

import httpx

from tracejury.days import bounds_ms, parse_day
from tracejury.service.runtime import Runtime
from tracejury.service.serving import listen, stop_signal
from tracejury.settings import Settings
from tracejury.settings.judge import JudgeSettings
from tracejury.threads import in_thread
from tracejury.tracking.recording import Recording, record_turns, trace_id_for
from tracejury.tracking.trace import Experiment
from tracejury_cli import sample
from tracejury_cli.local.private_mlflow import private_mlflow
from tracejury_cli.output import note, progress_bar, say
from tracejury_cli.reporting import open_reports
from tracejury_cli.scoring_days import score_days
from tracejury_cli.services import serving_on, show_entry_link
from tracejury_cli.views.golden_run import show_golden
from tracejury_cli.views.reporting import show_digest
from tracejury_cli.views.summary import show_runs
from tracejury_cli.waiting import work_off
from tracejury_cli.wiring import with_runtime
from tracejury_fetcher.app import DayOrder
from tracejury_reporter.digest.outline import outline
from tracejury_runner.agents.function import Function
from tracejury_runner.app import run_golden
from tracejury_runner.plan import Plan
from tracejury_runner.sets.versions import import_file

EXPERIMENT = "sample-stock-assistant"
# Only these are taken from the user: the demo must never reach their database, MLflow or Slack.
_KEPT = ("language", "timezone", "log_level", "judge_parallel", *JudgeSettings.model_fields)


def run_demo(user_settings: Settings, keep_up: bool) -> bool:
    """Plays the demo. False when something was left failed or pending."""
    with tempfile.TemporaryDirectory(prefix="tracejury-demo-") as folder:
        kept = {name: getattr(user_settings, name) for name in _KEPT}
        settings = Settings.model_construct(
            home=Path(folder), experiment=EXPERIMENT, agent_trace_wait=0, **kept
        )
        for name in list(os.environ):
            if name.startswith(("MLFLOW_TRACKING_", "MLFLOW_WORKSPACE")):
                del os.environ[name]
        note("Starting a private MLflow and NATS.")
        with private_mlflow(settings.home / "mlflow") as url:
            os.environ["MLFLOW_TRACKING_URI"] = url
            return with_runtime(settings, lambda runtime: _play(runtime, keep_up))


async def _play(runtime: Runtime, keep_up: bool) -> bool:
    settings, day = runtime.settings, parse_day("yesterday", runtime.settings.zone)
    experiment = await in_thread(runtime.store.experiment, EXPERIMENT, create=True)
    exchanges = await in_thread(_record_day, runtime, experiment, day)
    api = listen("127.0.0.1", 0)
    async with serving_on(runtime, {"feedback": api}):
        thumbs = await _send_thumbs(settings, api, exchanges)
        _chapter(f"1. The sample agent answered {len(exchanges)} questions, and users gave {thumbs} thumbs")
        summaries = await score_days(runtime, DayOrder(day))
        show_runs(summaries, as_json=False)

        _chapter("2. A golden set of single questions and a conversation, asked twice")
        graded = await _run_golden_set(runtime)

        _chapter("3. The morning digest")
        report = await in_thread(open_reports(settings).of_day, day)
        show_digest(outline(report.digest, settings.language))
        if keep_up:
            await _stay_up(runtime)
        else:
            note("\nThe servers stop now. `tracejury demo --serve` keeps them up, with the review pages.")
    return summaries[0].is_clean and graded


def _chapter(title: str) -> None:
    say(f"\n== {title} ==\n", "bold cyan")


def _record_day(runtime: Runtime, experiment: Experiment, day: date) -> dict[str, sample.Exchange]:
    """Logs the sample day to MLflow, and returns its exchanges by trace id."""
    opening_ms = bounds_ms(day, runtime.settings.zone)[0] + 9 * 3_600_000
    exchanges = {trace_id_for("demo", number): exchange for number, exchange in enumerate(sample.a_day())}
    recordings = [
        Recording(trace_id, exchange.turn, opening_ms + number * 420_000, {})
        for number, (trace_id, exchange) in enumerate(exchanges.items())
    ]
    record_turns(runtime.store, experiment.id, recordings)
    return exchanges


async def _send_thumbs(settings: Settings, api: socket.socket, exchanges: dict[str, sample.Exchange]) -> int:
    thumbs = {trace_id: exchange.thumb for trace_id, exchange in exchanges.items() if exchange.thumb}
    url = f"http://127.0.0.1:{api.getsockname()[1]}/v1/feedback"
    headers = {"Authorization": f"Bearer {settings.secret('feedback_token')}"}
    async with httpx.AsyncClient(headers=headers, timeout=60, trust_env=False) as client:
        for number, (trace_id, thumb) in enumerate(thumbs.items(), 1):
            body = {"trace_id": trace_id, "user": f"user-{number}", **thumb._asdict()}
            (await client.post(url, json=body)).raise_for_status()
    return len(thumbs)


async def _run_golden_set(runtime: Runtime) -> bool:
    file = Path(sample.__file__).with_name("golden.csv")
    published, _ = await in_thread(import_file, runtime.settings, file, "stocks", None, None)
    plan, agent = Plan(published.version, repeats=2, trigger="periodic"), Function(sample.answer, "sample")
    outcome = await run_golden(runtime, plan, agent, work_off, note, progress_bar)
    show_golden(outcome)
    return outcome.is_clean


async def _stay_up(runtime: Runtime) -> None:
    listeners = {name: listen("127.0.0.1", 0) for name in ("scorer", "reporter")}
    async with serving_on(runtime, listeners):
        print(f"\nMLflow: {runtime.store.ui_url}")
        show_entry_link(runtime.settings, listeners["reporter"])
        note("Ctrl-C ends the demo and removes its data.")
        await stop_signal()
