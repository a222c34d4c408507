import asyncio
from types import SimpleNamespace

from tracejury_scorer.writeback import courtesy


async def test_writing_waits_only_for_scoring_that_needs_the_processor_and_not_for_ever(monkeypatch):
    state = SimpleNamespace(now=0, cpu=0, scoring=True)
    monkeypatch.setattr(
        courtesy, "time", SimpleNamespace(monotonic=lambda: state.now, process_time=lambda: state.cpu)
    )
    manners = courtesy.Courtesy(lambda: state.scoring)

    async def may_write_after(seconds, share):
        state.now, state.cpu = state.now + seconds, state.cpu + seconds * share
        await manners.look()
        waiting = asyncio.create_task(manners.wait())
        await asyncio.sleep(0)
        return not waiting.cancel()

    assert not await may_write_after(1, 0.9)
    assert await may_write_after(1, 0.1)
    assert not await may_write_after(1, 0.9)
    assert await may_write_after(courtesy.LONGEST_WAIT, 0.9)
    state.scoring = False
    assert await may_write_after(1, 0.9)
