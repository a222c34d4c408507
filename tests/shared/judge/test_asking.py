"""What one replica makes of each thing that a judge does."""

import asyncio
import time
from collections import Counter

import pytest
from prometheus_client import REGISTRY

from tests.support.judge import KEY, fault, garbage, no, says, silence, too_long, yes
from tests.support.scoring import RELEVANCE, replica, score_many, statuses, turn, verdict_on
from tracejury.judge.breaker import Waits
from tracejury.judge.request import JudgeRequest
from tracejury.scorers.base import YesOrNo
from tracejury.verdict import Status

EFFICIENCY = "tool_call_efficiency"


@pytest.fixture
async def _warm(judge):
    """litellm's first request imports much, which a short time-out must not include."""
    await verdict_on(replica(), turn())
    judge.reset()


async def test_a_request_has_temperature_zero_a_schema_and_the_rubric_apart_from_the_evidence(judge):
    judge.script = lambda request: no("It is about the weather.")
    (score,) = (await replica().score(turn(answer="Sunny."), [RELEVANCE])).scores
    assert (score.verdict.status, score.verdict.reason) == (Status.FAILED, "It is about the weather.")
    assert score.judge_model == "openai/gpt-4o-mini"
    (request,) = judge.requests
    assert request.body["temperature"] == 0
    assert request.body["response_format"]["json_schema"]["schema"]["required"] == ["rationale", "result"]
    assert request.evidence == {"question": "Price of stock 0?", "answer": "Sunny."}
    assert "Sunny" not in request.system


async def test_three_garbled_replies_of_ten_are_errors_and_are_not_asked_again(judge):
    def garbled():
        return REGISTRY.get_sample_value("tracejury_judge_errors_total", {"cause": "garbled"}) or 0

    before = garbled()
    judge.script = lambda request: garbage() if request.number <= 3 else yes()
    results = await score_many([replica()], 10)
    assert Counter(statuses(results)) == {Status.PASSED: 7, Status.ERRORED: 3}
    assert not any(turn_scores.outage for turn_scores in results)
    assert (judge.calls, garbled() - before) == (10, 3)


async def test_a_reply_that_ran_out_of_tokens_says_so(judge):
    judge.script = lambda request: says(None, finish_reason="length")
    verdict = await verdict_on(replica(), turn())
    assert verdict.status == Status.ERRORED
    assert "cut off" in verdict.reason


@pytest.mark.usefixtures("_warm")
async def test_a_request_that_is_never_answered_times_out_and_frees_its_slot(judge):
    scoring = replica(judge_timeout=1, judge_max_in_flight=1)
    judge.script = lambda request: silence() if request.number == 1 else yes()
    results = await score_many([scoring], 3)
    assert Counter(statuses(results)) == {Status.PASSED: 2, Status.ERRORED: 1}
    assert not any(turn_scores.outage for turn_scores in results)
    assert judge.calls == 3


@pytest.mark.usefixtures("_warm")
async def test_a_judge_that_is_silent_for_everything_is_unavailable_after_one_time_out(judge):
    judge.script = lambda request: silence()
    results = await score_many([replica(judge_timeout=1, judge_max_in_flight=3)], 30)
    assert all("is silent" in str(turn_scores.outage) for turn_scores in results)
    assert judge.calls == 3


async def test_occasional_server_errors_are_retried(judge):
    judge.script = lambda request: fault(500 if request.number % 2 else 503) if request.number <= 3 else yes()
    assert statuses(await score_many([replica()], 3)) == [Status.PASSED] * 3


@pytest.mark.parametrize("status", [400, 403, 500])
async def test_one_request_that_always_fails_errs_alone(judge, status):
    scoring = replica()
    judge.script = lambda request: fault(status) if "stock 1?" in request.text else yes()
    results = [await scoring.score(turn(number), [RELEVANCE]) for number in range(3)]
    assert statuses(results) == [Status.PASSED, Status.ERRORED, Status.PASSED]
    assert not any(turn_scores.outage for turn_scores in results)


