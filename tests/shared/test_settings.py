import stat
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from tracejury.errors import BadInput
from tracejury.settings import Settings, load_settings


def test_a_flag_beats_a_variable_which_beats_the_file(monkeypatch):
    Path("tracejury.toml").write_text('\ufeffexperiment = "file"\nlanguage = "KO"\nsweep_days = 9\n')
    monkeypatch.setenv("TRACEJURY_EXPERIMENT", "variable")
    monkeypatch.setenv("TRACEJURY_SWEEP_DAYS", "5")
    settings = load_settings(experiment="flag", sweep_days=None)
    assert (settings.experiment, settings.sweep_days, settings.language) == ("flag", 5, "ko")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('time_zone = "UTC"', "unknown key 'time_zone'. Did you mean 'timezone'"),
        ('[judge]\nmodel = "x"', "Did you mean 'judge_model'"),
        ('timezone = "Asia/Soul"', "not a time zone. Did you mean 'Asia/Seoul'"),
        ('timezone = "../etc"', "not a time zone"),
        ("fetch_parallel = 0", "fetch_parallel is wrong"),
        ("experiment = ", "tracejury.toml cannot be read"),
    ],
)
def test_a_mistake_in_the_file_is_named(content, message):
    Path("tracejury.toml").write_text(content)
    with pytest.raises(BadInput, match=message):
        load_settings()


def test_processes_that_start_together_generate_one_private_secret():
    settings = load_settings()
    with ThreadPoolExecutor(8) as pool:
        keys = set(pool.map(settings.secret, ["mask_key"] * 8))
    assert len(keys) == 1
    assert len(keys.pop()) >= 32
    assert stat.S_IMODE((settings.home / "mask_key").stat().st_mode) == 0o600


def test_a_fleet_must_be_given_its_secret():
    with pytest.raises(BadInput, match="TRACEJURY_MASK_KEY must be set"):
        load_settings(database_url="postgresql://127.0.0.1/x").secret("mask_key")


def test_a_home_that_exists_but_cannot_be_written_is_named():
    with pytest.raises(BadInput, match="a folder that you can write to"):
        Settings(home="/dev/fd").secret("mask_key")  # not even root can make a file there


@pytest.mark.parametrize(
    "url",
    ["http://me:s3cret@nats", "nats://me:s3cret@nats:port", "nats://", "nats://a,", "no url", "tls://["],
)
def test_a_malformed_nats_address_is_a_wrong_setting_and_is_not_quoted(url):
    with pytest.raises(BadInput, match="nats_url is wrong") as refusal:
        load_settings(nats_url=url)
    assert "s3cret" not in str(refusal.value)


@pytest.mark.parametrize("url", ["nats", "nats:4222", "nats://token@a:4222, tls://me:word@[::1]:4222"])
def test_nats_addresses_are_taken_in_the_forms_that_its_client_takes(url):
    assert load_settings(nats_url=url).nats_url.get_secret_value() == url


SECTIONS = """
judge_model = "openai/shared"
language = "ko"

[experiments."stocks.v2"]
judge_model = "openai/own"
timezone = "America/New_York"

[experiments.loans]
judge_model = ""
"""


def test_an_experiment_overrides_the_top_of_the_file_and_yields_to_variables_and_flags(monkeypatch):
    Path("tracejury.toml").write_text(SECTIONS)
    stocks = load_settings(experiment="stocks.v2")
    assert (stocks.judge_model, stocks.timezone, stocks.language) == ("openai/own", "America/New_York", "ko")
    assert [stocks.for_experiment(each).judge_model for each in ("loans", "other")] == [None, "openai/shared"]
    assert stocks.for_experiment("other").timezone == "Asia/Seoul"

    monkeypatch.setenv("TRACEJURY_TIMEZONE", "UTC")
    monkeypatch.setenv("TRACEJURY_EXPERIMENTS", '{"loans": {"timezone": "Asia/Tokyo", "language": "ko"}}')
    fleet = load_settings(language="en")
    loans = fleet.for_experiment("loans")
    assert (loans.timezone, loans.judge_model, loans.language) == ("Asia/Tokyo", None, "en")
    assert fleet.for_experiment("stocks.v2").timezone == "UTC"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('[experiments.a]\njudge_modle = "x"', "Experiment 'a' .* Did you mean 'judge_model'"),
        ('[experiments.a]\nhome = "x"', "sets home, which all share"),
        ('[experiments.a.v2]\nlanguage = "ko"', "Put a name with dots in quotes"),
        ('[experiments.a]\ntimezone = "Seoul"', "timezone of experiment 'a' is wrong"),
        ('experiments = ["a"]', "a table for each one"),
        ('experiment = "12"\n[experiments.a]', "give its name"),
    ],
)
def test_a_wrong_section_is_named(text, message):
    Path("tracejury.toml").write_text(text)
    with pytest.raises(BadInput, match=message):
        load_settings()


def test_the_general_judges_key_and_address_go_to_no_other_judge(monkeypatch):
    Path("tracejury.toml").write_text("""
        judge_model = "openai/a"
        judge_api_base = "http://inside"
        experiments.same.judge_model = "openai/b"
        experiments.provider.judge_model = "anthropic/c"
        experiments.address = {judge_api_base = "http://outside", judge_api_key = "its own"}
    """)
    monkeypatch.setenv("TRACEJURY_JUDGE_API_KEY", "general")
    judges = map(load_settings().for_experiment, ("same", "provider", "address"))
    assert [
        (each.judge_api_base, each.judge_api_key and each.judge_api_key.get_secret_value()) for each in judges
    ] == [
        ("http://inside", "general"),
        (None, None),
        ("http://outside", "its own"),
    ]


def test_a_scorer_takes_enough_traces_to_reach_the_judges_limit_unless_it_is_told_how_many():
    limits = (None, 1, 32, 500)
    assert [load_settings(judge_max_in_flight=each).judged_at_once for each in limits] == [3, 3, 32, 64]
    assert load_settings(judge_max_in_flight=32, judge_parallel=3).judged_at_once == 3
