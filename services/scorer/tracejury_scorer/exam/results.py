"""An exam's results. A case that the judge never answered is neither right nor wrong."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

from tracejury.spend import Spend
from tracejury.verdict import Verdict
from tracejury_scorer.exam.questions import Case

PASS_MARK = 0.8  # guessing reaches 16 of 20 less than once in a hundred tries


class Answer(NamedTuple):
    case: Case
    verdict: Verdict
    answered: bool  # the judge replied, though perhaps with no clear verdict

    @property
    def is_right(self) -> bool:
        return self.verdict.status == self.case.expect

    def as_json(self) -> dict[str, Any]:
        case = self.case.model_dump(mode="json", exclude_defaults=True, exclude={"expect"})
        said = {"expected": self.case.expect, "status": self.verdict.status, "reason": self.verdict.reason}
        return case | {"kind": self.case.kind} | said


class Accuracy(NamedTuple):
    right: int
    wrong: int
    unanswered: int

    @classmethod
    def of(cls, answers: Sequence[Answer]) -> "Accuracy":
        right, answered = sum(each.is_right for each in answers), sum(each.answered for each in answers)
        return cls(right, answered - right, len(answers) - answered)

    @property
    def rate(self) -> float | None:
        return self.right / (self.right + self.wrong) if self.right + self.wrong else None

    def as_json(self) -> dict[str, Any]:
        return {"cases": sum(self), **self._asdict(), "accuracy": self.rate}


@dataclass(frozen=True)
class Results:
    model: str
    answers: list[Answer]
    spend: Spend
    pass_mark: float = PASS_MARK

    def accuracy(self, **of: str) -> Accuracy:
        """Of the cases that have these values, such as `scorer` and `language`."""
        return Accuracy.of([each for each in self.answers if of.items() <= vars(each.case).items()])

    def values(self, field: str) -> list[str]:
        return list(dict.fromkeys(getattr(each.case, field) for each in self.answers))

    @property
    def misses(self) -> list[Answer]:
        return [each for each in self.answers if each.answered and not each.is_right]

    @property
    def unanswered(self) -> list[Answer]:
        return [each for each in self.answers if not each.answered]

    @property
    def failing(self) -> list[str]:
        """The scorers that stay under the pass mark even if every unanswered case were right."""
        found = {name: self.accuracy(scorer=name) for name in self.values("scorer")}
        return [
            name
            for name, each in found.items()
            if (each.right + each.unanswered) / sum(each) < self.pass_mark
        ]

    @property
    def result(self) -> Literal["passed", "failed", "incomplete"]:
        """Incomplete: it depends on the cases that the judge did not answer."""
        if self.failing:
            return "failed"
        found = (self.accuracy(scorer=name) for name in self.values("scorer"))
        is_settled = all(each.right and each.right / sum(each) >= self.pass_mark for each in found)
        return "passed" if is_settled or not self.unanswered else "incomplete"

    def as_json(self) -> dict[str, Any]:
        def by(field: str, **of: str) -> dict[str, Any]:
            return {value: self.accuracy(**of, **{field: value}).as_json() for value in self.values(field)}

        scorers = {
            name: each | {"languages": by("language", scorer=name)} for name, each in by("scorer").items()
        }
        return {
            "model": self.model,
            "result": self.result,
            "pass_mark": self.pass_mark,
            "failing": self.failing,
            **self.accuracy().as_json(),
            "scorers": scorers,
            "languages": by("language"),
            "kinds": by("kind"),
            "misses": [each.as_json() for each in self.misses],
            "not_answered": {each.case.id: each.verdict.reason for each in self.unanswered},
            **vars(self.spend),
        }
