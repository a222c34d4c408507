"""Did the agent call the tools that the case expects, with the arguments that it expects?"""

import json
import re
from typing import Any

from tracejury.scorers.envelopes import decoded
from tracejury.scorers.golden.base import GoldenScorer, shows_its_work
from tracejury.turn import ANY_TOOL, Expectations, Step, Turn
from tracejury.verdict import Kind, Status, Verdict

_NUMBER = re.compile(r"-?(?:0|[1-9]\d{0,14})(?:\.\d+)?")  # not 005930, which is a code


class ExpectedToolsCalled(GoldenScorer):
    """Further calls and further arguments do not fail it, and order does not count."""

    name = "expected_tools_called"
    kind = Kind.CODE
    revision = 2

    def against(self, turn: Turn, wanted: Expectations) -> Verdict:
        if not (wanted.expected_tools or wanted.expected_arguments):
            return self.lacks("expected_tools")
        if not shows_its_work(turn):
            return Verdict(Status.NOT_ASSESSABLE, reason=self.say("opaque"))
        calls = [use.call for use in turn.tool_uses]
        named = dict.fromkeys((*wanted.expected_tools, *wanted.expected_arguments))
        tools = [tool for tool in named if tool != ANY_TOOL]
        missing = [tool for tool in tools if not any(_is_call_of(call, tool) for call in calls)]
        chosen = (
            call for call in calls if not call.retrieval
        )  # a retriever is run by the code, or by a tool
        extra = sorted({call.name for call in chosen if not any(_is_call_of(call, tool) for tool in tools)})
        wrong = [
            name if tool == ANY_TOOL else f"{tool}.{name}"
            for tool, expected in wanted.expected_arguments.items()
            for name in _unmet(expected, [call for call in calls if _is_call_of(call, tool)])
        ]
        arguments = sum(len(call) for expected in wanted.expected_arguments.values() for call in expected)
        details = {
            "selection_accuracy": (len(tools) - len(missing)) / (len(tools) + len(extra)) if tools else None,
            "argument_accuracy": 1 - len(wrong) / arguments if arguments else None,
            "missing": missing,
            "extra": extra,
            "wrong_arguments": wrong,
        }
        faults = [self.say("uncalled", tools=", ".join(missing))] if missing else []
        faults += [self.say("arguments", names=", ".join(wrong))] if wrong else []
        status = Status.FAILED if faults else Status.PASSED
        return Verdict(status, reason=" ".join(faults) or self.say("called"), details=details)


def _is_call_of(call: Step, tool: str) -> bool:
    """MCP clients put the server before a tool's name, as in market__get_price."""
    name, tool = call.name.casefold(), tool.casefold()
    return tool in (ANY_TOOL, name) or name.endswith((f"__{tool}", f".{tool}", f"/{tool}"))


def _unmet(expected: tuple[dict[str, Any], ...], calls: list[Step]) -> list[str]:
    """The arguments left wrong when each expected call is paired with a real one of its own, at best."""
    from scipy.optimize import linear_sum_assignment  # slow to import, and only some cases get here

    if not expected:
        return []
    made = [decoded(call.content) for call in calls] + [None] * len(expected)
    wrong = [[_differing(wanted, given) for given in made] for wanted in expected]
    pairs = linear_sum_assignment([[len(names) for names in row] for row in wrong])
    return [name for row, column in zip(*pairs, strict=True) for name in wrong[row][column]]


def _differing(wanted: dict[str, Any], given: Any) -> list[str]:
    if isinstance(given, str) and len(wanted) == 1:  # a retriever's one input is recorded without a name
        given = dict.fromkeys(wanted, given)
    given = given if isinstance(given, dict) else {}
    return [name for name, value in wanted.items() if not _same(value, given.get(name))]


def _same(wanted: Any, given: Any) -> bool:
    if isinstance(wanted, dict):
        return isinstance(given, dict) and not _differing(wanted, given)
    if isinstance(wanted, list):
        return isinstance(given, list) and len(wanted) == len(given) and all(map(_same, wanted, given))
    return _spelling(wanted) == _spelling(given)


def _spelling(value: Any) -> str | float:
    """A spreadsheet cannot tell 10 from "10", or true from "TRUE"."""
    text = " ".join((value if isinstance(value, str) else json.dumps(value, default=str)).casefold().split())
    return float(text) if _NUMBER.fullmatch(text) else text
