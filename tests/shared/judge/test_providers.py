"""What we assume of litellm, on other providers' own wire formats."""

import json
from contextlib import asynccontextmanager

import pytest
from aiohttp import web

from tests.support.scoring import RELEVANCE, replica, turn
from tracejury.judge.faults import Cause, Fault
from tracejury.judge.model import Model
from tracejury.judge.request import JudgeRequest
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
async def provider(body, status=200, headers=None):
    seen = []

    async def answer(request):
        seen.append((request.headers, await request.json()))
        return web.json_response(body, status=status, headers=headers)

    runner = web.ServerRunner(web.Server(answer, access_log=None), shutdown_timeout=0.01)
    await runner.setup()
    await web.TCPSite(runner, "127.0.0.1", 0).start()
    try:
        yield f"http://127.0.0.1:{runner.addresses[0][1]}", seen
    finally:
        await runner.cleanup()


async def test_bedrock_is_signed_with_credentials_from_the_default_aws_chain():
    reply = {
        "output": {"message": {"role": "assistant", "content": [{"text": VERDICT}]}},
        "stopReason": "end_turn",
        "usage": {"inputTokens": 100, "outputTokens": 10, "totalTokens": 110},
    }
    async with provider(reply) as (url, seen):
        turn_scores = await replica(judge_model=BEDROCK, judge_api_base=url).score(turn(), [RELEVANCE])
    assert turn_scores.scores[0].verdict.status == Status.FAILED
    ((headers, body),) = seen
    assert "Credential=FROMFILE/" in headers["Authorization"]
    assert body["inferenceConfig"]["temperature"] == 0
    assert "You judge" in body["system"][0]["text"]


async def test_a_reply_without_token_counts_has_an_unknown_cost():
    async with provider({"choices": [{"message": {"role": "assistant", "content": VERDICT}}]}) as (url, _):
        asked = Model(load_settings(judge_model=OPENAI, judge_api_base=url))
        completion = await asked.complete(JudgeRequest("rubric", {"answer": "text"}, YesOrNo))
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
            await asked.complete(JudgeRequest("rubric", {"answer": "text"}, YesOrNo))
    assert (raised.value.cause, len(seen)) == (cause, 1)
    assert cause != Cause.THROTTLED or raised.value.retry_after == 7
