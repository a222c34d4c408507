"""What to try next, when the day that was asked for has no trace."""

from datetime import date

from tracejury.days import day_of, today
from tracejury.errors import TracejuryError
from tracejury.settings import Settings
from tracejury.tracking.store import open_store
from tracejury_cli.output import note


def point_to_newest_day(settings: Settings, experiment: str, empty: date) -> None:
    """Names the time zone too, because the usual cause is a day that ends at an hour nobody expects."""
    try:
        store = open_store(settings)
        newest = store.newest(store.experiment(experiment).id, 1)
    except TracejuryError:
        return  # the command has its result, and a hint must not fail it
    if not newest:
        note(f"{experiment} has no trace on any day: check that the agent logs to it, on this MLflow server.")
    elif (day := day_of(newest[0].started_ms, settings.zone)) != empty:
        word = "today" if day == today(settings.zone) else day
        note(f"The newest trace is of {day}, in the time zone {settings.timezone}: try `--date {word}`.")
