"""The warning that most traces give no turn, with the settings under which they would."""

from collections import Counter
from dataclasses import dataclass

ADVICE = "; it can be read with "  # in a skip's detail, the settings follow


@dataclass(frozen=True)
class Unread:
    count: int
    total: int
    cause: str  # the commonest
    settings: str | None  # paths as TOML. An empty path means that the setting should go

    def __str__(self) -> str:
        lead = f"{self.count:,} of {self.total:,} have no question and answer to score"
        advice = f" They can be read with {self.settings} in tracejury.toml." if self.settings else ""
        return f"{lead}: {self.cause}.{advice}"


def mostly_unread(details: Counter[str], total: int) -> Unread | None:
    """None unless more than half of `total` traces gave no turn. `details` counts why."""
    count = details.total()
    if 2 * count <= total:
        return None
    advised: Counter[str] = Counter()
    for detail, times in details.items():
        advised[detail.partition(ADVICE)[2]] += times
    # Settings that mend only a few odd traces would keep all others from being read.
    settings = next((each for each, times in advised.most_common() if each and 2 * times >= count), "")
    cause = next(each for each, _ in details.most_common() if each.endswith(settings))
    return Unread(count, total, cause.partition(ADVICE)[0].removesuffix("."), settings or None)
