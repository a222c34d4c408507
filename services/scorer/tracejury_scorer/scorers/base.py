"""What a scorer is: a frozen dataclass whose fields are its settings, with one method over a turn."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any, ClassVar

from tracejury.turn import Turn
from tracejury.verdict import Kind, Verdict


@dataclass(frozen=True)
class Inquiry:
    """A question for the judge. The scorer only words it; the panel masks, sends and pays for it."""

    rubric: str
    evidence: dict[str, Any]


@dataclass(frozen=True)
class Scorer(ABC):
    name: ClassVar[str]
    kind: ClassVar[Kind]
    # Part of the version: raise it when a change in the code changes verdicts.
    revision: ClassVar[int] = 1

    @abstractmethod
    def score(self, turn: Turn) -> Verdict | Inquiry: ...
