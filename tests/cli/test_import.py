import json
import uuid
from datetime import date
from zoneinfo import ZoneInfo

import pytest
from typer.testing import CliRunner

from tracejury.days import bounds_ms, parse_day
from tracejury.errors import BadInput
from tracejury.formats.transcripts import Gaps
from tracejury.tracking import importing
from tracejury_cli.main import app


def chat(name, *answers):
    messages = []
    for answer in answers:
        messages += [{"role": "user", "content": "가격?"}, {"role": "assistant", "content": answer}]
    return json.dumps({"id": name, "messages": messages})


@pytest.fixture
def name(store):
    return f"import-{uuid.uuid4().hex[:12]}"


@pytest.fixture
def load(name, tmp_path):
    def load(*lines, into=name, day="2026-10-26"):
        (tmp_path / "chats.jsonl").write_text("\n".join(lines))
        flags = ["--experiment", into, "--json", *(["--date", day] if day else [])]
        result = CliRunner().invoke(app, ["import", "chats.jsonl", *flags], catch_exceptions=False)
        return json.loads(result.stdout)

    return load


@pytest.fixture
def listed(store, name):
    def listed(day=date(2026, 10, 26), zone="Asia/Seoul"):
        infos = store.infos_between(store.experiment(name).id, *bounds_ms(day, ZoneInfo(zone)))
        return [(info.metadata["mlflow.trace.session"], int(info.tags["tracejury.turn"])) for info in infos]

    return listed


def test_the_command_imports_into_yesterday_and_says_what_comes_next(cli, name, listed, tmp_path):
    (tmp_path / "chats.jsonl").write_text(f"{chat('a', 'x')}\n{chat('silent')}\n")
    done = cli("import", "chats.jsonl", "--experiment", name)
    yesterday = parse_day(None, ZoneInfo("Asia/Seoul"))
    assert listed(yesterday) == [("a", 1)]
    assert f"tracejury run --experiment {name} --date {yesterday}" in done.stdout
    assert "lack of an answer: 1 transcript." in done.stdout


def test_turns_lie_in_file_order_inside_the_day_of_the_configured_zone(load, listed, monkeypatch):
    monkeypatch.setenv("TRACEJURY_TIMEZONE", "America/New_York")
    monkeypatch.setattr(importing, "_BATCH_TURNS", 2)
    assert load(chat("b", "x", "x", "x"), chat("a", "x", "y"))["imported"] == 5
    assert listed(zone="America/New_York") == [("b", 1), ("b", 2), ("b", 3), ("a", 1), ("a", 2)]


def test_importing_twice_adds_nothing_even_under_another_date(load, listed):
    load(chat("a", "x"))
    again = load(chat("a", "x"), day="2026-10-20")
    assert (again["imported"], again["already_there"], listed()) == (0, 1, [("a", 1)])


def test_one_file_goes_into_two_experiments(load, name):
    assert [load(chat("a", "x"), into=each)["imported"] for each in (name, f"{name}-2")] == [1, 1]


def test_a_reused_id_with_other_content_loses_nothing(load, listed):
    load(chat(1, "x"))
    assert load(chat(1, "y"), chat(1, "z"))["imported"] == 2
    assert len(listed()) == 3


def test_a_grown_transcript_adds_only_its_new_turns(load, listed):
    load(chat("a", "x", "y"))
    assert load(chat("a", "x", "y", "z"))["imported"] == 1
    assert listed() == [("a", 1), ("a", 2), ("a", 3)]


@pytest.mark.parametrize(
    ("lines", "cause"), [([chat("a", "x"), "{broken"], "line 2"), ([chat("a")], "nothing to import")]
)
def test_a_bad_file_leaves_not_even_an_experiment(load, store, name, lines, cause):
    with pytest.raises(BadInput, match=cause):
        load(*lines)
    assert store.client.get_experiment_by_name(name) is None


def test_a_file_past_the_limit_is_refused_unread(tmp_path):
    with (tmp_path / "huge.jsonl").open("wb") as file:
        file.truncate(2001 * 2**20)
    with pytest.raises(BadInput, match="2,001 MB and the limit is 2,000 MB"):
        importing.inspect(tmp_path / "huge.jsonl", Gaps())
