"""What `review calibrate` prints."""

from typing import Any

from tracejury.db.queries.calibration import ExampleState
from tracejury_cli.output import plain, print_json
from tracejury_reporter.agreement import ENOUGH
from tracejury_reporter.review.calibration import Proposal


def show_proposals(proposals: list[Proposal], as_json: bool) -> None:
    if as_json:
        print_json({"examples": list(map(_record, proposals))})
        return
    for each in proposals:
        show_proposal(each, as_json)
    if not proposals:
        print("No judge has examples: disagree with a verdict, then `tracejury review calibrate propose` it.")


def show_proposal(proposal: Proposal, as_json: bool) -> None:
    if as_json:
        print_json(_record(proposal))
        return
    said = "passes" if proposal.passed else "fails"
    print(f"Example {proposal.id} for {proposal.scorer} ({proposal.state}): {proposal.trace_id} {said}.")
    if proposal.cause:
        print(f"  {plain(proposal.cause)}")
    if not (replay := proposal.replay) or proposal.state == ExampleState.DISCARDED:
        return
    total = len(replay.trials)
    if total:
        print(f"  Agreement before: {replay.agreed_before} of {total} (version {replay.version_before})")
        print(f"  Agreement after:  {replay.agreed_after} of {total} (version {replay.version_after})")
        print(f"  {len(replay.mended)} now right, {len(replay.broken)} now wrong, {replay.left_out} left out")
    else:
        print("  There was no other reviewed turn to try it on, so its effect is unknown.")
    if 0 < total < ENOUGH:
        print(f"  With fewer than {ENOUGH} reviewed turns, a difference may well be chance.")
    if proposal.state == ExampleState.REPLAYED:
        print(f"  `tracejury review calibrate adopt {proposal.id}` makes the new version.")


def _record(proposal: Proposal) -> dict[str, Any]:
    replay = proposal.replay
    if replay is None:
        return vars(proposal)
    counts = {
        "compared": len(replay.trials),
        "agreed_before": replay.agreed_before,
        "agreed_after": replay.agreed_after,
    }
    return {**vars(proposal), "replay": {**counts, **replay.model_dump(mode="json")}}
