import sqlalchemy as sa

from tests.support.record import Record
from tracejury.db.queries import verdicts
from tracejury.db.states import Redo
from tracejury.db.versions import canonical
from tracejury_reporter.trends.figures import DayFigures, versions_over

KOREAN, ENGLISH = "6af2c2eaf64e", "43bcdd67c8e1"  # pii_leak, as 0.1.0 stored it


def test_days_that_were_scored_in_two_languages_add_up_under_one_version():
    counts = ({KOREAN: (5, 0)}, {ENGLISH: (0, 5), "another": (1, 1)})
    days = [DayFigures(versions={"pii_leak": each}) for each in counts]
    assert versions_over(days, "pii_leak") == {canonical(KOREAN): (5, 5), "another": (1, 1)}


def test_a_verdict_that_was_stored_under_its_korean_version_is_not_owed_again(sqlite):
    record = Record(sqlite)
    (trace_id,) = record.answers(1, version=KOREAN, pii_leak="passed")
    stamps = record.read(verdicts.stamps, sa.true())[trace_id]
    assert verdicts.owed({"pii_leak": ENGLISH}, stamps, Redo.OUTDATED) == []
    assert verdicts.owed({"pii_leak": "another"}, stamps, Redo.OUTDATED) == ["pii_leak"]
