"""The Claude Agent SDK: the spans of its own process and of MLflow's autolog, and its sub-agents anywhere."""

import re
from typing import Any

from tracejury.formats.chat.answers import answer_of
from tracejury.formats.chat.message import Call, Chat, decoded, first, label, literal, prose
from tracejury.formats.chat.parts import joined
from tracejury.formats.tree import Node

_AUTOLOG, _INTERACTION = "claude_code_conversation", "claude_code.interaction"
_HEADING = re.compile(r"\A\[(USER( PROMPT)?|TOOL (INPUT|RESULT)[^\]\n]*)\]\n")
_MAIN = ("sdk", "main", "repl_main_thread")
_DETAILED = "Claude Code logs its replies only with detailed tracing and OTEL_LOG_USER_PROMPTS=1"


def recognises(node: Node) -> bool:
    if node.is_tool and (label(node.inputs, "subagent_type") or (node.parent and _is_autolog(node.parent))):
        return True
    return _is_autolog(node) or node.span.name in (_INTERACTION, "claude_code.tool")


def read(node: Node) -> None:
    if node.is_tool:
        _read_tool(node)
    elif _is_autolog(node):  # its response is the last text, even if the run was stopped at a tool after it
        is_stopped = node.children and node.children[-1].is_tool
        node.ran(
            label(node.inputs, "prompt"), answer_of(None if is_stopped else first(node.outputs, "response"))
        )
    else:
        node.ran(prose(_bare(node.inputs)), None)
        _read_requests(node)


def _is_autolog(node: Node) -> bool:
    return node.span.name == _AUTOLOG


def _read_tool(node: Node) -> None:
    node.name = label(node.span.attributes, "tool_name") or node.name
    node.call_id = label(node.span.attributes, "tool_id", "tool_use_id") or node.call_id
    node.from_model = (node.name or node.span.name) in ("Task", "Agent")
    node.fill(_bare(node.inputs), _bare(node.outputs))
    if isinstance(node.outputs, dict) and list(node.outputs) == ["result"]:
        node.fill(outputs=joined(literal(node.outputs["result"])))


def _read_requests(run: Node) -> None:
    """A request holds only what is new. Its source tells the agent's own from sub-agents' and from chores."""
    calls = [each for each in run.children if each.is_model]
    sources = {each: label(each.span.attributes, "query_source") or "" for each in calls}
    has_main = any(source.startswith(_MAIN) for source in sources.values())
    for call, source in sources.items():
        call.is_chore = has_main and bool(source) and not source.startswith(_MAIN)
        call.heard = []
        if call.get("response.has_tool_call") in (True, "true"):
            call.said = [Chat("assistant", prose(call.outputs) or "", calls=[Call(None, "", None)])]
    if calls and not any(call.outputs for call in calls):
        run.advice = _DETAILED


def _bare(value: Any) -> Any:
    return decoded(_HEADING.sub("", value)) if isinstance(value, str) else value
