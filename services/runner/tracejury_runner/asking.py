"""The first half of a run: ask the agent what it has not yet answered, and queue every answer."""

import asyncio
import time
from collections.abc import Callable
from contextlib import suppress

import sqlalchemy as sa

from tracejury.db.queries.attempts import attempts_of
from tracejury.db.tables.attempts import result_runs
from tracejury.db.tables.scoring import runs
from tracejury.errors import TracejuryError, Unavailable
from tracejury.messaging.relay import publish_owed
from tracejury.service.runtime import Runtime
from tracejury.threads import in_thread
from tracejury.tracking.trace import Experiment
from tracejury_runner.agents.base import Agent
from tracejury_runner.conversations import Conversations
from tracejury_runner.plan import Plan
from tracejury_runner.queueing import AnswerQueuer
from tracejury_runner.runs import Lease

LOOK_EVERY_SECONDS = 0.5
_EXPORTED_SECONDS = 600  # by then an agent has sent every trace that it ever will


async def ask_agent(
    runtime: Runtime,
    experiment: Experiment,
    plan: Plan,
    lease: Lease,
    agent: Agent,
    progress: Callable[[int], None],
) -> None:
    """Makes the attempts that the run still lacks. `progress` is told how many attempts are made."""
    stored = await runtime.db.reading(attempts_of, lease.run_id)
    made = {(each.case_id, each.trial) for each in stored}
    # Trial by trial, so that one question is seldom in flight twice and its traces stay distinct.
    everything = ((case, trial) for trial in range(1, plan.repeats + 1) for case in plan.scenarios)
    owed = iter([(case, trial) for case, trial in everything if (case.id, trial) not in made])
    conversations = Conversations(
        runtime, experiment.id, lease, agent, not all(each.agent_failed for each in stored)
    )
    queuer = AnswerQueuer(runtime, experiment, lease.run_id)

    async def converse() -> None:
        for case, trial in owed:
            await conversations.attempt(case, trial)
            made.add((case.id, trial))
            progress(len(made))

    progress(len(made))
    try:
        async with asyncio.TaskGroup() as group:
            talking = [group.create_task(converse()) for _ in range(runtime.settings.agent_parallel)]
            while not all(task.done() for task in talking):
                await asyncio.wait(talking, timeout=2 * LOOK_EVERY_SECONDS)
                with suppress(Unavailable):  # answers are kept, and queued once the server is back
                    await in_thread(queuer.queue_ready, all_asked=False)
                    await publish_owed(runtime.db, runtime.bus)
    except* TracejuryError as problems:
        raise problems.exceptions[0] from None
    await conversations.settle_unread()
    while await in_thread(queuer.queue_ready, all_asked=True):  # noqa: ASYNC110 - MLflow sends no word
        await asyncio.sleep(LOOK_EVERY_SECONDS)


def tag_late_traces(runtime: Runtime, experiment: Experiment, run_id: str) -> None:
    """Tags the late traces of this run, and of earlier runs that may have left some."""
    columns = result_runs.c
    last_active = sa.func.coalesce(runs.c.held_until, columns.created_at)
    unsure = columns.swept_at.is_(None) | (columns.swept_at < last_active + _EXPORTED_SECONDS)
    idle = (columns.id == run_id) | (last_active < time.time())
    with runtime.db.read() as connection:
        query = sa.select(columns.id).join(runs).where(columns.experiment_id == experiment.id, unsure, idle)
        due = connection.scalars(query.order_by(columns.created_at.desc())).all()
    for each in due:
        now = time.time()
        AnswerQueuer(runtime, experiment, each).tag_late_traces()
        with runtime.db.write() as connection:
            connection.execute(result_runs.update().where(columns.id == each).values(swept_at=now))
