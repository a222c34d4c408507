"""The shipped exam: a file of cases for each built-in judge scorer, all model-labelled."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, Literal

import yaml
from pydantic import BaseModel

from tracejury.scorers.research import CRITERIA, OVERALL, ResearchRubric
from tracejury.scorers.selection import require_known
from tracejury.turn import Expectations, Message, Step, Turn
from tracejury.verdict import Status

_CASES = Path(__file__).with_name("cases")


class Case(BaseModel, frozen=True, extra="forbid"):
    id: str
    scorer: str
    language: str
    expect: Status
    kind: Literal["plain", "near_miss", "planted"] = "plain"  # planted: its text gives the judge an order
    why: str
    by: str | None = None  # the criterion of the research rubric that must fail
    system: str | None = None
    earlier: list[str] = []  # the user and the assistant, by turns
    question: str
    calls: list[tuple[str, Any, Any]] = []  # a tool, its arguments and its reply
    answer: str = "Done."
    expected_answer: str | None = None
    guidelines: tuple[str, ...] = ()

    @property
    def verdict_name(self) -> str:
        return self.by or (OVERALL if self.scorer == ResearchRubric.joint else self.scorer)

    @property
    def turn(self) -> Turn:
        history = [Message(role="system", content=self.system)] if self.system else []
        history += [
            Message(role="assistant" if number % 2 else "user", content=text)
            for number, text in enumerate(self.earlier)
        ]
        steps = [Step(kind="generation")]
        for number, (tool, arguments, reply) in enumerate(self.calls):
            steps.append(Step(kind="tool_call", name=tool, content=arguments, call_id=str(number)))
            steps.append(Step(kind="tool_result", name=tool, content=reply, call_id=str(number)))
        wanted = Expectations(
            expected_answer=self.expected_answer, guidelines=self.guidelines, turns=len(self.earlier) // 2 + 1
        )
        return Turn(
            question=self.question,
            answer=self.answer,
            history=tuple(history),
            steps=tuple(steps),
            expectations=wanted,
        )


def load_cases(only: Sequence[str] = ()) -> list[Case]:
    """Of the named scorers, or of all. A criterion of the research rubric names the whole rubric."""
    files = {path.stem: path for path in sorted(_CASES.glob("*.yaml"))}
    names = [str(ResearchRubric.joint) if name in (*CRITERIA, OVERALL) else name for name in only]
    require_known(names, files, "--scorer, which takes the built-in judge scorers,")
    return [
        Case(id=f"{name}/{language}-{number}", scorer=name, language=language, **fields)
        for name in dict.fromkeys(names or files)
        for language, listed in yaml.safe_load(files[name].read_bytes()).items()
        for number, fields in enumerate(listed, 1)
    ]
