import asyncio
import os
import time

import pytest

from tests.shared.judge.test_providers import BEDROCK, VERDICT, _keys, provider  # noqa: F401 - a fixture
from tests.support.scoring import RELEVANCE, replica, turn
from tests.support.workspace import CREDENTIAL
from tracejury.errors import BadInput
from tracejury.judge.databricks_keys import TemporaryKeys
from tracejury.judge.faults import Fault

pytestmark = pytest.mark.filterwarnings("ignore:.*ReadOnly.*qualifier")  # litellm's types for Gemini


async def test_bedrock_is_signed_with_the_temporary_keys_and_the_environment_has_none(workspace):
    reply = {
        "output": {"message": {"role": "assistant", "content": [{"text": VERDICT}]}},
        "stopReason": "end_turn",
        "usage": {"inputTokens": 100, "outputTokens": 10, "totalTokens": 110},
    }
    async with provider(reply) as (url, seen):
        scoring = replica(judge_model=BEDROCK, judge_api_base=url, judge_credential=CREDENTIAL)
        await scoring.score(turn(), [RELEVANCE])
    ((headers, _),) = seen
    assert "Credential=TEMP1/" in headers["Authorization"]
    assert headers["X-Amz-Security-Token"] == "t"
    assert "TEMP1" not in os.environ.values()


async def test_keys_that_are_refused_make_the_judge_unavailable(workspace):
    scoring = replica(judge_model=BEDROCK, judge_api_base=workspace.url, judge_credential="not-ours")
    turn_scores = await scoring.score(turn(), [RELEVANCE])
    assert turn_scores.outage.status == "unavailable"
    assert "does not have ACCESS on Credential 'not-ours'" in str(turn_scores.outage)
    assert "Check --judge-credential" in str(turn_scores.outage)


async def test_keys_are_renewed_once_for_all_callers_before_they_end(workspace):
    began = now = time.time()
    keys = TemporaryKeys(CREDENTIAL, BEDROCK, clock=lambda: now)

    async def after(minutes):
        nonlocal now
        now = began + minutes * 60
        workspace.key_seconds = minutes * 60 + 3600
        given = await asyncio.gather(*(keys.arguments() for _ in range(20)))
        return {each["aws_access_key_id"] for each in given}

    assert await after(0) == await after(45) == {"TEMP1"}
    assert await after(55) == {"TEMP1", "TEMP2"}  # nobody waits while the old ones hold
    assert (await after(56), workspace.keys_given) == ({"TEMP2"}, 2)

    workspace.fault = lambda *_: "refuse"
    assert await after(110) == {"TEMP2"}
    with pytest.raises(Fault, match="gave no keys"):
        await after(116)
    assert workspace.count("POST", "temporary-service-credentials") == 4
    workspace.fault = lambda *_: None
    assert await after(117) == {"TEMP3"}


def test_a_credential_that_would_go_unused_is_refused(monkeypatch):
    with pytest.raises(BadInput, match="keys for Bedrock"):
        TemporaryKeys(CREDENTIAL, "openai/gpt-4o-mini")
    with pytest.raises(BadInput, match="judge_api_key"):
        replica(judge_model=BEDROCK, judge_credential=CREDENTIAL, judge_api_key="made-up")
    monkeypatch.setenv("AWS_PROFILE_NAME", "mine")
    with pytest.raises(BadInput, match="AWS_PROFILE_NAME"):
        TemporaryKeys(CREDENTIAL, BEDROCK)
