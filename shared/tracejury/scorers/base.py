"""What a scorer is: a frozen dataclass whose fields are its settings, with one method over a turn."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection
from dataclasses import asdict, dataclass
from functools import cache
from pathlib import Path
from typing import Any, ClassVar, Literal

from pydantic import BaseModel, model_validator

from tracejury.turn import Turn
from tracejury.verdict import Kind, Status, Verdict

PROMPTS = Path(__file__).with_name("prompts")
# Language only words a code scorer's reasons, so its version holds a constant in that place.
ANY_LANGUAGE = {"language": "en"}


@cache
def prompt(name: str) -> str:
    return (PROMPTS / f"{name}.md").read_text(encoding="utf-8").strip()


class Reply(BaseModel, ABC):
    """The form that a judge fills in. The model picks labels; code turns them into a verdict."""

    instructions: ClassVar[str]  # how to fill it in, for providers that take no schema

    @abstractmethod
    def verdict(self) -> Verdict: ...


class YesOrNo(Reply):
    instructions = prompt("yes_or_no")

    rationale: str  # first, so that the model reasons before it decides
    result: Literal["yes", "no", "not_assessable"]

    @model_validator(mode="before")
    @classmethod
    def _any_spelling(cls, reply: dict[str, Any]) -> dict[str, Any]:
        result = "_".join(str(reply.get("result")).lower().split()).rstrip(".")
        return {"rationale": reply.get("rationale") or "", "result": result}

    def verdict(self) -> Verdict:
        status = {"yes": Status.PASSED, "no": Status.FAILED}.get(self.result, Status.NOT_ASSESSABLE)
        return Verdict(status, reason=self.rationale.strip())


@dataclass(frozen=True)
class Excerpt:
    """Evidence that may be shortened: to about `chars` characters, or fewer if the model's window is small.

    Scorers do not cut text themselves, because half of a card number would slip past the masker.
    """

    value: Any
    chars: int


@dataclass(frozen=True)
class Inquiry:
    """A question for the judge. The scorer only words it; `score_turn` masks and sends it."""

    rubric: str
    evidence: dict[str, Any]  # JSON values, sent whole except where they are an Excerpt
    form: type[Reply] = YesOrNo
    # Code has the last word: this makes the score of the judge's verdict and the evidence as it was shown.
    verify: Callable[[Verdict, Any], Verdict] | None = None
    # Stands when no judge is configured or it gives no reply. The trace then waits for nothing.
    fallback: Verdict | None = None


@dataclass(frozen=True)
class Scorer(ABC):
    name: ClassVar[str]
    kind: ClassVar[Kind]
    # Part of the version: raise it when a change in the code changes verdicts (test_versions.py checks).
    revision: ClassVar[int] = 1
    # Scorers with the same joint name put one question to the judge, and each takes its part of the reply.
    joint: ClassVar[str | None] = None
    of_conversation: ClassVar[bool] = False  # it rules once on a whole conversation, not on each turn

    @abstractmethod
    def score(self, turn: Turn) -> Verdict | Inquiry: ...

    @property
    def group(self) -> str:
        return self.joint or self.name

    @property
    def asks_judge(self) -> bool:
        """Whether its verdicts may depend on the judge, as those of a code scorer that consults one do."""
        return self.kind == Kind.JUDGE

    def is_among(self, names: Collection[str]) -> bool:
        """Whether a setting names it, or its group."""
        return self.name in names or self.group in names

    def part_of(self, whole: Verdict) -> Verdict:
        return whole

    def identity(self) -> Any:
        """What its verdicts depend on, as JSON. When this changes, they are outdated."""
        fields = asdict(self)
        return fields | ANY_LANGUAGE if "language" in fields and self.kind != Kind.JUDGE else fields


class JudgeScorer(Scorer):
    """A built-in scorer that asks the judge. Its rubric is the file of its name in prompts/."""

    kind = Kind.JUDGE

    @property
    def rubric(self) -> str:
        return prompt(self.group)

    def identity(self) -> Any:
        return super().identity() | {"rubric": self.rubric}
