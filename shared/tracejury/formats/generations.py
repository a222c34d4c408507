"""The calls to a model, each counted once, and what they used."""

from collections.abc import Iterator
from dataclasses import dataclass

from tracejury.formats import guessing
from tracejury.formats.chat.message import Chat, label
from tracejury.formats.tree import Node, Tree
from tracejury.formats.usage import added, either, usage_in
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
        return [answer] if (answer := guessing.answer_in(self.node)) else []

    @property
    def text(self) -> str:
        return "\n".join(chat.text for chat in self.reply if chat.is_answer)

    def step(self) -> Step:
        node = self.node
        model = label(node.span.attributes, "mlflow.llm.model", "gen_ai.request.model", "llm.model_name")
        return Step(
            kind="generation",
            name=model or node.name or label(node.inputs, "model") or node.span.name,
            content=self.text,
            error=node.error,
            agent=node.agent,
            usage=None if self.usage == Usage() else self.usage,
            **node.timing,
        )


def generations_of(tree: Tree) -> list[Generation]:
    """With a framework and its provider's client both instrumented, every call is logged twice."""
    found: list[Generation] = []
    inner: dict[Node, list[Generation]] = {}
    for node in reversed(tree.nodes):
        parts = sorted((inner.pop(child) for child in node.children), key=len)
        below = parts.pop() if parts else []
        for part in parts:
            below += part
        if node.is_model and not below:
            below = [Generation(node, node.usage)]
        elif node.is_model and len(below) == 1:
            below[0] = _fuller(below[0], Generation(node, node.usage))
        elif node.is_tool or node.kind == "agent":  # calls of their own, even inside a model's span
            found += below
            below = []
        inner[node] = below

    calls: list[Generation] = []
    found += (each for top in tree.tops for each in inner[top])
    for call in sorted(found, key=lambda each: each.node.span.start_ns):
        if calls and _same_call(calls[-1], call):
            calls[-1].usage, calls[-1].logged_twice = either(calls[-1].usage, call.usage), True
        else:
            calls.append(call)
    return calls


def total_usage(info: TraceInfo, tree: Tree, calls: list[Generation]) -> Usage:
    """MLflow's own totals, unless they hold a call twice, miss one, or include earlier turns."""
    summed = added([*(call.usage for call in calls), *_of_agents_alone(tree, calls)])
    stated = usage_in(info.metadata.get("mlflow.trace.tokenUsage"), info.metadata.get("mlflow.trace.cost"))
    whole = either(stated, (tree.root or tree.tops[0]).usage)
    is_inflated = any(call.logged_twice for call in calls) or any(
        each.overstates_usage for each in tree.nodes
    )
    if summed.total_tokens and (
        is_inflated or (whole.total_tokens or summed.total_tokens) < summed.total_tokens
    ):
        return summed
    return either(either(stated, summed), whole)


def _of_agents_alone(tree: Tree, calls: list[Generation]) -> Iterator[Usage]:
    """The tokens of each agent that reports them only as a sum. Those of its sub-agents are not in it."""
    counted = {call.node for call in calls if call.usage.total_tokens}
    for node in reversed(tree.nodes):
        if any(each in counted and not each.is_tool for each in node.children):
            counted.add(node)
        elif node.kind == "agent" and node.usage.total_tokens and not node.overstates_usage:
            counted.add(node)
            yield node.usage


def _fuller(inner: Generation, outer: Generation) -> Generation:
    """Of two spans of one call, the inner one, unless it was logged without its messages."""
    kept = outer if outer.node.heard and not inner.node.heard else inner
    return Generation(kept.node, either(inner.usage, outer.usage))


def _same_call(outer: Generation, inner: Generation) -> bool:
    one, other = outer.node.span, inner.node.span
    if one.name == other.name or not (one.end_ns and other.start_ns < one.end_ns):
        return False
    if outer.text and inner.text:
        return outer.text == inner.text
    # Some instrumentations log only the first part of a reply.
    ours, theirs = ([call.name for chat in each.reply for call in chat.calls][:1] for each in (outer, inner))
    return bool(ours) and ours == theirs and outer.usage.total_tokens in (None, inner.usage.total_tokens)
