import asyncio
from datetime import date

import pytest
from prometheus_client import REGISTRY
from structlog.testing import capture_logs

from tests.support.runtime import eventually, rows, runtime_for
from tracejury.db.tables.scoring import work as work_table
from tracejury.errors import Unavailable
from tracejury.messaging import bus, work
from tracejury.messaging.events import DayUpdated, TraceQueued
from tracejury.messaging.relay import publish_owed
from tracejury.messaging.work import Priority
from tracejury.service.app import Service


def events(*names):
    return [TraceQueued(day=date(2026, 10, 26), trace_id=str(name)) for name in names]


class Replica:
    def __init__(self, runtime, effect=None, slots=2, max_attempts=2, **options):
        self.runtime, self.effect = runtime, effect
        self.started, self.done, self.set_aside = [], [], {}
        self.service = Service("test", runtime, always_on=runtime.settings.is_fleet)
        options |= {"slots": slots, "set_aside": self.give_up, "max_attempts": max_attempts}
        self.service.subscriber("test", TraceQueued, **options)(self.handle)
        self.running = self.service.running

    async def handle(self, job):
        self.started.append(job.event.trace_id)
        if self.effect:
            await self.effect(job.event.trace_id)
        if await self.runtime.db.writing(job.finish):
            self.done.append(job.event.trace_id)

    def give_up(self, _connection, event, cause):
        self.set_aside[event.trace_id] = cause


@pytest.fixture
async def runtime(sqlite, nats):
    async with runtime_for(sqlite, nats) as runtime:
        yield runtime


def all_done(db):
    return eventually(lambda: not rows(db, work_table))


async def test_replicas_share_the_work_and_a_repeated_message_is_handled_once(db, nats):
    async with runtime_for(db, nats) as one, runtime_for(db, nats) as other:
        replicas = [Replica(each, lambda _: asyncio.sleep(0.1)) for each in (one, other)]
        await db.writing(work.add, events(*range(20)))
        for event in events(*range(20)):
            for _ in range(2):
                await one.bus.publish(event.subject, event.model_dump_json().encode())
        async with replicas[0].running(), replicas[1].running():
            await all_done(db)
    assert sorted(map(int, replicas[0].started + replicas[1].started)) == list(range(20))
    assert all(replica.done for replica in replicas)


async def test_work_slower_than_lease_and_ack_wait_is_not_taken_by_another(runtime):
    replica = Replica(runtime, lambda _: asyncio.sleep(4), lease_seconds=2)
    await runtime.db.writing(work.add, events("slow"))
    async with replica.running():
        await all_done(runtime.db)
    assert replica.started == ["slow"]
    consumer = await runtime.bus.jetstream.consumer_info(
        bus.STREAM.name, replica.service.consumers[0].durable
    )
    assert consumer.delivered.consumer_seq == 1


async def test_a_dead_process_loses_its_work_to_a_living_one(runtime):
    await runtime.db.writing(work.add, events("a"))
    await publish_owed(runtime.db, runtime.bus)
    await runtime.db.writing(work.claim, *events("a"), "dead", seconds=1)
    replica = Replica(runtime)
    async with replica.running():
        await all_done(runtime.db)
    assert replica.done == ["a"]


async def test_losing_the_brokers_whole_store_loses_nothing(runtime, nats):
    go_on = asyncio.Event()
    replica = Replica(runtime, lambda _: go_on.wait())
    await runtime.db.writing(work.add, events(*range(8)))
    async with replica.running():
        await eventually(lambda: len(replica.started) == 2)
        await asyncio.to_thread(nats.wipe)
        go_on.set()
        await all_done(runtime.db)
    assert sorted(map(int, replica.started)) == list(range(8))


