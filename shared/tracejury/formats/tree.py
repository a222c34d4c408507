"""A trace's spans as a tree. A node starts as MLflow describes its span, and adapters correct it."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal

from tracejury.formats.chat.message import Call, Chat, decoded, first, label, prose
from tracejury.formats.chat.reading import messages_in, system_in
from tracejury.formats.usage import either, usage_in
from tracejury.formats.values import as_sent
from tracejury.tracking.trace import Span

# A step is any other code. What runs aside (a guardrail, a parser, memory) talks to no user.
Kind = Literal["agent", "model", "tool", "retriever", "aside", "step"]

KINDS: dict[str, Kind] = {
    "AGENT": "agent",
    "CHAT_MODEL": "model",
    "LLM": "model",
    "TOOL": "tool",
    "RETRIEVER": "retriever",
    **dict.fromkeys(("EMBEDDING", "RERANKER", "PARSER", "MEMORY", "GUARDRAIL", "EVALUATOR"), "aside"),
}
_AGENT_VERBS = re.compile(r"^invoke_agent |\.(run|run_sync|run_stream|on_messages|on_messages_stream)$")


@dataclass(frozen=True)
class Run:
    """What a framework says that its agent was asked, and answered. None leaves it to the model calls."""

    question: str | None
    answer: Chat | None


@dataclass(eq=False, repr=False)
class Node:
    span: Span
    parent: "Node | None" = None
    children: list["Node"] = field(default_factory=list)
    before: "Node | None" = None  # the span that started last before this one

    # For adapters to set, like `kind`, `inputs`, `outputs`, `error`, `usage`, `heard` and `said`:
    name: str | None = (
        None  # of the tool, the agent or the model, if not the span's; "" for an agent with none
    )
    call_id: str | None = None  # of a tool
    from_model: bool = False  # a tool whose reply is only a model's words
    run: Run | None = None
    task: str | None = None  # of a model call: the question, where a framework's template wraps it
    omits_messages: bool = False  # a model call that was logged without some of what it was told
    is_partial: bool = False  # only a step of a run, even if the span around it has not arrived
    overstates_usage: bool = False  # its logged tokens are too many, and so is MLflow's total
    is_chore: bool = False  # serves the application, and not its user; `chores` finds most of them
    is_critic: bool = False  # a model call that only steers other agents
    repeats_last: bool = False  # its output is whatever was said last below it, by anyone
    advice: str = ""  # why its text is not in the trace, and what would put it there

    # Worked out once the adapters are done:
    agent: str | None = None  # the name of the nearest agent, at or above this span
    in_agent: "Node | None" = None  # the nearest agent above this span
    in_tool: bool = False  # somewhere below a tool, a retriever or something that runs aside; or a chore
    first_model: "Node | None" = None  # at or below this span, and not inside a tool
    last_model: "Node | None" = None

    def __post_init__(self) -> None:
        attributes = self.span.attributes
        self.kind: Kind = KINDS.get(self.span.type, "step")
        self.inputs: Any = arguments(self.span.inputs)
        self.outputs: Any = self.span.outputs
        self.error = self.span.error
        logged = usage_in(attributes.get("mlflow.chat.tokenUsage"), attributes.get("mlflow.llm.cost"))
        self.usage = either(
            logged, usage_in(attributes.get("usage") or first(decoded(self.outputs), "usage"))
        )

    @property
    def is_model(self) -> bool:
        return self.kind == "model"

    @property
    def is_tool(self) -> bool:
        return self.kind in ("tool", "retriever")

    @property
    def is_heard(self) -> bool:
        """Whether the user may hear what is said in this span."""
        return not (self.is_tool or self.is_chore or self.kind == "aside")

    @property
    def timing(self) -> dict[str, Any]:
        """Step fields. A span that did not end has no duration."""
        start, end = self.span.start_ns, self.span.end_ns
        return {
            "started_ms": start / 1e6,
            "duration_ms": (end - start) / 1e6 if end and end >= start else None,
        }

    @cached_property
    def heard(self) -> list[Chat]:
        """The messages that went in."""
        if (chats := messages_in(self.inputs)) or not self.is_model:
            return chats
        text = prose(first(self.inputs, "input", "prompt") or self.inputs)  # several APIs take a bare text
        return system_in(self.inputs) + ([Chat("user", text)] if text else [])

    @cached_property
    def said(self) -> list[Chat]:
        """The messages that came out."""
        return messages_in(self.outputs)

    def get(self, *names: str) -> Any:
        """The first of these attributes that the span has, with JSON in a string decoded."""
        return decoded(first(self.span.attributes, *names))

    def has(self, prefix: str) -> bool:
        return any(name.startswith(prefix) for name in self.span.attributes)

    def fill(self, inputs: Any = None, outputs: Any = None) -> None:
        """Replaces the inputs and the outputs that are given, and so the messages that are read from them."""
        if inputs is not None:
            self.inputs = arguments(inputs)
            vars(self).pop("heard", None)
        if outputs is not None:
            self.outputs = outputs
            vars(self).pop("said", None)

    def silence(self, kind: Kind = "step") -> None:
        """For a framework's bookkeeping, which is no call and holds nothing to read."""
        self.kind, self.inputs, self.outputs, self.heard, self.said = kind, None, None, [], []

    def ran(self, question: str | None, answer: Chat | None) -> None:
        """Marks a whole run of an agent. Nothing is guessed from such a span."""
        self.kind, self.run = "agent", Run(question, answer)

    def requested(self) -> list[Call]:
        """The tool calls in the latest model reply before this span."""
        node = self.before
        while node and not (node.is_model and node.said):
            node = node.before
        return [call for chat in node.said for call in chat.calls] if node else []

    def below(self) -> Iterator["Node"]:
        """This span and all under it, parents first. A loop, because traces nest deeper than Python may."""
        stack = [self]
        while stack:
            yield (node := stack.pop())
            stack += reversed(node.children)

    def above(self) -> Iterator["Node"]:
        node = self
        while node.parent:
            yield (node := node.parent)


