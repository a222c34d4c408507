"""Carries an alert's two messages to NATS and to Slack. Trouble with one does not repeat the other."""

from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

import sqlalchemy as sa
import structlog
from prometheus_client import Counter

from tracejury.db.queries import experiments
from tracejury.db.tables.alerts import alerts
from tracejury.messaging.bus import Bus
from tracejury.messaging.events import AlertChanged, AlertPublished
from tracejury.messaging.work import Job
from tracejury.service.runtime import Runtime
from tracejury_reporter.alerts.listing import Alert, load_alert
from tracejury_reporter.alerts.slack import to_slack
from tracejury_reporter.delivery import carrying, webhook
from tracejury_reporter.digest.scope import Scope

POSTS = Counter("tracejury_alert_posts", "Attempts to post an alert to Slack, by result.", ["result"])
_LONGEST_PAUSE = 60  # seconds

log = structlog.get_logger()


@dataclass(frozen=True)
class AlertSender:
    runtime: Runtime
    bus: Bus

    async def handle(self, job: Job[AlertChanged]) -> None:
        db = self.runtime.db
        scope, row, alert = await db.reading(self._load, job.event)
        due = 2 if alert.closed_at else 1
        waits = [
            await self._publish(job.event, scope, alert, range(row.published + 1, due + 1)),
            await self._post(scope, alert, row.posted, due) if row.posted not in (None, due) else None,
        ]
        await carrying.finish_or_postpone(db, job, waits, alert.closed_at or alert.opened_at, _LONGEST_PAUSE)

    def set_aside(self, connection: sa.Connection, event: AlertChanged, cause: str) -> None:
        error = f"The alert could not be delivered: {self.runtime.masker.text(cause)}"
        _note(connection, event.alert_id, slack_error=error)

    def _load(self, connection: sa.Connection, event: AlertChanged) -> tuple[Scope, sa.Row[Any], Alert]:
        experiment = next(each for each in experiments.known(connection) if each.id == event.experiment_id)
        scope = Scope(experiment, self.runtime.settings, self.runtime.masker)
        row = connection.execute(alerts.select().filter_by(id=event.alert_id)).one()
        return scope, row, load_alert(connection, scope, row)

    async def _publish(
        self, event: AlertChanged, scope: Scope, alert: Alert, numbers: range
    ) -> carrying.Wait:
        for number in numbers:
            if not self.bus.connected:
                return 0
            closed_at = alert.closed_at if number == 2 else None
            message = AlertPublished(
                **{name: getattr(alert, name) for name in ("id", "owner", "link", "signals")},
                date=event.day,
                experiment=scope.experiment.name,
                state=alert.state if closed_at else "open",
                opened_at=datetime.fromtimestamp(alert.opened_at, UTC),
                closed_at=datetime.fromtimestamp(closed_at, UTC) if closed_at else None,
                problem_id=alert.problem.id if alert.problem else None,
            )
            subject = f"{AlertPublished.topic}.{event.day}"
            identity = f"alert-{alert.id}-{alert.opened_at}-{number}"
            if not await carrying.publish(self.bus, subject, message, identity, "alert"):
                return 0
            await self.runtime.db.writing(_note, alert.id, published=number)
            log.info("Alert", state=message.state, signals=[each.kind for each in alert.signals])
        return None

    async def _post(self, scope: Scope, alert: Alert, posted: int, due: int) -> carrying.Wait:
        """An alert that was over before Slack could be told makes one message."""
        db, url = self.runtime.db, scope.settings.slack_webhook_url
        if not url:
            return 0  # it is for a process with other settings
        if error := await carrying.post(url, to_slack(alert, scope, is_first=not posted), "alert", POSTS):
            await db.writing(_note, alert.id, slack_error=str(error))
            return error.retry_after if isinstance(error, webhook.SlackUnavailable) else None
        await db.writing(_note, alert.id, posted=due, slack_error=None)
        return None


def _note(connection: sa.Connection, /, alert_id: int, **values: object) -> None:
    connection.execute(alerts.update().filter_by(id=alert_id).values(values))
