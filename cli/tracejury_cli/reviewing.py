"""The review desk's actions, for commands."""

import asyncio
import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager

import sqlalchemy as sa

from tracejury.db.database import Database
from tracejury.db.queries import golden
from tracejury.db.queries.calibration import ExampleState
from tracejury.errors import BadInput, TracejuryError
from tracejury.messaging import work
from tracejury.messaging.events.reviews import HumanVerdictGiven
from tracejury.service.runtime import Runtime, Service, running
from tracejury.settings import load_settings
from tracejury.tracking.store import open_store
from tracejury_cli.output import note
from tracejury_cli.wiring import open_masker, with_runtime
from tracejury_reporter.review import calibration, decisions
from tracejury_reporter.review.calibration import Proposal
from tracejury_reporter.review.drafts import Draft, drafted_counts, load_draft
from tracejury_reporter.review.item import Item, load_item
from tracejury_reporter.review.reviewers import login_name, reviewer_name


class Desk:
    def __init__(self, reviewer: str | None = None, experiment: str | None = None) -> None:
        self.settings = load_settings(experiment=experiment)
        self.masker, self.db = open_masker(self.settings), Database.open(self.settings)
        self.reviewer = reviewer_name(reviewer or "") or login_name()

    def item(self, trace_id: str) -> Item:
        with self.db.read() as connection:
            return load_item(connection, self.settings, self.masker, trace_id.strip())

    @contextmanager
    def changing(self, trace_id: str) -> Iterator[tuple[sa.Connection, Item]]:
        with self.db.write() as connection:
            yield connection, load_item(connection, self.settings, self.masker, trace_id.strip())

    def decision(
        self, item: Item, revision: int | None, category: str | None, owner: str | None
    ) -> decisions.Decision:
        """A flag that is not given keeps what is stored."""
        stored = (item.review.category, item.review.owner) if item.review else (None, None)
        return decisions.Decision(
            self.reviewer,
            item.revision if revision is None else revision,
            (stored[0] if category is None else category) or "",
            (stored[1] if owner is None else owner) or "",
        )

    def draft(self, set_name: str | None) -> Draft:
        """None stands for the only set that has a draft."""
        with self.db.read() as connection:
            drafted = list(drafted_counts(connection))
            wanted = set_name or (drafted[0] if len(drafted) == 1 else None)
            return load_draft(connection, golden.resolve_set(connection, wanted))

    def judge(self, trace_id: str, scorer: str, agrees: bool, why: str | None) -> Item:
        with self.changing(trace_id) as (connection, item):
            passed, earlier = item.passed(scorer) == agrees, item.opinion(scorer, self.reviewer)
            kept = earlier.note if earlier and earlier.passed == passed else None
            decisions.judge(
                connection, item, scorer, self.reviewer, passed, (kept if why is None else why) or ""
            )
        self._copy_to_mlflow(HumanVerdictGiven(day=item.entry.date, trace_id=item.entry.trace_id))
        return self.item(trace_id)

    def _copy_to_mlflow(self, event: HumanVerdictGiven) -> None:
        """At once, since no reporter may be running. What fails here stays owed to one."""
        later = "The verdict is kept; the reporter will copy it to MLflow."
        if not os.environ.get("MLFLOW_TRACKING_URI"):
            note(later)
            return
        from tracejury_reporter.review.mirror import mirror

        store = open_store(self.settings)
        with self.db.write() as connection:
            job = work.claim(connection, event, uuid.uuid4().hex)
        if job is None:
            return  # a reporter has it already
        try:
            store.probe()
            mirror(self.db, store, job)
        except TracejuryError as problem:
            with self.db.write() as connection:
                job.postpone(connection)
            note(f"{problem} {later}")

    def replay(self, trace_id: str, scorer: str) -> Proposal:
        """Proposes the example, and is a scorer replica until somebody has replayed it."""
        if not self.settings.judge_model:
            raise BadInput("A replay needs the judge: set TRACEJURY_JUDGE_MODEL as it is for the scorer.")
        with self.changing(trace_id) as (connection, item):
            example_id = calibration.propose(connection, item, scorer, self.reviewer)
        return with_runtime(self.settings, lambda runtime: replayed(runtime, example_id))


async def replayed(runtime: Runtime, example_id: int) -> Proposal:
    from tracejury_scorer.calibration import replay_consumer

    async with running(runtime, [Service("calibration", [replay_consumer(runtime)])], grace=2):
        while True:
            proposal = await runtime.db.reading(calibration.load_proposal, example_id)
            if proposal.state != ExampleState.REPLAYING:
                return proposal
            await asyncio.sleep(0.2)
