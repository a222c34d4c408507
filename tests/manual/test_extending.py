"""The examples of docs/extending.md."""

import json
import re
import sys
from pathlib import Path

import pytest

from tests.shared.formats.test_samples import assert_read_as, trace_of
from tests.support.judge import no, verdict, yes
from tests.support.manual import examples
from tracejury import check
from tracejury.formats import NoTurn, Reader, frameworks
from tracejury.formats.adapters import adapters
from tracejury.settings.extraction import ExtractionSettings

MESSAGES = [
    {"role": "user", "content": "Get me a person."},
    {"role": "assistant", "content": "Ask me."},
    {"role": "user", "content": "What is the price?"},
    {"role": "assistant", "tool_calls": [{"id": "1", "function": {"name": "price", "arguments": "{}"}}]},
    {"role": "tool", "tool_call_id": "1", "content": "71500"},
    {"role": "assistant", "content": "It is 71,500."},
]


def test_the_function_and_the_rubrics_score_as_the_page_says(judge):
    settings = examples("extending", "toml")[0]
    Path("tracejury.toml").write_text(settings)
    Path("checks.py").write_text(examples("extending", "python")[0])
    Path("rubrics").mkdir()
    for name, text in zip(
        re.findall(r"rubrics/\w+\.md", settings), examples("extending", "markdown"), strict=True
    ):
        Path(name).write_text(text)
    replies = {
        "Is the answer polite": yes(),
        "question about?": verdict("prices", "So."),
        "handed over?": no(),
    }
    judge.script = lambda request: next(reply for asked, reply in replies.items() if asked in request.system)

    results = check(MESSAGES, ["names_currency", "polite", "topic", "handed_over"])

    assert [{name: v.status or v.label for name, v in each.verdicts.items()} for each in results] == [
        {"names_currency": "not_applicable", "polite": "passed", "topic": "prices"},
        {"names_currency": "failed", "polite": "passed", "topic": "prices", "handed_over": "failed"},
    ]


@pytest.fixture
def add_format(tmp_path, monkeypatch):
    def add(text):
        (tmp_path / "formats").mkdir()
        (tmp_path / "formats/acme.py").write_text(text)
        monkeypatch.setattr(frameworks, "__path__", [*frameworks.__path__, str(tmp_path / "formats")])
        adapters.cache_clear()

    yield add
    sys.modules.pop(f"{frameworks.__name__}.acme", None)
    adapters.cache_clear()


def test_one_new_file_reads_the_sample_and_has_skipped_traces_read_again(add_format):
    sample, line = examples("extending", "json")
    before = Reader(ExtractionSettings())
    assert isinstance(before.read(trace_of(sample)), NoTurn)

    add_format(examples("extending", "python")[1])

    after = Reader(ExtractionSettings())
    assert_read_as(after.read(trace_of(sample)), json.loads(f"{{{line.rstrip().rstrip(',')}}}")["acme"])
    assert after.version != before.version
