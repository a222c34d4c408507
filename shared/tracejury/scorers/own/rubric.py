"""A judge scorer from a file of instructions in plain words."""

import re
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import yaml

from tracejury.errors import BadInput, first_line
from tracejury.scorers.base import Excerpt, Inquiry, Scorer
from tracejury.scorers.evidence import exchange, tool_calls
from tracejury.scorers.own.labels import as_label, choice_of
from tracejury.scorers.rules import read_prompt_file
from tracejury.turn import Turn
from tracejury.verdict import Kind

SIGHTS = ("system", "earlier", "tools")  # beside the question and the answer

_HEADER = re.compile(r"\A\s*---[ \t]*\n(.*?)\n---[ \t]*$", re.S | re.M)


@dataclass(frozen=True)
class RubricJudge(Scorer):
    kind = Kind.JUDGE

    name: str  # type: ignore[misc]
    rubric: str
    sees: tuple[str, ...] = SIGHTS

    def score(self, turn: Turn) -> Inquiry:
        evidence: dict[str, Any] = {}
        system = "\n".join(message.content for message in turn.history if message.role == "system")
        if system and "system" in self.sees:
            evidence["system_prompt"] = Excerpt(system, 8000)
        evidence |= exchange(turn, earlier=10 if "earlier" in self.sees else 0, chars=2000)
        if "tools" in self.sees:
            evidence["calls"] = tool_calls(turn, result_chars=max(400, 24_000 // (len(turn.tool_uses) or 1)))
        return Inquiry(self.rubric, evidence | {"answer": turn.answer})


@dataclass(frozen=True)
class LabelJudge(RubricJudge):
    """Picks one of the labels, where a plain rubric says yes or no."""

    labels: tuple[str, ...] = ()

    def score(self, turn: Turn) -> Inquiry:
        return replace(super().score(turn), form=choice_of(self.labels))

    def identity(self) -> Any:
        return [super().identity(), choice_of(self.labels).instructions]


def read_rubric(path: Path) -> RubricJudge:
    """The scorer is named after the file. An optional YAML header may give `name`, `sees` and `labels`."""
    text = read_prompt_file(path, "rubric")
    header = _HEADER.match(text)
    try:
        options = (yaml.safe_load(header[1]) if header else None) or {}
    except yaml.YAMLError as error:
        raise BadInput(
            f"The header of the rubric file {path} is not valid YAML: {first_line(error)}."
        ) from None
    if not isinstance(options, dict) or set(options) - {"name", "sees", "labels"}:
        raise BadInput(f"The header of the rubric file {path} may hold only 'name', 'sees' and 'labels'.")
    sees = options.get("sees", list(SIGHTS)) or []
    sees = re.findall(r"\w+", sees) if isinstance(sees, str) else sees
    if not isinstance(sees, list) or any(sight not in SIGHTS for sight in sees):
        raise BadInput(f"'sees' in the rubric file {path} must be a list out of {', '.join(SIGHTS)}.")
    rubric = text[header.end() if header else 0 :].strip()
    if not rubric:
        raise BadInput(f"The rubric file {path} is empty: write in it what an answer must do to pass.")
    name = str(options.get("name") or "_".join(path.stem.split()))
    sights = tuple(sight for sight in SIGHTS if sight in sees)
    if "labels" in options:
        return LabelJudge(name, rubric, sights, _labels(options["labels"], path))
    return RubricJudge(name, rubric, sights)


def _labels(listed: Any, path: Path) -> tuple[str, ...]:
    listed = listed.split(",") if isinstance(listed, str) else listed
    # YAML reads a bare yes or no as a bool, and a rubric without labels gives those.
    if (
        not isinstance(listed, list)
        or len(listed) < 2
        or any(type(each) not in (str, int) for each in listed)
    ):
        raise BadInput(
            f"'labels' in the rubric file {path} must list two or more names, other than yes and no."
        )
    try:
        return tuple(dict.fromkeys(as_label(str(each)) for each in listed))
    except ValueError as error:
        raise BadInput(f"In the rubric file {path}, {error}.") from None
