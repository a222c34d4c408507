"""Keeps a scorer's verdicts out of MLflow while they give no fair rate.

MLflow's dashboard counts whatever assessments it finds, and knows nothing of those that are missing.
"""

import sqlalchemy as sa

from tracejury.db.queries.accounting import in_run, judge_state, production_on
from tracejury.db.queries.tallies import tally
from tracejury.db.states import Traffic
from tracejury.db.tables.scoring import runs, traces, verdicts
from tracejury.erasure import GONE
from tracejury.messaging import work
from tracejury.messaging.events import VerdictsStored
from tracejury.verdict import Kind, Status


def settle(connection: sa.Connection, run_id: str) -> None:
    """Withholds or releases the judge scorers' verdicts of the run's day, or of a golden run itself."""
    run = connection.execute(runs.select().where(runs.c.id == run_id)).one()
    scope = in_run(run_id) if run.traffic == Traffic.GOLDEN else production_on(run.experiment_id, run.day)
    no_judge = judge_state(connection, scope).status == "not_configured"
    unfair = [
        each.scorer
        for each in tally(connection, scope & (verdicts.c.kind == Kind.JUDGE))
        # Days without a judge would add up to a rate of code's verdicts alone.
        if each.is_one_sided or (no_judge and not each.by_judge)
    ]
    withheld = verdicts.c.scorer.in_(unfair) & verdicts.c.reason.not_in(GONE)  # MLflow has its only copy
    changing = verdicts.update().where(
        verdicts.c.trace_id.in_(sa.select(traces.c.id).where(scope)),
        verdicts.c.status.in_([Status.PASSED, Status.FAILED]),
        verdicts.c.withheld != withheld,
    )
    changed = set(connection.scalars(changing.values(withheld=withheld).returning(verdicts.c.trace_id)))
    work.add(
        connection, [VerdictsStored(day=run.day, trace_id=each) for each in sorted(changed)], run.priority
    )
