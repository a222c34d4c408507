"""What a scorer concludes about a turn."""

from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any


class Status(StrEnum):
    PASSED = "passed"
    FAILED = "failed"
    NOT_APPLICABLE = "not_applicable"
    NOT_ASSESSABLE = "not_assessable"  # no evidence to judge by
    ERRORED = "errored"  # our side failed; the only status that is retried


class Kind(StrEnum):
    CODE = "code"
    JUDGE = "judge"
    MEASUREMENT = "measurement"


@dataclass(frozen=True)
class Verdict:
    """A measurement has a value and no status. A label, such as a topic, has neither, and is only counted.

    With none of the three, the scorer has nothing to say: the value is unknown, or no judge is configured.
    """

    status: Status | None = None
    value: float | None = None
    reason: str = ""
    details: dict[str, Any] = field(default_factory=dict)  # JSON, for the pages
    label: str | None = None

    @property
    def absent(self) -> bool:
        return self.status is None and self.value is None and self.label is None

    @property
    def result(self) -> bool | float | None:
        """The number if there is one, else whether it passed. None is never to be shown as a score."""
        if self.value is not None:
            return self.value
        return self.status == Status.PASSED if self.status in (Status.PASSED, Status.FAILED) else None


@dataclass(frozen=True)
class Score:
    """A verdict, stamped with who reached it."""

    scorer: str
    version: str
    kind: Kind
    verdict: Verdict
    judge_model: str | None = None  # set only when a model decided
    conversation: str | None = None  # of a stored verdict on a whole conversation: the hash of its turns
