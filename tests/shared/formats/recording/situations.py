"""The sample agent among other agents, and with two calls at once.

Each function runs under the instrumentations that TRACED_BY names: see instrumentations.py. Without it,
the framework's own spans are kept. SOURCE begins the samples' names.
"""

import asyncio
import os
from contextlib import nullcontext

import instrumentations
from frameworks import ANSWER, LOOK_UP, QUESTION, SYSTEM, TOOL, drain, get_price

BOTH = [["Let me look.", LOOK_UP, ("get_price", {"ticker": "000660"})], ANSWER]
ASKING = [("ask_broker", {"request": "Look up 005930"}), LOOK_UP, "It is 71,500.", ANSWER]
TITLE = "Write a short title for this conversation."
GUARD = "Check the text against our policy. Reply SAFE or UNSAFE."
MEMORY = "Extract facts about the user that are worth remembering."
EDIT = "Rewrite the draft for the customer, in Korean."


def _samples(record):
    """Gives a function like `record`, which names the sample and puts one span around the run."""
    for each in os.environ.get("TRACED_BY", "").split():
        instrumentations.start(each, record)

    def sample(scenario, replies, run, around="POST /chat"):
        def within():
            with record.provider.get_tracer("app").start_as_current_span(around) if around else nullcontext():
                run()
            instrumentations.flush()

        record(f"{os.environ['SOURCE']}.{scenario}", replies, within)

    return sample


def _alone(sample, ask, ending=ANSWER):
    """`ask(instructions, text, tools)` runs a new agent, and returns its answer."""
    sample("plain", [ending], lambda: ask(SYSTEM, QUESTION, []), None)
    sample("both", [BOTH[0], ending], lambda: ask(SYSTEM, QUESTION, [get_price]))


def _usual(sample, ask):
    def answer():
        return ask(SYSTEM, QUESTION, [get_price])

    def ask_broker(request: str) -> str:
        """Asks the broker.

        Args:
            request: What to find out.
        """
        return ask("You are a broker.", request, [get_price])

    _alone(sample, ask)
    sample("subagent", ASKING, lambda: ask(SYSTEM, QUESTION, [ask_broker]))
    sample("titled", [*TOOL, "주가 문의"], lambda: (answer(), ask(TITLE, QUESTION, [])))
    guarded = ["SAFE", *TOOL, "SAFE"]
    sample("guarded", guarded, lambda: (ask(GUARD, QUESTION, []), ask(GUARD, answer(), [])), "handle")
    noted = [*TOOL, "The user follows Samsung Electronics."]
    sample("noted", noted, lambda: ask(MEMORY, f"User: {QUESTION}\nAssistant: {answer()}", []), "handle")
    sample("edited", [LOOK_UP, "It is 71,500.", ANSWER], lambda: ask(EDIT, answer(), []), "handle")


def among_openai_clients(record):
    """openai"""
    import json

    from openai import OpenAI

    def ask(instructions, text, tools):
        messages = [{"role": "system", "content": instructions}, {"role": "user", "content": text}]
        while True:
            offered = [{"type": "function", "function": {"name": each.__name__}} for each in tools]
            asking = {"model": "gpt-4o-mini", "messages": messages, "tools": offered}
            reply = OpenAI().chat.completions.create(**asking).choices[0].message
            if not reply.tool_calls:
                return reply.content
            messages.append(reply.model_dump(exclude_none=True))
            for call in reply.tool_calls:
                result = tools[0](**json.loads(call.function.arguments))
                messages.append({"role": "tool", "tool_call_id": call.id, "content": json.dumps(result)})

    def respond(instructions, text, tools):
        items = [{"role": "user", "content": text}]
        while True:
            reply = OpenAI().responses.create(model="gpt-4o-mini", instructions=instructions, input=items)
            if not (calls := [each for each in reply.output if each.type == "function_call"]):
                return reply.output_text
            items += [each.model_dump(exclude_none=True) for each in reply.output]
            for call in calls:
                result = json.dumps(tools[0](**json.loads(call.arguments)))
                items.append({"type": "function_call_output", "call_id": call.call_id, "output": result})

    sample = _samples(record)
    _usual(sample, ask)
    sample("both-responses", BOTH, lambda: respond(SYSTEM, QUESTION, [get_price]))


