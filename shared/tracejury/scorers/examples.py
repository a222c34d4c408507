"""Shows a judge the turns on which people overruled it."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from tracejury.judge.request import JudgeRequest
from tracejury.masking import Masker
from tracejury.scorers.base import Excerpt, Inquiry, prompt

GUIDANCE = prompt("examples")
_PART_CHARS = 1_500  # of each part of an example, since every later request carries it


class Example(NamedTuple):
    id: int
    trace_id: str
    passed: bool
    note: str | None
    evidence: dict[str, Any]


def shown(examples: Sequence[Example]) -> list[dict[str, Any]]:
    return [
        {
            "case": _excerpts(each.evidence),
            **({"reviewer_note": each.note} if each.note else {}),
            "result": "yes" if each.passed else "no",
        }
        for each in examples
    ]


def taught(inquiry: Inquiry, examples: Sequence[Example]) -> Inquiry:
    """Examples hold users' words, so they go with the evidence and never among the instructions."""
    if not examples:
        return inquiry
    evidence = {"examples": shown(examples), **inquiry.evidence}
    return replace(inquiry, rubric=f"{inquiry.rubric}\n{GUIDANCE}", evidence=evidence)


def evidence_of(inquiry: Inquiry, masker: Masker, language: str) -> dict[str, Any]:
    """What the judge is shown of a turn, short enough to be an example."""
    whole = JudgeRequest.of(inquiry, masker, language).shown
    return dict(JudgeRequest.of(replace(inquiry, evidence=_excerpts(whole)), masker, language).shown)


def _excerpts(evidence: dict[str, Any]) -> dict[str, Excerpt]:
    return {name: Excerpt(value, _PART_CHARS) for name, value in evidence.items()}
