import asyncio

from tracejury.service.batching import Batcher


async def echo(group, items):
    await asyncio.sleep(0.01)
    return group, items


async def test_groups_are_kept_apart_and_a_full_batch_does_not_linger():
    batcher = Batcher(echo, linger=lambda: 600, most=2)
    results = await asyncio.gather(*(batcher.add(n, "ab"[n % 2]) for n in range(4)))
    assert results == [("a", [0, 2]), ("b", [1, 3])] * 2


async def test_one_callers_cancellation_is_not_the_others():
    batcher = Batcher(echo)
    cancelled, kept = batcher.add(1), batcher.add(2)
    cancelled.cancel()
    assert await kept == ("", [1, 2])


async def test_a_serial_batch_collects_until_the_one_before_it_ends_even_in_failure():
    sending, may_end = asyncio.Event(), asyncio.Event()

    async def send(_, items):
        if items == [0]:
            sending.set()
            await may_end.wait()
            raise OSError
        return items

    batcher = Batcher(send, serial=True)
    results = [batcher.add(0)]
    await sending.wait()
    for item in (1, 2):
        results.append(batcher.add(item))
        await asyncio.sleep(0.01)
    may_end.set()
    failure, *rest = await asyncio.gather(*results, return_exceptions=True)
    assert (type(failure), rest) == (OSError, [[1, 2], [1, 2]])


async def test_a_batch_goes_once_the_reason_to_linger_has_passed():
    lingers = iter([600, 0])
    assert await Batcher(echo, linger=lambda: next(lingers)).add(1) == ("", [1])
