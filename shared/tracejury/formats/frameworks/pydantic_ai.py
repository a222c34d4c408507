"""Pydantic AI, under MLflow's autolog or with its own OpenTelemetry spans."""

import re
from typing import Any

from tracejury.formats.chat.answers import answer_of, last_question
from tracejury.formats.chat.message import Chat, as_text, decoded, first, label, records
from tracejury.formats.chat.parts import call_in, read_content
from tracejury.formats.chat.reading import messages_in, system_in
from tracejury.formats.tree import Node

_OF_A_RUN = ("final_result", "pydantic_ai.all_messages", "all_messages_events")
_RETRY = "Fix the errors and try again."  # ends what the framework tells the model in the user's place
_AUTOLOG_RUN = re.compile(r"Agent\.(run|iter)\w*")


def recognises(node: Node) -> bool:
    named = {*_OF_A_RUN, "model_request_parameters", "tool_arguments"} & node.span.attributes.keys()
    return (
        bool(named)
        or node.has("pydantic_ai.")
        or _is_autolog_run(node)
        or (node.is_model and _is_native(first(node.inputs, "messages")))
    )


def read(node: Node) -> None:
    if _is_autolog_run(node):
        asked = Chat("user")
        read_content(asked, node.inputs.get("user_prompt"))
        node.heard = _native(node.inputs.get("message_history")) + ([asked] if asked.text else [])
        node.said = []
        # A streamed run logs a printed object, so its answer is the last model call's.
        node.ran(last_question(node.heard), _answer(first(decoded(node.outputs), "output", "data")))
    elif node.span.attributes.keys() & _OF_A_RUN:
        chats = _apart(node.get("pydantic_ai.all_messages")) or _without_retries(node.heard)
        node.heard, node.said = [each for each in node.heard if each.role == "system"], chats
        node.name = label(node.span.attributes, "agent_name")
        node.ran(last_question(chats), _answer(node.get("final_result")))
    elif "tool_arguments" in node.span.attributes:
        node.kind = "tool"
        node.fill(node.get("tool_arguments"), node.span.attributes.get("tool_response"))
    elif _is_native(messages := first(node.inputs, "messages")):
        node.heard, node.said = _native(messages), _native([decoded(node.outputs)])
    elif chats := _apart(node.inputs):
        node.heard = system_in({"system": node.get("gen_ai.system_instructions")}) + chats


def _answer(output: Any) -> Chat | None:
    """A run that waits for approval returns the calls that it wants to make."""
    waits = isinstance(output, dict) and {"calls", "approvals"} <= output.keys()
    return None if waits else answer_of(output)


def _is_autolog_run(node: Node) -> bool:
    given = node.inputs.keys() & {"user_prompt", "message_history"} if isinstance(node.inputs, dict) else None
    return bool(given and _AUTOLOG_RUN.fullmatch(node.span.name))


def _is_native(messages: Any) -> bool:
    return any(each.get("kind") == "request" and "parts" in each for each in records(messages))


def _apart(messages: Any) -> list[Chat]:
    """After structured output, the next question shares a message with the output tool's receipt."""
    single = []
    for message in records(messages):
        parts = records(message.get("parts")) if message.get("role") == "user" else []
        results = [part for part in parts if part.get("type") == "tool_call_response"]
        groups = filter(None, (results, [part for part in parts if part not in results]))
        single += [{**message, "parts": group} for group in groups] or [message]
    return _without_retries(messages_in(single))


def _without_retries(chats: list[Chat]) -> list[Chat]:
    return [chat for chat in chats if not (chat.role == "user" and chat.text.endswith(_RETRY))]


def _native(messages: Any) -> list[Chat]:
    """The framework's own messages: requests and responses, whose parts have a `part_kind`."""
    prompts, chats = {}, []
    for message in records(messages):
        prompts[label(message, "instructions")] = True
        texts, calls = [], []
        for part in records(message.get("parts")):
            kind, content = label(part, "part_kind") or "", part.get("content")
            if kind in ("system-prompt", "user-prompt"):
                chats += messages_in({"role": kind.removesuffix("-prompt"), "content": content})
            elif kind == "text":
                texts.append(as_text(content))
            elif kind == "tool-call":
                calls.append(part)
            elif kind == "builtin-tool-call":
                chats.append(Chat("assistant", calls=[call_in(part)]))
            elif name := label(part, "tool_name"):
                failed = kind == "retry-prompt" or part.get("outcome") in ("retried", "failed")
                error = as_text(content)[:300] if failed else None
                chats.append(
                    Chat("tool", name=name, call_id=label(part, "tool_call_id"), result=content, error=error)
                )
        if texts or calls:
            chats += messages_in({"role": "assistant", "content": texts, "tool_calls": calls})
    return [Chat("system", text) for text in prompts if text] + chats
