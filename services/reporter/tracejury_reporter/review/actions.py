"""What one reviewer can do without the pages. Each action is one transaction."""

import os
import uuid
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager

import sqlalchemy as sa

from tracejury.db.database import Database
from tracejury.db.queries import experiments, golden
from tracejury.db.queries.calibration import ExampleState
from tracejury.erasure.rereading import read_again
from tracejury.errors import TracejuryError
from tracejury.masking import Masker
from tracejury.messaging import work
from tracejury.messaging.events import HumanVerdictGiven
from tracejury.settings import Settings
from tracejury.tracking.store import open_store
from tracejury_reporter.digest.scope import Scope
from tracejury_reporter.review import calibration, decisions
from tracejury_reporter.review.calibration import Proposal
from tracejury_reporter.review.drafts import Draft, drafted_counts, load_draft, publish_draft, published_draft
from tracejury_reporter.review.item import Item, load_item
from tracejury_reporter.review.mirror import mirror
from tracejury_reporter.review.queue import Filters, Queue, queue
from tracejury_reporter.review.reviews import in_turn, login_name, reviewer_name


class ReviewActions:
    def __init__(
        self, settings: Settings, masker: Masker, reviewer: str | None, tell: Callable[[str], None]
    ) -> None:
        self.settings, self._masker, self._tell = settings, masker, tell
        self._db, self._reviewer = Database.open(settings), reviewer_name(reviewer or "") or login_name()

    def queue(self, filters: Filters) -> Queue:
        with self._db.read() as connection:
            experiment = experiments.find(connection, self.settings.experiment)
            return queue(connection, Scope(experiment, self.settings, self._masker), filters)

    def item(self, trace_id: str) -> Item:
        with self._db.read() as connection:
            return load_item(connection, self.settings, self._masker, trace_id.strip())

    def read_again(self, trace_id: str) -> Item:
        read_again(self._db, open_store(self.settings), self.settings, self._masker, trace_id.strip())
        return self.item(trace_id)

    def decide(
        self,
        action: str,
        trace_id: str,
        revision: int | None,
        category: str | None = None,
        owner: str | None = None,
        cells: Mapping[str, str | None] | None = None,
        set_name: str | None = None,
    ) -> Item:
        """Does one of `decisions.ACTIONS`. Whatever is None keeps what is stored."""
        given = {**(cells or {}), "category": category, "owner": owner}
        typed = {name: text for name, text in given.items() if text is not None}
        with self._changing(trace_id) as (connection, item):
            stale = revision not in (None, item.revision)
            decisions.decide(connection, item, action, self._reviewer, typed, stale, set_name)
        item = self.item(trace_id)
        if action == "accept" and item.lacks_earlier:
            self._tell("Some earlier questions of its conversation are not stored: add them with --earlier.")
        if action == "turn_down":
            with self._db.read() as connection:
                alike = queue(connection, item.scope, Filters()).left_out_for(item.entry.question)
            if alike:
                self._tell(
                    f"Failed answers like it leave the queue too ({alike}): see `review list --left-out`."
                )
        return item

    def judge(self, trace_id: str, scorer: str, agrees: bool, why: str | None) -> Item:
        """Stores the reviewer's own verdict, and copies it to MLflow."""
        with self._changing(trace_id) as (connection, item):
            passed, earlier = item.passed(scorer) == agrees, item.opinion(scorer, self._reviewer)
            kept = earlier.note if earlier and earlier.passed == passed else None
            note = (kept if why is None else why) or ""
            decisions.judge(connection, item, scorer, self._reviewer, passed, note)
        example, after = item.examples.get(scorer), self.item(trace_id)
        if example and example.state != after.examples[scorer].state == ExampleState.DISCARDED:
            self._tell(
                f"Example {example.id} said something else, so it is gone: propose this one in its place."
            )
        self._copy_to_mlflow(HumanVerdictGiven(day=item.entry.date, trace_id=item.entry.trace_id))
        return after

    def draft(self, set_name: str | None) -> Draft:
        """The draft of this set or, with None, of the only set that has one."""
        with self._db.read() as connection:
            drafted = list(drafted_counts(connection))
            wanted = set_name or (drafted[0] if len(drafted) == 1 else None)
            return load_draft(connection, golden.resolve_set(connection, wanted))

    def published(self, code: str) -> Draft | None:
        """The draft of this code, if it is a version of some set already."""
        with self._db.read() as connection:
            found = (published_draft(connection, name, code) for name in golden.set_names(connection))
            return next(filter(None, found), None)

    def publish(self, set_name: str, code: str) -> Draft:
        with in_turn(self._db) as connection:
            return publish_draft(connection, set_name, code, self._reviewer)

    def propose(self, trace_id: str, scorer: str) -> int:
        """Proposes an example for a scorer replica to replay, and returns its number."""
        with self._changing(trace_id) as (connection, item):
            return calibration.propose(connection, item, scorer, self._reviewer, again=True)

    def proposals(self, experiment: str | None, past: bool) -> list[Proposal]:
        with self._db.read() as connection:
            return calibration.proposals(
                connection, experiment and experiments.find(connection, experiment).id, past
            )

    def decide_example(self, number: int, adopting: bool) -> Proposal:
        with in_turn(self._db) as connection:
            (calibration.adopt if adopting else calibration.withdraw)(connection, number, self._reviewer)
            return calibration.load_proposal(connection, number)

    @contextmanager
    def _changing(self, trace_id: str) -> Iterator[tuple[sa.Connection, Item]]:
        with in_turn(self._db) as connection:
            yield connection, load_item(connection, self.settings, self._masker, trace_id.strip())

    def _copy_to_mlflow(self, event: HumanVerdictGiven) -> None:
        """Copies a verdict now, since no reporter may be running. What fails here stays owed to one."""
        later = "The verdict is kept; the reporter will copy it to MLflow."
        if not os.environ.get("MLFLOW_TRACKING_URI"):
            self._tell(later)
            return
        store = open_store(self.settings)
        with self._db.write() as connection:
            job = work.claim(connection, event, uuid.uuid4().hex)
        if job is None:
            return  # a reporter has it already
        try:
            store.probe()
            mirror(self._db, store, job)
        except TracejuryError as problem:
            with self._db.write() as connection:
                job.postpone(connection)
            self._tell(f"{problem} {later}")
