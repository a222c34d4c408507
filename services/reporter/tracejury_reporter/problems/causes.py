"""Why an answer failed, where code can tell it from the stored verdict or crash."""

import hashlib
import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from tracejury.formats.crashes import Crash
from tracejury.masking import TOKEN
from tracejury.scorers.envelopes import decoded
from tracejury_reporter.problems.templates import BLANK, gist, template

# These stand where a scorer's name does, and no scorer can be called so.
CRASH, DISLIKE = "(crash)", "(dislike)"
TOOLS, FIGURES, RULES = "tool_response_ok", "numeric_grounding", "compliance"
GROUP = "group"  # the kind of a problem that was found in free text

_MOST = 5  # causes in one verdict
_PLACE = re.compile(r"(.*?) \((.*)\)", re.S)  # 71,200 (get_price: quotes[0].close)
_NUMBER = re.compile(r"[+-]?[\d,.]+")
_TELLING = 3  # digits that two figures do not share by chance
# Keys that name a record and not a field: a date, a code or a currency.
_RECORD = re.compile(
    r"[\d\W]+|(?:USD|EUR|KRW|JPY|CNY|GBP|CHF|CAD|AUD|NZD|HKD|SGD|TWD|THB|VND|INR|BTC|ETH|\W)+"
)
_IN_A_STEP = re.compile(r"(?<=/)[\w-]*\d[\w-]*|(?<![a-z])[\da-f-]*\d[\da-f-]*|\d+|(?<=\?).+", re.I)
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
    step = crash.step or ""
    if crash.step_kind == "agent":  # such as worker_2 or GET /chat/17
        step = _IN_A_STEP.sub(BLANK, TOKEN.sub(BLANK, step))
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
    elif scorer == FIGURES:
        # One only: figures that were worked out from a wrong one are wrong too.
        wrong = [each for each in details.get("figures", ()) if not each.get("supported")]
        found = [
            _of_figure(each, steps) for each in sorted(wrong, key=lambda each: not each.get("fault"))[:1]
        ]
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


def _values(steps: Sequence[dict[str, Any]], kind: str) -> Iterator[tuple[str, str, Any]]:
    """Each plain value in the steps of that kind, with its tool and its path."""
    todo = [
        (each.get("name", ""), "", decoded(each.get("content"))) for each in steps if each.get("kind") == kind
    ]
    while todo:
        tool, path, value = todo.pop()
        if isinstance(value, dict):
            todo += [(tool, f"{path}.{key}", each) for key, each in value.items()]
        elif isinstance(value, list):
            todo += [(tool, path, each) for each in value]
        else:
            yield tool, path, value


def _arguments(steps: Sequence[dict[str, Any]], tool: str) -> list[str]:
    given = _values(steps, "tool_call")
    return [value.strip() for name, _, value in given if name == tool and isinstance(value, str)]


def _of_figure(figure: dict[str, Any], steps: Sequence[dict[str, Any]]) -> Cause:
    """The source is the field with the same digits or else the nearest, without its records."""
    fault, nearest = figure.get("fault"), _PLACE.fullmatch(figure.get("nearest") or "")
    if not nearest or fault in ("equation", "base"):
        return Cause(f"figure_{fault or 'invented'}")
    value, (source, _, path), said = nearest[1], nearest[2].partition(": "), figure.get("text", "")
    if not fault and _digits(value) != _digits(said) and len(_digits(said)) >= _TELLING:
        replies = (each for each in _values(steps, "tool_result") if _NUMBER.fullmatch(str(each[2])))
        twins = (each for each in replies if _digits(str(each[2])) == _digits(said))
        source, path, value = next(twins, (source, path, value))
    if not fault and _digits(str(value)) == _digits(said):
        is_same_size = _whole_digits(str(value)) == _whole_digits(said)
        fault = "direction" if is_same_size and str(value).startswith(("+", "-")) else "scale"
    asked_for = _arguments(steps, source)
    names = filter(None, re.sub(r"\[[^]]*\]", "", path).split("."))
    fields = [each for each in names if each not in asked_for and not _RECORD.fullmatch(each)]
    field = re.sub(r"\d+", BLANK, fields[-1]) if fields else ""
    # A source that is no tool may be a document, whose name is text of the trace.
    source = source if source.isidentifier() else template(source)
    return Cause(f"figure_{fault or 'value'}", detail=".".join(filter(None, [source, field])))


def _whole_digits(figure: str) -> str:
    return re.sub(r"\D", "", figure.partition(".")[0])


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
