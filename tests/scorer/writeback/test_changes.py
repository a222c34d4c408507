from dataclasses import replace

from tracejury.tracking.trace import Assessment, TraceInfo
from tracejury.verdict import Kind, Score, Status, Verdict
from tracejury_scorer.writeback.changes import Changes, changes_for

SCRIPTS = Assessment("a-1", "compliance", "yes", "fine", "LLM_JUDGE", "some/model")


def score(status=Status.PASSED, model="judge/one"):
    return Score("compliance", "v1", Kind.JUDGE, Verdict(status, reason="why"), model)


def plan(present, *scores, run="run-1"):
    return changes_for(TraceInfo("tr-1", "1", 0, "OK", assessments=tuple(present)), scores, run)


(OURS,) = plan([], score()).add


def test_what_mlflow_already_shows_is_not_written_again_whatever_id_it_was_given():
    assert plan([OURS], score()) == plan([replace(OURS, id="theirs")], score()) == Changes()


def test_a_new_run_or_value_updates_in_place_and_a_new_judge_replaces():
    assert [each.value for each in plan([OURS], score(Status.FAILED)).update] == [False]
    assert [each.id for each in plan([OURS], score(), run="run-2").update] == [OURS.id]
    changes = plan([OURS], score(model="judge/two"))
    assert (changes.delete, [each.source_id for each in changes.add]) == ([OURS], ["judge/two"])


def test_a_duplicate_of_ours_is_removed():
    twin = replace(OURS, id="twin")
    assert plan([OURS, twin], score()) == Changes(delete=[twin])


def test_no_assessment_stands_for_a_verdict_that_is_not_a_score():
    for status in (Status.NOT_APPLICABLE, Status.NOT_ASSESSABLE, Status.ERRORED, None):
        assert plan([OURS], score(status)) == Changes(delete=[OURS])
    assert plan([OURS]) == Changes(delete=[OURS])


def test_a_scripts_assessment_gives_way_to_a_verdict_but_not_to_the_lack_of_one():
    changes = plan([SCRIPTS], score())
    assert (changes.delete, [each.overrides for each in changes.add]) == ([], [SCRIPTS.id])
    assert plan([replace(SCRIPTS, valid=False), *changes.add], score()) == Changes(overridden=1)
    for status in (Status.NOT_APPLICABLE, Status.NOT_ASSESSABLE, Status.ERRORED, None):
        assert plan([SCRIPTS], score(status)) == Changes()


def test_a_persons_override_of_ours_stays_the_only_valid_one():
    person = Assessment("h-1", "compliance", False, None, "HUMAN", "reviewer", overrides=OURS.id)
    changes = plan([replace(OURS, valid=False), person], score(model="judge/two"), run="run-2")
    assert (changes.delete, changes.add) == ([], [])
