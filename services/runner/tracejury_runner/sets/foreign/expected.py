"""What another tool's record expects, in the terms of a golden case."""

import json
import re
from dataclasses import dataclass, field
from typing import Any

from tracejury.formats.chat.message import as_text, decoded, first, label

_SENTENCE = re.compile(r"\S\s+\S.*[다요]\.?\Z|(?:\S+\s+){2}\S.*[.!?]\Z|(?:[^\s,;]+\s+){6}[^\s,;]", re.DOTALL)
_GUIDELINES = {
    "guidelines": "{}",
    "expected_facts": "The answer states this fact: {}",
    "must": "Required: {}",
    "must_not": "Forbidden: {}",
}
_OUR_OWN = ("expected_arguments", "expected_sources")  # as `golden export --experiment` writes them


@dataclass
class Expected:
    answer: str | None = None
    in_any_words: bool = False  # the answer needs a judge to compare it
    guidelines: list[str] = field(default_factory=list)
    calls: list[tuple[str, Any]] = field(default_factory=list)  # a tool, and its arguments if any
    cells: dict[str, str] = field(default_factory=dict)  # already in our own spelling
    unread: list[str] = field(default_factory=list)

    def add_reference(self, value: Any) -> None:
        """These tools judge a reference by its meaning, so one that is a sentence must not match exactly."""
        text = as_text(value).strip()
        if text and text != "nan":  # RAGAS writes this where it could make up no answer
            self.answer, self.in_any_words = text, bool(_SENTENCE.search(text[-500:]))

    def add_calls(self, column: str, calls: Any) -> None:
        for call in _items(calls):
            call = first(call, "function") or call
            name = call if isinstance(call, str) else label(call, "name")
            arguments = decoded(first(call, "args", "arguments", "inputParameters", "input_parameters"))
            if name:
                self.calls.append((name, arguments if isinstance(arguments, dict) else None))
            if not name or not isinstance(arguments, dict | None):
                self.unread.append(f"part of {column}")
            if first(call, "output") is not None:
                self.unread.append(f"{column}.output")

    def add_expectations(self, record: dict[str, Any]) -> None:
        """MLflow's `expectations`, and DeepEval's."""
        for name, value in record.items():
            if value in (None, "", [], {}):
                continue
            if name in ("expected_response", "expected_answer", "expected_output"):
                self.add_reference(value)
            elif name in _GUIDELINES:
                self.guidelines += [_GUIDELINES[name].format(as_text(each)) for each in _items(value)]
            elif name in ("expected_tool_calls", "expected_tools"):
                self.add_calls(name, value)
            elif name in _OUR_OWN:
                self.cells[name] = as_text(value)
            else:
                self.unread.append(f"expectations.{name}")


def call_cells(calls: list[tuple[str, Any]]) -> dict[str, str]:
    arguments: dict[str, list[Any]] = {}
    for name, given in calls:
        if given:
            arguments.setdefault(name, []).append(given)
    cells = {"expected_tools": [name for name, _ in calls], "expected_arguments": arguments}
    return {name: json.dumps(value, ensure_ascii=False) for name, value in cells.items() if value}


def _items(value: Any) -> list[Any]:
    """One, a list, or lists by name, as MLflow's guidelines may be."""
    if isinstance(value, dict) and all(isinstance(each, list) for each in value.values()):
        return [item for each in value.values() for item in each]
    return value if isinstance(value, list) else [value]
