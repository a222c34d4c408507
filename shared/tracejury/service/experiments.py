"""Which experiments a process works for. Projects with other settings may share its database."""

import hmac
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import sqlalchemy as sa

from tracejury.db.database import Database
from tracejury.db.queries.experiments import known
from tracejury.db.tables.scoring import experiments, runs, traces
from tracejury.errors import BadInput, Unavailable
from tracejury.settings import Settings
from tracejury.settings.spelling import nearest
from tracejury.tracking.store import MlflowRefused, TraceStore
from tracejury.tracking.trace import Experiment

_ASK_AGAIN_SECONDS = 30


@dataclass(frozen=True)
class TracesOf:
    """A filter of work about traces: those of these experiments, or queued under these set-ups."""

    experiment_ids: frozenset[str] = frozenset()
    setup_ids: frozenset[str] = frozenset()

    def __call__(self, key: sa.ColumnElement[str]) -> sa.ColumnElement[bool]:
        trace, run = traces.alias(), runs.alias()
        ours = trace.c.experiment_id.in_(self.experiment_ids) | run.c.setup_id.in_(self.setup_ids)
        # A value and not EXISTS, which PostgreSQL may turn into a join that reads all of a run's traces.
        found = sa.select(ours).select_from(trace.outerjoin(run)).where(trace.c.id == key)
        return found.correlate_except(trace, run).scalar_subquery().is_(True)


class Experiments:
    """Every method blocks."""

    def __init__(self, settings: Settings, db: Database, store: TraceStore) -> None:
        self._settings, self._db, self._store = settings, db, store
        self.project = str(Path.cwd())
        self._here: set[Experiment] = set()
        self._elsewhere: dict[Experiment, float] = {}  # until when that is believed

    def known(self) -> list[Experiment]:
        with self._db.read() as connection:
            return known(connection)

    def on_server(self) -> list[Experiment]:
        """The known experiments that this process's MLflow server is seen to hold."""
        return [each for each in self.known() if self._is_on_server(each)]

    def ours(self) -> frozenset[str]:
        """The ids of the experiments that these settings speak for."""
        with self._db.read() as connection:
            return frozenset(row.id for row in connection.execute(experiments.select()) if self._is_ours(row))

    def settings_of(self, experiment_id: str) -> Settings:
        """Its settings. Of another project's experiment only the zone is known, from its last fetch."""
        with self._db.read() as connection:
            row = connection.execute(experiments.select().where(experiments.c.id == experiment_id)).first()
        if row is None:
            return self._of_unfetched(experiment_id)
        own = self._settings.for_experiment(row.name)
        return (
            own if self._is_ours(row) else own.model_copy(update={"timezone": row.timezone or own.timezone})
        )

    def require_own_section(self, experiment: Experiment) -> None:
        """Refuses a section that was meant for the experiment, which would else get the general judge."""
        sections = self._settings.experiments
        if experiment.name in sections:
            return
        for name in [each for each in sections if each == experiment.id or nearest(experiment.name, [each])]:
            with suppress(BadInput):
                if self._store.experiment(name).name == name:
                    continue
            raise BadInput(
                f"The settings have a section for experiment {name!r}, and MLflow has none of that name: "
                f"rename it to {experiment.name!r}, or give that one a section of its own."
            )

    def note_fetch(self, connection: sa.Connection, experiment: Experiment) -> None:
        """Records whose experiment it is, for processes that name none."""
        own = self._settings.for_experiment(experiment.name)
        facts: dict[str, object] = {
            "project": self.project,
            "timezone": own.timezone,
            "webhook_hash": self._webhook_hash(own),
        }
        facts["retention_days"] = own.retention_days
        connection.execute(experiments.update().where(experiments.c.id == experiment.id).values(facts))

    def keyed_hash(self, text: str) -> str:
        return hmac.new(self._settings.secret("mask_key").encode(), text.encode(), "sha256").hexdigest()[:24]

    def _is_ours(self, row: sa.Row[Any]) -> bool:
        settings = self._settings
        if settings.names(row.name, row.id) or settings.experiment:
            return settings.names(row.name, row.id)
        same_channel = row.webhook_hash and row.webhook_hash == self._webhook_hash(settings)
        return bool(settings.is_fleet or row.project in (None, self.project) or same_channel)

    def _webhook_hash(self, settings: Settings) -> str | None:
        return self.keyed_hash(url.get_secret_value()) if (url := settings.slack_webhook_url) else None

    def _of_unfetched(self, experiment_id: str) -> Settings:
        try:
            name = self._store.experiment(experiment_id).name if self._settings.experiments else ""
        except BadInput:
            name = ""
        return self._settings.for_experiment(name)

    def _is_on_server(self, experiment: Experiment) -> bool:
        if experiment not in self._here and self._elsewhere.get(experiment, 0) < time.monotonic():
            try:
                found, seconds = self._store.has_experiment(experiment), _ASK_AGAIN_SECONDS
            except (Unavailable, MlflowRefused):
                found, seconds = False, 2
            self._elsewhere[experiment] = time.monotonic() + seconds
            if found:
                self._here.add(experiment)
        return experiment in self._here
