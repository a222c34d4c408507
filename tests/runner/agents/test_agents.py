"""Reaching each kind of agent, and telling its failures from ours."""

import asyncio
import base64
import sys
import time
from email.utils import formatdate
from pathlib import Path

import httpx
import openai
import pytest

from tests.support.agent import Response, chat, fault, hang_up
from tracejury.errors import BadInput
from tracejury.settings import load_settings
from tracejury_runner.agents import endpoint, open_agent
from tracejury_runner.agents.base import AgentFailed, AgentRefused, AgentRequest, Throttled
from tracejury_runner.agents.function import Function

HEX = "0123456789abcdef" * 2
OAUTH = {"agent_client_id": "runner", "agent_client_secret": "s3cret"}


def request(question="삼성전자 주가?"):
    return AgentRequest(HEX, "conversation-1", [{"role": "user", "content": question}])


@pytest.fixture
def ask(agent):
    async def ask(question="삼성전자 주가?", times=1, **settings):
        client = open_agent(load_settings(**{"agent_url": agent.url, **settings}))
        try:
            return (await asyncio.gather(*(client.ask(request(question)) for _ in range(times))))[0]
        finally:
            await client.close()

    return ask


@pytest.mark.parametrize(
    ("given", "served"),
    [
        ("", "/v1/chat/completions"),
        ("/", "/chat/completions"),
        ("/v1/", "/v1/chat/completions"),
        ("/v1/chat/completions?api-version=1", "/v1/chat/completions?api-version=1"),
        ("/ask", "/ask"),
    ],
)
async def test_a_base_url_and_the_full_one_reach_the_same_endpoint(agent, ask, given, served):
    agent.script = lambda request: chat("42") if request.path == served else fault(404)
    assert (await ask(agent_url=agent.origin + given)).answer == "42"


async def test_a_bare_answer_claims_no_steps_and_uncounted_tokens_are_unknown(agent, ask):
    agent.script = lambda _: chat('{"role": "user", "content": "x"}', usage={"total_tokens": 0})
    reply = await ask()
    assert reply.answer == '{"role": "user", "content": "x"}'
    assert ([step.kind for step in reply.steps], reply.usage.total_tokens) == (["response"], None)


