"""Wires the reporter's review actions to the command, and to a scorer for replays."""

from tracejury.errors import BadInput
from tracejury.service.runtime import Runtime
from tracejury.settings import load_settings
from tracejury_cli.output import note
from tracejury_cli.wiring import open_masker, with_runtime
from tracejury_reporter.review.actions import ReviewActions
from tracejury_reporter.review.calibration import Proposal, wait_for_replay


def open_review(reviewer: str | None = None, experiment: str | None = None) -> ReviewActions:
    settings = load_settings(experiment=experiment)
    return ReviewActions(settings, open_masker(settings), reviewer, note)


def replay(review: ReviewActions, trace_id: str, scorer: str) -> Proposal:
    """Proposes the example, and is a scorer replica until somebody has replayed it."""
    if not any(each.judge_model for each in review.settings.variations):
        raise BadInput("A replay needs the judge: set TRACEJURY_JUDGE_MODEL as it is for the scorer.")
    example_id = review.propose(trace_id, scorer)
    return with_runtime(review.settings, lambda runtime: replayed(runtime, example_id, trace_id.strip()))


async def replayed(runtime: Runtime, example_id: int, trace_id: str) -> Proposal:
    from tracejury.service.app import Service
    from tracejury_scorer.calibration import subscribe_to_examples

    service = Service("calibration", runtime, always_on=False)
    subscribe_to_examples(service, lambda: lambda key: key == trace_id)
    async with service.running():
        return await wait_for_replay(runtime.db, example_id)
