import pytest

from tracejury.db.queries.attempts import Attempt, attempts_of
from tracejury.errors import BadInput
from tracejury_reporter.experiments.importing import import_results
from tracejury_reporter.experiments.outside import read_results

HEADER = "variant;case_id;trial;success"


@pytest.fixture
def read(tmp_path):
    def read(*lines):
        (tmp_path / "results.csv").write_text("\n".join(lines))
        return read_results(tmp_path / "results.csv")

    return read


def test_success_is_read_as_harnesses_spell_it(read):
    spelt = {True: ["1", "1.0", "1,0", "TRUE", "yes", "Pass", "성공"], False: ["0", "0.0", "False", "fail"]}
    pairs = [(meant, text) for meant, texts in (spelt | {None: ["", "NaN"]}).items() for text in texts]
    found = read(
        "My results", "", "Model;Task ID;Trial;Reward", *(f"v;c;{n}.0;{p[1]}" for n, p in enumerate(pairs))
    )
    assert [each.success for each in found.attempts["v"]] == [meant for meant, _ in pairs]


@pytest.mark.parametrize(
    ("column", "text", "expected"),
    [
        ("tokens", "1,234", {"tokens": 1234}),
        ("tokens", "1 234 567", {"tokens": 1234567}),
        ("tokens", "", {}),
        ("cost", "$0.012", {"cost_usd": 0.012}),
        ("cost", "0,012", {"cost_usd": 0.012}),
        ("cost", "1.5E-05", {"cost_usd": 1.5e-5}),
        ("latency", "1.234,5", {"latency_ms": 1234.5}),
        ("latency", "1.5 s", {"latency_ms": 1500}),
        ("latency_s", "2", {"latency_ms": 2000}),
    ],
)
def test_spending_is_read_in_its_unit_and_empty_is_unknown(read, column, text, expected):
    assert read(f"{HEADER};{column}", f"v;c;0;1;{text}").attempts["v"] == [Attempt("c", 0, True, **expected)]


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("v;d;0;0.5", "success is '0.5'"),
        ("v;d;first;1", "trial is 'first'"),
        ("v;d;;1", "trial must be"),
        (";d;0;1", "variant must"),
        ("v;c;0;0", "another result at results.csv, row 2"),
        ("V;d;0;1", "variant 'V' is almost 'v'"),
        ("v;c.;1;1", "is almost 'c'"),
        ("v;d;0;1;-5", "0 or more"),
        ("v;d;0;1;1e999", "0 or more"),
        ("v;d;0;1;1,234", "1234 or 1.234"),
    ],
)
def test_a_bad_row_is_named_with_its_cause(read, row, message):
    with pytest.raises(BadInput, match=f"row 3: .*{message}"):
        read(f"{HEADER};latency", "v;c;0;1", row)


def test_a_repeated_row_counts_once(read):
    found = read(HEADER, "v;c;0;1", "v;c;0;true")
    assert (len(found.attempts["v"]), found.duplicates) == (1, 1)


def test_further_files_add_to_a_variant_and_known_rows_change_nothing(lab_on_each):
    lab = lab_on_each
    first = lab.add("v", ["1", "?"])
    second = lab.write(import_results, "v", [Attempt("c000", 1, False), Attempt("c001", 0, True, tokens=9)])
    assert (first.attempts, first.undecided, second.attempts, second.undecided) == (2, 1, 3, 0)
    assert [lab.add("v", cases).changed for cases in (["1", "?"], ["1"], ["10", "1"])] == [False] * 3
    assert [each.success for each in lab.write(attempts_of, first.run_id)] == [True, None]

    with pytest.raises(BadInput, match="--new-run"):
        lab.add("v", ["0"])
    assert lab.add("v", ["0"], new_run=True).attempts == 1
