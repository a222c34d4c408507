"""A trace's spans as a tree, each with the messages that went in and came out."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from tracejury.formats.chat.message import Chat, decoded, first, label
from tracejury.formats.chat.reading import messages_in, system_in
from tracejury.tracking.trace import Span

_AGENT_VERBS = re.compile(r"^invoke_agent |\.(run|run_stream|on_messages|on_messages_stream)$")


@dataclass(eq=False, repr=False)
class Node:
    span: Span
    parent: "Node | None" = None
    children: list["Node"] = field(default_factory=list)
    agent: str | None = None  # the nearest agent span, at or above this one
    in_tool: bool = False  # somewhere below a tool or a retriever
    first_model: "Node | None" = None  # at or below this span, and not inside a tool

    @property
    def is_model(self) -> bool:
        return self.span.type in ("CHAT_MODEL", "LLM")

    @property
    def is_tool(self) -> bool:
        return self.span.type in ("TOOL", "RETRIEVER")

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
        attributes = self.span.attributes
        chats = messages_in(self.span.inputs) or self._flattened("llm.input_messages.", "gen_ai.prompt.")
        if self.is_model and not chats:  # the Responses API also takes a bare text as its input
            request = decoded(self.span.inputs)
            text = first(request, "input", "prompt")
            chats = system_in(request) + ([Chat("user", text)] if isinstance(text, str) else [])
        return system_in({"system": decoded(attributes.get("gen_ai.system_instructions"))}) + chats

    @cached_property
    def said(self) -> list[Chat]:
        return messages_in(self.span.outputs) or self._flattened("llm.output_messages.", "gen_ai.completion.")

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

    def _flattened(self, *prefixes: str) -> list[Chat]:
        """OpenInference and OpenLLMetry spread messages over keys: llm.input_messages.0.message.role."""
        messages: defaultdict[str, dict[str, Any]] = defaultdict(dict)
        calls: defaultdict[tuple[str, str], dict[str, Any]] = defaultdict(dict)
        for key, value in self.span.attributes.items():
            prefix = next((each for each in prefixes if key.startswith(each)), None)
            if prefix is None:
                continue
            index, *path = key.removeprefix(prefix).replace(".message.", ".").split(".")
            message = messages[index]
            if len(path) == 1:
                message[path[0]] = value
            elif path[:1] == ["tool_calls"]:
                calls[index, path[1]][path[-1]] = value
            elif path[-1:] == ["text"]:
                message["content"] = f"{message.get('content') or ''}{value}"
        for (index, _), call in calls.items():
            if isinstance(listed := messages[index].setdefault("tool_calls", []), list):
                listed.append(call)
        return messages_in(
            [messages[index] for index in sorted(messages, key=lambda each: (len(each), each))]
        )


class Tree:
    def __init__(self, spans: Sequence[Span]) -> None:
        by_id = {span.id: Node(span) for span in sorted(spans, key=lambda span: span.start_ns)}
        self.tops: list[Node] = []  # the root, or the spans whose parent is elsewhere or still running
        for node in by_id.values():
            node.parent = by_id.get(node.span.parent_id or "")
            (node.parent.children if node.parent else self.tops).append(node)
        # Spans that are their own ancestors hang from no top, and are left out.
        self.nodes = [node for top in self.tops for node in top.below()]
        for node in self.nodes:
            if node.parent:
                node.agent, node.in_tool = node.parent.agent, node.parent.in_tool or node.parent.is_tool
            if node.span.type == "AGENT":
                given = label(node.span.attributes, "gen_ai.agent.name", "agent.name")
                node.agent = given or _AGENT_VERBS.sub("", node.span.name)
        for node in reversed(self.nodes):
            below = (child.first_model for child in node.children if not child.is_tool)
            node.first_model = node if node.is_model else next(filter(None, below), None)
        self.root = next((top for top in self.tops if not top.span.parent_id), None)
