"""Every trace is accounted for: found = scored + skipped + failed + pending."""

import time
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import date
from typing import Any, NamedTuple

import sqlalchemy as sa

from tracejury.db.queries.conversations import ITS_WORK
from tracejury.db.queries.verdicts import UNJUDGED
from tracejury.db.states import LIVE, Reason, State, Traffic
from tracejury.db.tables.scoring import runs, setups, traces, verdicts, work

NO_JUDGE = "No judge is configured: set TRACEJURY_JUDGE_MODEL to a litellm model to add the judge scorers."
_NO_SCORER = (
    "No running scorer has the MLflow server and the settings that this work was queued with{}: "
    "start or restart `tracejury serve scorer` with the same scorers, paths, language and judge "
    "(address, key and limits too), or use `tracejury run`."
)


@dataclass
class Accounting:
    scored: int = 0
    skipped: Counter[str] = field(default_factory=Counter)
    failed: int = 0
    pending: int = 0

    @property
    def found(self) -> int:
        return self.scored + self.skipped.total() + self.failed + self.pending

    def add(self, state: str, reason: str | None, count: int = 1) -> None:
        if state == State.SCORED:
            self.scored += count
        elif state == State.SKIPPED:
            self.skipped += Counter({str(reason): count})
        elif state == State.FAILED:
            self.failed += count
        else:
            self.pending += count

    def as_json(self) -> dict[str, Any]:
        return {"found": self.found, **vars(self), "skipped": dict(self.skipped.most_common())}

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> "Accounting":
        return cls(stored["scored"], Counter(stored["skipped"]), stored["failed"], stored["pending"])


class JudgeState(NamedTuple):
    status: str  # ok, not_configured, unavailable or budget_spent
    error: str | None = None


def on_day(experiment_id: str, day: date) -> sa.ColumnElement[bool]:
    """Selects a day's traces, golden traffic included."""
    return (traces.c.experiment_id == experiment_id) & (traces.c.day == day)


def on_days(days: Iterable[tuple[str, date]]) -> sa.ColumnElement[bool]:
    return sa.or_(sa.false(), *(on_day(*each) for each in days))


def production_on(experiment_id: str, day: date) -> sa.ColumnElement[bool]:
    return on_day(experiment_id, day) & (traces.c.traffic == Traffic.PRODUCTION)


def seen_by_now() -> sa.ColumnElement[bool]:
    return traces.c.first_seen_at <= time.time()


def in_run(run_id: str) -> sa.ColumnElement[bool]:
    return traces.c.run_id == run_id


def of_day(connection: sa.Connection, experiment_id: str, day: date) -> Accounting:
    """Each trace once, by its current state. Never a sum of runs."""
    accounting = Accounting()
    columns = (traces.c.traffic, traces.c.state, traces.c.reason)
    groups = sa.select(*columns, sa.func.count()).where(on_day(experiment_id, day)).group_by(*columns)
    for traffic, state, reason, count in connection.execute(groups):
        if traffic == Traffic.GOLDEN:
            accounting.add(State.SKIPPED, Reason.GOLDEN, count)
        else:
            accounting.add(state, reason, count)
    return accounting


def of_run(connection: sa.Connection, run_id: str) -> Accounting:
    """The run's own work, and what its fetch left out. A live run accounts for its whole day."""
    run = connection.execute(runs.select().where(runs.c.id == run_id)).one()
    if run.trigger == LIVE:
        return _of_live_run(connection, run)
    accounting = Accounting.from_json(run.left_out)
    found = accounting.found + run.queued
    columns = (traces.c.state, traces.c.reason)
    groups = sa.select(*columns, sa.func.count()).where(in_run(run_id)).group_by(*columns)
    for state, reason, count in connection.execute(groups):
        accounting.add(state, reason, count)
    accounting.add(State.SKIPPED, Reason.IN_ANOTHER_RUN, found - accounting.found)
    return accounting


def _of_live_run(connection: sa.Connection, run: sa.Row[Any]) -> Accounting:
    accounting = of_day(connection, run.experiment_id, run.day)
    others = sa.select(traces.c.state, sa.func.count()).where(
        production_on(run.experiment_id, run.day), traces.c.run_id != run.id
    )
    reasons = {State.SCORED: Reason.ALREADY_REVIEWED, State.QUEUED: Reason.IN_ANOTHER_RUN}
    for state, count in connection.execute(others.group_by(traces.c.state)):
        if state in reasons:
            accounting.add(state, None, -count)
            accounting.add(State.SKIPPED, reasons[state], count)
    return accounting


def waiting_for_a_scorer(connection: sa.Connection, which: sa.ColumnElement[bool]) -> list[tuple[int, str]]:
    """Counts of the selected traces that no running process can score, each with why."""
    groups = (setups.c.project, setups.c.judge_model)
    unserved = sa.select(*groups, sa.func.count()).select_from(
        traces.join(runs).outerjoin(setups, setups.c.id == runs.c.setup_id)
    )
    unserved = unserved.where(
        which, traces.c.state == State.QUEUED, sa.func.coalesce(setups.c.served_until, 0) < time.time()
    )
    return [
        (count, _NO_SCORER.format(f" (in {project}, with {judge or 'no judge'})" if project else ""))
        for project, judge, count in connection.execute(unserved.group_by(*groups))
    ]


def judge_state(connection: sa.Connection, which: sa.ColumnElement[bool]) -> JudgeState:
    """Whether the judge served the selected traces."""
    for reason, status in ((Reason.JUDGE_UNAVAILABLE, "unavailable"), (Reason.BUDGET_SPENT, "budget_spent")):
        if detail := connection.scalar(
            sa.select(traces.c.detail).where(which, traces.c.reason == reason).limit(1)
        ):
            return JudgeState(status, detail)
        held_up = ITS_WORK & (work.c.key == traces.c.id) & work.c.error.startswith(f"{reason}: ")
        if error := connection.scalar(sa.select(work.c.error).where(held_up, which).limit(1)):
            return JudgeState(status, error.removeprefix(f"{reason}: "))
    if connection.scalar(sa.select(verdicts.c.scorer).join(traces).where(which, UNJUDGED).limit(1)):
        return JudgeState("not_configured", NO_JUDGE)
    return JudgeState("ok")
