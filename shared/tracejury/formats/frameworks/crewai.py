"""CrewAI, under MLflow's autolog, OpenInference or OpenLLMetry. A crew is asked what its tasks describe."""

import re
from typing import Any

from tracejury.formats import guessing
from tracejury.formats.chat.answers import answer_of
from tracejury.formats.chat.message import Call, Chat, as_text, decoded, first, label, literal, prose, records
from tracejury.formats.tree import Node

_CREW = re.compile(r"(?!Flow).+\.a?kickoff(_async)?")
_TASK = re.compile(r".+\._execute_core|Task\.execute_sync")
_DELEGATION = re.compile(r"(delegate.work|ask.question).to.coworker", re.IGNORECASE)
_PROMPT = re.compile(r"^Current Task: (.+?)\nThis is the expect", re.DOTALL | re.MULTILINE)
_CUT_PROMPT = re.compile(r"\nCurrent Task: (.+)", re.DOTALL)
_ACTED = re.compile(r"^Action: *(.+)\s+Action Input:((?s:.*?))^Observation:((?s:.*))", re.MULTILINE)
_REMINDER = "You ONLY have access to the following tools"  # added to every third observation


def recognises(node: Node) -> bool:
    if node.is_model:
        return _task_in(node) is not None
    if node.is_tool:
        is_use = node.span.name.startswith("ToolUsage.") or node.span.name.endswith("._use")
        return is_use or bool(_DELEGATION.match(node.name or node.span.name))
    is_crew = _CREW.fullmatch(node.span.name) and (node.span.name.startswith("Crew") or node.has("crew_"))
    return bool(is_crew or node.span.name == "crewai.workflow" or _is_task(node))


def read(node: Node) -> None:
    if node.is_model:
        node.task = _task_in(node)
        if not any(each.run and each.said for each in node.above()):  # OpenLIT lists a task's calls itself
            node.heard = [each for chat in node.heard for each in _acted(chat)]
        return
    if node.is_tool:
        node.from_model = bool(_DELEGATION.match(node.name or node.span.name))
        if calling := first(node.inputs, "calling"):
            node.inputs = first(calling, "arguments") or literal(as_text(calling).partition("arguments=")[2])
        return
    outputs = decoded(node.outputs)
    is_result = isinstance(outputs, dict) and "raw" in outputs
    answer = answer_of(outputs["raw"] if is_result else prose(outputs) or node.get("crewai.crew.result"))
    if _is_task(node):
        node.name = label(outputs, "agent") or label(first(node.inputs, "agent"), "role") or ""
        node.ran(_description(node), answer)
    else:
        node.name = ""  # a crew is none of its members
        node.ran(
            guessing.named_question(node.get("crew_inputs") or node.inputs) or _descriptions(node), answer
        )


def _is_task(node: Node) -> bool:
    return bool(_TASK.fullmatch(node.span.name)) or node.has("crewai.task.")


def _task_in(model: Node) -> str | None:
    asked = (chat.text for chat in reversed(model.heard) if chat.role == "user")
    found = (_PROMPT.search(text) or _CUT_PROMPT.match(text) for text in asked)
    return next((each[1].strip() for each in found if each), None)


def _acted(chat: Chat) -> list[Chat]:
    """Without native tool calls, a call and its result are lines of the model's own message."""
    acted = _ACTED.search(chat.text) if chat.role == "assistant" else None
    if not acted or _DELEGATION.match(acted[1]):
        return [chat]
    # Every later request repeats the message, so its text serves as the call's id.
    call = Call(acted[0], acted[1].strip(), literal(acted[2].strip()))
    result = acted[3].partition(_REMINDER)[0].strip()
    return [Chat("assistant", calls=[call]), Chat("tool", call_id=call.id, result=result)]


def _description(task: Node) -> str | None:
    names = ("description", "formatted_description", "task_description", "crewai.task.description")
    stated = label(decoded(task.outputs), "description") or label(task.span.attributes, *names)
    return stated or next(filter(None, (_task_in(each) for each in task.below() if each.is_model)), None)


def _descriptions(crew: Node) -> str | None:
    def listed(tasks: Any) -> list[str | None]:
        return [label(each, "description") for each in records(tasks)]

    ran = [_description(each) for each in crew.below() if _is_task(each)]
    found = (listed(first(decoded(crew.outputs), "tasks_output")), ran, listed(crew.get("crew_tasks")))
    return "\n\n".join(filter(None, next(filter(any, found), []))) or None
