import pytest
import sqlalchemy as sa

from tests.support.golden_results import golden_run
from tracejury.db.queries.variants import Declaration, declare
from tracejury.db.tables.attempts import attempts, result_runs
from tracejury.errors import BadInput
from tracejury.settings import load_settings
from tracejury_reporter.experiments import invariants
from tracejury_reporter.experiments.comparison import compare


def golden(lab, variant, cases, **columns):
    run_id = lab.add(variant, cases, new_run=True).run_id
    columns = {"set_name": "core", "version": 1, "kind": "both", **columns}
    lab.execute(result_runs.update().where(result_runs.c.id == run_id).values(columns))
    return run_id


def test_unpaired_and_undecided_cases_are_reported_and_cast_doubt(lab):
    lab.add("a", ["11", "??", "1?", "1", ""])
    lab.add("b", ["10", "11", "11", "", "0"])
    made = lab.compare()
    assert (made["cases"], made["only_a"], made["only_b"], made["delta"]) == (2, 1, 0, -0.25)
    assert made["left_out"] == {"not_in_b": ["c003"], "not_in_a": ["c004"], "undecided": ["c001"]}
    assert made["doubts"] == ["A has finished attempts with no outcome: 3"]


def test_labels_mean_their_latest_finished_runs_of_one_version(lab):
    golden(lab, "a", "00")
    a, b = golden(lab, "a", "01"), golden(lab, "b", "11")
    golden(lab, "a", "10", finished_at=None)
    later = golden(lab, "b", "10", version=2)
    made = lab.compare()
    assert (made["a"]["run_id"], made["b"]["run_id"]) == (a, b)
    assert made["notes"] == ["b has a later run, which a has no match for."]
    assert lab.compare(b[:8], a)["only_a"] == 1
    for pair, message in (
        ((a, later), "core version 1.*core version 2"),
        (("a", "a"), "both sides"),
        (("a", "bb"), "Did you mean 'b'"),
    ):
        with pytest.raises(BadInput, match=message):
            lab.compare(*pair)


def test_different_scorer_versions_are_refused_and_a_missing_safety_scorer_casts_doubt(lab):
    golden(lab, "a", "01", scorer_versions={"correctness": ["1"], "pii_leak": ["1"]})
    golden(lab, "b", "11", scorer_versions={"correctness": ["2"], "pii_leak": ["1"]})
    golden(lab, "c", "11", scorer_versions={"correctness": ["1"]})
    with pytest.raises(BadInput, match="different versions of correctness,"):
        lab.compare()
    assert "pii_leak" in lab.compare("a", "c")["doubts"][0]


def test_runs_of_changed_sets_and_scorers_are_compared_in_what_they_share(lab):
    a = golden(lab, "a", "11110", scorer_versions={"compliance": ["1"], "exact_match": ["1"]})
    b = golden(lab, "b", "000111", scorer_versions={"compliance": ["2"], "exact_match": ["1"]}, version=2)
    changes = {
        "c000": {"case_hash": "other"},
        "c001": {"why": "Turn 2, compliance: advice"},
        "c002": {"why": "exact_match: compliance: no"},
    }
    for case, columns in changes.items():
        lab.execute(attempts.update().filter_by(result_run_id=b, case_id=case).values(columns))
    with pytest.raises(BadInput, match="--shared"):
        lab.compare(a, b)
    made = lab.compare(a, b, shared=True)
    assert (made["cases"], made["regressed"], made["fixed"]) == (3, ["c002"], ["c004"])
    left_out = {why: cases for why, cases in made["left_out"].items() if cases}
    assert left_out == {"not_in_a": ["c005"], "edited": ["c000"], "rescored": ["c001"]}
    assert (made["changed_scorers"], len(made["doubts"])) == (["compliance"], 1)


@pytest.mark.parametrize(("last", "decision"), [("11", "promoted"), ("10", "rejected"), ("", "inconclusive")])
def test_no_regressions_promotes_only_when_no_case_got_worse(lab, last, decision):
    lab.add("a", ["00"] * 12 + ["11"])
    lab.add("b", ["11"] * 12 + [last])
    assert (lab.compare()["decision"], lab.compare(no_regressions=True)["decision"]) == ("promoted", decision)


def test_a_code_scorer_that_was_released_with_a_version_for_each_language_is_one_scorer(lab):
    golden(lab, "a", "01", scorer_versions={"pii_leak": ["6af2c2eaf64e"]})
    golden(lab, "b", "11", scorer_versions={"pii_leak": ["43bcdd67c8e1"]})
    assert lab.compare()["only_b"] == 1


def test_the_target_and_margin_are_the_declared_ones_and_a_later_change_is_flagged(lab):
    lab.add("a", "1" * 30, tokens=lambda n: 100 + n, latency_ms=lambda n: 50)
    b = lab.add("b", "1" * 30, tokens=lambda n: 50, latency_ms=lambda n: 90)
    lab.write(declare, b.run_id, "b", Declaration("tokens", 0.15))
    made = lab.compare()
    assert (made["decision"], made["delta"], made["doubts"]) == ("promoted", -64.5, [])
    assert (made["balance"], made["other_regressions"]) == ("trade-off", ["latency"])
    assert "chosen after the run" in lab.compare(target="success")["doubts"][0]
    assert "widened after the run" in lab.compare(margin=0.3)["doubts"][0]
    with pytest.raises(BadInput, match="No case has cost"):
        lab.compare(target="cost")


def test_what_differs_is_listed_and_a_label_keeps_its_content(lab):
    def spec(model, text):
        return {"model": model, "k": 3, "prompt": {"file": "p.md", "sha256": text[-1], "text": text}}

    lab.write(declare, lab.add("a", "0").run_id, "a", Declaration(variant_id="1", spec=spec("m", "x\ny")))
    changed = Declaration(variant_id="2", spec=spec("n", "x\nz"))
    lab.write(declare, lab.add("b", "1").run_id, "b", changed)
    made = lab.compare()
    assert {each["setting"]: each["diff"] for each in made["change"]} == {"model": [], "prompt": ["-y", "+z"]}
    assert made["notes"][0].startswith("2 things differ")
    with pytest.raises(BadInput, match=r"'a' belongs to variant 1.*model, prompt"):
        lab.write(declare, lab.add("a", "01").run_id, "a", changed)


def test_a_clean_run_ends_the_alarm_about_its_variant(lab):
    broken = lab.add("a", "1?")
    assert list(lab.write(invariants.broken_lately)) == [f"{broken.run_id} (a)"]
    lab.add("a", "10")
    assert lab.write(invariants.broken_lately) == {}


def test_each_run_is_read_once_and_a_trajectory_only_when_it_is_opened(record):
    for variant, success in (("a", False), ("b", True)):
        golden_run(record, {"one": [success], "two": [success]}, variant=variant, traced=True)
    asked = []
    with record.db.read() as connection:
        sa.event.listen(connection, "before_execute", lambda _, query, *rest: asked.append(str(query)))
        made = compare(connection, load_settings(), "a", "b")
        assert [sum(f"FROM {table}" in each for each in asked) for table in ("attempts", "turns")] == [2, 0]
        assert made.differing[1].trajectories(connection).parts_at == 3
