"""Digests through a real NATS to the stand-in Slack."""

import json
from datetime import timedelta

import pytest
from pydantic import SecretStr

from tests.support.record import DAY
from tests.support.runtime import eventually, rows, runtime_for
from tests.support.servers import free_port
from tests.support.slack import PATH, SECRET
from tracejury.days import today
from tracejury.db.tables.digests import digests
from tracejury.db.tables.scoring import work
from tracejury.erasure import ERASED
from tracejury.erasure.forget import forget
from tracejury.messaging.bus import STREAM, Bus
from tracejury.service.runtime import Runtime
from tracejury_reporter.app import reporter_service
from tracejury_reporter.delivery import by_hand, webhook
from tracejury_reporter.delivery.editions import issue


@pytest.fixture
def send(record, nats, slack):
    """One attempt, with no limit on Slack's pace."""
    slack.interval = 0

    async def send(day=DAY, resend=False, **settings):
        async with runtime_for(record.db, nats, **settings) as runtime:
            return await by_hand.send(runtime, record.scope(**settings), day, resend, patience=0)

    return send


async def published(db, nats):
    async with runtime_for(db, nats) as runtime:
        stream = runtime.bus.jetstream
        count = (await stream.stream_info(STREAM.name)).state.messages
        stored = [await stream.get_msg(STREAM.name, n + 1) for n in range(count)]
    return [(each.subject, json.loads(each.data)) for each in stored if each.subject.startswith("digests.")]


async def test_replicas_and_restarts_deliver_once_and_outwait_slack(either, nats, slack):
    yesterday = today(either.scope().settings.zone) - timedelta(days=1)
    either.disliked(reason="숫자가 틀려요", day=yesterday)
    either.fetched(yesterday)
    slack.faults = [(429, "rate_limited")]
    settings = {"language": "ko", "slack_mentions": {"data": "U0456"}, "review_token": "for-the-pages"}
    async with (
        runtime_for(either.db, nats, **settings) as one,
        runtime_for(either.db, nats, **settings) as two,
    ):
        async with reporter_service(one).running(), reporter_service(two).running():
            await eventually(lambda: slack.messages and not rows(either.db, work))
        assert not issue(either.db, either.scope(), yesterday)
    (refused_at, _), (taken_at, _) = slack.requests
    assert taken_at - refused_at >= 1
    assert "사유: “숫자가 틀려요”" in slack.texts[0]
    assert slack.mentions == ["<@U0456>"]
    ((subject, digest),) = await published(either.db, nats)
    assert (subject, digest["dislikes"][0]["reason"]) == (f"digests.{yesterday}", "숫자가 틀려요")


async def test_sending_twice_posts_once_and_resending_is_explicit(record, send, slack):
    record.fetched()
    assert [(await send()).before for _ in range(2)] == [False, True]
    assert [len(each["blocks"]) for each in slack.messages] == [1]  # an empty day is one line
    record.disliked(reason="since then")
    await send(resend=True)
    assert len(slack.messages) == 2
    assert "since then" in slack.texts[1]


async def test_an_outage_keeps_the_digest_and_a_final_one_replaces_the_partial(record, send, slack, nats):
    record.answer(row={"state": "queued"})
    record.fetched()
    slack.down = True
    held = (await send()).edition
    assert (held.final, held.slack, "HTTP 503" in held.slack_error) == (False, "owed", True)
    record.all_scored()
    await send()
    slack.down = False
    assert [each.day for each in (await send(DAY + timedelta(days=1))).earlier] == [DAY]
    assert [each.split("\n")[0] for each in slack.texts] == [
        "advisor: digest for 2026-10-26",
        "advisor: partial digest for 2026-10-27",
    ]
    assert [digest["partial"] for _, digest in await published(record.db, nats)] == [True, False, True]


async def test_a_refusal_is_recorded_and_tried_again_only_by_hand(record, send, slack, nats):
    record.fetched()
    slack.faults = [(410, "channel_is_archived")]
    refused = (await send()).edition
    assert (refused.slack, "channel_is_archived" in refused.slack_error) == ("refused", True)
    assert not rows(record.db, work)
    assert (await send()).edition.slack == "posted"
    assert len(await published(record.db, nats)) == 1


async def test_slack_does_not_wait_for_nats(record, slack, nats):
    scope = record.scope()
    unconnected = Runtime(scope.settings, record.db, Bus(nats.url, scope.settings), None, scope.masker)
    edition = (await by_hand.send(unconnected, scope, DAY)).edition
    assert (edition.slack, edition.published_at, len(rows(record.db, work))) == ("posted", None, 1)


async def test_a_process_set_to_another_experiment_leaves_the_post_alone(record, send, slack):
    await send(experiment="another")
    assert (slack.requests, rows(record.db, digests)[0].slack) == ([], "owed")


def test_no_error_or_log_holds_the_webhook_s_address(slack, caplog):
    caplog.set_level("DEBUG")
    slack.faults = [(502, f"<p>cannot reach {PATH}</p>"), (403, f"denied: {PATH}"), (200, "<html>")]
    attempts = [
        (slack.url, webhook.SlackUnavailable),
        (slack.url, webhook.SlackRefused),
        (slack.url, webhook.SlackRefused),
        (f"http://127.0.0.1:{free_port()}{PATH}", webhook.SlackUnavailable),
    ]
    for url, error in attempts:
        with pytest.raises(error) as raised:
            webhook.post(SecretStr(url), {"text": "hello"})
        assert SECRET not in str(raised.value) + caplog.text


def test_the_stand_in_refuses_what_slack_would(slack):
    with pytest.raises(webhook.SlackRefused, match="invalid_blocks"):
        webhook.post(SecretStr(slack.url), {"blocks": [{"type": "divider"}] * 51})


async def test_text_forgotten_on_its_way_to_nats_is_neither_kept_there_nor_posted(either, nats, slack):
    disliked, scope = either.disliked(reason="zebra"), either.scope()
    either.fetched()
    slack.interval, done = 0, []
    async with runtime_for(either.db, nats) as runtime:

        async def publish(*arguments, really=runtime.bus.publish):
            done[:] = done or [forget(either.db, scope.settings, scope.masker, "trace", disliked)]
            await really(*arguments)

        runtime.bus.publish = publish
        for _ in range(2):
            await by_hand.send(runtime, scope, DAY, patience=0)
        stream = runtime.bus.jetstream
        assert (await stream.stream_info(STREAM.name)).state.messages == 1
        kept = json.loads((await stream.get_last_msg(STREAM.name, f"digests.{DAY}")).data)
    assert (kept["dislikes"][0]["reason"], done[0].published) == (ERASED, True)
    assert ["zebra" in each for each in slack.texts] == [False]
