"""Tool calls: from tool spans, and from messages where no span shows them."""

import re
from collections import defaultdict, deque
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

from tracejury.formats import guessing
from tracejury.formats.chat.answers import delivers_answer, last_question
from tracejury.formats.chat.message import Chat, as_text, decoded, first, label, leaves, literal
from tracejury.formats.chat.reading import messages_in, read_message
from tracejury.formats.chat.turns import steps_of
from tracejury.formats.tree import Node, Tree
from tracejury.turn import Step

_WRAPPER = re.compile(r"mcp|(call|invoke|execute|run|use)[_ ]?tool|tools?[/_. ]?(call|exec)", re.IGNORECASE)
_NAME_PREFIX = re.compile(r"^(execute_tool|tools/call) ")
_HANDOFF = re.compile(r"(transfer|hand_?off)_(back_)?to_.+|handoff", re.IGNORECASE)
_HANDED = re.compile(r"""["'](state["']: \{|agent_name["']:)""")  # a graph's state, or who is to go on
_ARGUMENTS = ("arguments", "args", "tool_args", "tool_input", "parameters", "params", "input")
_RUN_BY_PROVIDER = ("web_search", "file_search", "code_interpreter")


@dataclass(eq=False)
class Use:
    at_ns: int  # where it goes among the steps
    call: Step
    result: Step | None
    from_model: bool = False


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
        steps = [step for step in steps_of(chats) if step.kind != "generation"]
        shown = {(step.call_id, step.name) for step in steps}
        answered = {step.call_id for step in steps if step.kind == "tool_result"}
        left_out = [use for key, use in uses.items() if use.result is None and key not in shown]
        for step in steps:
            key = (step.call_id, step.name)
            if step.kind == "tool_call" and key not in uses:
                call = step.model_copy(update={"agent": step.agent or agent})
                known = _take_same(call, left_out) if step.call_id in answered else None
                uses[key] = known or Use(at_ns, call, None)
            elif step.kind == "tool_result" and uses[key].result is None:
                uses[key].result = step
    return list({id(use): use for use in uses.values()}.values())


def _take_same(call: Step, waiting: list[Use]) -> Use | None:
    """A request may repeat a call under another id, or hold only its reply, which names no tool."""
    if call.name:
        same = [use for use in waiting if (use.call.name, use.call.content) == (call.name, call.content)]
    else:
        by_id = [use for use in waiting if use.call.call_id == call.call_id]
        same = by_id or [use for use in waiting if use.call.agent == call.agent]
    return waiting.pop(waiting.index(same[0])) if same else None


def merged(spanned: list[Use], mentioned: list[Use]) -> list[Use]:
    """A call that is in both counts once. The span has its times and its error, the message its arguments."""
    keys: list[Callable[[Use], Any]] = [
        lambda use: use.call.call_id and (use.call.call_id, use.call.name),
        lambda use: (use.call.name, as_text(use.call.content)),
        lambda use: re.sub(r"\W|_", "", use.call.name.casefold()),
        lambda use: use.call.call_id,
        lambda use: use.result and as_text(decoded(use.result.content)),
        lambda use: as_text(use.call.content) if use.call.content else None,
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
    # But the calls of one reply run together, even if the span of one of them is lost.
    together = {use.at_ns for index, use in enumerate(mentioned) if index not in left}
    ran = [
        use
        for use in left.values()
        if use.result or use.call.name in _RUN_BY_PROVIDER or use.at_ns in together
    ]
    # Nor is a reply a call of its own when the messages have only lost the call that it answers.
    shown = {as_text(literal(use.result.content)) for use in spanned if use.result}
    is_lost = len(spanned) >= sum(use.result is not None for use in mentioned)
    return spanned + [
        use
        for use in ran
        if use.call.name or not (is_lost or (use.result and as_text(literal(use.result.content)) in shown))
    ]


def is_handoff(use: Use) -> bool:
    """`transfer_to_savings(amount)` moves money, and not the conversation."""
    reply = as_text(use.result.content) if use.result else ""
    is_bare = not use.call.content and not re.search(r"\d", reply)
    return bool(_HANDOFF.fullmatch(use.call.name) and (is_bare or _HANDED.search(as_text(use.call.content))))


def _complete(use: Use, message: Use) -> None:
    if not isinstance(use.call.content, dict) and message.call.content is not None:
        use.call = use.call.model_copy(update={"content": message.call.content})
    if use.call.agent is None:
        use.call = use.call.model_copy(update={"agent": message.call.agent})
    if use.result is None and message.result:
        use.result = message.result.model_copy(
            update={"from_model": use.from_model or message.result.from_model}
        )
    elif use.result and message.result and message.result.error and not use.result.error:
        use.result = use.result.model_copy(update={"error": message.result.error})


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
    if not (node.is_tool or (node.kind == "step" and span.type == "UNKNOWN" and _WRAPPER.search(span.name))):
        return None
    name = (
        node.name or label(span.attributes, "tool.name", "mcp.tool.name") or _NAME_PREFIX.sub("", span.name)
    )
    arguments = literal(node.inputs)
    real = _behind_wrapper(name, arguments)
    if not (node.is_tool or real):
        return None
    name, arguments = real or (name, arguments)
    reply = _reply(node)
    call = Step(
        kind="tool_call",
        name=name,
        content=arguments,
        call_id=node.call_id or label(span.attributes, "tool_call_id") or reply.call_id,
        retrieval=node.kind == "retriever",
        agent=node.agent,
        **node.timing,
    )
    error = node.error or reply.error
    from_model = node.from_model or delivers_answer(name) or _is_subagent(node, reply.result)
    result = {"kind": "tool_result", "content": reply.result, "error": error, "from_model": from_model}
    # Instrumentation that records no content has not shown an empty reply.
    replied = error or node.outputs is not None or "mlflow.spanOutputs" in span.attributes
    return Use(span.start_ns, call, call.model_copy(update=result) if replied else None, from_model)


def _is_subagent(tool: Node, result: Any) -> bool:
    """Whether the tool returns a model's words, and whatever that model drew on is in the trace too."""
    if tool.kind != "tool":
        return False
    if not (tool.first_model and tool.last_model):  # an agent may be traced without its model calls
        answers = (
            guessing.answer_in(each) for each in tool.children if each.kind == "agent" and each.children
        )
        return any(each and guessing.holds(result, each) for each in answers)
    inner = [each for each in tool.below() if each is not tool]
    has_agent = any(each.kind == "agent" for each in inner)
    delivers = any(each.is_tool and delivers_answer(each.name or each.span.name) for each in inner)
    reply = guessing.reply_of(tool.last_model)
    quoted = (
        reply and guessing.holds(result, reply) and (has_agent or 2 * len(reply.text) > len(as_text(result)))
    )
    # A tool that fetches data in plain code, and has a model sum it up, is the only trace of that data.
    passed_on = any(each == last_question(tool.first_model.heard) for _, each in leaves(tool.inputs))
    if has_agent and tool.outputs is None:  # its reply is logged only in the next request
        return True
    return delivers or bool(quoted and (has_agent or passed_on or any(each.is_tool for each in inner)))


def _reply(node: Node) -> Chat:
    value = decoded(node.outputs)
    # LangChain wraps the reply in a tool message, and LangGraph may wrap that in a state update.
    chats = (read_message(value) if isinstance(value, dict) else None) or messages_in(first(value, "update"))
    return next((chat for chat in reversed(chats) if chat.role == "tool"), Chat("tool", result=node.outputs))
