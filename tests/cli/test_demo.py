import json
import os
import re
import signal
from datetime import date
from pathlib import Path

import httpx
import psutil
import pytest

from tests.support.command import EXECUTABLE
from tests.support.servers import free_port, wait_for
from tracejury.errors import Unavailable
from tracejury.settings import load_settings
from tracejury_cli.demo.home import demo_home
from tracejury_cli.local.private_nats import find_nats_server

DAY, NEXT_DAY = date(2026, 3, 9), date(2026, 3, 10)


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """The demo's home. The user's own settings lead nowhere."""
    nowhere = f"127.0.0.1:{free_port()}"
    for program in (find_nats_server(), EXECUTABLE):
        monkeypatch.setenv("PATH", str(Path(program).parent), prepend=os.pathsep)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.setenv("MLFLOW_TRACKING_URI", f"http://{nowhere}")
    monkeypatch.setenv("TRACEJURY_DATABASE_URL", f"postgresql://{nowhere}/theirs")
    monkeypatch.setenv("TRACEJURY_SLACK_WEBHOOK_URL", f"http://{nowhere}/hook")
    monkeypatch.setenv("TRACEJURY_TIMEZONE", "America/New_York")
    monkeypatch.setenv("TRACEJURY_LOG_LEVEL", "warning")
    Path("tracejury.toml").write_text(f'judge_model = "openai/theirs"\njudge_api_base = "http://{nowhere}"')
    return tmp_path / "cache" / "tracejury" / "demo"


def test_the_demo_finds_its_four_stories_with_no_key_and_leaves_no_process(cli, spawn, home, tmp_path):
    demo = spawn("demo", "--serve")
    wait_for(lambda: "Ctrl-C" in demo.log.read_text() or demo.poll() is not None, 280, "the demo")
    printed = demo.log.read_text()
    for story in (
        r"A release brought a fault.*\n.*power of ten.*\n.*prompt_version = v2 .* 0.0% of the rest",
        r"A tool was down for a day.*\n.*get_quote.*HTTP 503",
        r"A fix held.*\n.*get_quote.*\n.*since it was resolved: 0 · golden cases: 2 passing",
        r"A fix did not hold.*\n.*phone number\n.*since it was resolved: [1-9].* golden cases: 2 failing",
    ):
        assert re.search(story, printed), printed
    screen = [line for line in printed.splitlines() if "http:" not in line and str(home) not in line]
    assert len(screen) <= 35
    assert max(map(len, screen)) <= 100

    report = json.loads(cli("demo", "report", "--by", "prompt_version", "--days", "5", "--json").stdout)
    assert report["by"]["v2"]["side_by_side"]
    assert report["by"]["v2"]["scorers"]["numeric_grounding"]["reading"] == "worse"
    assert report["scorers"]["numeric_grounding"]["dropped"]

    with httpx.Client(follow_redirects=True, trust_env=False, timeout=60) as browser:
        front = browser.get(re.search(r"Review and trends: (\S+)", printed)[1])
        assert "power of ten" in front.text
        trace_id = re.search(r"tr-[0-9a-f]{32}", browser.get(front.url.join("/problems/1")).text)[0]
        mlflow = re.search(r"MLflow: (http://[^/]+)", printed)[1]
        assert browser.get(f"{mlflow}/api/3.0/mlflow/traces/{trace_id}").is_success

    demo.send_signal(signal.SIGINT)
    assert demo.wait(60) == 0
    assert not [each for each in psutil.process_iter(["cwd"]) if str(home) in (each.info["cwd"] or "")]
    assert not (tmp_path / "home").exists()


def test_the_demo_takes_only_the_zone_and_language_from_the_users_settings(home):
    with demo_home(load_settings(language="ko"), DAY, lambda _: None) as settings:
        assert (settings.home, settings.timezone, settings.language) == (home, "America/New_York", "ko")
        assert not any([settings.database_url, settings.slack_webhook_url, settings.judge_model])
        assert "MLFLOW_TRACKING_URI" not in os.environ


def test_the_home_is_kept_for_the_day_and_made_anew_after_an_interruption_or_on_the_next(home):
    user, filled = load_settings(), []

    def fill(settings):
        filled.append({each.name for each in settings.home.iterdir()})
        (settings.home / "data").touch()
        if len(filled) == 1:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt), demo_home(user, DAY, fill):
        pass
    for day, times in ((DAY, 2), (DAY, 2), (NEXT_DAY, 3)):
        with demo_home(user, day, fill):
            assert filled == [{"tracejury.toml"}] * times


def test_a_home_that_is_in_use_is_not_made_anew(home):
    user = load_settings()
    with demo_home(user, DAY, lambda _: (home / "data").touch()):
        with pytest.raises(Unavailable, match="stop it first"), demo_home(user, NEXT_DAY, print):
            pass
        assert (home / "data").exists()


def test_a_misspelt_command_is_refused_before_anything_is_prepared(cli, home):
    assert "No such command" in cli("demo", "problms", code=2).stderr
    assert not home.exists()