@pytest.mark.parametrize(
    ("response", "words"),
    [
        (fault(401, f"Incorrect key provided: {KEY}, ask kim@example.com"), "no valid credentials"),
        (fault(403), "refuses access"),
        (fault(404, "The model `gpt-x` does not exist"), "was not found"),
        (fault(429, "You exceeded your current quota.", code="insufficient_quota"), "out of quota"),
        (fault(429, retry_after=3000), "over its rate limit"),
        (fault(400, "Your credit balance is too low."), "out of quota"),
        (fault(400), "fails every request"),
        (fault(500), "fails every request"),
        (fault(503), "cannot be reached"),
    ],
)
async def test_a_judge_that_fails_everyone_is_found_out_and_then_left_alone(judge, response, words):
    scoring = replica()
    judge.script = lambda request: response
    await score_many([scoring], 6)
    calls = judge.calls
    turn_scores = await scoring.score(turn(99), [RELEVANCE, "pii_leak"])
    assert judge.calls == calls
    assert [score.verdict.status for score in turn_scores.scores] == [Status.ERRORED, Status.PASSED]
    assert turn_scores.outage.status == "unavailable"
    assert turn_scores.outage.retry_at > time.time()
    assert words in str(turn_scores.outage)
    assert KEY not in str(turn_scores.outage)
    assert "kim@example.com" not in str(turn_scores.outage)


async def test_a_judge_that_was_down_is_tried_again_and_remembered_replies_serve_meanwhile(judge):
    scoring = replica(waits=Waits(first_retry=0.01, outage=0.5))
    await verdict_on(scoring, turn(1))
    judge.stop()
    outage = (await scoring.score(turn(2), [RELEVANCE])).outage
    assert "cannot be reached" in str(outage)
    assert "ssl" not in str(outage).lower()
    assert (await verdict_on(scoring, turn(1))).status == Status.PASSED
    judge.start()
    await asyncio.sleep(outage.retry_at - time.time() + 0.01)
    assert (await verdict_on(scoring, turn(2))).status == Status.PASSED


async def test_nothing_but_429_for_long_is_blamed_on_the_rate_limit(judge):
    scoring = replica(waits=Waits(throttled=0.3))
    judge.script = lambda request: fault(429, retry_after=0.1)
    assert all("rate limit" in str(turn_scores.outage) for turn_scores in await score_many([scoring], 4))
    assert Waits().throttled > 60 + 8  # a limit per minute, and the longest pause after it


async def test_a_missing_key_is_named_as_the_cause(judge, monkeypatch):
    monkeypatch.delenv("OPENAI_API_KEY")
    assert "no valid credentials" in str((await score_many([replica()], 1))[0].outage)


async def test_a_model_without_a_provider_is_named_as_the_cause(judge):
    assert "provider/model" in str((await score_many([replica(judge_model="my-model")], 1))[0].outage)


async def test_evidence_that_the_judge_finds_too_long_is_shortened_and_marked(judge):
    judge.script = lambda request: too_long() if len(request.text) > 4000 else yes()
    calls = [("search", {"page": page}, f"{page} " + "row " * 25_000) for page in range(10)]
    verdict = await verdict_on(replica(), turn(question="why " * 3000, calls=calls), EFFICIENCY)
    assert verdict.status == Status.PASSED
    assert verdict.details == {"evidence_shortened": True}
    assert "shortened" in verdict.reason
    assert "[cut]" in judge.requests[-1].evidence["calls"][0]["result"]


async def test_what_is_too_long_however_it_is_cut_is_not_assessable(judge):
    judge.script = lambda request: too_long()
    turn_scores = await replica().score(turn(question="why " * 3000), [RELEVANCE])
    assert (statuses([turn_scores]), turn_scores.outage) == ([Status.NOT_ASSESSABLE], None)
    assert judge.calls <= 8


async def test_a_known_window_is_kept_without_asking_and_the_answer_is_never_cut(judge):
    scoring, answer = replica(judge_context_tokens=2048), "word " * 1000
    assert (await verdict_on(scoring, turn(question="why " * 3000, answer=answer))).status == Status.PASSED
    assert (await verdict_on(scoring, turn(answer=answer * 3))).status == Status.NOT_ASSESSABLE
    (request,) = judge.requests
    assert request.evidence["answer"] == answer
    assert "[cut]" in request.evidence["question"]


