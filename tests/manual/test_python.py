"""The examples of docs/python.md."""

import json
from pathlib import Path

import pytest

from tests.support.manual import examples
from tests.support.problems import restate
from tests.support.record import DAY, Record

CHECKING, TESTING, LOADING = examples("python", "python")


def run(example):
    names = {}
    exec(example, names)
    return names


def test_the_first_example_prints_what_the_page_shows(capsys):
    run(CHECKING)
    assert [capsys.readouterr().out] == examples("python", "text")


def test_the_example_test_passes_a_right_answer_and_fails_a_wrong_one():
    example_test = run(TESTING)["test_answers_are_grounded_and_leak_nothing"]
    wrong = json.dumps({"id": "c", "messages": run(CHECKING)["messages"]})
    Path("chats.jsonl").write_text(wrong.replace("75,100", "71,500"))
    example_test()
    Path("chats.jsonl").write_text(wrong)
    with pytest.raises(AssertionError, match="c, numeric_grounding"):
        example_test()


def test_the_pass_rates_leave_out_measurements_labels_and_a_scorer_with_missing_verdicts(sqlite):
    record = Record(sqlite)
    restate(record, record.answers(3, latency_ms=5, topic=None), "topic", label="prices")
    record.answer(numeric_grounding="failed")
    record.answer(numeric_grounding="not_applicable", relevance_to_query="errored")
    rates = run(LOADING.replace('"yesterday"', f'"{DAY}"'))["pass_rates"]
    assert rates.fillna(-1).to_dict("records") == [{"numeric_grounding": 0.75, "relevance_to_query": -1}]
