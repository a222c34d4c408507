"""HTTP's Retry-After header."""

import re
import time
from email.utils import mktime_tz, parsedate_tz


def seconds_to_wait(header: str | None) -> float | None:
    """Reads a number of seconds or a date. None if the header is missing or is neither."""
    text = (header or "").strip()
    if re.fullmatch(r"[0-9]+(\.[0-9]+)?", text):
        return float(text)
    date = parsedate_tz(text)
    return max(0, mktime_tz(date) - time.time()) if date and date[0] <= 9999 else None
