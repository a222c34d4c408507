from tests.support.problems import listed, restate
from tests.support.runtime import rows
from tracejury.db.queries import verdicts
from tracejury.db.tables.problems import problem_answers


def test_a_failed_conversation_is_filed_beside_a_fault_in_its_last_answer_until_it_is_replaced(record):
    def filed():
        listed(record)
        return sorted(row.scorer for row in rows(record.db, problem_answers))

    last = record.answer(numeric_grounding="failed", context_retention="failed")
    restate(record, [last], "context_retention", kind="judge", conversation_hash="turns")
    assert filed() == ["context_retention", "numeric_grounding"]
    record.write(lambda connection: verdicts.retract(connection, last, ["context_retention"]))
    assert filed() == ["numeric_grounding"]
