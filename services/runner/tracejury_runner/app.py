"""The runner: asks the agent a golden set, has the answers scored, and grades them."""

import asyncio
from collections.abc import Awaitable, Callable, Collection
from contextlib import AbstractContextManager, AsyncExitStack, suppress

import sqlalchemy as sa

from tracejury.db.queries.accounting import in_run
from tracejury.db.queries.runs import holding
from tracejury.db.states import Reason
from tracejury.db.tables.scoring import traces
from tracejury.errors import TracejuryError
from tracejury.service.runtime import Runtime
from tracejury.threads import in_thread
from tracejury.tracking.trace import Experiment
from tracejury_runner import finishing
from tracejury_runner.agents.base import Agent, AgentRefused
from tracejury_runner.asking import ask_agent, tag_late_traces
from tracejury_runner.plan import Plan, checked
from tracejury_runner.runs import discard_if_empty, open_run

# Returns once scorer replicas are done with the selected traces and the given runs.
WaitForScores = Callable[[Runtime, sa.ColumnElement[bool], Collection[str]], Awaitable[None]]
# Given a title and a total, yields a function that is told how many are done.
ProgressBar = Callable[[str, int], AbstractContextManager[Callable[[int], None]]]


async def run_golden(
    runtime: Runtime,
    plan: Plan,
    agent: Agent,
    wait_for_scores: WaitForScores,
    tell: Callable[[str], None],
    progress_bar: ProgressBar,
) -> finishing.Outcome:
    """Makes a run, or goes on with an unfinished one. Closes the agent afterwards."""
    db = runtime.db
    async with AsyncExitStack() as stack:
        stack.push_async_callback(agent.close)
        plan = checked(plan, runtime.settings)
        await agent.sign_in()
        experiment = await in_thread(runtime.store.experiment, runtime.settings.require_experiment(), True)
        lease = await open_run(runtime, experiment, plan, agent.identity)
        run_id = lease.run_id
        await stack.enter_async_context(holding(db, [run_id], lease.holder))
        if lease.resumed:
            tell(f"Resuming run {run_id} with the answers that it has; --fresh would start anew.")
            await db.writing(finishing.score_again, lease)

        try:
            with progress_bar("Asking the agent", len(plan.scenarios) * plan.repeats) as progress:
                await ask_agent(runtime, experiment, plan, lease, agent, progress)
        except (TracejuryError, asyncio.CancelledError) as cause:
            await _stop_early(runtime, experiment, run_id, cause, tell)
            raise

        await db.writing(finishing.all_queued, run_id)
        await wait_for_scores(runtime, in_run(run_id), [run_id])
        await in_thread(tag_late_traces, runtime, experiment, run_id)
        # Late traces may have been scored as production. This takes those verdicts out of MLflow.
        await wait_for_scores(runtime, traces.c.reason == Reason.GOLDEN, [])
        return await finishing.finish(runtime, experiment, plan, lease)


async def _stop_early(
    runtime: Runtime, experiment: Experiment, run_id: str, cause: BaseException, tell: Callable[[str], None]
) -> None:
    """Discards a run that the agent refused outright, and leaves any other ready to be resumed."""
    if isinstance(cause, AgentRefused) and await runtime.db.writing(discard_if_empty, run_id):
        await in_thread(runtime.store.delete_run, run_id)
        return
    tell(f"Run {run_id} is unfinished; the same command goes on with it.")
    with suppress(TracejuryError, TimeoutError):  # what was asked so far must not be taken for production
        await asyncio.wait_for(in_thread(tag_late_traces, runtime, experiment, run_id), 5)
