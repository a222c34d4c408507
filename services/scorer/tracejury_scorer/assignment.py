"""Which work this scorer process takes, and taking over the work of settings that have been replaced."""

import time

import sqlalchemy as sa
import structlog

from tracejury.db.queries import conversations
from tracejury.db.states import State
from tracejury.db.tables.scoring import runs, setups, traces
from tracejury.service.experiments import TracesOf
from tracejury.service.runtime import Runtime
from tracejury.service.setups import Setup, serve
from tracejury.tracking.trace import Experiment

SERVED_SECONDS = 10

log = structlog.get_logger()


class Assignment:
    """Every method blocks."""

    def __init__(self, runtime: Runtime, always_on: bool) -> None:
        self._runtime, self._always_on, self._started_at = runtime, always_on, time.time()

    def setups(self) -> list[tuple[Experiment, Setup]]:
        """For each experiment on this process's MLflow server, the set-up that its settings amount to."""
        return [(each, Setup.of(self._runtime, each)) for each in self._runtime.experiments.on_server()]

    def to_score(self) -> TracesOf:
        return TracesOf(setup_ids=_ids(self.setups()))

    def to_write(self) -> TracesOf:
        mine = self.setups()
        return TracesOf(self._runtime.experiments.ours() & {each.id for each, _ in mine}, _ids(mine))

    def announce(self, seconds: float = SERVED_SECONDS) -> None:
        """Says that this process is at work. A replica also takes over what a change of settings left."""
        mine = self.setups()
        inherited = self._runtime.experiments.ours() if self._always_on else frozenset()
        with self._runtime.db.write() as connection:
            for experiment, setup in mine:
                serve(connection, setup, seconds)
                if experiment.id in inherited:
                    self._take_over(connection, experiment, setup)

    def _take_over(self, connection: sa.Connection, experiment: Experiment, setup: Setup) -> None:
        # Work ordered after this process started may be under the newer settings, and waits for them.
        # Under settings that are older than this process, and with the same judge, it is an old job's.
        older = (setups.c.first_seen_at < self._started_at) & (setups.c.judge_id == setup.judge_id)
        replaced = sa.select(setups.c.id).where(
            setups.c.served_until < time.time(), (setups.c.ordered_at < self._started_at) | older
        )
        if not setup.judge_model:  # more likely forgotten than switched off
            replaced = replaced.where(setups.c.judge_model.is_(None))
        if not self._runtime.settings.names(experiment.name, experiment.id):
            replaced = replaced.where(setups.c.project == setup.project)
        unfinished = sa.exists().where(
            traces.c.run_id == runs.c.id, traces.c.state.in_([State.QUEUED, State.PENDING])
        )
        left = sa.select(runs.c.id).where(
            runs.c.experiment_id == experiment.id,
            runs.c.setup_id.is_(None) | runs.c.setup_id.in_(replaced),
            unfinished | runs.c.id.in_(conversations.runs_with(conversations.ITS_WORK)),
        )
        unlocked = runs.c.id.in_(left.with_for_update(skip_locked=True, key_share=True))
        taken = runs.update().where(unlocked).values(setup_id=setup.id).returning(runs.c.id)
        for run_id in connection.scalars(taken):
            log.info("Took over a run that earlier settings left", run_id=run_id, experiment=experiment.name)


def _ids(mine: list[tuple[Experiment, Setup]]) -> frozenset[str]:
    return frozenset(each for _, setup in mine for each in setup.also)
