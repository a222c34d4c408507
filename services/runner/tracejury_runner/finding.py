"""Looks in MLflow for the traces that the agent made of our calls, and tags them as golden traffic."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

from tracejury.store.client import MlflowRefused, TraceStore
from tracejury.store.trace import GOLDEN_TAG, REVIEW_TAG, Head
from tracejury_runner.matching import Call, Clues, by_id, by_question, window

# A cached reply can name the trace of a user's earlier question, which must stay production.
_OLDEST_NAMED_MS = 60_000


def propagated_id(call: Call) -> str:
    return f"tr-{call.id}"


class Finder:
    """For one run. Every method blocks."""

    def __init__(self, store: TraceStore, experiment_id: str, run_id: str) -> None:
        self._store, self._run_id = store, run_id
        self._experiments = {experiment_id}  # and wherever else a trace of the agent's turns up
        self._clues: dict[str, Clues] = {}

    def find(
        self, wanted: Sequence[Call], calls: Sequence[Call], guessable: Collection[str]
    ) -> dict[str, list[Head]]:
        """By call id, the traces that began while the `wanted` were asked.

        `calls` are all of the run's. Only those whose ids are `guessable` are matched by their question.
        """
        owners = {each: call for call in calls for each in _known_ids(call)}
        ours = {each for call in calls for each in _own_ids(call)}
        found: dict[str, list[Head]] = defaultdict(list)
        strangers = []
        for head in self._listed(wanted):
            if head.id in owners and head.id not in ours:
                found[owners[head.id].id].append(head)
            elif head.id not in ours and head.tags.get(GOLDEN_TAG, self._run_id) == self._run_id:
                strangers.append(head)
        for call in wanted:
            if (
                call.named_trace_id
                and call.id not in found
                and (named := self.look_up(call, call.named_trace_id))
            ):
                found[call.id].append(named)
        # Reading strangers' spans is the slow way, needed only when no id led to a trace.
        if any(call.id not in found for call in wanted):
            nameless = []
            for clues in filter(None, map(self._read, strangers)):
                if owner := by_id(clues, calls):
                    found[owner.id].append(clues.head)
                else:
                    nameless.append(clues)
            unmatched = [c for c in calls if not (c.id in found or c.agent_trace_id)]
            for call_id, head in by_question(nameless, unmatched).items():
                if call_id in guessable:
                    found[call_id].append(head)
        return dict(found)

    def look_up(self, call: Call, trace_id: str) -> Head | None:
        """In any experiment."""
        with suppress(MlflowRefused):
            head = self._store.head(trace_id)
            if head.experiment_id and head.started_ms > call.started_ms - _OLDEST_NAMED_MS:
                self._experiments.add(head.experiment_id)
                return head
        return None

    def tag(self, head: Head) -> None:
        if GOLDEN_TAG not in head.tags:
            self._store.set_tag(head.id, GOLDEN_TAG, self._run_id)
            head.tags[GOLDEN_TAG] = self._run_id
        if head.tags.pop(REVIEW_TAG, None):
            self._store.delete_tag(head.id, REVIEW_TAG)

    def _listed(self, calls: Sequence[Call]) -> Iterator[Head]:
        """Periods are listed one by one, so that the hours before a run was resumed are not read."""
        periods: list[list[int]] = []
        for start, end in sorted(map(window, calls)):
            if periods and start <= periods[-1][1]:
                periods[-1][1] = max(periods[-1][1], end)
            else:
                periods.append([start, end])
        for experiment_id in list(self._experiments):
            for start, end in periods:
                yield from self._store.heads_between(experiment_id, start, end)

    def _read(self, head: Head) -> Clues | None:
        known = self._clues.get(head.id)
        if known is None or known.head.in_progress:
            with suppress(MlflowRefused):  # its spans are still on their way
                self._clues[head.id] = Clues.of(self._store.trace(head.id))
        return replace(self._clues[head.id], head=head) if head.id in self._clues else None


def _known_ids(call: Call) -> list[str]:
    return [each for each in (propagated_id(call), call.named_trace_id, call.agent_trace_id) if each]


def _own_ids(call: Call) -> list[str]:
    """Traces that the runner recorded."""
    return [
        each for each in (call.turn_trace_id, call.scored_trace_id) if each and each != call.agent_trace_id
    ]