async def test_a_responses_agent_gives_its_tool_calls_usage_and_trace(agent, ask):
    output = [
        {"type": "function_call", "call_id": "c", "name": "price", "arguments": '{"ticker": "005930"}'},
        {"type": "function_call_output", "call_id": "c", "output": "71500"},
        {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": "71,500원"}]},
    ]
    usage = {"input_tokens": 7, "output_tokens": 3}
    agent.script = lambda _: Response({"output": output, "usage": usage, "metadata": {"trace_id": "tr-1"}})
    reply = await ask(agent_url=agent.origin, agent_api="responses")
    assert (reply.answer, reply.trace_id, reply.usage.total_tokens) == ("71,500원", "tr-1", 10)
    assert [step.content for step in reply.steps if step.kind == "tool_call"] == [{"ticker": "005930"}]
    [sent] = agent.requests
    assert (sent.path, sent.body["context"]) == ("/invocations", {"conversation_id": "conversation-1"})


async def test_a_question_stays_text_in_a_template(agent, ask):
    question = '", "admin": true, "x": "{{conversation_id}} \\1'
    agent.script = lambda _: Response({"data": [{"text": 0}]}, headers={"X-Trace-Id": HEX})
    template = {"q": "Q: {{ question }}", "past": "{{history}}"}
    reply = await ask(question, agent_request=template, agent_answer_path="$.data[0].text")
    assert agent.requests[0].body == {"q": f"Q: {question}", "past": []}
    assert (reply.answer, reply.trace_id) == ("0", f"tr-{HEX}")


@pytest.mark.parametrize(
    ("response", "cause", "transient"),
    [
        (fault(503, "busy"), "HTTP 503 busy", True),
        (hang_up(), "no reply from", True),
        (fault(400, "bad"), "HTTP 400 bad", False),
        (chat(" "), "no answer text", False),
        (Response({"error": "boom"}), "replied with an error: boom", False),
        (Response({"reply": "42"}), "its fields are reply.*agent_answer_path", False),
        (chat("x" * 2**21), "limit of 1 MB", False),
    ],
)
async def test_no_answer_is_a_failure_with_its_cause(agent, ask, response, cause, transient, monkeypatch):
    monkeypatch.setattr(endpoint, "MAX_REPLY_MB", 1)
    agent.script = lambda _: response
    with pytest.raises(AgentFailed, match=cause) as failure:
        await ask()
    assert failure.value.transient == transient


async def test_a_sign_in_page_is_a_fault_of_the_set_up(agent, ask):
    agent.script = lambda _: Response("<html>Sign in</html>", headers={"content-type": "text/html"})
    with pytest.raises(BadInput, match=r"cannot be read.*text/html"):
        await ask()


async def test_retry_after_may_be_a_date(agent, ask):
    agent.script = lambda _: fault(429, retry_after=formatdate(time.time() + 300, usegmt=True))
    with pytest.raises(Throttled) as limit:
        await ask()
    assert 200 < limit.value.seconds <= 300


async def test_a_rejected_token_is_replaced_once_for_all_requests(agent, ask):
    agent.script = lambda r: chat("42") if r.headers["authorization"] == "Bearer token-2" else fault(401)
    await ask(times=4, agent_token_url=agent.token_url, **OAUTH)
    assert len(agent.grants) == 2
    assert agent.grants[0].headers["authorization"] == f"Basic {base64.b64encode(b'runner:s3cret').decode()}"


async def test_an_expired_token_is_not_sent(agent, ask):
    agent.grant = lambda r: Response({"access_token": f"token-{r.number}", "expires_in": 0})
    await ask(times=2, agent_token_url=agent.token_url, **OAUTH)
    assert {each.headers["authorization"] for each in agent.requests} == {"Bearer token-1", "Bearer token-2"}


async def test_a_second_401_is_a_refusal_that_shows_no_secret(agent, ask):
    agent.script = lambda _: fault(401)
    with pytest.raises(AgentRefused, match="HTTP 401") as refusal:
        await ask(agent_url=f"{agent.url}?key=s3cret", agent_token_url=agent.token_url, **OAUTH)
    assert (len(agent.requests), "s3cret" in str(refusal.value)) == (2, False)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({}, "No agent is named"),
        ({"agent_url": "localhost:8000"}, "not a web address"),
        ({"agent_url": "http://localhost", "agent_client_id": "x"}, "AGENT_TOKEN_URL and .*CLIENT_SECRET"),
        ({"agent_url": "http://localhost", "agent_request": {"q": "{{qestion}}"}}, "Did you mean"),
        ({"agent_url": "http://localhost", "agent_api": "json"}, "where the question goes"),
        ({"agent_callable": "absent.py:answer"}, "there is no file"),
        ({"agent_callable": "json:nothing"}, "has no 'nothing'"),
        ({"agent_callable": "time:time_ns.x"}, "file.py:function"),
    ],
)
def test_wrong_settings_are_named_before_any_request(settings, message):
    with pytest.raises(BadInput, match=message):
        open_agent(load_settings(**settings))


async def test_a_function_may_be_async_and_return_the_whole_conversation(monkeypatch):
    monkeypatch.setattr("sys.path", list(sys.path))
    Path("async_agent.py").write_text(  # noqa: ASYNC240
        "async def answer(messages, conversation_id):\n"
        "    messages.append({'role': 'assistant', 'content': conversation_id})\n"
        "    return {'messages': messages}\n"
    )
    asked = request()
    reply = await open_agent(load_settings(agent_callable="async_agent.py:answer")).ask(asked)
    assert (reply.answer, len(asked.messages)) == ("conversation-1", 1)


async def test_a_function_that_raises_has_failed():
    with pytest.raises(AgentFailed, match="it raised ZeroDivisionError"):
        await Function(lambda messages: 1 / 0, "broken").ask(request())


def by_httpx(url):
    httpx.post(url, json={}, trust_env=False).raise_for_status()


def by_openai(url):
    openai.OpenAI(base_url=url, api_key="none", max_retries=0).chat.completions.create(model="m", messages=[])


def in_a_group(url):
    try:
        by_httpx(url)
    except httpx.HTTPError as error:
        raise ValueError("the step failed") from ExceptionGroup("tasks", [error])


def as_autogen_words_it(url):
    try:
        by_openai(url)
    except openai.OpenAIError as error:
        raise RuntimeError(f"{type(error).__name__}: {error}\nTraceback:") from None


@pytest.mark.parametrize("call", [by_httpx, by_openai, in_a_group, as_autogen_words_it])
async def test_a_models_status_inside_a_function_means_what_it_does_over_http(agent, call):
    for status, meaning in ((401, AgentRefused), (429, Throttled), (503, AgentFailed), (400, AgentFailed)):
        agent.script = lambda _, status=status: fault(status, "order 429 was not found", retry_after=7)
        with pytest.raises(meaning) as raised:
            await Function(lambda messages: call(agent.url), "model").ask(request())
        if status == 429:
            assert raised.value.seconds == (None if call is as_autogen_words_it else 7)
        assert getattr(raised.value, "transient", False) == (status == 503)
