"""The agent under test, however it is reached."""

from tracejury.errors import BadInput
from tracejury.settings.agent import AgentSettings
from tracejury_runner.agents.base import Agent
from tracejury_runner.agents.endpoint import Endpoint
from tracejury_runner.agents.function import Function


def open_agent(settings: AgentSettings) -> Agent:
    """Raises BadInput for anything that can be told wrong without asking the agent."""
    if settings.agent_url and settings.agent_callable:
        raise BadInput("Both agent_url and agent_callable are set: keep one.")
    if settings.agent_callable:
        return Function.named(settings.agent_callable, settings.agent_answer_path)
    if not settings.agent_url:
        raise BadInput("No agent is named: pass --agent-url URL or --agent-callable file.py:function.")
    return Endpoint(settings.agent_url.get_secret_value(), settings)
