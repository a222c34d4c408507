"""Blocking calls (SQL, MLflow's client, code scorers) from async code."""

import asyncio
import contextvars
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import ParamSpec, TypeVar

P = ParamSpec("P")
T = TypeVar("T")

# asyncio's own pool is sized by cores, which would silently cap --fetch-parallel on a small machine.
_pool = ThreadPoolExecutor(max_workers=256, thread_name_prefix="tracejury")


async def in_thread(function: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
    context = contextvars.copy_context()  # keeps trace and run ids on log lines
    return await asyncio.wrap_future(_pool.submit(lambda: context.run(function, *args, **kwargs)))
