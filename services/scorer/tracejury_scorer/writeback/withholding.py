"""Keeps a scorer's verdicts out of MLflow while they give no fair rate.

MLflow's dashboard counts whatever assessments it finds, and knows nothing of those that are missing.
"""

from collections.abc import Sequence
from typing import Any

import sqlalchemy as sa

from tracejury.db.database import Database
from tracejury.db.queries.accounting import in_run, judge_state, production_on
from tracejury.db.queries.tallies import tally
from tracejury.db.states import Traffic
from tracejury.db.tables.scoring import runs, traces, verdicts
from tracejury.erasure import GONE
from tracejury.messaging import work
from tracejury.messaging.events import VerdictsStored
from tracejury.verdict import Kind, Status

Which = sa.ColumnElement[bool]
_AT_ONCE = 200  # traces in one transaction


async def settle(db: Database, run_id: str) -> None:
    """Withholds or releases the judge scorers' verdicts of the run's day, or of a golden run itself.

    It goes again if other scorers are unfair by then, since it may have undone a later process's work.
    """
    run = await db.reading(lambda connection: connection.execute(runs.select().filter_by(id=run_id)).one())
    scope = in_run(run.id) if run.traffic == Traffic.GOLDEN else production_on(run.experiment_id, run.day)
    settled = None
    while (unfair := await db.reading(_unfair, scope)) != settled:
        withheld = verdicts.c.scorer.in_(unfair) & verdicts.c.reason.not_in(GONE)  # MLflow has its only copy
        if not (ids := await db.reading(_unsettled, scope, withheld)):
            return
        for start in range(0, len(ids), _AT_ONCE):
            await db.writing(_change, run, withheld, ids[start : start + _AT_ONCE])
        settled = unfair


def _unfair(connection: sa.Connection, scope: Which) -> set[str]:
    no_judge = judge_state(connection, scope).status == "not_configured"
    return {
        each.scorer
        for each in tally(connection, scope & (verdicts.c.kind == Kind.JUDGE))
        # Days without a judge would add up to a rate of code's verdicts alone.
        if each.is_one_sided or (no_judge and not each.by_judge)
    }


def _unsettled(connection: sa.Connection, scope: Which, withheld: Which) -> Sequence[str]:
    wrong = sa.exists().where(verdicts.c.trace_id == traces.c.id, _differs(withheld))
    return connection.scalars(sa.select(traces.c.id).where(scope, wrong)).all()


def _change(connection: sa.Connection, run: sa.Row[Any], withheld: Which, ids: Sequence[str]) -> None:
    changing = verdicts.update().where(verdicts.c.trace_id.in_(ids), _differs(withheld))
    changed = set(connection.scalars(changing.values(withheld=withheld).returning(verdicts.c.trace_id)))
    work.add(
        connection, [VerdictsStored(day=run.day, trace_id=each) for each in sorted(changed)], run.priority
    )


def _differs(withheld: Which) -> Which:
    return verdicts.c.status.in_([Status.PASSED, Status.FAILED]) & (verdicts.c.withheld != withheld)
