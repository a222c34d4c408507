"""What we assume of litellm, on other providers' own wire formats."""

import json
import socket
from contextlib import asynccontextmanager

import pytest
from aiohttp import web

from tests.support.scoring import RELEVANCE, replica, turn, verdict_on
from tracejury.judge.faults import Cause, Fault
from tracejury.judge.model import Model
from tracejury.judge.request import JudgeRequest
from tracejury.judge.traits import Traits
from tracejury.scorers.base import YesOrNo
from tracejury.settings import load_settings
from tracejury.verdict import Status

pytestmark = pytest.mark.filterwarnings("ignore:.*ReadOnly.*qualifier")  # litellm's types for Gemini

BEDROCK = "bedrock/us.anthropic.claude-sonnet-4-5-20250929-v1:0"
ANTHROPIC = "anthropic/claude-sonnet-4-5"
GEMINI = "gemini/gemini-2.5-flash"
OPENAI = "openai/gpt-4o-mini"
VERDICT = json.dumps({"rationale": "Off topic.", "result": "no"})


@pytest.fixture(autouse=True)
def _keys(monkeypatch, tmp_path):
    for name in ("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_PROFILE", "AWS_BEARER_TOKEN_BEDROCK"):
        monkeypatch.delenv(name, raising=False)
    (tmp_path / "aws").write_text(
        "[default]\naws_access_key_id = FROMFILE\naws_secret_access_key = made-up\n"
    )
    monkeypatch.setenv("AWS_SHARED_CREDENTIALS_FILE", str(tmp_path / "aws"))
    monkeypatch.setenv("AWS_CONFIG_FILE", str(tmp_path / "none"))
    monkeypatch.setenv("AWS_REGION", "us-east-1")
    for provider in ("OPENAI", "ANTHROPIC", "GEMINI"):
        monkeypatch.setenv(f"{provider}_API_KEY", "a-made-up-key")


@asynccontextmanager
async def provider(body, status=200, headers=None, first=None):
    """`first` is a body and a status for the first request alone."""
    seen = []

    async def answer(request):
        seen.append((request.headers, await request.json()))
        if first and len(seen) == 1:
            return web.json_response(first[0], status=first[1])
        return web.json_response(body, status=status, headers=headers)

    runner = web.ServerRunner(web.Server(answer, access_log=None), shutdown_timeout=0.01)
    await runner.setup()
    await web.TCPSite(runner, "127.0.0.1", 0).start()
    try:
        yield f"http://127.0.0.1:{runner.addresses[0][1]}", seen
    finally:
        await runner.cleanup()


def bedrock_reply(text=VERDICT, stop="end_turn"):
    return {
        "output": {"message": {"role": "assistant", "content": [{"text": text}]}},
        "stopReason": stop,
        "usage": {"inputTokens": 100, "outputTokens": 10, "totalTokens": 110},
    }


async def test_bedrock_is_signed_with_credentials_from_the_default_aws_chain():
    async with provider(bedrock_reply()) as (url, seen):
        turn_scores = await replica(judge_model=BEDROCK, judge_api_base=url).score(turn(), [RELEVANCE])
    assert turn_scores.scores[0].verdict.status == Status.FAILED
    ((headers, body),) = seen
    assert "Credential=FROMFILE/" in headers["Authorization"]
    assert body["inferenceConfig"]["temperature"] == 0
    assert "You judge" in body["system"][0]["text"]


async def test_a_reply_without_token_counts_has_an_unknown_cost():
    async with provider({"choices": [{"message": {"role": "assistant", "content": VERDICT}}]}) as (url, _):
        asked = Model(load_settings(judge_model=OPENAI, judge_api_base=url))
        completion = await asked.complete(JudgeRequest("rubric", {"answer": "text"}, YesOrNo), asked.terms())
    assert (completion.text, completion.spend.calls, completion.spend.cost_usd) == (VERDICT, 1, None)


@pytest.mark.parametrize(
    ("model", "status", "message", "cause"),
    [
        (BEDROCK, 429, "Too many tokens, please wait before trying again.", Cause.THROTTLED),
        (BEDROCK, 400, "Input is too long for requested model.", Cause.TOO_LONG),
        (BEDROCK, 400, "The provided model identifier is invalid.", Cause.UNKNOWN_MODEL),
        (BEDROCK, 403, "The security token included in the request is expired", Cause.CREDENTIALS),
        (ANTHROPIC, 429, "This request would exceed your rate limit.", Cause.THROTTLED),
        (ANTHROPIC, 400, "prompt is too long: 210000 tokens > 200000 maximum", Cause.TOO_LONG),
        (ANTHROPIC, 401, "invalid x-api-key", Cause.CREDENTIALS),
        (ANTHROPIC, 529, "Overloaded", Cause.SERVER_ERROR),
        (GEMINI, 400, "API key not valid. Please pass a valid API key.", Cause.CREDENTIALS),
        (GEMINI, 429, "You exceeded your current quota. Please retry in 7s.", Cause.THROTTLED),
        (OPENAI, 429, "Rate limit reached.", Cause.THROTTLED),
        (OPENAI, 429, "Request too large for gpt-4o-mini on tokens per min.", Cause.TOO_LONG),
        (OPENAI, 400, "too long", Cause.TOO_LONG),
        (OPENAI, 413, "Payload exceeds the limit", Cause.TOO_LONG),
        (OPENAI, 400, "max_tokens is too large: 1024.", Cause.PARAMETER),
        (OPENAI, 400, "The prompt triggered the content management policy.", Cause.FILTERED),
        (OPENAI, 504, "The upstream took too long.", Cause.SERVER_ERROR),
    ],
)
async def test_each_providers_error_is_understood_and_litellm_does_not_retry(model, status, message, cause):
    body = {"message": message} if model == BEDROCK else {"error": {"message": message, "code": status}}
    async with provider(body, status, {"Retry-After": "7"}) as (url, seen):
        asked = Model(load_settings(judge_model=model, judge_api_base=url))
        with pytest.raises(Fault) as raised:
            await asked.complete(JudgeRequest("rubric", {"answer": "text"}, YesOrNo), asked.terms())
    assert (raised.value.cause, len(seen)) == (cause, 1)
    assert cause != Cause.THROTTLED or raised.value.retry_after == 7


