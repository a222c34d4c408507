"""Wires the reporter's calibration to a scorer, which replays a proposed example."""

from tracejury.errors import BadInput
from tracejury.service.app import Service
from tracejury.service.runtime import Runtime
from tracejury_cli.wiring import with_runtime
from tracejury_reporter.review.actions import ReviewActions
from tracejury_reporter.review.calibration import Proposal, wait_for_replay
from tracejury_scorer.calibration import subscribe_to_examples


def replay(review: ReviewActions, trace_id: str, scorer: str) -> Proposal:
    """Proposes the example, and is a scorer replica until somebody has replayed it."""
    if not any(each.judge_model for each in review.settings.variations):
        raise BadInput("A replay needs the judge: set TRACEJURY_JUDGE_MODEL as it is for the scorer.")
    example_id = review.propose(trace_id, scorer)
    return with_runtime(review.settings, lambda runtime: replayed(runtime, example_id, trace_id.strip()))


async def replayed(runtime: Runtime, example_id: int, trace_id: str) -> Proposal:
    service = Service("calibration", runtime, always_on=False)
    subscribe_to_examples(service, lambda: lambda key: key == trace_id)
    async with service.running():
        return await wait_for_replay(runtime.db, example_id)
