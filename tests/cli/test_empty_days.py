from datetime import date
from zoneinfo import ZoneInfo

import pytest
from typer.testing import CliRunner

from tests.support.servers import free_port
from tests.support.traces import log_turn
from tracejury.days import bounds_ms
from tracejury.settings import load_settings
from tracejury_cli.empty_days import point_to_newest_day
from tracejury_cli.main import app

DAY = date(2025, 3, 4)
FIRST_MOMENT = bounds_ms(DAY, ZoneInfo("Asia/Seoul"))[0]


def told(experiment, *arguments):
    done = CliRunner().invoke(app, [*arguments, "--experiment", experiment.name], catch_exceptions=False)
    assert done.exit_code == 0, done.output
    return done.stderr


@pytest.mark.parametrize("command", ["run", "run --dry-run", "fetch", "report"])
def test_an_empty_yesterday_names_the_newest_day_and_the_zone(command, sqlite, nats, store, experiment):
    log_turn(store, experiment, FIRST_MOMENT)
    assert "in the time zone Asia/Seoul: try `--date 2025-03-04`" in told(experiment, *command.split())


def test_the_day_is_that_of_the_users_zone_and_one_with_traces_gets_no_hint(
    sqlite, store, experiment, monkeypatch
):
    dry_run = (experiment, "run", "--dry-run", "--date", str(DAY))
    assert "has no trace on any day" in told(*dry_run)
    log_turn(store, experiment, FIRST_MOMENT)
    log_turn(store, experiment, FIRST_MOMENT - 1)
    assert told(experiment, "run", "--dry-run", "--date", "2025-03-03") == ""
    monkeypatch.setenv("TRACEJURY_TIMEZONE", "America/Chicago")
    assert "America/Chicago: try `--date 2025-03-03`" in told(*dry_run)


def test_without_mlflow_there_is_no_hint_and_no_error(monkeypatch, capsys):
    monkeypatch.setenv("MLFLOW_TRACKING_URI", f"http://127.0.0.1:{free_port()}")
    point_to_newest_day(load_settings(), "shop", DAY)
    assert capsys.readouterr().err == ""
