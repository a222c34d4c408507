"""promptfoo's assertions. Those that take code, a pattern or a threshold are named as not read."""

import re
from typing import Any

from tracejury.formats.chat.message import as_text, first, label
from tracejury_runner.sets.foreign.expected import Expected

# As a CSV cell has one: `type(threshold): value`. Anything else is the expected answer.
_TYPED = re.compile(
    r"(?P<type>[a-z]+(?:-[a-z0-9]+)+(?=[(:])|(?:not-)?(?:is|contains)-[a-z-]+|answer-relevance|context-[a-z]+"
    r"|equals|i?contains|regex|similar|factuality|grade|javascript|python|ruby|fn|eval|file|cost|latency"
    r"|levenshtein|perplexity|classifier|moderation|guardrails|webhook|bleu|gleu|meteor|pi)"
    r"(?:\([\d.]+\))?(?::(?P<value>.*))?",
    re.DOTALL,
)
_GUIDELINES = {
    **dict.fromkeys(("llm-rubric", "grade", "g-eval", "model-graded-closedqa"), "{}"),
    "contains": "The answer contains: {}",
    "contains-all": "The answer contains all of: {}",
    "contains-any": "The answer contains at least one of: {}",
    "not-contains": "The answer does not contain: {}",
    "not-contains-any": "The answer contains none of: {}",
    "not-equals": "The answer is not: {}",
    "starts-with": "The answer starts with: {}",
}
_IN_ANY_WORDS = ("similar", "factuality", "model-graded-factuality")


def add_cell(expected: Expected, text: str) -> None:
    typed = _TYPED.fullmatch(text)
    if typed and (typed[0] != typed["type"] or "-" in text):  # "python" alone is an answer
        add_assertion(
            expected, {"type": typed["type"], "value": text if typed["type"] == "file" else typed["value"]}
        )
    else:
        add_assertion(expected, {"type": "equals", "value": text})


def add_assertion(expected: Expected, assertion: Any) -> None:
    kind, value = label(assertion, "type") or "unknown", first(assertion, "value")
    text = (", ".join(map(as_text, value)) if isinstance(value, list) else as_text(value)).strip()
    is_plain = (
        text and "{{" not in text and not text.startswith("file://") and not first(assertion, "transform")
    )
    if is_plain and (form := _GUIDELINES.get(kind.replace("icontains", "contains"))):
        expected.guidelines.append(form.format(text))
    elif is_plain and kind in ("equals", *_IN_ANY_WORDS) and expected.answer is None:
        expected.answer, expected.in_any_words = text, kind != "equals"
    else:
        expected.unread.append(f"the assertion {kind}")
