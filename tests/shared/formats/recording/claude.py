"""The Claude Agent SDK under each instrumentation. A script stands in for Claude Code's process."""

import asyncio
import json
import os

import instrumentations
from frameworks import ANSWER, QUESTION, SYSTEM, drain

USAGE = {"input_tokens": 100, "output_tokens": 20}
THINKING = {"type": "thinking", "thinking": "It may be 70,000.", "signature": "s"}


def text(words):
    return {"type": "text", "text": words}


def use(name, arguments, result):
    """`result` is a text, or a sub-agent's replies."""
    return {"type": "tool_use", "name": name, "input": arguments, "result": result}


class Process:
    """Speaks the SDK's control protocol. Each turn is a list of replies, and each reply a list of blocks."""

    def __init__(self, *turns, ending="success"):
        self.turns, self.ending, self.hooks, self.count = list(turns), ending, {}, 0
        self.sent, self.answered = asyncio.Queue(), asyncio.Queue()

    async def connect(self): ...

    async def close(self): ...

    async def end_input(self): ...

    def is_ready(self):
        return True

    async def read_messages(self):
        while message := await self.sent.get():
            yield message

    async def write(self, data):
        message = json.loads(data)
        if message["type"] == "control_request":
            self.hooks = message["request"].get("hooks") or self.hooks
            done = {"subtype": "success", "request_id": message["request_id"], "response": {}}
            await self._send("control_response", response=done)
        elif message["type"] == "control_response":
            self.answered.put_nowait(message)
        else:
            self.running = asyncio.create_task(self._turn(self.turns.pop(0)))

    async def _send(self, kind, **fields):
        self.sent.put_nowait({"type": kind, "session_id": "s", **fields})
        await asyncio.sleep(0.03)

    async def _hook(self, event, call_id, **fields):
        for matcher in self.hooks.get(event, []):
            for callback in matcher["hookCallbackIds"]:
                given = {"hook_event_name": event, "session_id": "s", "tool_use_id": call_id, **fields}
                request = {"subtype": "hook_callback", "callback_id": callback, "tool_use_id": call_id}
                await self._send("control_request", request_id="r", request=request | {"input": given})
                await self.answered.get()

    async def _turn(self, replies):
        is_last = not self.turns
        await self._send("system", subtype="init", model="claude")
        result, failed = await self._agent(replies, None), self.ending != "success"
        usage = {key: each * len(replies) for key, each in USAGE.items()}
        fields = {"duration_ms": 900, "duration_api_ms": 800, "num_turns": len(replies), "usage": usage}
        await self._send("result", subtype=self.ending, is_error=failed, result=result or None, **fields)
        if is_last:
            self.sent.put_nowait(None)

    async def _agent(self, replies, parent):
        within = {"agent_id": f"agent-{parent}", "agent_type": "broker"} if parent else {}
        if parent:
            await self._hook("SubagentStart", parent, **within)
        for reply in replies:
            self.count += 1
            head = {"id": f"msg_{self.count}", "role": "assistant", "model": "claude", "usage": USAGE}
            blocks = [each | {"id": f"toolu_{self.count}_{place}"} for place, each in enumerate(reply)]
            for block in blocks:  # each comes in a message of its own
                message = head | {"content": [{key: block[key] for key in block if key != "result"}]}
                await self._send("assistant", message=message, parent_tool_use_id=parent)
            for block in (each for each in blocks if each["type"] == "tool_use"):
                await self._tool(block, parent, within)
        if parent:
            await self._hook("SubagentStop", parent, **within)
        return blocks[-1].get("text", "")

    async def _tool(self, block, parent, within):
        call = {"tool_name": block["name"], "tool_input": block["input"], **within}
        await self._hook("PreToolUse", block["id"], **call)
        result = block["result"]
        if isinstance(result, list):
            asked = {"role": "user", "content": [text(block["input"]["prompt"])]}
            await self._send("user", message=asked, parent_tool_use_id=block["id"])
            result = await self._agent(result, block["id"])
        await self._hook("PostToolUse", block["id"], **call, tool_response=[text(result)])
        reply = {"type": "tool_result", "tool_use_id": block["id"], "content": [text(result)]}
        await self._send("user", message={"role": "user", "content": [reply]}, parent_tool_use_id=parent)


def converse(record, questions, *turns, **more):
    import claude_agent_sdk as sdk

    async def run():
        options = sdk.ClaudeAgentOptions(system_prompt=SYSTEM)
        async with sdk.ClaudeSDKClient(options, transport=Process(*turns, **more)) as client:
            for question in questions:
                await client.query(question)
                await drain(client.receive_response())

    asyncio.run(asyncio.wait_for(run(), 60))
    instrumentations.flush()


def instrument(record):
    maker = os.environ["TRACED_BY"]
    if maker == "autolog":
        record.mlflow.anthropic.autolog()
    elif maker == "langsmith":
        import langsmith
        from langsmith.integrations.claude_agent_sdk import configure_claude_agent_sdk

        instrumentations.start("langsmith.langchain", record)
        langsmith.configure(client=instrumentations.CALLBACKS[0].client, enabled=True)
        configure_claude_agent_sdk()
    else:
        instrumentations.start(f"{maker}.claude_agent_sdk", record)


def look_up(ticker="005930"):
    return use("mcp__desk__get_price", {"ticker": ticker}, '{"price": 71500}')


def claude_agent_sdk(record):
    """claude-agent-sdk. TRACED_BY is autolog (with the whole of mlflow), langsmith or openinference."""
    instrument(record)
    task = {"subagent_type": "broker", "description": "Look up", "prompt": "Look up 005930"}
    asking = use("Agent", task, [[text("I look."), look_up()], [text("It is 71,500.")]])
    start, end = [THINKING, text("Let me look.")], [THINKING, text(ANSWER)]

    def sample(scenario, replies, **more):
        name = f"{os.environ['SOURCE']}.{scenario}"
        record(name, [], lambda: converse(record, [QUESTION], replies, **more))

    sample("both", [[*start, look_up(), look_up("000660")], end])
    sample("subagent", [[*start, asking], end])
    sample("stopped", [[*start, look_up()]], ending="error_max_turns")
