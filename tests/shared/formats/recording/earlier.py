"""Versions of mid 2025, which many teams still run: install with `--exclude-newer 2025-07-15`."""

import asyncio
import json

import frameworks
from frameworks import ANSWER, LATER, LOOK_UP, QUESTION, QUOTE, SYSTEM, TOOL, Quote, get_price

FINAL = [LOOK_UP, ("final_answer", {"answer": ANSWER})]


def pydantic_ai_2025(record):
    """pydantic-ai-slim[openai]"""
    from pydantic_ai import Agent

    def agent(**more):
        return Agent("openai:gpt-4o-mini", system_prompt=SYSTEM, tools=[get_price], instrument=True, **more)

    def later():
        agent().run_sync(QUESTION, message_history=agent().run_sync("안녕").all_messages())

    record("pydantic-ai-2025.later", LATER, later)
    replies = [LOOK_UP, ("final_result", QUOTE)]
    record("pydantic-ai-2025.object", replies, lambda: agent(output_type=Quote).run_sync(QUESTION))


def beeai_2025(record):
    """beeai-framework, openinference-instrumentation-beeai"""
    from beeai_framework.agents.react import ReActAgent
    from beeai_framework.agents.tool_calling import ToolCallingAgent
    from beeai_framework.backend import ChatModel
    from beeai_framework.memory import UnconstrainedMemory
    from beeai_framework.tools import tool
    from openinference.instrumentation.beeai import BeeAIInstrumentor

    async def run(kind):
        model = ChatModel.from_name("openai:gpt-4o-mini")
        await kind(llm=model, tools=[tool(get_price)], memory=UnconstrainedMemory()).run(prompt=QUESTION)

    acting = 'Thought: I look.\nFunction Name: get_price\nFunction Input: {"ticker": "005930"}\n'
    with record.instrumented(BeeAIInstrumentor()):
        replies = [LOOK_UP, ("final_answer", {"response": ANSWER})]
        record("beeai-2025.tool", replies, lambda: asyncio.run(run(ToolCallingAgent)))
        replies = [acting, f"Thought: I know.\nFinal Answer: {ANSWER}"]
        record("beeai-2025-react.tool", replies, lambda: asyncio.run(run(ReActAgent)))


def any_agent_2025(record):
    """any-agent, smolagents, openai-agents"""
    from any_agent import AgentConfig, AnyAgent

    def run(framework):
        config = AgentConfig(model_id="gpt-4o-mini", instructions=SYSTEM, tools=[get_price])
        AnyAgent.create(framework, config).run(QUESTION)

    record("any-agent-2025.tool", TOOL, lambda: run("tinyagent"))
    record("any-agent-2025-smolagents.tool", FINAL, lambda: run("smolagents"))


def logfire_2025(record):
    """logfire, openai-agents"""
    import logfire
    from agents import Agent, Runner, function_tool, set_trace_processors

    set_trace_processors([])  # the default one uploads to OpenAI
    local = logfire.configure(
        local=True, send_to_logfire=False, console=False, additional_span_processors=[record.processor]
    )
    local.instrument_openai_agents()
    agent = Agent("broker", instructions=SYSTEM, tools=[function_tool(get_price)], model="gpt-4o-mini")
    record("openai-agents-logfire-2025.tool", TOOL, lambda: asyncio.run(Runner.run(agent, QUESTION)))


def agno_2025(record):
    """agno, openinference-instrumentation-agno"""
    from agno.agent import Agent
    from agno.models.openai import OpenAIChat
    from openinference.instrumentation.agno import AgnoInstrumentor

    with record.instrumented(AgnoInstrumentor()):
        agent = Agent(
            model=OpenAIChat("gpt-4o-mini"), tools=[get_price], instructions=SYSTEM, telemetry=False
        )
        record("agno-2025.tool", TOOL, lambda: agent.run(QUESTION))


def autogen_2025(record):
    """autogen-agentchat, autogen-ext[openai], openinference-instrumentation-openai"""
    from autogen_agentchat.agents import AssistantAgent
    from autogen_agentchat.conditions import TextMentionTermination
    from autogen_agentchat.teams import RoundRobinGroupChat
    from autogen_ext.models.openai import OpenAIChatCompletionClient
    from openinference.instrumentation.openai import OpenAIInstrumentor

    async def run():
        client = OpenAIChatCompletionClient(model="gpt-4o-mini")
        broker = AssistantAgent(
            "broker", client, tools=[get_price], system_message=SYSTEM, reflect_on_tool_use=True
        )
        team = RoundRobinGroupChat(
            [broker, AssistantAgent("critic", client)],
            termination_condition=TextMentionTermination("APPROVE"),
        )
        with record.provider.get_tracer("app").start_as_current_span("job"):
            await team.run(task=QUESTION)

    with record.instrumented(OpenAIInstrumentor()):
        record("autogen-otel-2025.team", [*TOOL, "APPROVE"], lambda: asyncio.run(run()))


def strands_2025(record):
    """strands-agents[openai]"""
    from strands import Agent, tool
    from strands.models.openai import OpenAIModel

    model = OpenAIModel(model_id="gpt-4o-mini")
    agent = Agent(model=model, tools=[tool(get_price)], system_prompt=SYSTEM, callback_handler=None)
    record("strands-2025.tool", TOOL, lambda: agent(QUESTION))


def google_adk_2025(record):
    """google-adk, openinference-instrumentation-google-adk"""
    frameworks.google_adk(record, "-2025")


def crewai_2025(record):
    """crewai, openinference-instrumentation-crewai, openinference-instrumentation-litellm"""
    from crewai import Agent, Crew, Task
    from crewai.tools import tool
    from openinference.instrumentation.crewai import CrewAIInstrumentor
    from openinference.instrumentation.litellm import LiteLLMInstrumentor

    def run():
        agent = Agent(
            role="broker", goal="Help.", backstory=SYSTEM, tools=[tool(get_price)], llm="gpt-4o-mini"
        )
        Crew(
            agents=[agent], tasks=[Task(description=QUESTION, expected_output="A price.", agent=agent)]
        ).kickoff()

    acting = f"Thought: I look.\nAction: get_price\nAction Input: {json.dumps(LOOK_UP[1])}"
    with record.instrumented(CrewAIInstrumentor()), record.instrumented(LiteLLMInstrumentor()):
        record("crewai-2025.tool", [acting, f"Thought: I know.\nFinal Answer: {ANSWER}"], run)
