"""Marks the arguments that the application supplied, in its code or in its tools' definitions.

Only their names are kept: definitions are long, and the same in every turn.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import Any

from tracejury.formats.chat.message import Call, decoded, first, leaves
from tracejury.tracking.trace import Span
from tracejury.turn import Step

_FIELDS = ("tools", "functions", "toolConfig")
_ATTRIBUTES = (
    "mlflow.chat.tools",
    "gen_ai.tool.definitions",
    "llm.tools",
    "llm.request.functions",
    "ai.prompt.tools",
)
# A model that passes a description's example has made the value up.
_EXAMPLE = re.compile(
    r"(?:\b(?:e\.?g\b|ex[.:)]|examples?\b(?!\.)|such as|like|for instance|format)|\b예(?:시|를 들| ?[:)]))"
    r"\.?(?:(?!\. )[^{}\]])*$",
    re.IGNORECASE,
)
_CODE = re.compile(r"(?=.*[\d@_])\S{2,200}")  # no plain word, which any description might hold
_SIGNS = re.compile(r"[\W_]+")
_MOST = 200  # values of one call


def definitions_in(request: Any) -> list[Any]:
    return [found] if (found := first(request, *_FIELDS)) else []


def definitions_of(spans: Iterable[Span]) -> Iterator[Any]:
    """The tools that these calls of a model were offered, in whatever form they were logged."""
    for span in spans:
        yield from definitions_in(decoded(span.inputs))
        yield from (value for name, value in span.attributes.items() if name.startswith(_ATTRIBUTES))


def with_supplied(
    steps: Sequence[Step], definitions: Iterable[Any], requested: Iterable[Call] = ()
) -> tuple[Step, ...]:
    """`requested` is the calls as the model wrote them, where `steps` has them as they ran."""
    if not any(step.kind == "tool_call" for step in steps):
        return tuple(steps)
    offered, written = "}".join(dict.fromkeys(map(str, definitions))), defaultdict[str, str](str)
    for call in requested:
        if isinstance(decoded(call.arguments), dict):
            written[call.name] += "".join(f" {_bare(value)}" for _, value in leaves(call.arguments))
    return tuple(
        _marked(step, offered, written.get(step.name)) if step.kind == "tool_call" else step for step in steps
    )


def _marked(call: Step, offered: str, written: str | None) -> Step:
    supplied: dict[str, bool] = {}
    for keys, value in islice(leaves(call.content), _MOST):
        if name := next((key for key in reversed(keys) if isinstance(key, str)), None):
            is_added = written is not None and _bare(value) not in written
            supplied[name] = supplied.get(name, True) and (is_added or _is_offered(str(value), offered))
    names = tuple(name for name, is_supplied in supplied.items() if is_supplied)
    return call.model_copy(update={"supplied": names}) if names else call


def _is_offered(value: str, offered: str) -> bool:
    if not (_CODE.fullmatch(value) and value in offered):
        return False
    places = re.finditer(rf"(?<![A-Za-z0-9_]){re.escape(value)}(?![A-Za-z0-9_])", offered)
    return any(not _EXAMPLE.search(offered, max(0, each.start() - 60), each.start()) for each in places)


def _bare(value: Any) -> str:
    return _SIGNS.sub("", str(value)[:10_000].casefold())
