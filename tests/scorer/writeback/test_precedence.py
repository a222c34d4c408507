import asyncio
from contextlib import ExitStack

import pytest

from tracejury.messaging.work import Priority
from tracejury_scorer.writeback.precedence import Precedence


class Replica(ExitStack):
    """With eight slots, and clocks that the test moves."""

    def __init__(self, at_work):
        super().__init__()
        self.now = self.cpu = 0
        self.precedence = Precedence(8, lambda: self.now, lambda: self.cpu, pause=0)
        for _ in range(at_work - 1):
            self.enter_context(self.precedence.scoring(Priority.NORMAL))

    def score(self, seconds=1, cpu_share=0.9, priority=Priority.NORMAL):
        with self.precedence.scoring(priority):
            self.now += seconds
            self.cpu += seconds * cpu_share

    def write(self, priority=Priority.NORMAL):
        return asyncio.create_task(self.precedence.turn_to_write(priority))


async def is_held(write):
    for _ in range(5):
        await asyncio.sleep(0)
    return not write.done()


@pytest.mark.parametrize(
    ("at_work", "cpu_share", "held"), [(8, 0.9, True), (6, 0.5, True), (8, 0.1, False), (4, 0.9, False)]
)
async def test_writing_waits_only_for_a_backlog_that_needs_the_cpu(at_work, cpu_share, held):
    with Replica(at_work) as replica:
        replica.score(cpu_share=cpu_share)
        assert await is_held(write := replica.write()) == held
    assert not await is_held(write)


async def test_a_golden_run_is_written_at_once_and_frees_the_slots_that_it_needs():
    with Replica(8) as replica:
        replica.score()
        assert await is_held(write := replica.write())
        assert not await is_held(replica.write(Priority.URGENT))
        replica.score(priority=Priority.URGENT)
        assert not await is_held(write)


async def test_a_backlog_that_never_ends_holds_a_write_for_a_minute():
    with Replica(8) as replica:
        replica.score()
        assert await is_held(write := replica.write())
        replica.score(59)
        assert await is_held(write)
        replica.score(2)
        assert not await is_held(write)


async def test_traces_that_are_stuck_hold_nothing_up():
    with Replica(8) as replica:
        replica.score()
        assert await is_held(write := replica.write())
        replica.now, replica.cpu = replica.now + 4, replica.cpu + 4
        assert not await is_held(write)
