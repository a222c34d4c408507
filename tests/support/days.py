"""The day that the scorer's tests score, and what MLflow shows of it."""

from collections import Counter
from datetime import date
from zoneinfo import ZoneInfo

from tracejury.days import bounds_ms

DAY = date(2026, 10, 26)
START = bounds_ms(DAY, ZoneInfo("Asia/Seoul"))[0]


def shown(store, trace_id):
    """The automatic assessments that MLflow's dashboard counts."""
    valid = [each for each in store.info(trace_id).assessments if each.valid and each.source_type != "HUMAN"]
    assert max(Counter(each.name for each in valid).values(), default=1) == 1
    return {each.name: each.value for each in valid}
