"""The same small agent in each framework. A sample's name is `source.scenario`: see test_samples.py."""

import asyncio
import json
import os
import subprocess
from pathlib import Path
from typing import Any

from pydantic import BaseModel

SYSTEM, QUESTION, ANSWER = (
    "수수료는 0.015%입니다.",
    "삼성전자 주가 알려줘",
    "삼성전자 현재가는 71,500원입니다.",
)
QUOTE = {"ticker": "005930", "price": 71500}
LOOK_UP = ("get_price", {"ticker": "005930"})
TOOL = [LOOK_UP, ANSWER]
LATER = ["안녕하세요.", *TOOL]


class Quote(BaseModel):
    ticker: str
    price: int


def get_price(ticker: str) -> dict[str, Any]:
    """Gives a share's price.

    Args:
        ticker: The share's code.
    """
    return {"price": 71500}


async def drain(stream):
    async for _ in stream:
        pass


def pydantic_ai(record):
    """pydantic-ai-slim[openai]"""
    from pydantic_ai import Agent
    from pydantic_ai.models.openai import OpenAIChatModel

    def agent(**more):
        return Agent(OpenAIChatModel("gpt-4o-mini"), instructions=SYSTEM, tools=[get_price], **more)

    async def streamed():
        async with agent().run_stream(QUESTION) as result:
            await drain(result.stream_text())

    def later():
        agent().run_sync(QUESTION, message_history=agent().run_sync("안녕").all_messages())

    def scenarios(source):
        record(f"{source}.later", LATER, later)
        record(f"{source}.tool", TOOL, lambda: asyncio.run(streamed()))
        replies = [LOOK_UP, ("final_result", QUOTE)]
        record(f"{source}.object", replies, lambda: agent(output_type=Quote).run_sync(QUESTION))

    Agent.instrument_all()
    scenarios("pydantic-ai-otel")
    Agent.instrument_all(False)
    record.mlflow.pydantic_ai.autolog()
    scenarios("pydantic-ai-autolog")
    record.mlflow.pydantic_ai.autolog(disable=True)


def openai_agents(record):
    """openai-agents, openinference-instrumentation-openai-agents"""
    from agents import Agent, Runner, function_tool, set_trace_processors
    from openinference.instrumentation.openai_agents import OpenAIAgentsInstrumentor

    def scenarios(source):
        broker = Agent("broker", instructions=SYSTEM, tools=[function_tool(get_price)], model="gpt-4o-mini")
        desk = broker.clone(name="desk", tools=[], handoffs=[broker])
        boss = broker.clone(name="desk", tools=[broker.as_tool("ask_broker", "Asks the broker.")])
        typed = broker.clone(output_type=Quote)
        asking = [("ask_broker", {"input": "Look up 005930"}), LOOK_UP, "It is 71,500.", ANSWER]
        record(
            f"{source}.handoff", [("transfer_to_broker", {}), *TOOL], lambda: Runner.run_sync(desk, QUESTION)
        )
        record(f"{source}.subagent", asking, lambda: Runner.run_sync(boss, QUESTION))
        record(f"{source}.object", [LOOK_UP, json.dumps(QUOTE)], lambda: Runner.run_sync(typed, QUESTION))
        record(
            f"{source}.continued", TOOL, lambda: Runner.run_sync(broker, QUESTION, previous_response_id="r")
        )

    set_trace_processors([])  # the default one uploads to OpenAI
    with record.instrumented(OpenAIAgentsInstrumentor()):
        scenarios("openai-agents-openinference")
    set_trace_processors([])
    record.mlflow.openai.autolog()
    scenarios("openai-agents-autolog")
    record.mlflow.openai.autolog(disable=True)


def _graph(tool=get_price, direct=False, **more):
    from langchain.agents import create_agent
    from langchain_core.tools import tool as as_tool
    from langchain_openai import ChatOpenAI

    tools = [as_tool("get_price", return_direct=direct, description="Gives a price.")(tool)]
    return create_agent(ChatOpenAI(model="gpt-4o-mini"), tools, system_prompt=SYSTEM, **more)


