"""Agno's teams, under OpenInference. A member's span hangs beside the tool that ran it."""

import re

from tracejury.formats.tree import Node

_DELEGATION = re.compile(r"a?((delegate|transfer|forward)_task_to_members?|run_member_agents)")


def recognises(node: Node) -> bool:
    return node.is_tool and bool(_DELEGATION.fullmatch(node.name or node.span.name))


def read(node: Node) -> None:
    node.from_model = True
