"""The OpenAI Agents SDK, under MLflow's autolog, OpenInference, OpenLLMetry or Logfire."""

import re

from tracejury.formats.chat.answers import last_question, returned_answer
from tracejury.formats.chat.message import Chat, as_text, decoded, first, label, leaves, prose
from tracejury.formats.tree import Node

_MODEL = re.compile(r"(openai\.)?response|generation|(Responses API|Chat completion) with .+")


def recognises(node: Node) -> bool:
    return _is_run(node) or _target(node) is not None or node.kind == "agent"


def read(node: Node) -> None:
    if _is_run(node):
        node.ran(last_question(node.heard) or prose(node.inputs), returned_answer(node.outputs))
    elif target := _target(node):
        _read_handoff(node, target)
    elif _is_member(node):
        node.silence("agent")
    elif "gen_ai.completion.types" in node.span.attributes:
        _read_one_call(node)
    elif node.inputs is None and node.outputs is None and (steps := _steps(node)):
        for child in node.children:  # earlier instrumentations give a guardrail's span no kind
            if (
                child.kind == "step"
                and child.children
                and all(each.kind == "agent" for each in child.children)
            ):
                child.kind = "aside"
        if node.has("traceloop."):
            _move_below_its_tool(node, steps[0])
            # Its 2025 versions log a tool's result neither on its span nor in the next request.
            if any(each.is_tool and each.outputs is None for each in steps) and steps[-1].is_model:
                steps[-1].omits_messages = not any(chat.role == "tool" for chat in steps[-1].heard)
        if tool := _final_tool(node, steps):
            node.ran(None, returned_answer(tool.outputs))


def _is_run(node: Node) -> bool:
    return node.kind == "agent" and node.span.name.startswith(("AgentRunner.run", "Runner.run"))


def _is_member(node: Node) -> bool:
    """An agent's span has the name of its output's type as its output."""
    return node.kind == "agent" and isinstance(node.outputs, dict) and list(node.outputs) == ["output_type"]


def _target(node: Node) -> str | None:
    if node.span.name == "Handoff" and first(node.inputs, "from_agent"):
        return label(decoded(node.outputs), "to_agent")
    if node.get("traceloop.span.kind") == "handoff":
        return node.span.name.removesuffix(".handoff").rpartition("→ ")[2]
    is_handoff = node.kind == "tool" and node.span.name.startswith("handoff to ")
    return node.span.name.removeprefix("handoff to ") if is_handoff else None


def _read_handoff(node: Node, target: str) -> None:
    """The span has neither the name nor the arguments of the call that the model made."""
    usual = "transfer_to_" + re.sub(r"[^a-zA-Z0-9]", "_", target).lower()
    tools = (
        {each.name or each.span.name for each in node.parent.children if each.is_tool}
        if node.parent
        else set()
    )
    asked = [call for call in node.requested() if call.name not in tools]
    call = next((each for each in asked if each.name == usual), asked[0] if asked else None)
    node.silence("tool")
    node.name, node.call_id, node.inputs = (call.name, call.id, call.arguments) if call else (usual, None, {})
    node.outputs, node.from_model = {"assistant": target}, True


def _steps(agent: Node) -> list[Node]:
    """The model calls, tools and hand-offs of this SDK's agent. Recent versions group them in turns."""
    inner = (each for child in agent.children for each in (child.children if child.kind == "step" else []))
    steps = [each for each in (*agent.children, *inner) if each.is_model or each.is_tool or _target(each)]
    is_ours = any(each.is_model and _MODEL.fullmatch(each.span.name) for each in steps)
    return sorted(steps, key=lambda each: each.span.start_ns) if is_ours else []


def _final_tool(agent: Node, steps: list[Node]) -> Node | None:
    """With `stop_on_first_tool`, a run ends without an error on the reply of a tool, which is its answer."""
    if len(steps) < 2 or not (steps[-2].is_model and steps[-1].kind == "tool") or _target(steps[-1]):
        return None
    around = list(agent.above())
    if not around or any(each.error for each in (steps[-1], agent, *around)):
        return None
    if sum(len(chat.calls) for chat in steps[-2].said) != 1:  # another call may wait for approval
        return None
    goes_on = any(each.is_model and each.span.start_ns >= _end(steps[-1]) for each in around[-1].below())
    return None if goes_on else steps[-1]


def _move_below_its_tool(agent: Node, model: Node) -> None:
    """OpenLLMetry hangs an agent that runs as a tool, or as a guardrail, beside the agent that called it."""
    if not ((workflow := agent.parent) and (asked := last_question(model.heard))):
        return
    callers = [each for each in workflow.children if each.kind == "agent" and _is_during(agent, each)]
    for tool in (each for caller in callers for each in caller.below() if each.kind == "tool"):
        given = (each for _, each in leaves(tool.inputs) if isinstance(each, str))
        if _is_during(agent, tool) and (tool.inputs is None or any(each in asked for each in given)):
            workflow.children.remove(agent)
            tool.children.append(agent)
            agent.parent = tool
            return
    said = (chat.text for caller in callers for each in caller.children for chat in each.said)
    agent.is_chore = asked in said  # it was handed its caller's answer before that run was over


def _is_during(inner: Node, outer: Node) -> bool:
    return inner is not outer and outer.span.start_ns <= inner.span.start_ns and _end(inner) <= _end(outer)


def _read_one_call(node: Node) -> None:
    """OpenLLMetry's first versions log each model call as an agent, with its tools' definitions below it."""
    texts, kinds = (node.get(f"gen_ai.completion.{key}") for key in ("contents", "types"))
    node.kind, node.name = "model", label(node.span.attributes, "openai.agent.model")
    if isinstance(texts, list) and "function_call" not in as_text(kinds):
        node.fill(outputs={"role": "assistant", "content": texts})
    if prompt := label(node.span.attributes, "gen_ai.agent.description"):
        node.heard = [Chat("system", prompt), *node.heard]
    for tool in node.children:
        if tool.is_tool:
            tool.silence()
            node.omits_messages = True  # what the tools returned is logged nowhere


def _end(node: Node) -> int:
    return node.span.end_ns or 0
