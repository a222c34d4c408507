import pytest

from tests.support.browser import signed_in
from tests.support.record import Record
from tests.support.runtime import rows
from tracejury.db.tables.calibration import judge_examples
from tracejury.tracking.trace import Experiment
from tracejury_cli.commands.review import open_review

JUDGE = "relevance_to_query"


def proposed(record, question="?"):
    trace_id, review = record.answer(question), open_review("a")
    review.judge(trace_id, JUDGE, False, "off topic")
    assert review.propose(trace_id, JUDGE) == review.propose(trace_id, JUDGE)
    return trace_id


@pytest.mark.parametrize("state", ["replayed", "adopted"])
def test_an_example_goes_when_its_reviewer_changes_their_verdict_or_note(either, state):
    review, (kept, reworded, reversed_) = open_review("a"), (proposed(either) for _ in range(3))
    either.write(lambda connection: connection.execute(judge_examples.update().values(state=state)))
    review.judge(kept, JUDGE, False, "off topic")
    open_review("b").judge(kept, JUDGE, True, None)
    review.judge(reworded, JUDGE, False, "about another company")
    review.judge(reversed_, JUDGE, True, None)
    gone = ("discarded", "a" if state == "adopted" else None)
    stored = {each.trace_id: (each.state, each.withdrawn_by) for each in rows(either.db, judge_examples)}
    assert stored == {kept: (state, None), reworded: gone, reversed_: gone}


def test_the_calibration_page_shows_the_examples_of_its_experiment(record):
    proposed(record, "of the advisor")
    proposed(Record(record.db, Experiment("8", "support", 1, None)), "of the help desk")
    shown = signed_in(record.db).get("/review/calibration?experiment=support").text
    assert ("of the help desk" in shown, "of the advisor" in shown) == (True, False)
