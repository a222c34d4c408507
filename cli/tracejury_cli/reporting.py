"""Wires the reporter's reports to the feedback service, and to NATS for sending."""

import asyncio
from datetime import date
from typing import cast

from tracejury.db.database import Database
from tracejury.errors import first_line
from tracejury.messaging.bus import BusUnavailable
from tracejury.service.runtime import Runtime
from tracejury.settings import Settings
from tracejury.tracking.store import TraceStore
from tracejury_cli.local.private_nats import nats_url
from tracejury_cli.output import note
from tracejury_cli.wiring import open_masker, runtime_of
from tracejury_feedback.catch_up import catch_up
from tracejury_reporter.delivery import by_hand
from tracejury_reporter.digest.scope import Scope
from tracejury_reporter.reports import Reports


def open_reports(settings: Settings) -> Reports:
    return Reports(settings, open_masker(settings), _catch_up, _send, note)


def _catch_up(db: Database, scope: Scope, store: TraceStore, day: date) -> None:
    asyncio.run(catch_up(runtime_of(scope.settings, scope.masker, db, store), scope.experiment, day))


def _send(db: Database, scope: Scope, day: date, resend: bool) -> by_hand.Sent:
    with nats_url(scope.settings) as url:
        no_store = cast(TraceStore, None)  # sending never touches it
        runtime = runtime_of(scope.settings, scope.masker, db, no_store, url)
        return asyncio.run(_deliver(runtime, scope, day, resend))


async def _deliver(runtime: Runtime, scope: Scope, day: date, resend: bool) -> by_hand.Sent:
    try:
        await runtime.bus.connect()
    except BusUnavailable as outage:
        note(first_line(outage))  # Slack does not have to wait for it
    try:
        return await by_hand.send(runtime, scope, day, resend)
    finally:
        await runtime.bus.close()
