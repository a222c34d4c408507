"""A golden run, put together: ask the agent, score the answers, grade and report."""

import asyncio
from contextlib import suppress
from dataclasses import dataclass, replace

from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn

from tracejury.db.queries.accounting import Accounting, in_run, of_run
from tracejury.db.queries.runs import HOLD_SECONDS
from tracejury.db.queries.tallies import tally
from tracejury.db.states import Reason
from tracejury.db.tables.scoring import traces
from tracejury.errors import BadInput, TracejuryError
from tracejury.golden.cases import graders_of
from tracejury.scorers.selection import Selection, select_scorers
from tracejury.service.runtime import Runtime, Timer
from tracejury.settings.spelling import nearest
from tracejury.tally import Tally
from tracejury.threads import in_thread
from tracejury.tracking.trace import Experiment
from tracejury.verdict import Kind
from tracejury_cli.output import console, note
from tracejury_cli.waiting import work_off
from tracejury_reporter.experiments.targets import target_named
from tracejury_runner import finishing
from tracejury_runner.agents.base import Agent, AgentRefused
from tracejury_runner.asking import ask_agent, sweep
from tracejury_runner.report import Report
from tracejury_runner.runs import Lease, Plan, discard_if_empty, open_run


@dataclass(frozen=True)
class GoldenOutcome:
    experiment: Experiment
    report: Report
    tallies: list[Tally]
    accounting: Accounting  # of its traces
    gated: bool
    objections: list[str]

    @property
    def is_clean(self) -> bool:
        left = self.report.count(None) + self.accounting.pending + self.accounting.failed
        return not (left or self.objections)


async def run_golden(runtime: Runtime, plan: Plan, agent: Agent, scoring: bool = True) -> GoldenOutcome:
    try:
        settings = runtime.settings
        selection = select_scorers(settings, plan.version.rules)
        _require_graders(selection, plan)
        plan = _with_known_target(selection, plan)
        await agent.sign_in()
        experiment = await in_thread(runtime.store.experiment, runtime.settings.require_experiment(), True)
        lease = await open_run(runtime, experiment, plan, agent.identity)
        renewal = Timer("hold the run", HOLD_SECONDS / 10, lambda: runtime.db.writing(lease.renew))
        holding = asyncio.create_task(renewal.repeat())
        try:
            await _ask(runtime, experiment, plan, lease, agent)
            return await _conclude(runtime, experiment, plan, lease, scoring)
        finally:
            holding.cancel()
            with suppress(TracejuryError), runtime.db.write() as connection:
                lease.renew(connection, 0)
    finally:
        await agent.close()


def _require_graders(selection: Selection, plan: Plan) -> None:
    """Answers that nobody can grade would cost the agent's tokens for nothing."""
    for case in (case for scenario in plan.scenarios for case in scenario.turns):
        for name in graders_of(case):
            versions = selection.versions("", golden=True, grader=name)
            graded = f"Case {case.id!r} is graded by {name}"
            if name not in versions:
                hint = nearest(name, selection.scorers) or " Check scorers_off and own_scorers."
                raise BadInput(f"{graded}, and no such scorer is switched on.{hint}")
            if selection.scorers[name].kind == Kind.MEASUREMENT:
                raise BadInput(f"{graded}, which measures but never passes or fails: name another grader.")
            if versions[name] is None:
                raise BadInput(
                    f"{graded}, which needs a judge: set TRACEJURY_JUDGE_MODEL to a litellm model."
                )


def _with_known_target(selection: Selection, plan: Plan) -> Plan:
    """A target that this run will not measure cannot be named again afterwards."""
    graders = {name for scenario in plan.scenarios for case in scenario.turns for name in graders_of(case)}
    scorers = {
        name: selection.scorers[name].kind
        for grader in graders
        for name, version in selection.versions("", golden=True, grader=grader).items()
        if version
    }
    target = target_named(plan.declared.target, scorers)
    return replace(plan, declared=replace(plan.declared, target=target.name))


async def _ask(runtime: Runtime, experiment: Experiment, plan: Plan, lease: Lease, agent: Agent) -> None:
    if lease.resumed:
        note(f"Resuming run {lease.run_id} with the answers that it has; --fresh would start anew.")
        await runtime.db.writing(finishing.score_again, lease)
    terminal = console(stderr=True)
    columns = (TextColumn("Asking the agent"), BarColumn(), MofNCompleteColumn(), TimeElapsedColumn())
    try:
        with Progress(*columns, console=terminal, transient=True, disable=not terminal.is_terminal) as bar:
            task = bar.add_task("", total=len(plan.scenarios) * plan.repeats)
            await ask_agent(runtime, experiment, plan, lease, agent, lambda n: bar.update(task, completed=n))
    except (TracejuryError, asyncio.CancelledError) as stop:
        if isinstance(stop, AgentRefused) and await runtime.db.writing(discard_if_empty, lease.run_id):
            await in_thread(runtime.store.delete_run, lease.run_id)
            raise
        note(f"Run {lease.run_id} is unfinished; the same command goes on with it.")
        with suppress(
            TracejuryError, TimeoutError
        ):  # so that what was asked so far is not taken for production
            await asyncio.wait_for(in_thread(sweep, runtime, experiment, lease.run_id), 5)
        raise


async def _conclude(
    runtime: Runtime, experiment: Experiment, plan: Plan, lease: Lease, scoring: bool
) -> GoldenOutcome:
    db, run_id = runtime.db, lease.run_id
    await db.writing(finishing.all_queued, run_id)
    await work_off(runtime, in_run(run_id), [run_id], scoring)
    await in_thread(sweep, runtime, experiment, run_id)
    # This takes retracted verdicts out of MLflow.
    await work_off(runtime, traces.c.reason == Reason.GOLDEN, [], scoring)
    final = await db.writing(finishing.settle, plan, lease)
    report = await db.reading(Report.load, run_id)
    # MLflow first: a run that is finished here is never looked at again.
    await in_thread(runtime.store.finish_run, run_id, report.metrics(), {})
    if final:
        regressed = bool(report.changes.newly_failing) if plan.fail_on_regression else None
        await db.writing(finishing.finish, lease, regressed)
    return GoldenOutcome(
        experiment,
        await db.reading(Report.load, run_id),
        await db.reading(tally, in_run(run_id)),
        await db.reading(of_run, run_id),
        gated=plan.fail_under is not None or plan.fail_on_regression,
        objections=report.objections(plan.fail_under, plan.fail_on_regression),
    )