async def test_work_that_keeps_failing_is_set_aside_and_blocks_no_other(runtime):
    async def effect(name):
        if name == "poison":
            raise ValueError("cannot be read")

    replica = Replica(runtime, effect, slots=1)
    await runtime.db.writing(work.add, events("poison", "a", "b"))
    async with replica.running():
        await all_done(runtime.db)
    assert replica.started == ["poison", "a", "b", "poison"]
    assert replica.set_aside == {"poison": "ValueError: cannot be read"}


async def test_work_that_kills_every_process_is_set_aside(runtime):
    await runtime.db.writing(work.add, events("fatal"))
    for lease in "12":
        await runtime.db.writing(work.claim, *events("fatal"), lease, seconds=-1)
    replica = Replica(runtime)
    async with replica.running():
        await all_done(runtime.db)
    assert (replica.started, replica.set_aside) == ([], {"fatal": "every process that took it died"})


async def test_an_outage_is_waited_out_and_is_not_held_against_the_work(runtime):
    async def effect(_):
        if len(replica.started) == 1:
            raise Unavailable("down")

    replica = Replica(runtime, effect, max_attempts=1)
    await runtime.db.writing(work.add, events("a"))
    async with replica.running():
        await all_done(runtime.db)
    assert (replica.done, replica.set_aside) == (["a"], {})


async def test_a_malformed_message_is_reported_once_and_stays_in_the_stream(runtime):
    replica = Replica(runtime, slots=1)
    with capture_logs() as lines:
        async with replica.running():
            await eventually(lambda: replica.service.bus.broker.running)
            for payload in (b"\xff{", b'{"day": "2026-10-26"}'):
                await runtime.bus.publish("traces.2026-10-26", payload)
            await runtime.db.writing(work.add, events("a"))
            await all_done(runtime.db)
    first, second = (line for line in lines if "malformed" in line["event"])
    assert "Invalid JSON" in first["event"]
    assert "trace_id Field required" in second["event"]
    assert (await runtime.bus.jetstream.get_msg(bus.STREAM.name, first["sequence"])).data == b"\xff{"


async def test_stopping_hands_unfinished_work_back_at_once(runtime):
    replica = Replica(runtime, lambda _: asyncio.sleep(60))
    await runtime.db.writing(work.add, events("a"))
    async with replica.running():
        await eventually(lambda: replica.started)
    assert (await runtime.db.writing(work.claim, *events("a"), "next")).attempts == 1


async def test_urgent_work_overtakes_a_backfill_that_is_already_in_the_stream(runtime):
    await runtime.db.writing(work.add, events(*range(10)), Priority.BACKFILL)
    await publish_owed(runtime.db, runtime.bus)
    await runtime.db.writing(work.add, events("today"))
    replica = Replica(runtime, slots=1)
    async with replica.running():
        await all_done(runtime.db)
    assert replica.done[0] == "today"
    assert len(replica.done) == 11


async def test_work_that_is_not_for_a_process_neither_goes_to_it_nor_holds_it_up(db, nats):
    await db.writing(work.add, events("theirs"), Priority.URGENT)
    await db.writing(work.add, events("ours"))
    async with runtime_for(db, nats) as runtime:
        ours, theirs = (Replica(runtime, takes=only(name)) for name in ("ours", "theirs"))
        async with ours.running():
            await eventually(lambda: ours.done)
            async with theirs.running():
                await all_done(db)
    assert (ours.started, theirs.started) == (["ours"], ["theirs"])


def only(name):
    def takes(key):
        return key == name

    return lambda: takes


async def test_a_listener_hears_a_notice_that_leaves_no_row_and_series_name_no_day(runtime):
    service, heard = Service("test", runtime), []

    @service.listener(DayUpdated)
    async def hear():
        heard.append(True)

    await runtime.db.writing(work.add, [DayUpdated(day=date(2026, 10, 26), experiment_id="1")])
    async with service.running():
        await eventually(lambda: heard)
        await all_done(runtime.db)
    series = [each for family in REGISTRY.collect() for each in family.samples if "faststream" in each.name]
    assert "days" in {each.labels.get("handler") for each in series}
    assert "2026" not in str([each.labels for each in series])
