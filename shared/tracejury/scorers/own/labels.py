"""Labels: what a user's scorer says of a turn when it is neither good nor bad, such as its topic."""

from collections.abc import Sequence
from functools import cache
from typing import Any, Literal

from pydantic import model_validator

from tracejury.hangul import composed
from tracejury.scorers.base import Reply, prompt
from tracejury.verdict import Status, Verdict

LONGEST = 60  # characters


def as_label(text: str) -> str:
    """Raises ValueError for text that is empty, or too long to be counted with others."""
    label = str(composed(" ".join(text.split())))
    if not (0 < len(label) <= LONGEST and label.isprintable()):
        raise ValueError(f"a label must be 1 to {LONGEST} printable characters")
    return label


@cache
def choice_of(labels: Sequence[str]) -> type[Reply]:
    """The form in which a judge picks one of these labels."""
    choices = (*labels, Status.NOT_ASSESSABLE.value)
    spellings = {_plain(each): each for each in choices}

    class Choice(Reply):
        instructions = prompt("label").format(labels=", ".join(f'"{each}"' for each in labels))

        rationale: str  # first, so that the model reasons before it decides
        result: Literal[choices]  # type: ignore[valid-type]

        @model_validator(mode="before")
        @classmethod
        def _any_spelling(cls, reply: dict[str, Any]) -> dict[str, Any]:
            result = spellings.get(_plain(str(reply.get("result", reply.get("label")))))
            return {"rationale": reply.get("rationale") or "", "result": result}

        def verdict(self) -> Verdict:
            if self.result == Status.NOT_ASSESSABLE:
                return Verdict(Status.NOT_ASSESSABLE, reason=self.rationale.strip())
            return Verdict(reason=self.rationale.strip(), label=self.result)

    return Choice


def _plain(label: str) -> str:
    return "_".join(label.casefold().split()).rstrip(".")
