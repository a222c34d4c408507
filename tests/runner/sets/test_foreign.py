"""Other tools' datasets, in the shapes that their own code writes."""

import csv
import json
from pathlib import Path

import pytest

from tracejury.errors import BadInput
from tracejury.golden.cases import GoldenVersion
from tracejury_runner.sets.reading import read_cases
from tracejury_runner.sets.writing import export_dataset

EXAMPLE = Path(__file__).parents[3] / "examples/golden/stocks.csv"
GRADERS = ["exact_match", "correctness", "context_retention"]
FARE, SENTENCE = "What is the fare to Ghent?", "The fare to Ghent is 48 euros."


def read(text, name="t.csv"):
    Path(name).write_text(text, encoding="utf-8")
    found = read_cases(Path(name), GRADERS)
    return found.cases, " ".join(found.notes)


@pytest.fixture(params=["csv", "json", "jsonl"])
def saved(request):
    """Reads records that were saved so. In CSV, a list or an object is as Python prints it."""

    def saved(*records):
        if request.param != "csv":
            lines = "\n".join(map(json.dumps, records))
            return read(
                lines if request.param == "jsonl" else json.dumps(records, indent=4), f"t.{request.param}"
            )
        with Path("t.csv").open("w", newline="", encoding="utf-8") as file:
            writer = csv.DictWriter(file, list(dict.fromkeys(name for each in records for name in each)))
            writer.writeheader()
            writer.writerows(records)
        return read(Path("t.csv").read_text(encoding="utf-8"))

    return saved


@pytest.mark.parametrize(
    "truth",
    [
        {"ground_truth": "48 euros"},
        {"ground_truths": "48 euros"},
        {"ground_truths": ["48 euros"]},
        {"ground_truths": "['48 euros' 'EUR 48']"},
        {"reference": "48 euros"},
        {"정답": "48 euros"},
        {"Gold answer": "48 euros"},
        {"모범답안": "48 euros"},
    ],
)
def test_the_ground_truth_wins_and_the_models_answer_never_fills_a_gap(saved, truth):
    cases, notes = saved(
        {"question": FARE, "answer": "84 euros", **truth}, {"question": "Why?", "answer": "So."}
    )
    assert [(case.expectations.expected_answer, case.grader) for case in cases] == [
        ("48 euros", None),
        (None, None),
    ]
    assert "not read: answer" in notes


@pytest.mark.parametrize("column", [list, lambda values: dict(enumerate(values))], ids=["ragas", "pandas"])
def test_a_table_saved_by_column_gives_a_case_for_each_row(column):
    table = {"question": column([FARE, "Why?"]), "answer": column("ab"), "ground_truth": column(["48", "So"])}
    cases, _ = read(json.dumps(table), "t.json")
    assert {case.question: case.expectations.expected_answer for case in cases} == {FARE: "48", "Why?": "So"}
    with pytest.raises(BadInput, match="differ in length"):
        read(json.dumps(table | {"answer": column("a")}), "t.json")


@pytest.mark.parametrize(
    ("other", "answer"), [({}, "48"), ({"reference": "https://a.example"}, "48"), ({"contexts": ["x"]}, None)]
)
def test_an_answer_alone_is_the_expected_one_unless_ragas_recorded_it(saved, other, answer):
    [case], _ = saved({"번호": "7", "question": FARE, "answer": "48", **other})
    assert (case.id, case.expectations.expected_answer) == ("7", answer)


def test_an_empty_question_is_not_replaced_by_another_input(saved):
    with pytest.raises(BadInput, match="no question"):
        saved({"inputs": {"question": "", "city": "Ghent"}})


def test_a_code_fence_is_no_case():
    assert [case.question for case in read("```csv\ninput\nWhy?\n```\n")[0]] == ["Why?"]


def test_a_misspelt_ground_truth_is_refused():
    with pytest.raises(BadInput, match="almost ground_truth"):
        read("question,answer,ground_truht\nQ,84,48")


def test_a_ragas_reference_that_is_a_sentence_is_left_to_the_judge(saved):
    [case], notes = saved(
        {"user_input": FARE, "reference_contexts": ["x"], "response": "84", "reference": SENTENCE}
    )
    assert (case.question, case.expectations.expected_answer, case.grader) == (FARE, SENTENCE, "correctness")
    assert "not read: reference_contexts, response." in notes