async def test_parameters_that_a_server_refuses_are_left_out_from_then_on(judge):
    def script(request):
        refused = [name for name in ("response_format", "temperature", "max_tokens") if name in request.body]
        return fault(400, f"Unsupported parameter: '{refused[0]}'") if refused else yes()

    judge.script, scoring = script, replica()
    assert statuses(await score_many([scoring], 3)) == [Status.PASSED] * 3
    judge.reset()
    await verdict_on(scoring, turn(9))
    assert [request.body["max_completion_tokens"] for request in judge.requests] == [1024]


async def test_a_reasoning_model_gets_room_to_think_and_no_temperature(judge):
    await verdict_on(replica(judge_model="openai/o3-mini", judge_reasoning_effort="low"), turn())
    (request,) = judge.requests
    assert "temperature" not in request.body
    assert (request.body["max_completion_tokens"], request.body["reasoning_effort"]) == (8192, "low")


async def test_personal_data_reaches_neither_the_judge_nor_the_verdict(judge):
    judge.script = lambda request: no("Call 010-9876-5432.")
    private = turn(question="I am kim@example.com", answer="Your card is 4111-1111-1111-1111.")
    verdict = await verdict_on(replica(), private)
    assert "kim@example.com" not in judge.requests[0].text
    assert "4111" not in judge.requests[0].text
    assert "9876" not in verdict.reason


async def test_each_judge_sends_its_own_key_and_an_error_does_not_quote_it(judge):
    judge.script = lambda request: fault(401, f"Wrong key: {request.headers['Authorization']}")
    for key in ("first-made-up", "second-made-up"):
        (turn_scores,) = await score_many([replica(judge_api_key=key)], 1)
        assert judge.requests[-1].headers["Authorization"] == f"Bearer {key}"
        assert "Check judge_api_key" in str(turn_scores.outage)
        assert key not in str(turn_scores.outage)


async def test_a_reply_that_is_cut_off_is_asked_again_with_room_to_think_and_both_are_paid(judge):
    def script(request):
        return yes() if request.body["max_tokens"] > 1024 else says(None, finish_reason="length")

    def paid():
        return REGISTRY.get_sample_value("tracejury_judge_tokens_total", {"kind": "completion"}) or 0

    judge.script, scoring, before = script, replica(), paid()
    assert [(await verdict_on(scoring, turn(n))).status for n in range(2)] == [Status.PASSED] * 2
    assert [request.body["max_tokens"] for request in judge.requests] == [1024, 8192, 8192]
    assert paid() - before == 3 * 20


@pytest.mark.parametrize(
    "refusal",
    [
        "'max_tokens' or 'max_completion_tokens' is too large: {limit}. This model's maximum context length "
        "is 4096 tokens and your request has 300 input tokens ({limit} > 4096 - 300).",
        "This model's maximum context length is 4096 tokens. However, you requested {limit} output tokens.",
    ],
)
async def test_a_server_with_a_smaller_window_gets_a_shorter_limit_on_the_reply(judge, refusal):
    def script(request):
        limit = request.body["max_tokens"]
        return fault(400, refusal.format(limit=limit)) if limit + 300 > 4096 else yes()

    judge.script, scoring = script, replica(judge_model="openai/served", judge_context_tokens=32768)
    verdicts = [await verdict_on(scoring, turn(n)) for n in range(2)]
    assert [(each.status, each.details) for each in verdicts] == [(Status.PASSED, {})] * 2
    assert [request.body["max_tokens"] for request in judge.requests] == [8192, 1024, 1024]


async def test_a_huge_answer_is_not_sent_to_a_judge_whose_window_is_unknown(judge):
    scoring = replica(judge_model="openai/served")
    request = JudgeRequest("rubric", {"answer": "word " * 2_000_000}, YesOrNo)
    assert (await scoring.judge.ask(request, "1", scoring.masker)).status == Status.NOT_ASSESSABLE
    assert judge.calls == 0
    assert (await verdict_on(scoring, turn(answer="word " * 10_000))).status == Status.PASSED
    assert "max_tokens" not in judge.requests[0].body


async def test_a_parameter_that_has_worked_is_left_out_only_of_the_request_that_refuses_it(judge):
    def script(request):
        refuses = "stock 1?" in request.text and "response_format" in request.body
        return fault(400, "The output does not match the json_schema.") if refuses else yes()

    judge.script, scoring = script, replica()
    assert [(await verdict_on(scoring, turn(n))).status for n in range(3)] == [Status.PASSED] * 3
    assert ["response_format" in request.body for request in judge.requests] == [True, True, False, True]
