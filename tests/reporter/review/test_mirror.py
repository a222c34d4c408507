from tests.support.record import Record
from tests.support.runtime import eventually, rows, runtime_for
from tests.support.traces import log_turn
from tracejury.db.tables.scoring import work
from tracejury.verdict import Kind, Score, Status, Verdict
from tracejury_reporter.agreement import opinions_in
from tracejury_reporter.app import reporter_service
from tracejury_reporter.review.reviews import give_verdict
from tracejury_scorer.writeback.changes import changes_for


async def test_mlflow_has_one_assessment_for_each_reviewer_which_others_leave_alone(
    sqlite, nats, store, experiment
):
    record, trace_id = Record(sqlite, experiment), log_turn(store, experiment)
    record.answers(2, ids=[trace_id, "tr-deleted"], compliance="passed")
    async with (
        runtime_for(sqlite, nats, store, review_token="token") as runtime,
        reporter_service(runtime).running(),
    ):
        record.write(give_verdict, "tr-deleted", "compliance", "b", True)
        for given in (("검토자", True, "처음 생각"), ("b", True, "fine")), (("검토자", False),):
            for each in given:
                record.write(give_verdict, trace_id, "compliance", *each)
            await eventually(lambda: not rows(sqlite, work))
    info = store.info(trace_id)
    assert sorted(
        (each.source_type, each.source_id, each.value, each.rationale or "") for each in info.assessments
    ) == [
        ("HUMAN", "b", True, "fine"),
        ("HUMAN", "검토자", False, ""),
    ]
    assert not list(opinions_in([info]))
    changes = changes_for(info, [Score("compliance", "v2", Kind.JUDGE, Verdict(Status.PASSED))], None)
    assert (len(changes.add), changes.update, changes.delete) == (1, [], [])
