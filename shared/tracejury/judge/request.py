"""The words sent to the judge: the rubric as the system message, the evidence as masked JSON."""

import hashlib
import json
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from string import Template
from typing import Any

from tracejury.masking import Masker
from tracejury.scorers.base import Excerpt, Inquiry, Reply

FRAME = (Path(__file__).with_name("prompts") / "system.md").read_text(encoding="utf-8").strip()
CUT = "[cut]"

_LANGUAGES = {"en": "English", "ko": "Korean"}
# Masking megabytes to send a few lines is slow, so a rough cut comes first. What that cut splits in two
# lies this far outside the text that is sent.
_MARGIN = 1500
_SHORTEST = 60


@dataclass(frozen=True)
class JudgeRequest:
    system: str
    evidence: dict[str, Any]  # masked
    form: type[Reply]
    share: float = 1  # of each excerpt's length; below 1 when the model's window forced a cut

    @classmethod
    def of(cls, inquiry: Inquiry, masker: Masker, language: str) -> "JudgeRequest":
        def roughly(part: Any) -> Any:
            return (
                _shorten(part.value, part.chars + _MARGIN, decode=True) if isinstance(part, Excerpt) else part
            )

        # All at once: a number that a tool's field names as an account is then masked in the answer too.
        masked = masker.value(_each(inquiry.evidence, roughly))
        system = Template(FRAME).substitute(
            rubric=inquiry.rubric, form=inquiry.form.instructions, language=_LANGUAGES[language]
        )
        return cls(system, _with_excerpts(masked, inquiry.evidence), inquiry.form)

    @cached_property
    def shown(self) -> Any:
        def cut(part: Any) -> Any:
            if not isinstance(part, Excerpt):
                return part
            return _shorten(part.value, max(_SHORTEST, int(part.chars * self.share)))

        return _each(self.evidence, cut)

    @cached_property
    def user(self) -> str:
        return _dumps(self.shown).encode(errors="replace").decode()  # half a surrogate pair cannot be sent

    @property
    def messages(self) -> list[dict[str, str]]:
        return [{"role": "system", "content": self.system}, {"role": "user", "content": self.user}]

    @cached_property
    def size(self) -> int:
        """In bytes, which no tokenizer's count exceeds."""
        return len(self.system.encode()) + len(self.user.encode())

    def key(self, version: str) -> str:
        return hashlib.sha256(f"{version}\0{self.system}\0{self.user}".encode()).hexdigest()[:32]

    def shorter(self) -> "JudgeRequest | None":
        """With about half the evidence, or as little as can be. None when nothing is left to cut."""
        smaller = self
        while smaller.share > 0.001 and smaller.size > self.size * 0.6:
            smaller = JudgeRequest(self.system, self.evidence, self.form, smaller.share / 2)
        return smaller if smaller.size < self.size else None


def _each(value: Any, change: Callable[[Any], Any]) -> Any:
    if isinstance(value, dict):
        return {key: _each(item, change) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_each(item, change) for item in value]
    return change(value)


def _with_excerpts(value: Any, like: Any) -> Any:
    if isinstance(like, Excerpt):
        return Excerpt(value, like.chars)
    if isinstance(like, dict):
        return dict(zip(value, map(_with_excerpts, value.values(), like.values()), strict=True))
    if isinstance(like, list | tuple):
        return list(map(_with_excerpts, value, like))
    return value


def _dumps(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"), default=str)


def _shorten(value: Any, room: int, decode: bool = False) -> Any:
    """Text keeps its start and end; lists and records keep their first items and stay JSON."""
    if decode and isinstance(value, str) and value.lstrip()[:1] in ("{", "["):
        with suppress(ValueError, RecursionError):  # JSON inside a string hides Hangul behind \u escapes
            value = json.loads(value)
    if isinstance(value, str):
        if len(value) <= room + len(CUT):
            return value
        return value[: room - room // 4] + CUT + value[len(value) - room // 4 :]
    if not isinstance(value, dict | list | tuple):
        return value
    kept: dict[Any, Any] = {}
    for key, item in value.items() if isinstance(value, dict) else enumerate(value):
        if room <= 0:
            kept[CUT] = CUT
            break
        room -= len(str(key)) + 8  # also bounds the depth
        kept[key] = _shorten(item, max(room, 0), decode)
        room -= len(_dumps(kept[key]))
    return kept if isinstance(value, dict) else list(kept.values())
