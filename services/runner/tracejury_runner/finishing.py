"""The second half of a run: have its traces scored, grade the attempts, and finish the run."""

import time
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any

import sqlalchemy as sa

from tracejury.db.queries import queueing, verdicts
from tracejury.db.queries.accounting import Accounting, in_run, of_run
from tracejury.db.queries.attempts import NIGHTLY, ResultRun, attempts_of, find_runs
from tracejury.db.queries.tallies import tally
from tracejury.db.states import Redo, State
from tracejury.db.tables import scoring
from tracejury.db.tables.attempts import agent_calls, attempts, result_runs
from tracejury.db.tables.scoring import runs, traces, turns
from tracejury.golden.gate import Objections, reasons
from tracejury.golden.report import Report
from tracejury.service.runtime import Runtime
from tracejury.tally import Tally
from tracejury.threads import in_thread
from tracejury.tracking.trace import Experiment
from tracejury.verdict import Status
from tracejury_runner.grading import ScoredTurn, grade
from tracejury_runner.plan import Plan
from tracejury_runner.runs import Lease

_INCOMPLETE = "IN_PROGRESS"


@dataclass(frozen=True)
class Outcome:
    experiment: Experiment
    report: Report
    tallies: list[Tally]
    accounting: Accounting  # of its traces
    gate: Objections  # empty without a gate
    untraced: int  # answers for which no trace of the agent's own was found
    expects_traces: bool
    questions: dict[str, str]  # the last of each case, masked

    @property
    def objections(self) -> list[str]:
        return reasons(self.gate)

    @property
    def is_clean(self) -> bool:
        left = self.report.count(None) + self.accounting.pending + self.accounting.failed
        return not (left or self.objections or self.report.is_unanswered)


def score_again(connection: sa.Connection, lease: Lease) -> None:
    """Queues a resumed run's traces again. Replicas make only what is missing, errored or outdated."""
    lease.renew(connection)
    stored = scoring.verdicts.c
    unassessed = sa.select(stored.trace_id, stored.scorer).join(traces)
    early = (stored.status == Status.FAILED) & (traces.c.source_state == _INCOMPLETE)
    unassessed = unassessed.where(in_run(lease.run_id), (stored.status == Status.NOT_ASSESSABLE) | early)
    for trace_id, scorer in connection.execute(unassessed).all():
        verdicts.retract(connection, trace_id, [scorer])
    # Under Redo.ALL the judge's replies from before the run's start are not reused, so it is really asked.
    connection.execute(
        runs.update().where(runs.c.id == lease.run_id).values(redo=Redo.ALL, created_at=time.time())
    )
    queueing.requeue(connection, in_run(lease.run_id) & (traces.c.state != State.QUEUED))


def all_queued(connection: sa.Connection, run_id: str) -> None:
    """Lets the replicas end the run in MLflow, with the scorers' means."""
    connection.execute(runs.update().where(runs.c.id == run_id).values(revision=runs.c.revision + 1))


async def finish(runtime: Runtime, experiment: Experiment, plan: Plan, lease: Lease) -> Outcome:
    """Grades the attempts and ends the run, unless running the command again could still decide one."""
    db, run_id = runtime.db, lease.run_id
    final = await db.writing(_grade_attempts, plan, lease)
    report = await db.reading(Report.load, run_id)
    # MLflow first: a run that is finished here is never looked at again.
    await in_thread(runtime.store.finish_run, run_id, report.metrics(), {})
    if final:
        regressed = bool(report.changes.newly_failing) if plan.gate.on_regression else None
        await db.writing(_mark_finished, lease, regressed)
    report = await db.reading(Report.load, run_id)
    tallies, accounting = await db.reading(tally, in_run(run_id)), await db.reading(of_run, run_id)
    objections = plan.gate.of_run(report, tallies, accounting.pending + accounting.failed)
    untraced, waited = await db.reading(_untraced, run_id), runtime.settings.agent_trace_wait > 0
    questions = {each.id: runtime.masker.text(each.turns[-1].question) for each in plan.scenarios}
    return Outcome(experiment, report, tallies, accounting, objections, untraced, waited, questions)


def _untraced(connection: sa.Connection, run_id: str) -> int:
    calls = agent_calls.c
    which = (
        calls.result_run_id == run_id,
        calls.scored_trace_id.is_not(None),
        calls.agent_trace_id.is_(None),
    )
    return connection.scalar(sa.select(sa.func.count()).where(*which)) or 0


def _mark_finished(connection: sa.Connection, lease: Lease, regressed: bool | None) -> None:
    lease.renew(connection)
    this = result_runs.c.id == lease.run_id
    connection.execute(result_runs.update().where(this).values(finished_at=time.time(), regressed=regressed))