def among_langgraph(record):
    """langgraph, langchain-openai"""
    from langchain_openai import ChatOpenAI
    from langgraph.prebuilt import create_react_agent

    def ask(instructions, text, tools):
        graph = create_react_agent(ChatOpenAI(model="gpt-4o-mini"), tools, prompt=instructions)
        config = {"callbacks": instrumentations.CALLBACKS}
        return graph.invoke({"messages": [("user", text)]}, config)["messages"][-1].content

    _usual(_samples(record), ask)


def among_openai_agents(record):
    """openai-agents"""
    from agents import Agent, Runner, function_tool, set_trace_processors, trace

    def ask(instructions, text, tools):
        tools = [function_tool(each) for each in tools]
        agent = Agent(
            f"agent {len(instructions)}", instructions=instructions, tools=tools, model="gpt-4o-mini"
        )
        return asyncio.run(Runner.run(agent, text)).final_output

    def in_one_trace(scenario, replies, run, around=None):
        def within():
            with trace("Desk"):
                run()

        sample(scenario, replies, within, None)

    set_trace_processors([])  # the default one uploads to OpenAI
    sample = _samples(record)
    _usual(in_one_trace, ask)


def among_pydantic_ai(record):
    """pydantic-ai-slim[openai]"""
    from pydantic_ai import Agent

    def ask(instructions, text, tools):
        return asyncio.run(
            Agent("openai:gpt-4o-mini", system_prompt=instructions, tools=tools).run(text)
        ).output

    Agent.instrument_all()
    _usual(_samples(record), ask)


def among_strands(record):
    """strands-agents, openai"""
    from strands import Agent, tool
    from strands.models.openai import OpenAIModel

    def ask(instructions, text, tools):
        model, tools = OpenAIModel(model_id="gpt-4o-mini"), [tool(each) for each in tools]
        return str(Agent(model=model, tools=tools, system_prompt=instructions, callback_handler=None)(text))

    _usual(_samples(record), ask)


def among_agent_framework(record):
    """agent-framework-core, agent-framework-openai"""
    from agent_framework import Agent
    from agent_framework.observability import enable_instrumentation
    from agent_framework.openai import OpenAIChatCompletionClient
    from agent_framework.orchestrations import SequentialBuilder

    async def run(instructions, text, tools):
        client = OpenAIChatCompletionClient(model="gpt-4o-mini")
        return (await Agent(client=client, instructions=instructions, tools=tools).run(text)).text

    enable_instrumentation(enable_sensitive_data=True)
    sample, client = _samples(record), OpenAIChatCompletionClient(model="gpt-4o-mini")
    _usual(sample, lambda *given: asyncio.run(run(*given)))

    async def workflow():
        broker = Agent(client=client, name="broker", instructions=SYSTEM, tools=[get_price])
        editor = Agent(client=client, name="editor", instructions=EDIT)
        await SequentialBuilder(participants=[broker, editor]).build().run(QUESTION)

    sample("edited-workflow", [LOOK_UP, "It is 71,500.", ANSWER], lambda: asyncio.run(workflow()), None)


def among_crewai(record):
    """crewai"""
    from crewai import Agent, Crew, Task
    from crewai.tools import tool

    def run(*tools):
        agent = Agent(role="broker", goal="Help.", backstory=SYSTEM, tools=list(tools), llm="gpt-4o-mini")
        Crew(
            agents=[agent], tasks=[Task(description=QUESTION, expected_output="A price.", agent=agent)]
        ).kickoff()

    sample, final = _samples(record), f"Thought: I know.\nFinal Answer: {ANSWER}"
    acting = 'Thought: I look.\nAction: get_price\nAction Input: {"ticker": "005930"}'
    sample("plain", [final], run, None)
    sample("tool", [acting, final], lambda: run(tool(get_price)), None)


def among_llama_index(record):
    """llama-index-core, llama-index-llms-openai"""
    from llama_index.core import Document, SummaryIndex
    from llama_index.core.agent.workflow import FunctionAgent
    from llama_index.llms.openai import OpenAI

    async def run(instructions, text, tools):
        await FunctionAgent(tools=tools, llm=OpenAI("gpt-4o-mini"), system_prompt=instructions).run(text)

    sample, index = _samples(record), SummaryIndex([Document(text="삼성전자 71,500원")])
    _alone(sample, lambda *given: asyncio.run(run(*given)))
    sample("plain-completed", [ANSWER], lambda: OpenAI("gpt-4o-mini").complete(QUESTION), None)
    sample("retrieval", [ANSWER], lambda: index.as_query_engine(OpenAI("gpt-4o-mini")).query(QUESTION), None)
    chat = index.as_chat_engine("context", OpenAI("gpt-4o-mini"))
    sample("retrieval-chat", [ANSWER], lambda: chat.chat(QUESTION), None)