def langgraph(record):
    """langchain, langchain-openai, openinference-instrumentation-langchain"""
    from langchain.agents.structured_output import ToolStrategy
    from langgraph.checkpoint.memory import InMemorySaver
    from langgraph.types import Command, interrupt
    from openinference.instrumentation.langchain import LangChainInstrumentor

    asked, thread = {"messages": [("user", QUESTION)]}, {"configurable": {"thread_id": "1"}}

    def approved(ticker: str):
        interrupt("May I?")
        return get_price(ticker)

    def resumed():
        graph = _graph(approved, checkpointer=InMemorySaver())
        graph.invoke(asked, thread)
        graph.invoke(Command(resume="yes"), thread)

    def scenarios(source):
        record(f"{source}.resumed", TOOL, resumed)
        record(
            f"{source}.paused",
            TOOL,
            lambda: _graph(approved, checkpointer=InMemorySaver()).invoke(asked, thread),
        )
        typed = _graph(response_format=ToolStrategy(Quote))
        record(f"{source}.object", [LOOK_UP, ("Quote", QUOTE)], lambda: typed.invoke(asked))
        record(
            f"{source}.direct", [LOOK_UP], lambda: _graph(lambda ticker: ANSWER, direct=True).invoke(asked)
        )
        record(f"{source}.tool", TOOL, lambda: list(_graph().stream(asked, stream_mode="updates")))

    with record.instrumented(LangChainInstrumentor()):
        scenarios("langgraph-openinference")
    record.mlflow.langchain.autolog()
    scenarios("langgraph-autolog")
    record.mlflow.langchain.autolog(disable=True)


def langfuse(record):
    """langfuse, langchain, langchain-openai. It patches OpenAI's client for good, so name it last."""
    from langfuse import Langfuse, observe
    from langfuse.langchain import CallbackHandler

    Langfuse(tracer_provider=record.provider, should_export_span=lambda span: False)
    asked = {"messages": [("user", QUESTION)]}
    record(
        "langfuse-langgraph.tool", TOOL, lambda: _graph().invoke(asked, {"callbacks": [CallbackHandler()]})
    )

    from langfuse.openai import OpenAI

    @observe
    def answer(text):
        messages = [{"role": "system", "content": SYSTEM}, {"role": "user", "content": text}]
        chat = OpenAI().chat.completions
        asking = chat.create(model="gpt-4o-mini", messages=messages).choices[0].message
        price = json.dumps(observe(as_type="tool")(get_price)(ticker="005930"))
        messages += [asking, {"role": "tool", "tool_call_id": asking.tool_calls[0].id, "content": price}]
        return chat.create(model="gpt-4o-mini", messages=messages).choices[0].message.content

    record("langfuse-observe.tool", TOOL, lambda: answer(QUESTION))


def langsmith(record):
    """langsmith[otel], langchain, langchain-openai"""
    os.environ |= {"LANGSMITH_OTEL_ENABLED": "true", "LANGSMITH_OTEL_ONLY": "true"}
    from langchain_core.tracers import LangChainTracer
    from langsmith import Client

    client = Client(api_key="none", otel_tracer_provider=record.provider, info={})

    def run():
        _graph().invoke({"messages": [("user", QUESTION)]}, {"callbacks": [LangChainTracer(client=client)]})
        client.flush()

    record("langsmith-langgraph.tool", TOOL, run)


