import json
import unicodedata

import pytest

from tracejury.masking import TOKEN, Masker
from tracejury.tags import MAX_LENGTH, MAX_TAGS, model_of, tags_of
from tracejury.tracking.trace import TraceInfo
from tracejury.turn import Step, Turn

COMMIT = "9f86d081884c7d659a2feaa0c55ad015a3bf4f1b"


def kept(tags, metadata=None, turn=None):
    return tags_of(TraceInfo("tr-1", "1", 0, "OK", None, tags, metadata or {}), Masker("k" * 32), turn)


def test_of_mlflow_s_own_only_what_describes_the_release_is_kept():
    prompts = json.dumps([{"name": "advisor", "version": "3"}, {"name": "요약", "version": 1}])
    tags = {"mlflow.linkedPrompts": prompts, "mlflow.artifactLocation": "s3://x", "agent.review": "run"}
    metadata = {"mlflow.source.git.commit": COMMIT, "mlflow.source.git.branch": "", "mlflow.user": "root"}
    metadata |= {"mlflow.traceInputs": "the question", "mlflow.trace.user": "u1", "env": "dev"}
    assert kept({**tags, "env": "prod", "tracejury.turn": "2"}, metadata) == {
        "prompt.advisor": "3",
        "prompt.요약": "1",
        "mlflow.source.git.commit": COMMIT,
        "env": "prod",
    }
    assert [kept({"mlflow.linkedPrompts": each}) for each in ("[{", "3", '["a"]')] == [{}] * 3


def test_versions_dates_and_segments_are_not_taken_for_personal_data():
    tags = {"service.version": "10.12.345.6789", "release": "2026-12-30", "build": "20261230141530"}
    tags |= {"model": "claude-3-5-sonnet-20241022", "prompt_key": "advisor-v2-2026", "max_tokens": "4096"}
    tags |= {"고객등급": "최우수", "user_tier": "Gold Plus", "service.name": "Wealth Advisor", "zip": "true"}
    assert kept(tags) == tags
    assert kept({unicodedata.normalize("NFD", "등급 "): " 골드"}) == {"등급": "골드"}


@pytest.mark.parametrize(
    "tag",
    [
        *("client_name=android", "clientName=iOS", "client_name=AndroidApp", "client_name=python-requests"),
        *(
            "client_name=안드로이드",
            "client_name=Slack",
            "mcp.client.name=Claude Desktop",
            "client=Google Chrome",
        ),
        *("owner=Data Platform", "account_name=Prod East", "model_family_name=llama"),
    ],
)
def test_a_program_is_not_taken_for_a_person(tag):
    name, value = tag.split("=")
    turn = Turn(question=f"It fails on {value}", answer="Sorry.", tags={name: value})
    assert kept(turn.tags, turn=turn) == turn.tags
    assert Masker("k" * 32).for_turn(turn).text(turn.question) == turn.question


def test_a_client_who_is_a_person_is_masked():
    people = ("Okonkwo", "john smith", "김민수", "Amani Safari", "Mia Webb", "Dev Patel", "John Server")
    masked = [kept({"client_name": each})["client_name"] for each in people]
    masked += kept({"last_name": "Slack", "customer_name": "Edge", "first_name": "Dev"}).values()
    assert [TOKEN.sub("", each).strip() for each in masked] == [""] * 10


def test_personal_data_and_secrets_are_masked_and_who_asked_is_left_out():
    tags = {"customer": "김민수", "contact": "kim@example.com", "x-api-key": "abcd1234efgh", "note": "박서준"}
    masked = kept(tags, turn=Turn(question="제 이름은 박서준입니다", answer="네"))
    assert [name for name, value in masked.items() if TOKEN.fullmatch(value)] == list(masked) != []
    names = ("user_id", "enduser.id", "userName", "session.id", "client_ip", "http.request.header.cookie")
    assert kept(dict.fromkeys(names, "abc")) == {}


def test_long_values_stay_apart_and_leave_no_half_of_a_secret():
    first, second = kept({"a": "x " * 500 + "1", "b": "x " * 500 + "2"}).values()
    assert (len(first), first == second) == (MAX_LENGTH, False)
    assert "sk-" not in kept({"a": "x " * 88 + "sk-" + "a1" * 20 + " y" * 10**6})["a"]
    flood = kept({f"retrieved_document_{n}": "yes" for n in range(500)} | {"version": "2"})
    assert (len(flood), flood["version"]) == (MAX_TAGS - 1, "2")


@pytest.mark.parametrize(("answer", "model"), [("Hello", "writer"), ("Reworded", "guard")])
def test_the_model_is_the_one_that_wrote_the_answer(answer, model):
    said = {"router": "chat", "writer": "Hello", "guard": "safe"}
    steps = [Step(kind="generation", name=name, content=text) for name, text in said.items()]
    assert model_of(Turn(question="Hi", answer=answer, steps=steps)) == model