def _grade_attempts(connection: sa.Connection, plan: Plan, lease: Lease) -> bool:
    """Grades every attempt. False when running the command again could still decide one."""
    lease.renew(connection)
    scenarios = {each.id: each for each in plan.scenarios}
    conversations = _conversations(connection, lease.run_id)
    final = True
    for attempt in attempts_of(connection, lease.run_id):
        rows = conversations[attempt.conversation_id]
        graded = replace(attempt, trace_ids=[row.id for row in rows])
        if not attempt.agent_failed:
            scored = [_scored(connection, row, lease.resumed) for row in rows]
            mark = grade(scenarios[attempt.case_id], scored, plan.rule)
            # A grader that found no evidence is asked a second time, and then believed.
            final &= mark.success is not None or (lease.resumed and not mark.may_change)
            graded = replace(graded, success=mark.success, why=mark.why)
        usages = [(row.context or {}).get("usage", {}) for row in rows]
        tokens = _total(each.get("total_tokens") for each in usages)
        latency = _total((row.context or {}).get("latency_ms") for row in rows)
        graded = replace(
            graded,
            tokens=None if tokens is None else int(tokens),
            cost_usd=_total(each.get("cost_usd") for each in usages),
            latency_ms=None if attempt.agent_failed else latency,
        )
        key = {"result_run_id": lease.run_id, "case_id": attempt.case_id, "trial": attempt.trial}
        connection.execute(attempts.update().filter_by(**key).values(asdict(graded)))
    [run] = find_runs(connection, result_runs.c.id == lease.run_id)
    facts = {
        "scorer_versions": _versions(connection, run.id),
        "baseline_id": _baseline(connection, run, plan),
        "must_pass": plan.rule.must_pass,
        "unchecked": {**plan.rule.unchecked, **_unassessed(connection, run.id, plan.rule.must_pass)},
    }
    connection.execute(result_runs.update().where(result_runs.c.id == run.id).values(facts))
    return final


def _conversations(connection: sa.Connection, run_id: str) -> dict[str | None, list[sa.Row[Any]]]:
    calls = agent_calls.c
    rows: Iterable[Any] = connection.execute(
        sa.select(calls.conversation_id, *traces.c["id", "state", "detail", "source_state"], turns.c.context)
        .select_from(agent_calls.join(traces, traces.c.id == calls.scored_trace_id).outerjoin(turns))
        .where(calls.result_run_id == run_id)
        .order_by(calls.turn_number)
    )
    conversations: dict[str | None, list[sa.Row[Any]]] = defaultdict(list)
    for row in rows:
        conversations[row.conversation_id].append(row)
    return conversations


def _scored(connection: sa.Connection, row: sa.Row[Any], resumed: bool) -> ScoredTurn:
    """A trace that is incomplete at the second look will stay so, and is taken as it is."""
    said = {each.scorer: each.verdict for each in verdicts.current(connection, row.id)}
    return ScoredTurn(
        said, row.state != State.QUEUED, row.detail, row.source_state == _INCOMPLETE and not resumed
    )


def _total(parts: Iterable[float | None]) -> float | None:
    """The sum, which is unknown if any part is."""
    known = list(parts)
    return sum(filter(None, known)) if known and None not in known else None


def _versions(connection: sa.Connection, run_id: str) -> dict[str, list[str]]:
    stored = scoring.verdicts.c
    used = sa.select(stored.scorer, stored.version).join(traces).where(in_run(run_id), ~verdicts.UNJUDGED)
    versions = defaultdict(list)
    for scorer, version in connection.execute(used.distinct().order_by(stored.scorer, stored.version)):
        versions[scorer].append(version)
    return versions


def _unassessed(connection: sa.Connection, run_id: str, must_pass: Sequence[str]) -> dict[str, str]:
    """Why `must_pass` scorers that ran left some answers unchecked."""
    found = {}
    for each in tally(connection, in_run(run_id)):
        counts = {"it could not run on": each.errored, "it found nothing to judge by in": each.not_assessable}
        causes = [f"{cause} {count} of the answers" for cause, count in counts.items() if count]
        if causes and each.scorer in must_pass:
            found[each.scorer] = "; ".join(causes)
    return found


def _baseline(connection: sa.Connection, run: ResultRun, plan: Plan) -> str | None:
    """The last finished run that had these cases: of this variant if there is one, else of any."""
    columns = result_runs.c
    which = [columns.set_name == run.set_name, columns.experiment_id == run.experiment_id]
    which.append(columns.finished_at.is_not(None))
    # Beside a night on which the agent was down, nothing would be newly failing.
    which.append(sa.exists().where(attempts.c.result_run_id == columns.id, ~attempts.c.agent_failed))
    if run.run_kind == NIGHTLY:
        which.append(columns.run_kind == NIGHTLY)
    if plan.gate.on_regression:  # or a job that failed the gate would pass by being started again
        which.append(columns.regressed.is_not(True))
    multi = {each.is_multi_turn for each in plan.scenarios}
    covering = ["both", *([] if len(multi) > 1 else ["multi" if True in multi else "single"])]
    earlier: Sequence[ResultRun] = find_runs(connection, *which, columns.kind.in_([*covering, run.kind]))
    earlier = earlier or (find_runs(connection, *which) if len(multi) > 1 else [])
    same = [each for each in earlier if each.variant == run.variant] or earlier
    return same[-1].id if same else None
