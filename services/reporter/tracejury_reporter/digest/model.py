"""What a digest says. Every renderer, the stored edition and the published message are made from this."""

from datetime import date
from typing import Any

from pydantic import BaseModel

from tracejury.db.queries.accounting import Accounting
from tracejury.db.queries.crashes import CrashCounts
from tracejury.formats.unread import Unread
from tracejury.spend import Spend
from tracejury.tally import Tally
from tracejury_reporter.changes.model import Changes
from tracejury_reporter.digest.nightly import NightlyResult
from tracejury_reporter.problems.model import Problem
from tracejury_reporter.review.audit.results import Audit


class Answer(BaseModel, frozen=True):
    trace_id: str
    date: date
    question: str | None  # None until the trace is read
    failed: dict[str, str]  # why, by scorer
    link: str | None  # to MLflow
    review_link: str | None
    text_gone: str | None = None  # expired or erased, if that is why there is no question


class Dislike(Answer, frozen=True):
    user: str
    reason: str | None
    category: str
    owner: str
    judge_missed: bool
    late: bool = False  # it came after the digest of its own day
    crashed: bool = False


class Crashed(Answer, frozen=True):
    """A question that got an error and no answer."""

    error_type: str | None
    message: str | None
    step: str | None
    step_kind: str | None


class Candidate(Answer, frozen=True):
    """Answers to one question, shown by the worst of them."""

    count: int
    dislikes: int
    failures: dict[str, int]  # answers, by the scorer that failed them
    category: str
    owner: str
    trace_ids: list[str]


class ScorerRate(BaseModel, frozen=True):
    day: Tally
    before: Tally | None  # the previous seven days
    changed: bool  # more than one version gave these verdicts
    p_value: float | None  # None: no version spans both periods
    dropped: bool
    of_conversations: bool = False  # it has one verdict for each, and not for each answer


class Usage(BaseModel, frozen=True):
    latency_p50_ms: float | None
    latency_p95_ms: float | None
    tokens: int | None
    tokens_known: int  # answers that report theirs
    cost_usd: float | None
    cost_known: int


class Rising(BaseModel, frozen=True):
    category: str
    weeks: tuple[int, int, int]  # dislikes, oldest week first
    scorers: list[str]
    owner: str


class Digest(BaseModel, frozen=True):
    experiment: str
    date: date
    link: str | None
    fetch: str  # none, incomplete (limited, or before the day's end) or complete
    partial: bool
    accounting: Accounting
    judge_status: str
    judge_error: str | None
    judge_spend: Spend
    scorers: dict[str, ScorerRate]
    usage: Usage
    likes: int
    dislike_count: int  # of this day's answers, so without the late ones
    like_ratio: float | None
    dislikes: list[Dislike]
    judge_missed: list[Dislike]
    judge_doubted: list[Answer]
    candidates: list[Candidate]
    priority: list[Rising]
    golden: list[NightlyResult]
    labels: dict[str, str]  # the team's own names for categories
    # Editions that 0.1.0 stored have none of these.
    crash_counts: CrashCounts = CrashCounts()
    crash_rate_before: float | None = None  # of the previous seven days
    crashes: list[Crashed] = []
    changes: Changes | None = None
    problems: list[Problem] = []  # the top few that are open, with this day's counts
    unread: Unread | None = None  # if most of the day's traces gave no turn
    ratings: int = 0  # numbers under `user_feedback` that are not counted, since no setting maps them
    audits: list[Audit] = []  # each scorer's latest, which is mostly of other days

    def audit_of(self, scorer: str) -> Audit | None:
        """The one that corrects this day's rate."""
        tally = self.scorers[scorer].day
        return next((each for each in self.audits if each.corrects(self.date, self.date, tally)), None)

    def as_json(self) -> dict[str, Any]:
        fields = self.model_dump(mode="json", exclude={"accounting", "labels", "crash_counts"})
        fields["changes"] = [each.as_json() for each in self.changes.found] if self.changes else []
        fields["problems"] = [each.as_json() for each in self.problems]
        fields["scorers"] = {
            name: {
                **each.model_dump(exclude={"day"}),
                **each.day.as_json(),
                "before": each.before and each.before.as_json(),
                "audit": (audit := self.audit_of(name)) and audit.as_json(),
            }
            for name, each in self.scorers.items()
        }
        return {**fields, **self.accounting.as_json(), **self.crash_counts.as_json()}
