"""Beginning a golden run, or taking up one that was left unfinished."""

import hashlib
import json
import os
import time
import uuid
from dataclasses import asdict, dataclass
from datetime import datetime, timedelta

import sqlalchemy as sa

from tracejury.db.queries import experiments
from tracejury.db.queries.accounting import Accounting
from tracejury.db.queries.attempts import ResultRun, find_runs
from tracejury.db.queries.runs import Run, add_run, hold, outlast_holds, take_over
from tracejury.db.queries.variants import declare, require_same_content
from tracejury.db.states import Redo, Traffic
from tracejury.db.tables.attempts import agent_calls, attempts, result_runs
from tracejury.db.tables.scoring import runs
from tracejury.errors import TracejuryError
from tracejury.messaging.work import Priority
from tracejury.service.runtime import Runtime
from tracejury.service.setups import Setup, order_under
from tracejury.threads import in_thread
from tracejury.tracking.trace import Experiment
from tracejury_runner.plan import Plan

RESUMABLE_SECONDS = 12 * 3600  # after that the agent has probably changed, and it is another night's run
# Where CI systems name the commit. A job for another one tests another build, even at the same address.
_COMMIT = (
    "GITHUB_SHA",
    "CI_COMMIT_SHA",
    "GIT_COMMIT",
    "CIRCLE_SHA1",
    "BUILDKITE_COMMIT",
    "BUILD_SOURCEVERSION",
)


@dataclass(frozen=True)
class Lease:
    """One process's hold on a run."""

    run_id: str
    holder: str
    resumed: bool

    def renew(self, connection: sa.Connection) -> None:
        """Extends the hold. It comes first in every write, so that a process taken for dead adds nothing."""
        if not hold(connection, [self.run_id], holder=self.holder):
            raise TracejuryError(f"Another command took run {self.run_id} over while this one was stalled.")


async def open_run(runtime: Runtime, experiment: Experiment, plan: Plan, agent_identity: str) -> Lease:
    """Resumes the unfinished run of the same command or, failing that, starts one."""
    version, holder = plan.version, uuid.uuid4().hex
    same = [experiment.id, version.set_name, version.number, plan.variant, plan.kind, plan.repeats]
    same += [plan.declared.variant_id, plan.declared.target, str(plan.declared.margin)]
    agent_identity += "".join(os.environ.get(name, "") for name in _COMMIT)
    command = hashlib.sha256(json.dumps([*same, plan.run_kind, agent_identity]).encode()).hexdigest()
    await runtime.db.reading(require_same_content, plan.variant, plan.declared)
    await runtime.db.writing(experiments.remember, experiment)
    setup = await in_thread(Setup.of, runtime, experiment)
    await runtime.db.writing(order_under, setup)
    if not plan.fresh and (run_id := await _take_over(runtime, command, holder, setup)):
        return Lease(run_id, holder, resumed=True)

    now = datetime.now(runtime.settings.zone)
    name = f"golden-{plan.run_kind}-{now:%m%d-%H%M%S}"
    tags = {"golden_set": version.set_name, "golden_version": str(version.number), "variant": plan.variant}
    tags |= {
        "kind": plan.kind,
        "repeats": str(plan.repeats),
        "run_kind": plan.run_kind,
        "trigger": plan.trigger,
    }
    run_id = await in_thread(runtime.store.start_run, experiment.id, name, tags)
    scoring = Run(
        id=run_id,
        experiment_id=experiment.id,
        day=now.date(),
        name=name,
        traffic=Traffic.GOLDEN,
        kind=plan.run_kind,
        trigger=plan.trigger,
        redo=Redo.OUTDATED,
        rules=version.rules,
        priority=Priority.URGENT,
        setup_id=setup.id,
    )
    results = ResultRun(
        id=run_id,
        variant=plan.variant,
        repeats=plan.repeats,
        trigger=plan.trigger,
        run_kind=plan.run_kind,
        created_at=time.time(),
        run_id=run_id,
        experiment_id=experiment.id,
        set_name=version.set_name,
        version=version.number,
        kind=plan.kind,
        night=(now - timedelta(hours=12)).date(),
    )

    def add(connection: sa.Connection) -> None:
        if connection.scalar(sa.select(runs.c.id).where(runs.c.id == run_id)):
            return
        add_run(connection, scoring, 0, Accounting(), held=False)
        # Replicas end a run in MLflow once its revision is ahead and nothing is queued: not between answers.
        connection.execute(runs.update().where(runs.c.id == run_id).values(revision=0))
        take_over(connection, run_id, holder)
        connection.execute(result_runs.insert().values(**asdict(results), command=command))
        declare(connection, run_id, plan.variant, plan.declared)

    await runtime.db.writing(add)
    return Lease(run_id, holder, resumed=False)


async def _take_over(runtime: Runtime, command: str, holder: str, setup: Setup) -> str | None:
    """Takes this command's unfinished run, if there is one that nobody works on, and returns its id."""
    db = runtime.db
    latest = (await db.reading(find_runs, result_runs.c.command == command))[-1:]
    if not latest or latest[0].finished_at or latest[0].created_at < time.time() - RESUMABLE_SECONDS:
        return None
    run_id = latest[0].id
    if not await in_thread(runtime.store.has_run, run_id):
        return None
    await outlast_holds(db, runs.c.id == run_id)

    def take(connection: sa.Connection) -> bool:
        unfinished = find_runs(connection, result_runs.c.id == run_id, result_runs.c.finished_at.is_(None))
        if taken := bool(unfinished) and take_over(connection, run_id, holder):
            connection.execute(runs.update().where(runs.c.id == run_id).values(setup_id=setup.id))
        return taken

    return run_id if await db.writing(take) else None


def discard_if_empty(connection: sa.Connection, run_id: str) -> bool:
    """Deletes a run that has no answer, as when the agent refused its first request."""
    calls = agent_calls.c.result_run_id == run_id
    answered = sa.exists().where(calls, agent_calls.c.ended_ms.is_not(None))
    if connection.scalar(sa.select(answered | sa.exists().where(attempts.c.result_run_id == run_id))):
        return False
    connection.execute(agent_calls.delete().where(calls))
    connection.execute(result_runs.delete().where(result_runs.c.id == run_id))
    connection.execute(runs.delete().where(runs.c.id == run_id))
    return True
