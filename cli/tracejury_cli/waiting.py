"""Being a scorer until some traces are done, with a progress bar."""

from collections.abc import Collection
from typing import Any

from tracejury.service.runtime import Runtime
from tracejury_cli.output import note, progress_bar
from tracejury_scorer.waiting import Waiting


async def work_off(runtime: Runtime, which: Any, run_ids: Collection[str], scoring: bool = True) -> None:
    await Waiting(runtime, scoring, note, progress_bar).work_off(which, run_ids)
