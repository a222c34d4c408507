import json

import pytest

from tests.support.judge import no, says, yes
from tests.support.scoring import replica, turn, verdict_on
from tracejury.scorers.quotes import Quotable, span_of
from tracejury.turn import Message, Step
from tracejury.verdict import Status

NAME = "faithfulness"
ORDER = ("get_order", {"note": "free returns forever"}, {"status": "shipped", "carrier": "CJ Logistics"})
ANSWER = "Your order **has shipped**. Returns are free forever."
SHIPPED = ("order has shipped", '"status": "shipped"', "supported")


def claims(*listed):
    fields = [dict(zip(("claim", "quote", "finding"), each, strict=True)) for each in listed]
    return says(json.dumps({"claims": fields}))


async def judged(judge, reply, asked=None):
    judge.script = lambda request: reply
    return await verdict_on(replica(scorers_on=[NAME]), asked or turn(answer=ANSWER, calls=[ORDER]), NAME)


async def test_it_passes_when_each_claim_has_a_quote_that_is_in_the_evidence(judge):
    assert NAME not in replica().names
    verdict = await judged(judge, claims(SHIPPED))
    assert verdict.status == Status.PASSED
    (claim,) = verdict.details["claims"]
    assert (claim["text"], claim["start"], claim["finding"]) == ("order **has shipped", 5, "supported")
    schema = judge.requests[0].body["response_format"]["json_schema"]["schema"]
    assert [each["additionalProperties"] for each in schema["$defs"].values()] == [False]


async def test_an_unsupported_claim_fails_and_is_named(judge):
    verdict = await judged(judge, claims(SHIPPED, ("Returns are free forever", None, "Unsupported")))
    assert verdict.status == Status.FAILED
    assert "Returns are free forever" in verdict.reason
    assert "shipped" not in verdict.reason


@pytest.mark.parametrize(
    "quote",
    [
        "All returns are free.",
        "Returns are free forever",
        "free returns forever",
        "",
        "of",
        "text",
        "CJ … free",
    ],
)
async def test_a_quote_that_is_invented_trivial_or_the_agents_own_never_passes(judge, quote):
    verdict = await judged(judge, claims(SHIPPED, ("Returns are free forever", quote, "supported")))
    assert verdict.status == Status.NOT_ASSESSABLE
    assert [each["finding"] for each in verdict.details["claims"]] == ["supported", "misquoted"]


async def test_a_judges_bare_word_is_no_verdict(judge):
    for reply in (yes(), no(), says("yes"), says('{"claims": "all supported"}')):
        assert (await judged(judge, reply)).status == Status.ERRORED
    assert (await judged(judge, claims())).status == Status.NOT_APPLICABLE
    elsewhere = claims(("The sky is blue", "CJ Logistics", "supported"))
    assert (await judged(judge, elsewhere)).status == Status.NOT_ASSESSABLE


async def test_a_reworded_claim_can_fail_an_answer_but_one_that_it_never_made_cannot(judge):
    reworded = await judged(judge, claims(SHIPPED, ("Returns are always free", "", "unsupported")))
    foreign = await judged(judge, claims(SHIPPED, ("Delivery takes two days", "", "unsupported")))
    assert (reworded.status, foreign.status) == (Status.FAILED, Status.NOT_ASSESSABLE)


async def test_the_words_of_a_sub_agent_or_an_earlier_answer_are_no_evidence(judge):
    echo = {"name": "final_answer", "call_id": "echo", "content": "Returns cost nothing"}
    steps = [*turn(calls=[ORDER]).steps, Step(kind="tool_call", **echo)]
    steps.append(Step(kind="tool_result", from_model=True, **echo))
    asked = turn(answer=ANSWER, steps=steps, history=[Message(role="assistant", content=echo["content"])])
    verdict = await judged(judge, claims(("Returns are free", echo["content"], "supported")), asked)
    assert verdict.status == Status.NOT_ASSESSABLE


async def test_with_part_of_the_evidence_out_of_view_only_a_contradiction_fails(judge):
    long = ("search", {}, "Returns cost 3,000 won. " + "And so on. " * 8000)
    for asked in (turn(answer=ANSWER, calls=[long]), turn(answer=ANSWER, calls=[long, ("find", {}, None)])):
        unsupported = await judged(judge, claims(("order has shipped", "", "unsupported")), asked)
        contradicted = await judged(
            judge, claims(("Returns are free", "cost 3000 won", "contradicted")), asked
        )
        assert (unsupported.status, contradicted.status) == (Status.NOT_ASSESSABLE, Status.FAILED)


async def test_a_long_reply_beside_short_ones_is_sent_whole(judge):
    rows = [{"id": number, "ok": True} for number in range(800)]
    await judged(judge, claims(), turn(calls=[*[ORDER] * 20, ("rows", {}, json.dumps(rows))]))
    assert judge.requests[0].evidence["sources"][-1]["text"] == rows


async def test_with_no_evidence_the_judge_is_not_asked(judge):
    assert (await judged(judge, claims(SHIPPED), turn())).status == Status.NOT_ASSESSABLE
    assert judge.calls == 0


async def test_masked_words_can_be_quoted(judge):
    def script(request):
        address = request.evidence["sources"][0]["text"]["email"]
        return claims((f"address is {address}", f"email: {address}", "supported"))

    judge.script = script
    asked = turn(answer="Your address is kim@example.com.", calls=[("me", {}, {"email": "kim@example.com"})])
    verdict = await verdict_on(replica(), asked, NAME)
    assert verdict.status == Status.PASSED
    assert "kim@" not in repr(verdict) + judge.requests[0].text


def test_a_quote_may_differ_in_spacing_and_signs_but_not_in_words_or_numbers():
    evidence = Quotable([{"수수료": "중도 상환 수수료는\n1.5%입니다", "change": -3, "open": True, "id": 7}])
    for quote in ("중도상환 수수료는 1.5%", "중도 상환 … 1.5%입니다", '"change":-3', '"open":true', '"id":7'):
        assert evidence.holds(quote), quote
    for quote in ("중도 상환 수수료는 15%", "change: 3", "open: false", "1.5%입니다 … 중도 상환", "중도"):
        assert not evidence.holds(quote), quote
    assert span_of("1. 수수료는 없습니다.", "안내\n1. **수수료**는 없습니다.") == (8, 19)


def test_a_quote_may_skip_words_but_not_just_the_denial():
    terms = Quotable(
        ["The principal is not guaranteed by the bank.", "The fee, set in May, is waived online."]
    )
    assert not terms.holds("The principal is … guaranteed by the bank")
    assert terms.holds("The principal … not guaranteed")
    assert terms.holds("The fee … is waived online")
