"""Why an answer failed, where code can tell it from the stored verdict or crash."""

import hashlib
import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from tracejury.formats.crashes import Crash
from tracejury.scorers.envelopes import decoded
from tracejury_reporter.problems.templates import BLANK, gist, template

# These stand where a scorer's name does, and no scorer can be called so.
CRASH, DISLIKE = "(crash)", "(dislike)"
TOOLS, RULES = "tool_response_ok", "compliance"
GROUP = "group"  # the kind of a problem that was found in free text

_MOST = 5  # causes in one verdict
_PLACE = re.compile(r"(.*?) \((.*)\)", re.S)  # 71,200 (get_price: quotes[0].close)
_RULE_NUMBER = re.compile(
    r"(?:\brule|규칙|규정)\s*(?:no\.?|#)?\s*(\d{1,3})|(\d{1,3})\s*번째?\s*규[칙정]", re.I
)
_RULE_QUOTED = 0.6  # the share of a rule's letter triples that a rationale repeats


@dataclass(frozen=True)
class Cause:
    kind: str
    origin: str = ""  # the tool, step, rule or kind of data: the team's own names, which quote no trace
    detail: str = ""  # may quote the trace, so only its hash is stored

    def hash(self, scorer: str) -> str:
        # An exception's message varies, and is only shown.
        detail = "" if self.kind == "exception" else gist(self.detail)
        return hashlib.sha256(json.dumps([scorer, self.kind, self.origin, detail]).encode()).hexdigest()[:32]


def of_crash(crash: Crash) -> Cause:
    step = template(crash.step or "") if crash.step_kind == "agent" else crash.step  # such as GET /chat/17
    origin = " · ".join(filter(None, [crash.error_type, step]))
    if crash.error_type not in (None, "Exception", "Error"):
        return Cause("exception", origin, (crash.message or "")[:200])
    return Cause("crash", origin, template(crash.message or ""))


def of_verdict(
    scorer: str,
    by_code: bool,
    reason: str,
    details: dict[str, Any],
    steps: Sequence[dict[str, Any]] = (),
    rules: Sequence[str] = (),
) -> list[Cause]:
    """The causes that a failed verdict shows. None, if it has only a judge's words."""
    found: list[Cause] = []
    if scorer == TOOLS:
        found = [
            Cause("tool", call["tool"], template(call["problem"], _arguments(steps, call["tool"])))
            for call in details.get("calls", ())
            if call.get("problem")
        ]
    elif scorer == "numeric_grounding":
        # One only: figures that were worked out from a wrong one are wrong too.
        wrong = [each for each in details.get("figures", ()) if not each.get("supported")]
        found = [_of_figure(each) for each in sorted(wrong, key=lambda each: not each.get("fault"))[:1]]
    elif scorer == "arguments_grounded":
        invented = (each for each in details.get("ids", ()) if each.get("grounded") is False)
        found = [Cause("argument", each["tool"], name) for each in invented for name in each["argument"]]
    elif scorer == "pii_leak":
        found = [Cause("leak", each["kind"]) for each in details.get("leaks", ())]
    elif scorer == "tool_call_efficiency" and "again" in details:
        found = [Cause("repeat", details["tool"])]
    elif scorer == RULES:
        found = [Cause("rule", rule) for rule in _broken(reason, rules)]
    if by_code and not found:
        found = [Cause("check", detail=template(reason))]
    return list({each.hash(scorer): each for each in found}.values())[:_MOST]


def _arguments(steps: Sequence[dict[str, Any]], tool: str) -> Iterator[str]:
    calls = (each for each in steps if (each.get("kind"), each.get("name")) == ("tool_call", tool))
    values = [decoded(each.get("content")) for each in calls]
    while values:
        if isinstance(value := values.pop(), str):
            yield value.strip()
        elif isinstance(value, dict | list):
            values += value.values() if isinstance(value, dict) else value


def _of_figure(figure: dict[str, Any]) -> Cause:
    """The source is the field of the evidence that comes nearest, without the records that it lies in."""
    fault, nearest = figure.get("fault"), _PLACE.fullmatch(figure.get("nearest") or "")
    if not nearest or fault in ("equation", "base"):
        return Cause(f"figure_{fault or 'invented'}")
    value, (source, _, path) = nearest[1], nearest[2].partition(": ")
    if not fault and _digits(value) == _digits(figure.get("text", "")):
        fault = "direction" if value.startswith(("+", "-")) else "scale"
    field = re.sub(r"\d+", BLANK, re.sub(r"\[[^]]*\]", "", path).rpartition(".")[2])
    # A source that is no tool may be a document, whose name is text of the trace.
    source = source if source.isidentifier() else template(source)
    return Cause(f"figure_{fault or 'value'}", detail=".".join(filter(None, [source, field])))


def _digits(figure: str) -> str:
    return re.sub(r"\D", "", figure).strip("0")


def _broken(rationale: str, rules: Sequence[str]) -> list[str]:
    """The judge is shown numbered rules and asked to name the broken one. It may go on to those kept."""
    numbers = (int(one or other) for one, other in _RULE_NUMBER.findall(rationale))
    if numbered := [rules[number - 1] for number in numbers if 0 < number <= len(rules)]:
        return numbered[:1]
    said = _triples(rationale)
    shares = {rule: len(_triples(rule) & said) / max(len(_triples(rule)), 1) for rule in rules}
    return [
        rule for rule in sorted(shares, key=lambda each: -shares[each])[:1] if shares[rule] >= _RULE_QUOTED
    ]


def _triples(text: str) -> set[str]:
    text = gist(text)
    return {text[start : start + 3] for start in range(len(text) - 2)}
