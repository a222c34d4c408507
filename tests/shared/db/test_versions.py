from tracejury.db.versions import canonical
from tracejury_reporter.trends.figures import DayFigures, versions_over

KOREAN, ENGLISH = "6af2c2eaf64e", "43bcdd67c8e1"  # pii_leak, as 0.1.0 stored it


def test_days_that_were_scored_in_two_languages_add_up_under_one_version():
    counts = ({KOREAN: (5, 0)}, {ENGLISH: (0, 5), "another": (1, 1)})
    days = [DayFigures(versions={"pii_leak": each}) for each in counts]
    assert versions_over(days, "pii_leak") == {canonical(KOREAN): (5, 5), "another": (1, 1)}
