import asyncio
from datetime import date

import pytest
from structlog.testing import capture_logs

from tests.support.runtime import eventually, rows, runtime_for
from tracejury.db.tables.scoring import work as work_table
from tracejury.errors import Unavailable
from tracejury.messaging import bus, work
from tracejury.messaging.consumer import Consumer
from tracejury.messaging.events import TraceQueued
from tracejury.messaging.relay import publish_owed
from tracejury.messaging.work import Priority
from tracejury.service.runtime import Service, running


def events(*names):
    return [TraceQueued(day=date(2026, 10, 26), trace_id=str(name)) for name in names]


class Replica:
    def __init__(self, runtime, effect=None, slots=2, max_attempts=2):
        self.runtime, self.effect = runtime, effect
        self.started, self.done, self.set_aside = [], [], {}
        self.consumer = Consumer(
            "test", TraceQueued, self.handle, self.give_up, runtime.db, runtime.bus, slots, max_attempts
        )

    def running(self, grace=5):
        return running(self.runtime, [Service("test", [self.consumer])], grace)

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


async def test_work_slower_than_lease_and_ack_wait_is_not_taken_by_another(runtime, monkeypatch):
    monkeypatch.setattr(work, "LEASE_SECONDS", 1)
    monkeypatch.setattr(bus, "ACK_WAIT", 1)
    replica = Replica(runtime, lambda _: asyncio.sleep(3))
    await runtime.db.writing(work.add, events("slow"))
    async with replica.running():
        await all_done(runtime.db)
    assert replica.started == ["slow"]
    assert (await runtime.bus.jetstream.consumer_info(bus.STREAM, "test")).delivered.consumer_seq == 1


async def test_a_dead_process_loses_its_work_to_a_living_one(runtime, monkeypatch):
    monkeypatch.setattr(work, "LEASE_SECONDS", 1)
    await runtime.db.writing(work.add, events("a"))
    await publish_owed(runtime.db, runtime.bus)
    await runtime.db.writing(work.claim, *events("a"), "dead")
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


async def test_work_that_kills_every_process_is_set_aside(runtime, monkeypatch):
    await runtime.db.writing(work.add, events("fatal"))
    with monkeypatch.context() as patch:
        patch.setattr(work, "LEASE_SECONDS", -1)
        for lease in "12":
            await runtime.db.writing(work.claim, *events("fatal"), lease)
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
    for payload in (b"\xff{", b'{"day": "2026-10-26"}'):
        await runtime.bus.publish("traces.2026-10-26", payload)
    await runtime.db.writing(work.add, events("a"))
    with capture_logs() as lines:
        async with Replica(runtime).running():
            await all_done(runtime.db)
    first, second = (line for line in lines if "malformed" in line["event"])
    assert "Invalid JSON" in first["event"]
    assert "trace_id Field required" in second["event"]
    assert (await runtime.bus.jetstream.get_msg(bus.STREAM, first["sequence"])).data == b"\xff{"


async def test_stopping_hands_unfinished_work_back_at_once(runtime):
    replica = Replica(runtime, lambda _: asyncio.sleep(60))
    await runtime.db.writing(work.add, events("a"))
    async with replica.running(grace=0.1):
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
