"""The four topologies."""

from autogen_agentchat.agents import AssistantAgent
from autogen_agentchat.base import Team
from autogen_agentchat.conditions import MaxMessageTermination, TextMentionTermination
from autogen_agentchat.messages import BaseChatMessage
from autogen_agentchat.teams import DiGraphBuilder, GraphFlow, RoundRobinGroupChat
from autogen_core.models import ChatCompletionClient
from spec import Spec
from wiki import search_tool

ANSWERERS = ["researcher", "writer", "reviser"]
SEARCHES_IN_A_TURN = 6


def build_team(spec: Spec, model: ChatCompletionClient) -> Team:
    """Agents remember, so each question needs a new team."""
    search = search_tool(spec.search)

    def member(role: str, suffix: str = "") -> AssistantAgent:
        name = role + suffix
        return AssistantAgent(
            name,
            model,
            system_message=spec.prompts[role].read_text(encoding="utf-8").replace("{name}", name),
            tools=[search] if role in ("researcher", "searcher") else None,
            max_tool_iterations=SEARCHES_IN_A_TURN,
        )

    limit = MaxMessageTermination(spec.max_messages)
    if spec.topology in ("solo", "pipeline"):
        roles = ["researcher"] if spec.topology == "solo" else ["planner", "searcher", "writer"]
        answered = TextMentionTermination("FINAL ANSWER:", sources=ANSWERERS)
        return RoundRobinGroupChat([member(role) for role in roles], termination_condition=answered | limit)

    graph, lead, writer = DiGraphBuilder(), member("lead"), member("writer")
    graph.add_node(lead).add_node(writer).set_entry_point(lead)
    graph.add_edge(lead, writer, condition=is_ready)
    for searcher in (member("searcher", "_a"), member("searcher", "_b")):
        graph.add_node(searcher)
        graph.add_edge(lead, searcher, condition=lambda message: not is_ready(message))
        graph.add_edge(searcher, lead)  # the lead waits for both
    if spec.topology == "critic":
        critic, reviser = member("critic"), member("reviser")
        graph.add_node(critic).add_node(reviser)
        graph.add_edge(writer, critic).add_edge(critic, reviser, condition="REVISE")
    return GraphFlow(graph.get_participants(), graph.build(), termination_condition=limit)


def is_ready(message: BaseChatMessage) -> bool:
    return message.to_text().strip(" \n*.").upper() == "READY"
