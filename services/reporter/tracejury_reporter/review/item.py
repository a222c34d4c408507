"""All that a reviewer sees of one answer."""

from dataclasses import asdict, dataclass
from typing import Any

import sqlalchemy as sa

from tracejury.db.queries import crashes, experiments, turns, verdicts
from tracejury.db.queries.conversations import as_judged
from tracejury.db.states import Traffic
from tracejury.db.tables.calibration import judge_examples
from tracejury.db.tables.feedback import rated_answers, thumbs
from tracejury.db.tables.reviews import human_verdicts, reviews
from tracejury.db.tables.scoring import traces
from tracejury.formats.crashes import Crash
from tracejury.masking import Masker
from tracejury.settings import Settings
from tracejury.tracking.trace import Experiment
from tracejury.turn import Turn
from tracejury.verdict import Kind, Score, Status
from tracejury_reporter.digest.scope import Scope
from tracejury_reporter.review.cases import Cells, as_paragraphs
from tracejury_reporter.review.conversations import earlier_questions
from tracejury_reporter.review.filing import Filed, filed_case
from tracejury_reporter.review.marks import Piece, marked, with_claims
from tracejury_reporter.review.queue import Entry, entries
from tracejury_reporter.review.refusals import ActionRefused

_ORDER = [Status.FAILED, Status.ERRORED, Status.PASSED, Status.NOT_ASSESSABLE, Status.NOT_APPLICABLE, None]


@dataclass(frozen=True)
class Item:
    scope: Scope
    entry: Entry
    trace: sa.Row[Any] | None  # None: it is rated, but no fetch has listed it yet
    turn: Turn | None
    crash: Crash | None
    earlier: list[str]  # the questions before this one in its conversation
    thumbs: list[sa.Row[Any]]
    scores: list[Score]  # failures first
    opinions: list[sa.Row[Any]]  # reviewers' own verdicts
    examples: dict[str, sa.Row[Any]]  # the latest proposal, by scorer
    review: sa.Row[Any] | None
    filed: Filed | None

    @property
    def revision(self) -> int:
        return self.review.revision if self.review else 0

    @property
    def cells(self) -> Cells:
        """Its case, or the start of one."""
        if self.filed:
            return Cells.of(self.filed.turns)
        return Cells(as_paragraphs(self.earlier), self.turn.question if self.turn else "")

    @property
    def lacks_earlier(self) -> bool:
        """Its conversation had turns whose questions are not stored."""
        turn, known = self.turn, len(self.earlier)
        return turn is not None and ((turn.number or 1) - 1 > known or (turn.history_missing and not known))

    @property
    def form(self) -> dict[str, str]:
        """What a reviewer can edit, as stored. With no category or owner, the suggested one stands."""
        own = {name: (self.review and getattr(self.review, name)) or "" for name in ("category", "owner")}
        return {**asdict(self.cells), **own}

    @property
    def is_golden(self) -> bool:
        return self.trace is not None and self.trace.traffic == Traffic.GOLDEN

    @property
    def verdicts(self) -> dict[str, Score]:
        return {each.scorer: each for each in self.scores if each.kind != Kind.MEASUREMENT}

    @property
    def measurements(self) -> dict[str, float]:
        measured = {each.scorer: each.verdict.value for each in self.scores if each.kind == Kind.MEASUREMENT}
        return {name: value for name, value in measured.items() if value is not None}

    @property
    def figures(self) -> list[dict[str, Any]]:
        grounding = self.verdicts.get("numeric_grounding")
        return grounding.verdict.details.get("figures", []) if grounding else []

    @property
    def claims(self) -> list[dict[str, Any]]:
        faithfulness = self.verdicts.get("faithfulness")
        return (
            faithfulness.verdict.details.get("claims", [])
            if faithfulness and faithfulness.judge_model
            else []
        )

    @property
    def pieces(self) -> list[Piece]:
        """The answer, cut where its figures and claims begin and end."""
        pieces = marked(self.turn.answer, self.figures) if self.turn else []
        return with_claims(pieces, self.claims, len(self.figures)) if self.claims else pieces

    def passed(self, scorer: str) -> bool:
        """What the scorer says, which there is no agreeing with unless it is a pass or a fail."""
        score = self.verdicts.get(scorer)
        if not score or score.verdict.status not in (Status.PASSED, Status.FAILED):
            raise ActionRefused("no_verdict", scorer=scorer[:100])
        return score.verdict.status == Status.PASSED

    def opinion(self, scorer: str, reviewer: str) -> sa.Row[Any] | None:
        return next(
            (each for each in self.opinions if (each.scorer, each.reviewer) == (scorer, reviewer)), None
        )


def load_item(connection: sa.Connection, settings: Settings, masker: Masker, trace_id: str) -> Item:
    def about(table: sa.Table, order: str = "trace_id") -> list[sa.Row[Any]]:
        return list(connection.execute(table.select().where(table.c.trace_id == trace_id).order_by(order)))

    trace = connection.execute(traces.select().where(traces.c.id == trace_id)).first()
    known = trace or next(iter(about(rated_answers)), None)
    if known is None:
        raise ActionRefused("unknown_trace", trace_id=trace_id[:100])
    unfetched = Experiment(known.experiment_id, known.experiment_id, None, None)
    experiment = next((each for each in experiments.known(connection) if each.id == unfetched.id), unfetched)
    scope, turn = Scope(experiment, settings, masker), turns.load(connection, trace_id)
    if turn and (whole := as_judged(connection, trace_id)):  # a reviewer reads what the judge did
        turn = turn.model_copy(update={"history": whole.history})
    return Item(
        scope,
        entries(connection, scope, [trace_id])[0],
        trace,
        turn,
        next((each.crash for each in crashes.listed(connection, traces.c.id == trace_id)), None),
        earlier_questions(connection, trace, turn) if trace and turn else [],
        about(thumbs, "given_at")[::-1],
        sorted(verdicts.current(connection, trace_id), key=lambda each: _ORDER.index(each.verdict.status)),
        about(human_verdicts, "given_at"),
        {each.scorer: each for each in about(judge_examples, "id")},
        next(iter(about(reviews)), None),
        filed_case(connection, trace_id),
    )
