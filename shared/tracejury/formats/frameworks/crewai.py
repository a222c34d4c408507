"""CrewAI, under MLflow's autolog or OpenInference. A crew is asked what its tasks describe."""

import re
from typing import Any

from tracejury.formats import guessing
from tracejury.formats.chat.answers import answer_of
from tracejury.formats.chat.message import as_text, decoded, first, label, literal, prose, records
from tracejury.formats.tree import Node

_CREW = re.compile(r"(?!Flow).+\.a?kickoff(_async)?")
_TASK = re.compile(r".+\._execute_core|Task\.execute_sync")
_DELEGATION = re.compile(r"(delegate.work|ask.question).to.coworker", re.IGNORECASE)


def recognises(node: Node) -> bool:
    if node.is_tool:
        return node.span.name.startswith("ToolUsage.") or bool(_DELEGATION.match(node.name or node.span.name))
    is_crew = _CREW.fullmatch(node.span.name) and (node.span.name.startswith("Crew") or node.has("crew_"))
    return bool(is_crew or _TASK.fullmatch(node.span.name))


def read(node: Node) -> None:
    if node.is_tool:
        node.from_model = bool(_DELEGATION.match(node.name or node.span.name))
        if calling := first(node.inputs, "calling"):
            node.inputs = first(calling, "arguments") or literal(as_text(calling).partition("arguments=")[2])
        return
    outputs = decoded(node.outputs)
    is_result = isinstance(outputs, dict) and "raw" in outputs
    answer = answer_of(outputs["raw"] if is_result else prose(outputs))
    if _TASK.fullmatch(node.span.name):
        node.name = label(outputs, "agent") or label(first(node.inputs, "agent"), "role") or ""
        node.ran(_description(node), answer)
    else:
        node.name = ""  # a crew is none of its members
        node.ran(
            guessing.named_question(node.get("crew_inputs") or node.inputs) or _descriptions(node), answer
        )


def _description(task: Node) -> str | None:
    stated = label(task.span.attributes, "description", "formatted_description", "task_description")
    return label(decoded(task.outputs), "description") or stated


def _descriptions(crew: Node) -> str | None:
    def listed(tasks: Any) -> list[str | None]:
        return [label(each, "description") for each in records(tasks)]

    ran = [_description(each) for each in crew.below() if _TASK.fullmatch(each.span.name)]
    found = (listed(first(decoded(crew.outputs), "tasks_output")), ran, listed(crew.get("crew_tasks")))
    return "\n\n".join(filter(None, next(filter(any, found), []))) or None