def among_agno(record):
    """agno, openai"""
    from agno.agent import Agent
    from agno.models.openai import OpenAIChat

    def agent(instructions, tools):
        return Agent(model=OpenAIChat("gpt-4o-mini"), tools=tools, instructions=instructions, telemetry=False)

    sample = _samples(record)
    _alone(sample, lambda instructions, text, tools: agent(instructions, tools).run(text))
    sample("tool-streamed", TOOL, lambda: list(agent(SYSTEM, [get_price]).run(QUESTION, stream=True)), None)


def among_autogen(record):
    """autogen-agentchat, autogen-ext[openai]"""
    from autogen_agentchat.agents import AssistantAgent
    from autogen_ext.models.openai import OpenAIChatCompletionClient

    async def run(instructions, text, tools):
        client, given = OpenAIChatCompletionClient(model="gpt-4o-mini"), {"system_message": instructions}
        await AssistantAgent("broker", client, tools=tools, reflect_on_tool_use=True, **given).run(task=text)

    _alone(_samples(record), lambda *given: asyncio.run(run(*given)))


def among_langchain(record):
    """langchain<1, langchain-openai"""
    from langchain.agents import AgentExecutor, create_tool_calling_agent
    from langchain_core.messages import AIMessage, HumanMessage
    from langchain_core.prompts import ChatPromptTemplate
    from langchain_core.tools import tool
    from langchain_openai import ChatOpenAI
    from langgraph.prebuilt import create_react_agent

    sample, model, tools = _samples(record), ChatOpenAI(model="gpt-4o-mini"), [tool(get_price)]
    config, asked = {"callbacks": instrumentations.CALLBACKS}, {"input": QUESTION}
    messages = [("system", SYSTEM), ("user", "{input}"), ("placeholder", "{agent_scratchpad}")]
    prompt = ChatPromptTemplate.from_messages(messages)
    executor = AgentExecutor(agent=create_tool_calling_agent(model, tools, prompt), tools=tools)
    sample("plain", [ANSWER], lambda: (prompt | model).invoke(asked, config), None)
    sample("tool", TOOL, lambda: executor.invoke(asked, config), None)
    state = {"messages": [HumanMessage("안녕"), AIMessage("안녕하세요."), HumanMessage(QUESTION)]}
    graph = create_react_agent(model, tools, prompt=SYSTEM)
    sample("later", TOOL, lambda: graph.invoke(state, config), None)
    sample("later-streamed", TOOL, lambda: list(graph.stream(state, config)), None)


def among_gemini(record):
    """google-genai"""
    from google.genai import Client

    sample, client = _samples(record), Client()
    model, config = "gemini-2.5-flash", {"system_instruction": SYSTEM}
    generate, chat = client.models.generate_content, client.chats.create(model=model, config=config)
    sample("plain", [ANSWER], lambda: generate(model=model, contents=QUESTION, config=config), None)
    sample("plain-chat", [ANSWER], lambda: chat.send_message(QUESTION), None)


def among_smolagents(record):
    """smolagents[openai]"""
    from smolagents import CodeAgent, OpenAIServerModel, ToolCallingAgent, tool

    def agent(kind, **more):
        return kind([tool(get_price)], OpenAIServerModel("gpt-4o-mini"), **more)

    def code(line):
        return f"Thought: I go on.\nCode:\n```py\n{line}\n```<end_code>"

    sample, final = _samples(record), ("final_answer", {"answer": ANSWER})
    sample("tool", [LOOK_UP, final], lambda: agent(ToolCallingAgent).run(QUESTION), None)
    lines = ['print(get_price(ticker="005930"))', f'final_answer("{ANSWER}")']
    sample("tool-code", list(map(code, lines)), lambda: agent(CodeAgent).run(QUESTION), None)
    desk = agent(CodeAgent, managed_agents=[agent(ToolCallingAgent, name="broker", description="Looks up.")])
    replies = [
        code('print(broker(task="Look up"))'),
        LOOK_UP,
        ("final_answer", {"answer": "71,500"}),
        code(lines[1]),
    ]
    sample("subagent", replies, lambda: desk.run(QUESTION), None)


