"""Whether a span with no traces is beyond chance, going by the same hours of earlier days."""

from collections.abc import Callable
from datetime import datetime, time, timedelta
from math import log
from zoneinfo import ZoneInfo

# How many traces began between two instants. It may stop counting at ENOUGH.
Count = Callable[[float, float], int]

ENOUGH = 1_000
SHORTEST_SECONDS = 300
_VISIT = 4  # traces that may come of one person's decision to ask
# Each span of the shortest length is a chance to be wrong, and 30 days allow a tenth of a false alert.
_THRESHOLD = log(30 * 86_400 / SHORTEST_SECONDS / 0.1)
_PEERS = 5


def missing_traces(since: float, until: float, first_at: float, zone: ZoneInfo, count: Count) -> int | None:
    """How many the span usually has, if having none is beyond chance. History begins at `first_at`."""
    end = datetime.fromtimestamp(until, zone)
    start = max(datetime.fromtimestamp(since, zone), datetime.combine(end, time(), zone))
    if until - start.timestamp() < SHORTEST_SECONDS:
        return None
    margin = (end - start) / 10  # the day's first and last traces do not come on the minute
    counts: dict[int, int] = {}
    for back in range(1, 29):
        then = start - timedelta(days=back)
        is_alike = back % 7 == 0 or max(then.weekday(), end.weekday()) < 5
        if is_alike and then.timestamp() >= first_at and len(counts) < _PEERS:
            counts[back] = count((then + margin).timestamp(), (then + (end - start) - margin).timestamp())
    if counts:
        # One holiday among them is passed over, but not what the same weekday had.
        usual = sorted(counts.values())[len(counts) > 2]
        usual = min(usual, counts.get(7, usual))
    elif (length := until - since) > 3 * 3_600:
        return None
    else:  # with no such day yet, only a steady flow that breaks off counts
        usual = min(count(since - length * (each + 1), since - length * each) for each in range(3))
    days = len(counts) or 1
    # The chance of no visit, when their rate is known only from so many days, is (d / (d + 1)) ** visits.
    return usual if usual / _VISIT * days * log(1 + 1 / days) >= _THRESHOLD else None
