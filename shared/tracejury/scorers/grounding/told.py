"""What the world told the agent, as against what a model said."""

import ast
import json
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from tracejury.scorers.grounding.facts import Source
from tracejury.turn import Step, Turn

# A transcript has only a tool's name to tell that a model stands behind it. `get_agent` looks a person up.
_MODEL_TOOL = re.compile(
    r"(?:final|submit)_?(?:answer|output|response|result)|think|(?:delegate|hand_?off)(?:_.*)?"
    r"|ask_.*(?:coworker|expert|analyst|assistant|llm)"
    r"|(?!(?:get|list|find|lookup|create|update|delete|assign)_)(?:.*_)?(?:sub_?)?agent(?:_tool)?"
)
_PRINTED_TEXT = re.compile(r"""TextContent\(type='text', text=('(?:[^'\\]++|\\.)*+'|"(?:[^"\\]++|\\.)*+")""")


def told(turn: Turn) -> Iterator[tuple[Source, Any]]:
    """The newest and most direct evidence first, because the first source that fits is the one cited."""
    calls = calls_by_id(turn)
    for step in reversed(turn.steps):
        if step.kind == "tool_result" and not is_hearsay(step, call := calls.get(step.call_id)):
            name = step.name[:60] or ("documents" if step.retrieval else "tool")
            yield Source(name, arguments=_arguments(call)), step.content
    yield Source("question", is_user=True), turn.question
    for message in reversed(turn.history):
        name = message.name if message.role == "tool" and message.name else message.role
        if message.role != "assistant" and not _is_model_tool(name):
            yield Source(name[:60], is_user=message.role == "user"), message.content


def lacks_a_reply(turn: Turn) -> bool:
    """Whether the world may have said something that was never logged."""
    return any(
        not (call.error or _is_model_tool(call.name))
        and (not result or (result.content is None and not result.error and not result.from_model))
        for call, result in turn.tool_uses
    )


def calls_by_id(turn: Turn) -> dict[str | None, Step]:
    return {step.call_id: step for step in turn.steps if step.kind == "tool_call" and step.call_id}


def is_hearsay(result: Step, call: Step | None) -> bool:
    """Whether a tool's result is a model's words: a sub-agent's, or the agent's own handed back."""
    if result.from_model or _is_model_tool(result.name):
        return True
    arguments = _arguments(call)
    if not arguments or len(reply := result.content if isinstance(result.content, str) else "") > 100_000:
        return False
    echo = result.content if (value := decoded(reply)) is None else value
    return any(
        echo == each or reply.strip() == str(each).strip() != "" for each in (arguments, *arguments.values())
    )


def decoded(text: str) -> Any:
    """The value that a text spells: JSON, or an MCP result as Python prints it. None for prose."""
    is_printed = "TextContent(" in text[:100]
    if is_printed or text[:20].lstrip().startswith(("{", "[", '"')):
        with suppress(ValueError, SyntaxError, RecursionError):
            parts = _PRINTED_TEXT.findall(text) if is_printed else []
            return [ast.literal_eval(part) for part in parts] or json.loads(text, strict=False)
    return None


def _is_model_tool(name: str) -> bool:
    return bool(_MODEL_TOOL.fullmatch(re.sub(r"(?<=[a-z])(?=[A-Z])|[ -]", "_", name[:100]).lower()))


def _arguments(call: Step | None) -> dict[str, Any]:
    content = call and (decoded(call.content) if isinstance(call.content, str) else call.content)
    return content if isinstance(content, dict) else {}