def among_strands_teams(record):
    """strands-agents, openai"""
    from strands import Agent, tool
    from strands.models.openai import OpenAIModel
    from strands.multiagent import GraphBuilder, Swarm

    def agent(name, instructions, *tools):
        given = {"name": name, "system_prompt": instructions, "tools": [tool(each) for each in tools]}
        return Agent(model=OpenAIModel(model_id="gpt-4o-mini"), callback_handler=None, **given)

    sample, graph = _samples(record), GraphBuilder()
    graph.add_edge(
        *(graph.add_node(each, each.name) for each in (agent("a", SYSTEM, get_price), agent("b", EDIT)))
    )
    sample("edited", [LOOK_UP, "It is 71,500.", ANSWER], lambda: graph.build()(QUESTION), None)
    swarm = Swarm([agent("desk", "Pass it on."), agent("broker", SYSTEM, get_price)])
    passing = ("handoff_to_agent", {"agent_name": "broker", "message": "Look it up."})
    sample("swarmed", [passing, "Passed on.", *TOOL], lambda: swarm(QUESTION), None)


def among_openai_teams(record):
    """openai-agents"""
    from agents import Agent, GuardrailFunctionOutput, Runner, function_tool, set_trace_processors
    from agents import output_guardrail as guardrail

    @guardrail
    async def on_topic(context, agent, text):
        await Runner.run(Agent("checker", instructions="Is it about shares?", model="gpt-4o-mini"), text)
        return GuardrailFunctionOutput(None, tripwire_triggered=False)

    def run(agent):
        asyncio.run(Runner.run(agent, QUESTION))

    set_trace_processors([])  # the default one uploads to OpenAI
    sample = _samples(record)
    broker = Agent("broker", instructions=SYSTEM, tools=[function_tool(get_price)], model="gpt-4o-mini")
    desk = broker.clone(name="desk", tools=[], handoffs=[broker])
    boss = broker.clone(name="desk", tools=[broker.as_tool("ask_broker", "Asks the broker.")])
    sample("handoff", [("transfer_to_broker", {}), *TOOL], lambda: run(desk), None)
    sample("subagent", [("ask_broker", {"input": "Look up 005930"}), *ASKING[1:]], lambda: run(boss), None)
    checked = [*TOOL, "Yes, it is about a share's price."]
    sample("checked", checked, lambda: run(broker.clone(output_guardrails=[on_topic])), None)


def among_graphs(record):
    """langgraph, langgraph-supervisor, langchain-openai"""
    from typing import TypedDict

    from langchain_openai import ChatOpenAI
    from langgraph.graph import StateGraph
    from langgraph.prebuilt import create_react_agent
    from langgraph_supervisor import create_supervisor

    class State(TypedDict):
        topic: str
        draft: str
        report: str

    sample, model = _samples(record), ChatOpenAI(model="gpt-4o-mini")
    config, graph = {"callbacks": instrumentations.CALLBACKS}, StateGraph(State)
    graph.add_node("write", lambda state: {"draft": model.invoke(f"Answer: {state['topic']}").content})
    graph.add_node("polish", lambda state: {"report": model.invoke(f"Polish: {state['draft']}").content})
    chain = graph.add_edge("__start__", "write").add_edge("write", "polish").compile()
    sample("chained", ["It is 71,500.", ANSWER], lambda: chain.invoke({"topic": QUESTION}, config), None)
    team = create_supervisor([create_react_agent(model, [get_price], name="broker")], model=model).compile()
    replies = [("transfer_to_broker", {}), LOOK_UP, "It is 71,500.", ANSWER]
    sample("subagent", replies, lambda: team.invoke({"messages": [("user", QUESTION)]}, config), None)


def among_beeai(record):
    """beeai-framework"""
    from beeai_framework.agents.react import ReActAgent
    from beeai_framework.agents.tool_calling import ToolCallingAgent
    from beeai_framework.backend import ChatModel
    from beeai_framework.memory import UnconstrainedMemory
    from beeai_framework.tools import tool

    async def run(kind):
        model = ChatModel.from_name("openai:gpt-4o-mini", base_url=os.environ["OPENAI_BASE_URL"])
        await kind(llm=model, tools=[tool(get_price)], memory=UnconstrainedMemory()).run(QUESTION)

    sample, final = _samples(record), ("final_answer", {"response": ANSWER})
    sample("tool", [LOOK_UP, final], lambda: asyncio.run(run(ToolCallingAgent)), None)
    acting = 'Thought: I look.\nFunction Name: get_price\nFunction Input: {"ticker": "005930"}\n'
    replies = [acting, f"Thought: I know.\nFinal Answer: {ANSWER}"]
    sample("tool-react", replies, lambda: asyncio.run(run(ReActAgent)), None)


