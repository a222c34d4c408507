"""A judge scorer from a file of instructions in plain words."""

import re
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import yaml

from tracejury.errors import BadInput, first_line
from tracejury.scorers.base import Excerpt, Inquiry, Scorer, YesOrNo, prompt
from tracejury.scorers.conversations.base import ConversationScorer, transcript
from tracejury.scorers.conversations.whole import Conversation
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
        said = exchange(turn, earlier=10 if "earlier" in self.sees else 0, chars=2000)
        evidence = _system_prompt(turn, self.sees) | said | _calls(turn, self.sees)
        return Inquiry(self.rubric, evidence | {"answer": turn.answer})


@dataclass(frozen=True)
class LabelJudge(RubricJudge):
    """Picks one of the labels, where a plain rubric says yes or no."""

    labels: tuple[str, ...] = ()

    def score(self, turn: Turn) -> Inquiry:
        return replace(super().score(turn), form=choice_of(self.labels))

    def identity(self) -> Any:
        return [super().identity(), choice_of(self.labels).instructions]


@dataclass(frozen=True)
class ConversationRubric(ConversationScorer):
    kind = Kind.JUDGE

    name: str  # type: ignore[misc]
    rubric: str
    sees: tuple[str, ...]
    labels: tuple[str, ...]

    def rule(self, whole: Conversation) -> Inquiry:
        evidence = _system_prompt(whole, self.sees) | _calls(whole, self.sees) | transcript(whole)
        form = choice_of(self.labels) if self.labels else YesOrNo
        return Inquiry(f"{prompt('conversation')}\n{self.rubric}", evidence, form)

    def identity(self) -> Any:
        form = choice_of(self.labels) if self.labels else YesOrNo
        return [super().identity(), prompt("conversation"), form.instructions]


def _system_prompt(turn: Turn, sees: tuple[str, ...]) -> dict[str, Any]:
    system = "\n".join(message.content for message in turn.history if message.role == "system")
    return {"system_prompt": Excerpt(system, 8000)} if system and "system" in sees else {}


def _calls(turn: Turn, sees: tuple[str, ...]) -> dict[str, Any]:
    share = max(400, 24_000 // (len(turn.tool_uses) or 1))
    return {"calls": tool_calls(turn, result_chars=share)} if "tools" in sees else {}


def read_rubric(path: Path, language: str = "en") -> Scorer:
    """The scorer is named after the file, unless an optional YAML header says otherwise."""
    text = read_prompt_file(path, "rubric")
    header = _HEADER.match(text)
    try:
        options = (yaml.safe_load(header[1]) if header else None) or {}
    except yaml.YAMLError as error:
        raise BadInput(
            f"The header of the rubric file {path} is not valid YAML: {first_line(error)}."
        ) from None
    if not isinstance(options, dict) or set(options) - {"name", "sees", "labels", "scope"}:
        raise BadInput(
            f"The header of the rubric file {path} may hold only 'name', 'sees', 'labels' and 'scope'."
        )
    if (scope := options.get("scope", "turn")) not in ("turn", "conversation"):
        raise BadInput(f"'scope' in the rubric file {path} must be turn or conversation.")
    sees = options.get("sees", list(SIGHTS)) or []
    sees = re.findall(r"\w+", sees) if isinstance(sees, str) else sees
    if not isinstance(sees, list) or any(sight not in SIGHTS for sight in sees):
        raise BadInput(f"'sees' in the rubric file {path} must be a list out of {', '.join(SIGHTS)}.")
    rubric = text[header.end() if header else 0 :].strip()
    if not rubric:
        raise BadInput(f"The rubric file {path} is empty: write in it what an answer must do to pass.")
    name = str(options.get("name") or "_".join(path.stem.split()))
    sights = tuple(sight for sight in SIGHTS if sight in sees)
    labels = _labels(options["labels"], path) if "labels" in options else ()
    if scope == "conversation":
        return ConversationRubric(name, rubric, sights, labels, language=language)
    return LabelJudge(name, rubric, sights, labels) if labels else RubricJudge(name, rubric, sights)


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
