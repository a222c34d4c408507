"""Does the evidence bear out each claim of the answer? The judge quotes it, and code looks each quote up."""

import json
from dataclasses import dataclass
from functools import partial
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, field_validator

from tracejury.catalog import Catalog
from tracejury.judge.request import CUT
from tracejury.scorers.base import Excerpt, Inquiry, JudgeScorer, Reply, prompt
from tracejury.scorers.envelopes import decoded
from tracejury.scorers.evidence import MAX_CALLS, exchange
from tracejury.scorers.metrics.replies import shows_every_reply
from tracejury.scorers.quotes import Quotable, is_drawn_from, span_of
from tracejury.turn import Turn
from tracejury.verdict import Status, Verdict

_SOURCES_CHARACTERS = 60_000  # shared among the sources
_LEAST_CHARACTERS = 400  # of one
_A_DOCUMENT = 200  # characters: a question that is longer may bring its own evidence
_NAMED = 3


class Claim(BaseModel):
    # Providers with strict schemas want every object closed.
    model_config = ConfigDict(json_schema_extra={"additionalProperties": False})

    claim: str
    quote: str  # before the finding, so that the model looks before it decides
    finding: Literal["supported", "contradicted", "unsupported"]

    @field_validator("quote", mode="before")
    @classmethod
    def _none_is_empty(cls, quote: Any) -> Any:
        return "" if quote is None else quote

    @field_validator("finding", mode="before")
    @classmethod
    def _any_case(cls, finding: Any) -> Any:
        return str(finding).strip().lower()


class Claims(Reply):
    instructions = prompt("faithfulness_claims")

    claims: list[Claim]

    def verdict(self) -> Verdict:
        """Never a pass: only `Faithfulness` gives one, once it has found the quotes."""
        doubts = any(each.finding != "supported" for each in self.claims)
        return Verdict(Status.FAILED if doubts else Status.NOT_ASSESSABLE, details=self.model_dump())


@dataclass(frozen=True)
class Faithfulness(JudgeScorer):
    name = "faithfulness"
    revision = 2

    language: str = "en"

    def score(self, turn: Turn) -> Verdict | Inquiry:
        sources, conversation = _sources(turn), exchange(turn, earlier=4)
        if not (sources or len(turn.question) > _A_DOCUMENT):
            say = Catalog(__file__, self.language)
            return Verdict(Status.NOT_ASSESSABLE, reason=say("faithfulness.no_evidence"))
        sees_all = shows_every_reply(turn) and not turn.history_missing and len(sources) <= MAX_CALLS
        evidence = {"sources": _shared_out(sources[-MAX_CALLS:]), **conversation, "answer": turn.answer}
        return Inquiry(self.rubric, evidence, Claims, verify=partial(self._verified, sees_all=sees_all))

    def identity(self) -> Any:
        return [super().identity(), Claims.instructions]

    def _verified(self, reply: Verdict, shown: Any, sees_all: bool) -> Verdict:
        say = Catalog(__file__, self.language)
        # Without the calls' arguments: the agent wrote those, so they prove nothing.
        evidence = [*({"text": each["text"]} for each in shown["sources"]), shown["question"]]
        was_cut = reply.details.get("evidence_shortened") or CUT in json.dumps(evidence)
        quotable = Quotable(evidence)
        claims = [
            _checked(each, shown["answer"], quotable, sees_all and not was_cut)
            for each in reply.details["claims"]
        ]
        details = reply.details | {"claims": claims}
        if not claims:
            return Verdict(Status.NOT_APPLICABLE, reason=say("faithfulness.no_claims"), details=details)
        # An answer does not fail for what it never said.
        made = [each for each in claims if is_drawn_from(each["text"], shown["answer"])]
        for status, reason, findings in (
            (Status.FAILED, "faithfulness.failed", ("contradicted", "unsupported")),
            (Status.NOT_ASSESSABLE, "faithfulness.misquoted", ("misquoted",)),
            (Status.NOT_ASSESSABLE, "faithfulness.unseen", ("unseen",)),
        ):
            if texts := [f"“{each['text']}”" for each in made if each["finding"] in findings]:
                counts = {"count": len(texts), "total": len(claims), "claims": "; ".join(texts[:_NAMED])}
                return Verdict(status, reason=say(reason, **counts), details=details)
        doubted = any(each["finding"] != "supported" for each in claims)
        if doubted or all(each["start"] is None for each in claims):
            return Verdict(Status.NOT_ASSESSABLE, reason=say("faithfulness.elsewhere"), details=details)
        return Verdict(Status.PASSED, reason=say("faithfulness.passed", total=len(claims)), details=details)


def _checked(claim: dict[str, str], answer: str, evidence: Quotable, sees_all: bool) -> dict[str, Any]:
    """The judge's finding stands only with a real quote, or with all of the evidence in view."""
    finding, quote = claim["finding"], claim["quote"] if evidence.holds(claim["quote"]) else None
    if not quote and finding == "supported":
        finding = "misquoted"
    elif not quote or finding == "unsupported":
        finding = "unsupported" if sees_all else "unseen"
    span = span_of(claim["claim"], answer)
    text = answer[slice(*span)] if span else claim["claim"]
    return {"text": text, "start": span and span[0], "finding": finding, "quote": quote}


def _sources(turn: Turn) -> list[dict[str, Any]]:
    """What the world said, oldest first. The words of the agent and its sub-agents are no evidence."""
    found: list[dict[str, Any]] = []
    for message in turn.history:
        if message.role == "tool":
            found.append({"from": message.name or "tool", "text": message.content})
        elif message.role != "assistant" and message.content:
            found.append({"from": message.role, "text": message.content})
    for call, result in turn.tool_uses:
        reply = call.error or (result and (result.error or result.content))
        if reply is not None and not (result and result.from_model):
            found.append({"from": call.name, "args": Excerpt(call.content, 300), "text": reply})
    quoted = (step for step in turn.steps if step.kind == "citation" and step.content)
    return found + [{"from": step.name, "text": step.content} for step in quoted]


def _shared_out(sources: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """Short sources are sent whole, and the long ones share the room that is left."""
    texts = [decoded(each["text"]) for each in sources]
    # Twice the length, since the cutting counts some room for each field.
    sizes = [2 * len(json.dumps(each, ensure_ascii=False, default=str)) + _LEAST_CHARACTERS for each in texts]
    rooms, left = {}, _SOURCES_CHARACTERS
    for done, n in enumerate(sorted(range(len(texts)), key=sizes.__getitem__)):
        rooms[n] = max(min(sizes[n], left // (len(texts) - done)), _LEAST_CHARACTERS)
        left -= min(rooms[n], sizes[n] // 2)
    return [each | {"text": Excerpt(texts[n], rooms[n])} for n, each in enumerate(sources)]
