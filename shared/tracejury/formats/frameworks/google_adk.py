"""Google's Agent Development Kit, with its own spans or under OpenInference."""

import re
from dataclasses import replace

from tracejury.formats.chat.answers import answer_of, last_answer, last_question
from tracejury.formats.chat.message import Chat, decoded, first
from tracejury.formats.chat.reading import messages_in
from tracejury.formats.chores import words_of
from tracejury.formats.frameworks import gemini
from tracejury.formats.tree import Node
from tracejury.formats.usage import usage_in

_CRITIC = re.compile(r"\b(criti[cq]|review|check|evaluat|judge|validat|verif|grad[ei]|qa\b|quality)")
_PREFIX = "gcp.vertex.agent."
_NAMED = re.compile(r"(agent_run|tool_call|tool_response) \[(.+)\]")


def recognises(node: Node) -> bool:
    is_run = node.span.name.startswith("invocation") and first(node.inputs, "new_message")
    return bool(is_run or node.has(_PREFIX) or _NAMED.fullmatch(node.span.name) or _is_exit(node))


def read(node: Node) -> None:
    named, node.repeats_last = _NAMED.fullmatch(node.span.name), True
    if _is_exit(node):
        _find_critics(node)
    if asked := first(node.inputs, "new_message"):
        question = last_question(messages_in({"role": "user", "parts": first(asked, "parts")}))
        node.name = ""
        node.ran(question, last_answer(node.said))
    elif named and named[1] == "agent_run":
        node.kind, node.name = "agent", named[2]
    elif "(merged" in node.span.name or (named and named[1] == "tool_response"):
        node.silence()  # repeats the replies of calls that have spans of their own
    elif named or node.span.name.startswith("execute_tool "):
        node.kind, node.name = "tool", named[2] if named else node.name
        node.fill(node.get(_PREFIX + "tool_call_args"), node.get(_PREFIX + "tool_response"))
        if isinstance(reply := decoded(node.outputs), dict) and {"name", "response"} <= reply.keys():
            node.outputs = reply["response"]
        node.from_model = node.name in ("transfer_to_agent", "exit_loop")
        _answer_by(node)
    elif node.is_model or node.span.name == "call_llm":
        node.kind = "model"
        if not node.heard:
            node.fill(node.get(_PREFIX + "llm_request"), node.get(_PREFIX + "llm_response"))
        if gemini.recognises(node):
            gemini.read(node)
        # Some versions log a call's total as its output tokens.
        counted = usage_in(first(decoded(node.outputs), "usage_metadata"))
        if counted.total_tokens and counted.total_tokens == node.usage.output_tokens:
            node.usage, node.overstates_usage = counted, True
        node.heard = [_retold(chat) if chat.text.startswith("For context:") else chat for chat in node.heard]


def _answer_by(tool: Node) -> None:
    """With `skip_summarization`, a run ends on the reply of an agent that is called as a tool."""
    around, end = list(tool.above()), tool.span.end_ns or 0
    if not any(
        each.span.name.startswith(("invocation", "agent_run", "invoke_agent")) for each in tool.children
    ):
        return
    if not around or any(each.error for each in (tool, *around)):
        return
    if not any(each.span.start_ns >= end for each in around[-1].below()):
        agent = next((each for each in around if each.kind == "agent"), None)
        if agent and (answer := answer_of(first(decoded(tool.outputs), "result"))):
            agent.ran(None, answer)


def _is_exit(node: Node) -> bool:
    return node.span.name in ("execute_tool exit_loop", "tool_call [exit_loop]")


def _find_critics(exit_call: Node) -> None:
    """A loop's answer is its last draft. Unless a member is known for a critic, that cannot be found."""
    caller = next((each for each in exit_call.above() if each.kind == "agent"), None)
    if not (caller and caller.parent):
        return
    critics = [each for each in caller.parent.children if _CRITIC.search(words_of(each))]
    for agent in (*critics, caller) if critics else ():
        for node in agent.below():
            node.is_critic = True


def _retold(chat: Chat) -> Chat:
    """What other agents said and found reaches an agent as if the user had written it."""
    return replace(chat, role="system" if "tool returned result" in chat.text else "assistant")
