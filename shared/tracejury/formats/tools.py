"""Tool calls: from tool spans, and from messages where no span shows them."""

import re
from collections import defaultdict, deque
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

from tracejury.formats.chat.message import Chat, as_text, decoded, first, label
from tracejury.formats.chat.reading import messages_in, read_message
from tracejury.formats.chat.turns import steps_of
from tracejury.formats.tree import Node, Tree
from tracejury.turn import Step

_WRAPPER = re.compile(r"mcp|(call|invoke|execute|run|use)[_ ]?tool|tools?[/_. ]?(call|exec)", re.IGNORECASE)
_NAME_PREFIX = re.compile(r"^(execute_tool|tools/call) ")
_ARGUMENTS = ("arguments", "args", "tool_args", "tool_input", "parameters", "params", "input")
_RUN_BY_PROVIDER = ("web_search", "file_search", "code_interpreter")


@dataclass
class Use:
    at_ns: int  # where it goes among the steps
    call: Step
    result: Step | None


def uses_in_spans(tree: Tree) -> list[Use]:
    uses = []
    enclosing: dict[Node | None, Use | None] = {None: None}
    for node in tree.nodes:
        outer, use = enclosing[node.parent], _use(node)
        # A framework's tool span around the MCP client's, or a retriever around the ones it combines.
        if (
            use
            and outer
            and (use.call.name == outer.call.name or (use.call.retrieval and outer.call.retrieval))
        ):
            outer.result = outer.result or use.result
            use = None
        if use:
            uses.append(use)
        enclosing[node] = use or outer
    return sorted(uses, key=lambda use: use.at_ns)


def uses_in_messages(threads: Iterable[tuple[int, str | None, list[Chat]]]) -> list[Use]:
    """A thread is a time, an agent and the turn's messages so far, so each repeats the ones before it."""
    uses: dict[tuple[str | None, str], Use] = {}
    for at_ns, agent, chats in threads:
        for step in steps_of(chats):
            key = (step.call_id, step.name)
            if step.kind == "tool_call" and key not in uses:
                uses[key] = Use(at_ns, step.model_copy(update={"agent": step.agent or agent}), None)
            elif step.kind == "tool_result" and uses[key].result is None:
                uses[key].result = step
    return list(uses.values())


def merged(spanned: list[Use], mentioned: list[Use]) -> list[Use]:
    """A call that is in both counts once. The span has its times and its error, the message its arguments."""
    keys: list[Callable[[Use], Any]] = [
        lambda use: use.call.call_id and (use.call.call_id, use.call.name),
        lambda use: (use.call.name, as_text(use.call.content)),
        lambda use: use.call.name,
        lambda use: use.call.call_id,
        lambda use: use.result and as_text(decoded(use.result.content)),
        lambda use: use.call.content and as_text(use.call.content),
    ]
    spans_left, left = spanned, dict(enumerate(map(_unwrapped, mentioned)))
    for key in keys:
        if not (spans_left and left):
            break
        waiting = defaultdict[Any, deque[int]](deque)
        for index, use in left.items():
            waiting[key(use)].append(index)
        unmatched = []
        for use in spans_left:
            if (value := key(use)) and waiting[value]:
                _complete(use, left.pop(waiting[value].popleft()))
            else:
                unmatched.append(use)
        spans_left = unmatched
    # A call with neither a span nor a reply never ran: it is how frameworks ask for structured output.
    return spanned + [use for use in left.values() if use.result or use.call.name in _RUN_BY_PROVIDER]


def _complete(use: Use, message: Use) -> None:
    if not isinstance(use.call.content, dict) and message.call.content is not None:
        use.call = use.call.model_copy(update={"content": message.call.content})
    if use.call.agent is None:
        use.call = use.call.model_copy(update={"agent": message.call.agent})
    use.result = use.result or message.result


def _unwrapped(use: Use) -> Use:
    if real := _behind_wrapper(use.call.name, use.call.content):
        use.call = use.call.model_copy(update={"name": real[0], "content": real[1]})
    return use


def _behind_wrapper(name: str, inputs: Any) -> tuple[str, Any] | None:
    """The tool that a dispatcher was asked for. Any tool may have a `name`, so that alone proves nothing."""
    is_wrapper = _WRAPPER.search(name)
    for record in (inputs, first(inputs, "params", "request", "kwargs", "tool_call", "call")):
        arguments = decoded(first(record, *_ARGUMENTS))
        real = label(record, "tool_name", "toolName", "tool")
        if real and (is_wrapper or isinstance(arguments, dict)):
            return real, arguments if arguments is not None else _without(record, real)
        real = label(record, "name")
        if (
            real
            and is_wrapper
            and (arguments is not None or (is_wrapper[0].lower() != "mcp" and len(record) == 1))
        ):
            return real, arguments
    return None


def _without(record: dict[str, Any], name: str) -> dict[str, Any]:
    return {key: value for key, value in record.items() if not (key.startswith("tool") and value == name)}


def _use(node: Node) -> Use | None:
    span = node.span
    if not (node.is_tool or (span.type == "UNKNOWN" and _WRAPPER.search(span.name))):
        return None
    name = label(span.attributes, "gen_ai.tool.name", "tool.name", "mcp.tool.name")
    name, arguments = name or _NAME_PREFIX.sub("", span.name), decoded(span.inputs)
    real = _behind_wrapper(name, arguments)
    if not (node.is_tool or real):
        return None
    name, arguments = real or (name, arguments)
    reply = _reply(node)
    call = Step(
        kind="tool_call",
        name=name,
        content=arguments,
        call_id=label(span.attributes, "tool_call_id", "gen_ai.tool.call.id") or reply.call_id,
        retrieval=span.type == "RETRIEVER",
        agent=node.agent,
        **node.timing,
    )
    error = span.error or reply.error
    result = call.model_copy(update={"kind": "tool_result", "content": reply.result, "error": error})
    # Instrumentation that records no content has not shown an empty reply.
    return Use(span.start_ns, call, result if error or "mlflow.spanOutputs" in span.attributes else None)


def _reply(node: Node) -> Chat:
    outputs = node.span.outputs
    value = decoded(outputs)
    if "openinference.span.kind" in node.span.attributes and isinstance(value, dict) and len(value) == 1:
        outputs = first(value, "output", "documents") or outputs
    # LangChain wraps the reply in a tool message, and LangGraph may wrap that in a state update.
    chats = (read_message(value) if isinstance(value, dict) else None) or messages_in(first(value, "update"))
    return next((chat for chat in reversed(chats) if chat.role == "tool"), Chat("tool", result=outputs))
