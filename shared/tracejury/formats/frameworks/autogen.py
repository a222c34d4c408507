"""AutoGen's own OpenTelemetry spans. Under MLflow's autolog a team returns its messages: see `teams`."""

from dataclasses import replace

from tracejury.formats.chat.message import label
from tracejury.formats.tree import Node


def recognises(node: Node) -> bool:
    return node.is_model and any(each.span.name.startswith("autogen process") for each in node.above())


def read(node: Node) -> None:
    """A reply that has a speaker is a team's, and the word that ends the team's run is cut from it."""
    names = (
        label(each.span.attributes, "gen_ai.agent.name", "recipient_agent_type") for each in node.above()
    )
    speaker = next(filter(None, names), "agent")
    node.said = [replace(chat, name=speaker) for chat in node.said]
