import time
from email.utils import formatdate

import pytest

from tracejury.retry_after import seconds_to_wait


@pytest.mark.parametrize(("header", "seconds"), [("7", 7), (" 0.5 ", 0.5), (formatdate(0, usegmt=True), 0)])
def test_seconds_and_past_dates_are_read(header, seconds):
    assert seconds_to_wait(header) == seconds


def test_a_date_is_counted_from_now():
    assert seconds_to_wait(formatdate(time.time() + 300, usegmt=True)) == pytest.approx(300, abs=10)


@pytest.mark.parametrize("header", [None, "", "soon", "-1", "nan", "inf", "1 Jan 99999 00:00:00 GMT"])
def test_anything_else_says_nothing(header):
    assert seconds_to_wait(header) is None