class Tree:
    def __init__(self, spans: Sequence[Span]) -> None:
        by_id = {span.id: Node(as_sent(span)) for span in sorted(spans, key=lambda span: span.start_ns)}
        self.tops: list[Node] = []  # the root, or the spans whose parent is elsewhere or still running
        before = None
        for node in by_id.values():
            node.parent, node.before, before = by_id.get(node.span.parent_id or ""), before, node
            (node.parent.children if node.parent else self.tops).append(node)
        # Spans that are their own ancestors hang from no top, and are left out.
        self.nodes = [node for top in self.tops for node in top.below()]
        self.root = next((top for top in self.tops if not top.span.parent_id), None)

    def relate(self) -> None:
        """Works out what each span is part of."""
        for node in self.nodes:
            if parent := node.parent:
                node.agent = parent.agent
                node.in_agent = parent if parent.kind == "agent" else parent.in_agent
                node.in_tool = parent.in_tool or parent.is_tool or parent.kind == "aside"
            node.in_tool = node.in_tool or node.is_chore
            if node.kind == "agent" and node.name != "":
                given = node.name or label(node.span.attributes, "gen_ai.agent.name", "agent.name")
                node.agent = given or _AGENT_VERBS.sub("", node.span.name)
        for node in reversed(self.nodes):
            open_to_user = [each for each in node.children if each.is_heard]
            firsts = [each.first_model for each in open_to_user if each.first_model]
            lasts = [each.last_model for each in open_to_user if each.last_model]
            if node.is_model:  # a client inside a framework's model span repeats it, but an agent is new
                firsts = [node] if node.heard or not firsts else firsts
                others = [each for each in lasts if each.in_agent is not node.in_agent or not node.said]
                lasts = others or [node]
            node.first_model = next(iter(firsts), None)
            node.last_model = max(reversed(lasts), key=lambda each: each.span.start_ns, default=None)


def arguments(inputs: Any) -> Any:
    """Decorators log a call as {"args": [...], "kwargs": {...}}. This gives what was passed."""
    inputs = decoded(inputs)
    if not (isinstance(inputs, dict) and inputs and inputs.keys() <= {"args", "kwargs"}):
        return inputs
    placed, named = inputs.get("args") or [], inputs.get("kwargs") or {}
    if not (isinstance(placed, list) and isinstance(named, dict)):
        return inputs
    if len(placed) == 1 and not named:
        return decoded(placed[0])
    return {"args": placed, **named} if placed else named