def test_a_ragas_conversation_expects_each_call_in_its_own_turn(saved):
    fare, book = {"name": "fare", "args": {"to": "Ghent"}}, {"name": "book", "args": {}}
    messages = [
        {"content": FARE, "type": "human"},
        {"content": "", "type": "ai", "tool_calls": [fare]},
        {"content": "48", "type": "tool"},
        {"content": "Book it.", "type": "human"},
    ]
    (one, two), notes = saved(
        {"user_input": messages, "reference": "Booked", "reference_tool_calls": [fare, book]}
    )
    assert (one.conversation, one.question, two.question, two.turn) == (two.conversation, FARE, "Book it.", 2)
    assert (one.expectations.expected_arguments, one.expectations.expected_answer) == (
        {"fare": (fare["args"],)},
        None,
    )
    assert (two.expectations.expected_tools, two.expectations.expected_answer) == (("book",), "Booked")
    assert "assistant messages" in notes


def test_a_deepeval_golden_keeps_its_tools_and_expectations(saved):
    tools = [{"name": "fare", "type": "FUNCTION", "inputParameters": {"to": "Ghent"}}, {"name": "clock"}]
    rules = {"model": None, "eval_mode": None, "must": ["Name the currency"], "must_not": ["Guess"]}
    golden = {"input": FARE, "actual_output": "84", "expected_output": "48 euros", "context": None}
    [case], notes = saved(
        golden | {"tools_called": [{"name": "x"}], "expected_tools": tools, "expectations": rules}
    )
    wanted = case.expectations
    assert (wanted.expected_answer, wanted.expected_tools) == ("48 euros", ("fare", "clock"))
    assert wanted.expected_arguments == {"fare": ({"to": "Ghent"},)}
    assert wanted.guidelines == ("Required: Name the currency", "Forbidden: Guess")
    assert notes == "Columns that were not read: actual_output, context, tools_called."


def test_an_mlflow_record_names_the_inputs_and_expectations_that_have_no_place(saved):
    expectations = {"expected_facts": ["48 euros"], "guidelines": {"tone": ["Be brief."]}, "min_length": 3}
    inputs = {"messages": [{"role": "user", "content": FARE}], "temperature": 0}
    record = {"inputs": inputs, "outputs": "84", "expectations": expectations, "tags": {"category": "fares"}}
    [case], notes = saved(record)
    assert (case.question, case.category, case.expectations.expected_answer) == (FARE, "fares", None)
    assert case.expectations.guidelines == ("The answer states this fact: 48 euros", "Be brief.")
    assert all(name in notes for name in ("outputs", "inputs.temperature", "expectations.min_length"))
    with pytest.raises(BadInput, match=r"no field that is the question \(it has city, day\)"):
        saved({"inputs": {"city": "Ghent", "day": "Monday"}})


def test_our_own_dataset_comes_back_from_mlflows_exports(store, experiment):
    cases = read_cases(EXAMPLE, GRADERS).cases
    _, dataset_id = export_dataset(store, experiment.id, GoldenVersion("core", 1, None, tuple(cases)))
    dataset = store.client.get_dataset(dataset_id)
    for text, name in ((dataset.to_df().to_csv(), "t.csv"), (json.dumps(dataset.to_dict()), "t.json")):
        assert {case.id: case for case in read(text, name)[0]} == {case.id: case for case in cases}


@pytest.mark.parametrize(
    ("cell", "answer", "guidelines", "note"),
    [
        ("48 euros", "48 euros", (), ""),
        ("python", "python", (), ""),
        ("Note: 48", "Note: 48", (), ""),
        ("equals: 48", "48", (), ""),
        ("similar(0.8):About 48", "About 48", (), "graded by correctness"),
        ("icontains: euros", None, ("The answer contains: euros",), ""),
        ("llm-rubric: Is polite", None, ("Is polite",), ""),
        ("javascript: output.length < 9", None, (), "the assertion javascript: row 2"),
        ("is-json", None, (), "the assertion is-json"),
        ("file://check.py", None, (), "the assertion file"),
        ("contains: {{city}}", None, (), "the assertion contains"),
    ],
)
def test_a_promptfoo_expectation_is_read_or_named(cell, answer, guidelines, note):
    [case], notes = read(f"question,__expected1\n{FARE},{cell}")
    assert (case.expectations.expected_answer, case.expectations.guidelines) == (answer, guidelines)
    assert (note in notes, bool(notes)) == (True, bool(note))


def test_promptfoos_yaml_keeps_a_codes_zeros_and_names_its_default_test():
    tests = "- vars: {query: Its code}\n  assert:\n  - {type: equals, value: 005930}\n  - {type: latency}\n"
    for text in (tests, f"defaultTest: {{}}\ntests:\n{tests}"):
        [case], notes = read(text, "t.yaml")
        assert (case.question, case.expectations.expected_answer) == ("Its code", "005930")
        assert ("the assertion latency: entry 1" in notes, "defaultTest" in notes) == (True, text != tests)
    with pytest.raises(BadInput, match=r"t\.yaml, line 2: it is not valid YAML"):
        read("a: 1\n b: [", "t.yaml")
