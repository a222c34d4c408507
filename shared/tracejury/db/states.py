"""The words in which the record describes traces and runs."""

from enum import StrEnum

LIVE = "live"  # the kind, and the trigger, of the run that the live fetcher keeps for a day


class State(StrEnum):
    QUEUED = "queued"  # a replica has it or will take it; reported as pending
    PENDING = "pending"  # waits for the judge, for its own end, or for another try
    SCORED = "scored"
    SKIPPED = "skipped"
    FAILED = "failed"  # could not be processed, which is not a failed verdict


class Reason(StrEnum):
    """Why a trace is skipped, pending or failed. The trace reader adds reasons of its own."""

    GOLDEN = "golden"
    ALREADY_REVIEWED = "already_reviewed"
    OVER_LIMIT = "over_limit"
    IN_ANOTHER_RUN = "in_another_run"
    DELETED = "deleted"
    FORGOTTEN = "forgotten"
    NEVER_FINISHED = "never_finished"

    NO_SCORER = "no_scorer"  # never stored: it depends on which processes run
    IN_PROGRESS = "in_progress"
    JUDGE_UNAVAILABLE = "judge_unavailable"
    BUDGET_SPENT = "budget_spent"
    VERDICT_ERRORED = "verdict_errored"

    TOO_LARGE = "too_large"
    UNREADABLE = "unreadable"
    NOT_WRITTEN = "not_written"


class Traffic(StrEnum):
    PRODUCTION = "production"
    GOLDEN = "golden"


class Redo(StrEnum):
    """Which verdicts a run makes. Each includes the one before."""

    MISSING = "missing"
    OUTDATED = "outdated"
    ALL = "all"
