"""Keeps reviewers' verdicts in MLflow: one human assessment for each reviewer and scorer."""

import hashlib
from contextlib import suppress

import sqlalchemy as sa
import structlog

from tracejury.db.database import Database
from tracejury.db.tables.reviews import human_verdicts
from tracejury.messaging.events import HumanVerdictGiven
from tracejury.messaging.work import Job
from tracejury.service.experiments import TracesOf
from tracejury.service.runtime import Runtime
from tracejury.tracking.store import NotInMlflow, TraceStore
from tracejury.tracking.trace import Assessment

REVIEWER_KEY = "tracejury.reviewer"  # marks it as a copy, which `agreement` must not count again

log = structlog.get_logger()


def takes(runtime: Runtime) -> TracesOf:
    return TracesOf(frozenset(each.id for each in runtime.experiments.on_server()))


def mirror(db: Database, store: TraceStore, job: Job[HumanVerdictGiven]) -> None:
    """Works from what MLflow has, so a repeat changes nothing."""
    trace_id = job.event.trace_id
    with db.read() as connection:
        given = connection.execute(human_verdicts.select().where(human_verdicts.c.trace_id == trace_id)).all()
    with suppress(NotInMlflow):  # a trace that was deleted there has nothing to carry them
        present = {
            (each.name, each.metadata.get(REVIEWER_KEY)): each for each in store.info(trace_id).assessments
        }
        for row in given:
            kept = present.get((row.scorer, row.reviewer))
            own_id = hashlib.sha256(f"{trace_id}\n{row.scorer}\n{row.reviewer}".encode()).hexdigest()[:32]
            wanted = Assessment(
                id=kept.id if kept else f"tj-{own_id}",
                name=row.scorer,
                value=row.passed,
                rationale=row.note or "",
                source_type="HUMAN",
                source_id=row.reviewer,
                metadata={REVIEWER_KEY: row.reviewer},
            )
            if kept is None:
                store.add_assessment(trace_id, wanted)
            elif (kept.value, kept.rationale or "") != (wanted.value, wanted.rationale):
                store.update_assessment(trace_id, wanted)
    with db.write() as connection:
        job.finish(connection)


def set_aside(_connection: sa.Connection, event: HumanVerdictGiven, cause: str) -> None:
    log.warning(
        "MLflow refused a reviewer's verdict, which counts all the same", trace_id=event.trace_id, cause=cause
    )
