"""Trends, digests, golden runs and the ledger."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from importlib import import_module

from fastapi import APIRouter, FastAPI

from tracejury.db.database import DatabaseUnavailable
from tracejury.threads import in_thread
from tracejury_reporter.trends.rollup import catch_up
from tracejury_reporter.web.rendering import templates
from tracejury_reporter.web.trends import digests, experiments, golden, overview

WARM_UP_SECONDS = 8  # probes wait too, so the rest is left to the chore


@asynccontextmanager
async def _warmed_up(app: FastAPI) -> AsyncIterator[None]:
    """No visitor waits for imports, templates, or days scored while no reporter ran."""
    for module in ("scipy.stats", "tracejury_reporter.experiments.comparison"):
        import_module(module)
    for name in templates().list_templates():
        templates().get_template(name)
    with suppress(DatabaseUnavailable):
        await in_thread(catch_up, app.state.runtime.db, WARM_UP_SECONDS)
    yield


router = APIRouter(lifespan=_warmed_up)
for _pages in (overview, digests, golden, experiments):
    router.include_router(_pages.router)