def smolagents(record):
    """smolagents[openai], openinference-instrumentation-smolagents"""
    from openinference.instrumentation.smolagents import SmolagentsInstrumentor
    from smolagents import CodeAgent, OpenAIServerModel, ToolCallingAgent, tool

    def run(kind):
        kind([tool(get_price)], OpenAIServerModel("gpt-4o-mini"), instructions=SYSTEM).run(QUESTION)

    def scenarios(source):
        record(
            f"{source}.tool", [LOOK_UP, ("final_answer", {"answer": ANSWER})], lambda: run(ToolCallingAgent)
        )
        code = ['<code>print(get_price(ticker="005930"))</code>', f'<code>final_answer("{ANSWER}")</code>']
        record(f"{source}-code.tool", code, lambda: run(CodeAgent))

    with record.instrumented(SmolagentsInstrumentor()):
        scenarios("smolagents-openinference")
    record.mlflow.smolagents.autolog()
    scenarios("smolagents-autolog")
    record.mlflow.smolagents.autolog(disable=True)


def llama_index(record):
    """llama-index-core, llama-index-llms-openai, openinference-instrumentation-llama-index"""
    from llama_index.core import Document, SummaryIndex
    from llama_index.core.agent.workflow import FunctionAgent, ReActAgent
    from llama_index.llms.openai import OpenAI
    from openinference.instrumentation.llama_index import LlamaIndexInstrumentor

    async def run(kind):
        await kind(tools=[get_price], llm=OpenAI("gpt-4o-mini"), system_prompt=SYSTEM).run(QUESTION)

    def scenarios(source):
        record(f"{source}.tool", TOOL, lambda: asyncio.run(run(FunctionAgent)))
        acting = 'Thought: I look.\nAction: get_price\nAction Input: {"ticker": "005930"}'
        replies = [acting, f"Thought: I know.\nAnswer: {ANSWER}"]
        record(f"{source}-react.tool", replies, lambda: asyncio.run(run(ReActAgent)))
        engine = SummaryIndex([Document(text="삼성전자 71,500원")]).as_query_engine(OpenAI("gpt-4o-mini"))
        record(f"{source}.retrieval", [ANSWER], lambda: engine.query(QUESTION))

    with record.instrumented(LlamaIndexInstrumentor()):
        scenarios("llamaindex-openinference")
    record.mlflow.llama_index.autolog()
    scenarios("llamaindex-autolog")
    record.mlflow.llama_index.autolog(disable=True)


def strands(record):
    """strands-agents, openai"""
    from strands import Agent, tool
    from strands.models.openai import OpenAIModel
    from strands.telemetry import tracer

    def later():
        model = OpenAIModel(model_id="gpt-4o-mini")
        agent = Agent(model=model, tools=[tool(get_price)], system_prompt=SYSTEM, callback_handler=None)
        agent("안녕")
        agent(QUESTION)

    record("strands-events.later", LATER, later)
    os.environ["OTEL_SEMCONV_STABILITY_OPT_IN"] = "gen_ai_latest_experimental"
    tracer._tracer_instance = None
    record("strands-latest.later", LATER, later)


def agent_framework(record):
    """agent-framework-core, agent-framework-openai"""
    from agent_framework import Agent
    from agent_framework.observability import enable_instrumentation
    from agent_framework.openai import OpenAIChatCompletionClient

    enable_instrumentation(enable_sensitive_data=True)
    agent = Agent(
        client=OpenAIChatCompletionClient(model="gpt-4o-mini"), instructions=SYSTEM, tools=[get_price]
    )

    async def run():
        await agent.run(QUESTION)

    record("agent-framework.tool", TOOL, lambda: asyncio.run(run()))


