"""The demo: a day of the sample agent, on servers and in a home that vanish afterwards."""

import os
import tempfile
from datetime import date
from pathlib import Path

from tracejury.days import bounds_ms, parse_day
from tracejury.service import Runtime
from tracejury.serving import listen, serve
from tracejury.settings import Settings
from tracejury.settings.judge import JudgeSettings
from tracejury.store.trace import Experiment
from tracejury.threads import in_thread
from tracejury_cli.local.private_mlflow import private_mlflow
from tracejury_cli.output import note
from tracejury_cli.sample import Exchange, a_day
from tracejury_cli.scoring_days import DayOrder, score_days
from tracejury_cli.services import SERVICES
from tracejury_cli.views.runs import show_runs
from tracejury_cli.wiring import with_runtime

EXPERIMENT = "sample-stock-assistant"
# Only these are taken from the user: the demo must never reach their database, MLflow or Slack.
_KEPT = ("language", "timezone", "log_level", "judge_parallel", *JudgeSettings.model_fields)


def run_demo(user_settings: Settings, keep_up: bool) -> bool:
    """False when something was left failed or pending."""
    with tempfile.TemporaryDirectory(prefix="tracejury-demo-") as folder:
        kept = {name: getattr(user_settings, name) for name in _KEPT}
        settings = Settings.model_construct(home=Path(folder), experiment=EXPERIMENT, **kept)
        for name in [
            name for name in os.environ if name.startswith(("MLFLOW_TRACKING_", "MLFLOW_WORKSPACE"))
        ]:
            del os.environ[name]
        note("Starting a private MLflow and NATS.")
        with private_mlflow(settings.home / "mlflow") as url:
            os.environ["MLFLOW_TRACKING_URI"] = url
            return with_runtime(settings, lambda runtime: _play(runtime, keep_up))


async def _play(runtime: Runtime, keep_up: bool) -> bool:
    day = parse_day("yesterday", runtime.settings.zone)
    experiment = await in_thread(runtime.store.experiment, EXPERIMENT, create=True)
    exchanges = await in_thread(_record_day, runtime, experiment, day)
    note(f"The sample agent answered {len(exchanges)} questions, in Korean and English. Scoring them.\n")
    summaries = await score_days(runtime, DayOrder(day))
    show_runs(summaries, as_json=False)
    if keep_up:
        services = [(entry.wire(runtime), listen("127.0.0.1", 0)) for entry in SERVICES.values()]
        await serve(
            runtime, services, lambda: note(f"\nMLflow: {runtime.store.ui_url}\nCtrl-C ends the demo.")
        )
    else:
        note("\nThe servers have stopped. `tracejury demo --serve` keeps them up, so that the links open.")
    return summaries[0].is_clean


def _record_day(runtime: Runtime, experiment: Experiment, day: date) -> dict[str, Exchange]:
    """By trace id."""
    from tracejury.store.recording import Recording, record_turns, trace_id_for

    opening_ms = bounds_ms(day, runtime.settings.zone)[0] + 9 * 3_600_000
    exchanges = {trace_id_for("demo", number): exchange for number, exchange in enumerate(a_day())}
    recordings = [
        Recording(trace_id, exchange.turn, opening_ms + number * 420_000, {})
        for number, (trace_id, exchange) in enumerate(exchanges.items())
    ]
    record_turns(runtime.store, experiment.id, recordings)
    return exchanges