def among_google_adk(record):
    """google-adk"""
    from google.adk.agents import Agent, LoopAgent, ParallelAgent, SequentialAgent
    from google.adk.runners import InMemoryRunner
    from google.adk.tools import exit_loop
    from google.adk.tools.agent_tool import AgentTool
    from google.genai import types

    async def run(root):
        runner = InMemoryRunner(root, app_name="desk")
        session = await runner.session_service.create_session(app_name="desk", user_id="u")
        message = types.Content(role="user", parts=[types.Part(text=QUESTION)])
        await drain(runner.run_async(user_id="u", session_id=session.id, new_message=message))

    def agent(name, instruction, *tools):
        return Agent(name=name, model="gemini-2.5-flash", instruction=instruction, tools=list(tools))

    def broker():
        return agent("broker", SYSTEM, get_price)

    def ran(scenario, replies, root):
        sample(scenario, replies, lambda: asyncio.run(run(root)), None)

    def row(*agents):
        return SequentialAgent(name="row", sub_agents=list(agents))

    def loop(*agents):
        return LoopAgent(name="loop", sub_agents=list(agents), max_iterations=3)

    sample, done = _samples(record), ("exit_loop", {})
    ran("both", BOTH, broker())
    ran("subagent", ASKING, agent("desk", SYSTEM, AgentTool(agent("ask_broker", "Look it up.", get_price))))
    ran("titled", [*TOOL, "주가 문의"], row(broker(), agent("namer", TITLE)))
    ran("edited", [LOOK_UP, "It is 71,500.", ANSWER], row(broker(), agent("editor", EDIT)))
    side_by_side = ParallelAgent(name="both", sub_agents=[agent("a", "Guess."), agent("b", "Guess too.")])
    ran("merged", ["High.", "Low.", *TOOL], row(side_by_side, broker()))
    # The two usual loops: the critic ends it, or the author does once the critic has no more remarks.
    replies = [LOOK_UP, "It is 71,500.", "Say it in Korean.", ANSWER, ["Good now.", done]]
    ran("approved", replies, loop(broker(), agent("critic", "Review the draft.", exit_loop)))
    replies = [LOOK_UP, "It is 71,500.", "Say it in Korean.", ANSWER, "No major issues found.", done]
    refining = loop(agent("critic", "Review the draft."), agent("refiner", "Apply the remarks.", exit_loop))
    ran("refined", replies, row(broker(), refining))


def among_any_agent(record):
    """any-agent, and each framework that it is to wrap"""
    from agents import set_trace_processors
    from any_agent import AgentConfig, AnyAgent

    set_trace_processors([])  # the default one uploads to OpenAI

    def run(framework):
        local = {"model_id": "openai/gpt-4o-mini", "api_base": os.environ["OPENAI_BASE_URL"]}
        config = AgentConfig(**local, instructions=SYSTEM, tools=[get_price])
        AnyAgent.create(framework, config).run(QUESTION)

    sample, final = _samples(record), ("final_answer", {"answer": ANSWER})
    for each in ("tinyagent", "openai", "langchain", "google", "smolagents"):
        replies = [BOTH[0], final] if each == "smolagents" else BOTH
        sample(f"both-{each}", replies, lambda each=each: run(each), None)


def among_semantic_kernel(record):
    """semantic-kernel"""
    os.environ["SEMANTICKERNEL_EXPERIMENTAL_GENAI_ENABLE_OTEL_DIAGNOSTICS_SENSITIVE"] = "true"
    from semantic_kernel.agents import ChatCompletionAgent
    from semantic_kernel.connectors.ai.open_ai import OpenAIChatCompletion
    from semantic_kernel.functions import KernelPlugin, kernel_function

    def agent():
        plugin = KernelPlugin(name="desk", functions=[kernel_function(get_price)])
        service = OpenAIChatCompletion(ai_model_id="gpt-4o-mini")
        return ChatCompletionAgent(service=service, name="broker", instructions=SYSTEM, plugins=[plugin])

    sample, replies = _samples(record), [("desk-get_price", LOOK_UP[1]), ANSWER]
    sample("tool", replies, lambda: asyncio.run(agent().get_response(QUESTION)), None)
    sample("tool-keyword", replies, lambda: asyncio.run(agent().get_response(messages=QUESTION)), None)
    sample("tool-streamed", replies, lambda: asyncio.run(drain(agent().invoke_stream(QUESTION))), None)