def google_adk(record, version=""):
    """google-adk, openinference-instrumentation-google-adk"""
    from google.adk.agents import Agent
    from google.adk.runners import InMemoryRunner
    from google.genai import types
    from openinference.instrumentation.google_adk import GoogleADKInstrumentor

    def broker():
        return Agent(name="broker", model="gemini-2.5-flash", instruction=SYSTEM, tools=[get_price])

    async def run(agent, *questions):
        runner = InMemoryRunner(agent, app_name="desk")
        session = await runner.session_service.create_session(app_name="desk", user_id="u")
        for question in questions:
            message = types.Content(role="user", parts=[types.Part(text=question)])
            await drain(runner.run_async(user_id="u", session_id=session.id, new_message=message))

    def scenarios(source):
        record(f"{source}.later", LATER, lambda: asyncio.run(run(broker(), "안녕", QUESTION)))
        desk = Agent(name="desk", model="gemini-2.5-flash", instruction=SYSTEM, sub_agents=[broker()])
        replies = [("transfer_to_agent", {"agent_name": "broker"}), *TOOL]
        record(f"{source}.handoff", replies, lambda: asyncio.run(run(desk, QUESTION)))

    if not version:  # its own spans hold no text unless asked to
        record("google-adk-otel.silent", TOOL, lambda: asyncio.run(run(broker(), QUESTION)))
        os.environ["OTEL_SEMCONV_STABILITY_OPT_IN"] = "gen_ai_latest_experimental"
        os.environ["OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT"] = "SPAN_ONLY"
    scenarios(f"google-adk-otel{version}")
    with record.instrumented(GoogleADKInstrumentor()):
        scenarios(f"google-adk-openinference{version}")


def gemini(record):
    """google-genai"""
    from google.genai import Client

    record.mlflow.gemini.autolog()
    client, config = Client(), {"tools": [get_price], "system_instruction": SYSTEM}
    asking = {"model": "gemini-2.5-flash", "contents": QUESTION, "config": config}
    record("gemini-autolog.tool", TOOL, lambda: client.models.generate_content(**asking))


def crewai(record):
    """crewai, openinference-instrumentation-crewai, openinference-instrumentation-openai"""
    from crewai import Agent, Crew, Task
    from crewai.tools import tool
    from openinference.instrumentation.crewai import CrewAIInstrumentor
    from openinference.instrumentation.openai import OpenAIInstrumentor

    def run():
        agent = Agent(
            role="broker", goal="Help.", backstory=SYSTEM, tools=[tool(get_price)], llm="gpt-4o-mini"
        )
        Crew(
            agents=[agent], tasks=[Task(description=QUESTION, expected_output="A price.", agent=agent)]
        ).kickoff()

    with record.instrumented(CrewAIInstrumentor()), record.instrumented(OpenAIInstrumentor()):
        record("crewai-openinference.tool", TOOL, run)
    record.mlflow.crewai.autolog()
    record("crewai-autolog.tool", TOOL, run)


def vercel(record):
    """In the working folder, npm's ai@5, @ai-sdk/openai@2 and whatever else vercel.mjs imports"""
    script = Path(__file__).with_name("vercel.mjs").read_text()
    command = [
        "node",
        "--input-type=module",
        "-e",
        script,
        record.otlp_url,
        record.experiment_id,
        SYSTEM,
        QUESTION,
    ]
    record("vercel.tool", TOOL, lambda: subprocess.check_output(command, text=True).strip())


def openllmetry(record):
    """opentelemetry-instrumentation-langchain, langchain, langchain-openai"""
    from opentelemetry.instrumentation.langchain import LangchainInstrumentor

    with record.instrumented(LangchainInstrumentor()):
        record(
            "langgraph-openllmetry.tool", TOOL, lambda: _graph().invoke({"messages": [("user", QUESTION)]})
        )


def beeai(record):
    """beeai-framework, openinference-instrumentation-beeai"""
    from beeai_framework.agents.requirement import RequirementAgent
    from beeai_framework.backend import ChatModel
    from beeai_framework.tools import tool
    from openinference.instrumentation.beeai import BeeAIInstrumentor

    async def run():
        model = ChatModel.from_name("openai:gpt-4o-mini")
        await RequirementAgent(llm=model, tools=[tool(get_price)], instructions=SYSTEM).run(QUESTION)

    with record.instrumented(BeeAIInstrumentor()):
        record("beeai.tool", [LOOK_UP, ("final_answer", {"response": ANSWER})], lambda: asyncio.run(run()))
