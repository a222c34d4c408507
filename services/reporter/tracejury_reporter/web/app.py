"""Puts the pages together."""

import gc
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from importlib import import_module

from fastapi import Depends, FastAPI
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException

from tracejury.catalog import LANGUAGES, Catalog
from tracejury.db.database import DatabaseUnavailable
from tracejury.errors import TracejuryError
from tracejury.service.runtime import Runtime
from tracejury.threads import in_thread
from tracejury_reporter.trends.rollup import catch_up
from tracejury_reporter.web import entrance, page
from tracejury_reporter.web.access import Access
from tracejury_reporter.web.alerts import routes as alerts
from tracejury_reporter.web.desk import calibration, drafts, item, queue
from tracejury_reporter.web.desk.audit import pages as audits
from tracejury_reporter.web.guard import guard, own_forms_only
from tracejury_reporter.web.notices import ForeignForm, explain
from tracejury_reporter.web.page import NothingFetched
from tracejury_reporter.web.problems import routes as problems
from tracejury_reporter.web.rendering import templates
from tracejury_reporter.web.tags import routes as tags
from tracejury_reporter.web.trends import digests, experiments, golden, overview, tools

WARM_UP_SECONDS = 8  # probes wait too, so the rest is left to the timer


def pages_app(runtime: Runtime) -> FastAPI:
    """Needs only the database: neither MLflow nor NATS is asked while a page is made."""
    app = FastAPI(openapi_url=None, dependencies=[Depends(own_forms_only)], lifespan=_warmed_up)
    app.state.runtime, app.state.access = runtime, Access(runtime.settings, runtime.db)
    app.middleware("http")(guard)
    # The item follows the rest of the desk, since /review/<trace id> matches any word.
    for part in (
        entrance,
        problems,
        alerts,
        queue,
        drafts,
        calibration,
        audits,
        item,
        overview,
        tools,
        tags,
        digests,
        golden,
        experiments,
    ):
        app.include_router(part.router)
    for kind in (HTTPException, RequestValidationError, TracejuryError, NothingFetched, ForeignForm):
        app.add_exception_handler(kind, explain)
    return app


@asynccontextmanager
async def _warmed_up(app: FastAPI) -> AsyncIterator[None]:
    """No visitor waits for imports, templates, texts, or days scored while no reporter ran."""
    # pyarrow imports pandas when it first makes an array.
    for module in ("pandas", "scipy.stats", "tracejury_reporter.experiments.comparison"):
        import_module(module)
    for name in templates().list_templates():
        templates().get_template(name)
    for language in LANGUAGES:
        Catalog(page.__file__, language)
    with suppress(DatabaseUnavailable):
        await in_thread(catch_up, app.state.runtime.db, WARM_UP_SECONDS)
    gc.freeze()  # or a page would now and then wait 0.2 s while all that was imported is searched for garbage
    yield
    gc.unfreeze()
