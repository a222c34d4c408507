"""What `report` and `agreement` do. Both work from SQL alone when MLflow or NATS is out of reach."""

import asyncio
from dataclasses import dataclass
from datetime import date, timedelta
from typing import cast

from tracejury.days import bounds_ms, today
from tracejury.db.database import Database, DatabaseError
from tracejury.db.queries import experiments
from tracejury.errors import BadInput, TracejuryError, first_line
from tracejury.messaging.bus import NATS_ERRORS, Bus, BusUnavailable
from tracejury.service.runtime import Runtime
from tracejury.settings import Settings
from tracejury.settings.spelling import nearest
from tracejury.tracking.store import TraceStore, open_store
from tracejury_cli.local.private_nats import nats_url
from tracejury_cli.output import note
from tracejury_cli.wiring import open_masker
from tracejury_feedback.catch_up import catch_up
from tracejury_reporter import agreement, around
from tracejury_reporter.delivery import by_hand, editions
from tracejury_reporter.digest.build import build_digest
from tracejury_reporter.digest.model import Digest
from tracejury_reporter.digest.scope import Scope


@dataclass(frozen=True)
class Report:
    digest: Digest
    edition: editions.Edition | None  # the one last issued for the day
    sent: by_hand.Sent | None

    @property
    def is_clean(self) -> bool:
        """Sending is judged by the delivery alone: a scheduler's retry would not make a partial day whole."""
        if self.sent:
            carried = (self.sent.edition, *self.sent.earlier)
            return all(each.slack == editions.Slack.POSTED and each.published_at for each in carried)
        return not (self.digest.accounting.failed or self.digest.accounting.pending)


def report_day(settings: Settings, day: date, send: bool = False, resend: bool = False) -> Report:
    if send and not settings.slack_webhook_url:
        raise BadInput("There is no Slack webhook to send the digest to: set TRACEJURY_SLACK_WEBHOOK_URL.")
    if day > today(settings.zone):
        raise BadInput(f"{day} is still to come: give --date today or an earlier day.")
    db, scope, store = _open(settings)
    _catch_up(db, scope, store, [day])
    sent = None
    if send:
        with nats_url(settings) as url:
            sent = asyncio.run(_send(_runtime(db, scope, store, url), scope, day, resend))
    with db.read() as connection:
        return Report(
            build_digest(connection, scope, day), editions.latest(connection, scope.experiment.id, day), sent
        )


def report_around(settings: Settings, release: date, days: int) -> around.Around:
    before, after = around.periods(release, days, today(settings.zone))
    db, scope, store = _open(settings)
    # Each catching up covers a day and the seven before it.
    ends = [after[1] - timedelta(days=back) for back in range(0, (after[1] - before[0]).days + 1, 8)]
    _catch_up(db, scope, store, ends)
    with db.read() as connection:
        return around.compare_around(connection, scope.experiment, before, after)


def report_agreement(settings: Settings, since: date | None) -> agreement.Agreement:
    db, scope, store = _open(settings)
    experiment, zone = scope.experiment, settings.zone
    with db.read() as connection:
        days = agreement.latest_days(connection, experiment.id) or [today(zone)]
    first = since or days[-1]
    last, opinions = max(first, days[0]), []
    _catch_up(db, scope, store, [last])
    if store:
        try:
            infos = store.infos_between(experiment.id, bounds_ms(first, zone)[0], bounds_ms(last, zone)[1])
            opinions = list(agreement.opinions_in(infos))
        except TracejuryError as problem:
            _note_without_mlflow(problem)
    with db.read() as connection:
        return agreement.measure_agreement(connection, experiment, first, last, opinions)


def _open(settings: Settings) -> tuple[Database, Scope, TraceStore | None]:
    masker, db = open_masker(settings), Database.open(settings, patience=15)
    with db.read() as connection:
        wanted, known = settings.experiment, experiments.known(connection)
        recorded = not wanted or any(wanted in (each.name, each.id) for each in known)
        stored = experiments.find(connection, wanted) if recorded else None
    try:
        store = open_store(settings)
        experiment = store.experiment(wanted or (stored.name if stored else ""))
        with db.write() as connection:
            experiments.remember(connection, experiment)
    except TracejuryError as problem:
        if isinstance(problem, DatabaseError):
            raise
        if stored is None:
            hint = nearest(str(wanted), (each.name for each in known))
            raise type(problem)(f"{str(problem).removesuffix(hint)}{hint}") from None
        _note_without_mlflow(problem)
        return db, Scope(stored, settings, masker), None
    return db, Scope(experiment, settings, masker), store


def _runtime(db: Database, scope: Scope, store: TraceStore | None, url: str = "") -> Runtime:
    # Sending never touches the store, and catching up never the bus.
    return Runtime(scope.settings, db, Bus(url, scope.settings), cast(TraceStore, store), scope.masker)


def _catch_up(db: Database, scope: Scope, store: TraceStore | None, days: list[date]) -> None:
    if store is None:
        return

    try:
        for day in days:
            asyncio.run(catch_up(_runtime(db, scope, store), scope.experiment, day))
    except DatabaseError:
        raise
    except TracejuryError as problem:
        _note_without_mlflow(problem)


def _note_without_mlflow(problem: TracejuryError) -> None:
    note(f"{problem} Reporting from the database alone, so feedback that only MLflow has is missing.")


async def _send(runtime: Runtime, scope: Scope, day: date, resend: bool) -> by_hand.Sent:
    try:
        await runtime.bus.connect()
        await runtime.bus.declare_stream()
    except (BusUnavailable, *NATS_ERRORS) as outage:
        note(first_line(outage))  # Slack does not have to wait for it
    try:
        return await by_hand.send(runtime, scope, day, resend)
    finally:
        await runtime.bus.close()
