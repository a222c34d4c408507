"""The review desk."""

from fastapi import APIRouter

from tracejury_reporter.web.desk import calibration, drafts, item, queue

router = APIRouter()
for part in (queue, drafts, calibration, item):  # the item last, since /review/<trace id> matches any word
    router.include_router(part.router)
