"""Did every id that the agent passed to a tool come from the user, the prompt or an earlier result?"""

import json
import re
import unicodedata
from dataclasses import dataclass
from typing import Any

from tracejury.catalog import Catalog
from tracejury.scorers.base import Scorer
from tracejury.scorers.identifiers import identifiers
from tracejury.turn import Turn
from tracejury.verdict import Kind, Status, Verdict

_NAMED = 3
_MOST = 500  # ids of one turn
_ESCAPE = re.compile(r"\\(?:[nrt]|u[0-9a-f]{4})|%[234][0-9a-f]")  # its letters would join the next word
_SIGNS = re.compile(r"[\W_]+")
_PREFIXED = re.compile(r"\W?[a-z]{1,5}[\W_]?0*(\d{3,})")
_SPOKEN = re.compile(r" (?:at|dot|dash|hyphen|underscore|골뱅이|닷|점) ")  # as an address is dictated
_MONEY = r"(?!\s?(?:won|원|dollars?|달러|usd|krw)(?![a-z]))"
_HASH = re.compile(r"[0-9a-f]{7,}")


@dataclass(frozen=True)
class ArgumentsGrounded(Scorer):
    name = "arguments_grounded"
    kind = Kind.CODE
    revision = 2

    language: str = "en"

    def score(self, turn: Turn) -> Verdict:
        say, ids = Catalog(__file__, self.language), _traced(turn)
        if not ids:
            return Verdict(Status.NOT_APPLICABLE, reason=say("arguments_grounded.no_ids"))
        for status, grounded, reason in (
            (Status.FAILED, False, "arguments_grounded.failed"),
            (Status.NOT_ASSESSABLE, None, "arguments_grounded.unseen"),
        ):
            if found := [each for each in ids if each["grounded"] is grounded]:
                named = "; ".join(map(_named, found[:_NAMED])) + ("; …" if found[_NAMED:] else "")
                return Verdict(status, reason=say(reason, ids=named), details={"ids": ids})
        return Verdict(Status.PASSED, reason=say("arguments_grounded.passed"), details={"ids": ids})


def _named(found: dict[str, Any]) -> str:
    return "; ".join(f"{found['tool']}({name}: {value})" for name, value in found["argument"].items())


def _traced(turn: Turn) -> list[dict[str, Any]]:
    """Each id at its first use. `grounded` is None where the trace hides some of what the model had read."""
    known, ids = _Known(turn), dict[str, dict[str, Any]]()
    later_turn = (turn.number or 1) > 1 and all(each.role == "system" for each in turn.history)
    hidden, prompted = turn.history_missing or later_turn, False
    unanswered = {call.call_id for call, result in turn.tool_uses if not (result or call.error)}
    unseen: set[str | None] = set()
    for step in turn.steps:
        if step.kind == "generation":
            # Calls that are made together cannot have read each other's replies.
            hidden, prompted = hidden or bool(unseen), True
        elif step.kind in ("tool_result", "citation"):
            known.add([step.name, step.content, step.error])
            if step.kind == "tool_result" and step.content is None and not step.error:
                unseen.add(step.call_id)
        elif step.kind == "tool_call" and not step.retrieval:
            unseen |= {step.call_id} & unanswered
            for name, value, is_new in identifiers(step):
                if is_new:
                    known.add(value)
                elif value not in ids and len(ids) < _MOST:
                    # Before any model call, the application chose the arguments or the prompt is not shown.
                    given = name in (step.supplied or ()) or known.holds(value)
                    grounded = given or (None if hidden or not prompted else False)
                    # Under its own name, by which the masker knows an account number.
                    ids[value] = {"tool": step.name, "argument": {name: value}, "grounded": grounded}
    return list(ids.values())


class _Known:
    """The text that the model has read so far."""

    def __init__(self, turn: Turn) -> None:
        # Where an application keeps no tool results, earlier answers are all that is left of them.
        has_results = any(each.role == "tool" for each in turn.history)
        earlier = [each.content for each in turn.history if each.role != "assistant" or not has_results]
        self._texts = [turn.question, *earlier, turn.user, turn.conversation_id, turn.trace_id, turn.tags]
        self._typed = [turn.question, *(each.content for each in turn.history if each.role == "user")]
        self._texts += [_SPOKEN.sub(".", each) for each in self._typed if _SPOKEN.search(each)]
        self._read, self._text, self._bare = 0, "", ""

    def add(self, value: Any) -> None:
        self._texts.append(value)

    def holds(self, value: str) -> bool:
        """Letter case and separators may differ, and a short prefix may be added to the user's number."""
        self._catch_up()
        value = value.casefold()
        if self._has(value):
            return True
        if prefixed := _PREFIXED.fullmatch(value):
            alone = re.compile(rf"(?<![a-z0-9_$₩])0*{prefixed[1]}(?![a-z0-9_]){_MONEY}", re.I)
            return any(map(alone.search, self._typed))
        parts = [part for part in re.split(r"[/:|]", value) if any(map(str.isdigit, part))]
        return parts not in ([], [value]) and all(map(self._has, parts))  # "orders/1042"

    def _has(self, value: str) -> bool:
        bare = _SIGNS.sub("", value)
        bare = bare.lstrip("0") or bare if bare.isdigit() else bare
        if not bare or bare not in self._bare:
            return not bare
        spelled = r"[\W_]{0,2}".join(bare) if len(bare) >= 6 or not bare.isdigit() else bare
        before = r"(?<!\d)0*" if bare[0].isdigit() else r"(?<![a-z0-9])"
        after = "" if _HASH.fullmatch(bare) and not bare.isdigit() else r"(?![a-z0-9])"  # a commit's start
        # From where it stands as it is spelled: the pattern alone is slow on a long reply.
        pattern, exactly = re.compile(before + spelled + after), self._text.find(value)
        return bool((exactly > 0 and pattern.search(self._text, exactly)) or pattern.search(self._text))

    def _catch_up(self) -> None:
        """Most turns pass no id, so nothing is prepared until one does."""
        for value in self._texts[self._read :]:
            text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, default=str)
            text = _ESCAPE.sub(" ", unicodedata.normalize("NFKC", text).casefold())
            self._text += f"\n\n\n{text}"
            self._bare += _SIGNS.sub("", text)
        self._read = len(self._texts)