@pytest.mark.parametrize(("quota", "cause"), [("PerMinute", Cause.THROTTLED), ("PerDay", Cause.QUOTA)])
async def test_gemini_states_its_wait_and_its_quota_in_the_body(quota, cause):
    details = [{"violations": [{"quotaId": f"GenerateRequests{quota}PerProject"}]}, {"retryDelay": "58s"}]
    message = "You exceeded your current quota, please check your plan and billing details."
    body = {"error": {"code": 429, "message": message, "status": "RESOURCE_EXHAUSTED", "details": details}}
    async with provider(body, 429) as (url, _):
        asked = Model(load_settings(judge_model=GEMINI, judge_api_base=url))
        with pytest.raises(Fault) as raised:
            await asked.complete(JudgeRequest("rubric", {"answer": "text"}, YesOrNo), asked.terms())
    assert (raised.value.cause, raised.value.retry_after) == (cause, 58 if quota == "PerMinute" else None)


async def test_a_fumbled_tool_call_on_bedrock_costs_only_that_request_its_schema():
    fumble = {"message": "Model produced invalid sequence as part of ToolUse. See the tool use guide."}
    async with provider(bedrock_reply(), first=(fumble, 424)) as (url, seen):
        scoring = replica(judge_model=BEDROCK, judge_api_base=url)
        assert [(await verdict_on(scoring, turn(n))).status for n in range(2)] == [Status.FAILED] * 2
    assert [bool({"toolConfig", "outputConfig"} & set(body)) for _, body in seen] == [True, False, True]


GEMINI_USAGE = {"usageMetadata": {"promptTokenCount": 9, "totalTokenCount": 9}}


@pytest.mark.parametrize(
    ("model", "body"),
    [
        (OPENAI, {"choices": [{"message": {"role": "assistant", "refusal": "I cannot help."}}]}),
        (OPENAI, {"choices": [{"message": {"role": "assistant"}, "finish_reason": "content_filter"}]}),
        (GEMINI, {"candidates": [{"finishReason": "SAFETY"}], **GEMINI_USAGE}),
        (GEMINI, {"promptFeedback": {"blockReason": "PROHIBITED_CONTENT"}, **GEMINI_USAGE}),
        (BEDROCK, bedrock_reply("No.", "guardrail_intervened")),
    ],
)
async def test_a_refusal_or_a_safety_block_is_named_and_is_no_verdict(model, body):
    async with provider(body) as (url, seen):
        verdict = await verdict_on(replica(judge_model=model, judge_api_base=url), turn())
    assert (verdict.status, len(seen)) == (Status.ERRORED, 1)
    assert "refused, or a safety filter blocked it" in verdict.reason


@pytest.mark.timeout(30)  # a request of litellm's that blocks the loop would wait for the provider for ever
@pytest.mark.parametrize(("given", "sent"), [(None, 16384), (32768, 32768)])
async def test_ollama_is_told_the_window_and_no_other_address_is_asked(monkeypatch, given, sent):
    reply = {"message": {"role": "assistant", "content": VERDICT}, "prompt_eval_count": 9, "eval_count": 9}
    connect, elsewhere = socket.socket.connect, []

    def only_the_judge(self, address):
        if not url.endswith(f":{address[1]}"):
            elsewhere.append(address)
            raise ConnectionRefusedError
        connect(self, address)

    async with provider(reply) as (url, seen):
        monkeypatch.setattr(socket.socket, "connect", only_the_judge)
        scoring = replica(judge_model="ollama_chat/served", judge_api_base=url, judge_context_tokens=given)
        assert (await verdict_on(scoring, turn())).status == Status.FAILED
    assert [body["options"]["num_ctx"] for _, body in seen] == [sent]
    assert elsewhere == []


@pytest.mark.parametrize(
    ("model", "effort", "tokens"),
    [
        ("databricks/databricks-gpt-oss-120b", None, 8192),
        ("databricks/databricks-gpt-5-1", None, 8192),
        ("databricks/databricks-gemini-3-pro", None, 8192),
        ("azure_ai/deepseek-r1", None, 8192),
        ("databricks/databricks-meta-llama-3-3-70b-instruct", None, 1024),
        (OPENAI, None, 1024),
        (BEDROCK, None, 1024),
        (BEDROCK, "low", 8192),
        ("databricks/databricks-claude-sonnet-4-5", None, 1024),
        ("databricks/databricks-claude-sonnet-5", None, 8192),  # it thinks unasked
    ],
)
def test_only_a_model_that_will_think_gets_room_to(model, effort, tokens):
    traits = Traits.of(load_settings(judge_model=model, judge_reasoning_effort=effort))
    assert traits.reply_tokens(traits.thinks) == tokens


def test_gemini_from_3_keeps_its_own_temperature():
    names = (GEMINI, "gemini/gemini-3-flash-preview", "databricks/databricks-gemini-3-pro")
    sent = [Traits.of(load_settings(judge_model=name)).parameters for name in names]
    assert sent == [{"temperature": 0}, {}, {}]
