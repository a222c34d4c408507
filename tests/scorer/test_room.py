import asyncio

from tracejury_scorer.room import Room


async def most_at_once(sizes, declared):
    room, inside, peak = Room(100), [], 0

    async def work_on(size):
        nonlocal peak
        async with room.place("1", size if declared else None) as place:
            inside.append(size)
            await asyncio.sleep(0)
            room.measured(place, size)
            await asyncio.sleep(0.01)
            peak = max(peak, len(inside))
            inside.remove(size)

    await asyncio.gather(*map(work_on, sizes))
    return peak


async def test_small_traces_go_together_and_large_ones_by_turns_whether_or_not_they_declare_a_size():
    for declared in (True, False):
        assert await most_at_once([1] * 30, declared) == 30
        assert await most_at_once([30] * 30, declared) == 3


async def test_a_trace_that_is_larger_than_the_room_goes_alone():
    assert await most_at_once([1, 500, 500, 1], declared=True) == 1
