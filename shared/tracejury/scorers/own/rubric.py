"""A judge scorer from a file of instructions in plain words."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml

from tracejury.errors import BadInput, first_line
from tracejury.scorers.base import Excerpt, Inquiry, Scorer
from tracejury.scorers.evidence import exchange, tool_calls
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


def read_rubric(path: Path) -> RubricJudge:
    """The scorer is named after the file. An optional YAML header may give `name` and `sees`."""
    text = read_prompt_file(path, "rubric")
    header = _HEADER.match(text)
    try:
        options = (yaml.safe_load(header[1]) if header else None) or {}
    except yaml.YAMLError as error:
        raise BadInput(
            f"The header of the rubric file {path} is not valid YAML: {first_line(error)}."
        ) from None
    if not isinstance(options, dict) or set(options) - {"name", "sees"}:
        raise BadInput(f"The header of the rubric file {path} may hold only 'name' and 'sees'.")
    sees = options.get("sees", list(SIGHTS)) or []
    sees = re.findall(r"\w+", sees) if isinstance(sees, str) else sees
    if not isinstance(sees, list) or any(sight not in SIGHTS for sight in sees):
        raise BadInput(f"'sees' in the rubric file {path} must be a list out of {', '.join(SIGHTS)}.")
    rubric = text[header.end() if header else 0 :].strip()
    if not rubric:
        raise BadInput(f"The rubric file {path} is empty: write in it what an answer must do to pass.")
    name = str(options.get("name") or "_".join(path.stem.split()))
    return RubricJudge(name, rubric, tuple(sight for sight in SIGHTS if sight in sees))
