"""The calls to a model, each counted once, and what they used."""

from dataclasses import dataclass
from typing import Any

from tracejury.formats import fields
from tracejury.formats.chat.message import Chat, decoded, first, label
from tracejury.formats.tree import Node, Tree
from tracejury.tracking.trace import TraceInfo
from tracejury.turn import Step, Usage


@dataclass
class Generation:
    node: Node
    usage: Usage
    logged_twice: bool = False

    @property
    def reply(self) -> list[Chat]:
        if self.node.said:
            return [chat for chat in self.node.said if chat.role != "system"]
        return [answer] if (answer := fields.answer_in(self.node)) else []

    @property
    def text(self) -> str:
        return "\n".join(chat.text for chat in self.reply if chat.is_answer)

    def step(self) -> Step:
        span = self.node.span
        model = label(span.attributes, "mlflow.llm.model", "gen_ai.request.model", "llm.model_name")
        return Step(
            kind="generation",
            name=model or label(decoded(span.inputs), "model") or span.name,
            content=self.text,
            error=span.error,
            agent=self.node.agent,
            usage=None if self.usage == Usage() else self.usage,
            **self.node.timing,
        )


def generations_of(tree: Tree) -> list[Generation]:
    """With a framework and its provider's client both instrumented, every call is logged twice."""
    inner: dict[Node, list[Generation]] = {}
    for node in reversed(tree.nodes):
        parts = sorted((inner.pop(child) for child in node.children), key=len)
        below = parts.pop() if parts else []
        for part in parts:
            below += part
        if node.is_model and not below:
            below = [Generation(node, _span_usage(node))]
        elif node.is_model and len(below) == 1:
            below[0].usage = _either(below[0].usage, _span_usage(node))
        inner[node] = below

    calls: list[Generation] = []
    for call in sorted(
        (each for top in tree.tops for each in inner[top]), key=lambda g: g.node.span.start_ns
    ):
        if calls and _same_call(calls[-1], call):
            calls[-1].usage, calls[-1].logged_twice = _either(calls[-1].usage, call.usage), True
        else:
            calls.append(call)
    return calls


def total_usage(info: TraceInfo, tree: Tree, calls: list[Generation]) -> Usage:
    """MLflow's own totals, unless they hold a call twice."""
    known = [call.usage.model_dump(exclude_none=True) for call in calls]
    names = {name for each in known for name in each}
    summed = Usage(**{name: sum(each.get(name, 0) for each in known) for name in names})
    if any(call.logged_twice for call in calls):
        return summed
    stated = _usage(info.metadata.get("mlflow.trace.tokenUsage"), info.metadata.get("mlflow.trace.cost"))
    return _either(_either(stated, summed), _span_usage(tree.root or tree.tops[0]))


def _same_call(outer: Generation, inner: Generation) -> bool:
    one, other = outer.node.span, inner.node.span
    if one.name == other.name or not (one.end_ns and other.end_ns and other.end_ns <= one.end_ns):
        return False
    ours, theirs = ([call.id for chat in each.reply for call in chat.calls] for each in (outer, inner))
    return bool(ours or outer.text) and (ours, outer.text) == (theirs, inner.text)


def _span_usage(node: Node) -> Usage:
    attributes = node.span.attributes
    logged = _usage(attributes.get("mlflow.chat.tokenUsage"), attributes.get("mlflow.llm.cost"))
    return _either(logged, _usage(first(decoded(node.span.outputs), "usage"), None))


def _usage(tokens: Any, cost: Any) -> Usage:
    tokens = decoded(tokens)
    read, written = (
        _count(tokens, "input_tokens", "prompt_tokens"),
        _count(tokens, "output_tokens", "completion_tokens"),
    )
    total = _count(tokens, "total_tokens") or (None if read is None or written is None else read + written)
    dollars = _amount(first(decoded(cost), "total_cost"))
    if not (read or written or total):  # zeros are what clients log for a stream that reported nothing
        return Usage(cost_usd=dollars or None)
    details = first(tokens, "prompt_tokens_details", "input_tokens_details")
    cached = _count(tokens, "cache_read_input_tokens") or _count(details, "cached_tokens")
    return Usage(
        input_tokens=read, cached_tokens=cached, output_tokens=written, total_tokens=total, cost_usd=dollars
    )


def _amount(value: Any) -> float | None:
    is_number = isinstance(value, int | float) and not isinstance(value, bool)
    return value if is_number and 0 <= value < 1e15 else None


def _count(record: Any, *keys: str) -> int | None:
    amount = _amount(first(record, *keys))
    return None if amount is None else int(amount)


def _either(preferred: Usage, other: Usage) -> Usage:
    return other.model_copy(update=preferred.model_dump(exclude_none=True))
