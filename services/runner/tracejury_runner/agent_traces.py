"""Looks in MLflow for the traces that the agent made of our calls, and tags them as golden traffic."""

from collections import defaultdict, deque
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

import mlflow

from tracejury.tracking.store import MlflowRefused, TraceStore
from tracejury.tracking.trace import GOLDEN_TAG, REVIEW_TAG, TraceInfo
from tracejury_runner.agents.base import REQUEST_KEY
from tracejury_runner.matching import (
    Call,
    Clues,
    began_during,
    by_id,
    by_question,
    ended_alike,
    is_no_coincidence,
    window,
)

# A cached reply can name the trace of a user's earlier question, which must stay production.
_OLDEST_NAMED_MS = 60_000

AnswerOf = Callable[[Call], str | None]  # None: the call got no answer


def propagated_id(call: Call) -> str:
    return f"tr-{call.id}"


class TraceFinder:
    """Finds the agent's traces of one run. Every method blocks."""

    def __init__(self, store: TraceStore, experiment_id: str, run_id: str, answer_of: AnswerOf) -> None:
        self._store, self._run_id, self._answer_of = store, run_id, answer_of
        self._experiments = {experiment_id}  # and wherever else a trace of the agent's turns up
        self._clues: dict[str, Clues] = {}
        self._made_here: deque[str] = deque(maxlen=10)  # recent traces of this process, yet to be exported
        self.in_doubt: set[str] = set()  # calls for which the last search left a trace that may be a user's

    def find(
        self, wanted: Sequence[Call], calls: Sequence[Call], guessable: Collection[str]
    ) -> dict[str, list[TraceInfo]]:
        """By call id, the traces that began while the `wanted` were asked.

        `calls` are all of the run's. Only those whose ids are `guessable` are matched by their question.
        """
        owners = {each: call for call in calls for each in _known_ids(call)}
        ours = {each for call in calls for each in _own_ids(call)}
        found: dict[str, list[TraceInfo]] = defaultdict(list)
        strangers = []
        self.in_doubt = set()
        self._follow_function(calls)
        for info in self._listed(wanted):
            # Unity Catalog puts its location in front of the id that the agent was given.
            owner = owners.get(info.id) or owners.get(f"tr-{info.id.rpartition('/')[2]}")
            if owner and info.id not in ours:
                found[owner.id].append(info)
            elif info.id not in ours and info.tags.get(GOLDEN_TAG, self._run_id) == self._run_id:
                strangers.append(info)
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
                    found[owner.id].append(clues.info)
                else:
                    nameless.append(clues)
            unmatched = [c for c in calls if not (c.id in found or c.agent_trace_id)]
            guesses = by_question(nameless, unmatched)
            if due := guesses.keys() & guessable:
                believed = self._believed(guesses, calls, found, guessable)
                self.in_doubt = due - believed
                found |= {each: [guesses[each]] for each in due & believed}
        return dict(found)

    def look_up(self, call: Call, trace_id: str) -> TraceInfo | None:
        """The trace of this id in any experiment, unless it answered an earlier question."""
        with suppress(MlflowRefused):
            info = self._store.info(trace_id)
            if info.experiment_id and not self._is_earlier(info, call):
                self._experiments.add(info.experiment_id)
                return info
        return None

    def tag(self, info: TraceInfo) -> None:
        if GOLDEN_TAG not in info.tags:
            self._store.set_tag(info.id, GOLDEN_TAG, self._run_id)
            info.tags[GOLDEN_TAG] = self._run_id
        if info.tags.pop(REVIEW_TAG, None):
            self._store.delete_tag(info.id, REVIEW_TAG)

    def _follow_function(self, calls: Sequence[Call]) -> None:
        """An agent that runs in this process may log to an experiment of its own. Its traces show which."""
        if (latest := mlflow.get_last_active_trace_id()) and latest not in self._made_here:
            self._made_here.append(latest)
        for trace_id in list(self._made_here):
            with suppress(MlflowRefused):
                info = self._store.info(trace_id)
                self._made_here.remove(trace_id)
                if info.experiment_id and any(call.id == info.metadata.get(REQUEST_KEY) for call in calls):
                    self._experiments.add(info.experiment_id)

    def _believed(
        self,
        guesses: dict[str, TraceInfo],
        calls: Sequence[Call],
        found: Collection[str],
        due: Collection[str],
    ) -> set[str]:
        """The calls whose guessed trace is the agent's, to judge by the whole run."""
        asked = {c.question for c in calls if c.id in due or c.scored_trace_id}
        guessed = {c.question for c in calls if c.id in guesses or self._was_guessed(c)} & asked
        # Users who ask the same by chance do not bring this about. So the agent's clock may be off, and
        # a guard may have replaced its answer.
        if len(guessed) > max(len(asked) / 2, 1):
            return set(guesses)
        exact = {
            c.id
            for c in calls
            if (info := guesses.get(c.id)) and began_during(info, c) and self._ended_alike(info, c)
        }
        traced = [c for c in calls if c.id in exact or c.id in found or c.agent_trace_id]
        return exact if is_no_coincidence(traced, calls) else set()

    def _was_guessed(self, call: Call) -> bool:
        if call.agent_trace_id in (None, propagated_id(call), call.named_trace_id):
            return False
        clues = self._clues.get(call.agent_trace_id or "")
        return not (clues and by_id(clues, [call]))

    def _is_earlier(self, info: TraceInfo, call: Call) -> bool:
        if info.started_ms >= window(call)[0] or info.tags.get(GOLDEN_TAG) == self._run_id:
            return False
        if info.started_ms <= call.started_ms - _OLDEST_NAMED_MS or not (clues := self._read(info)):
            return True
        return clues.is_somebodys and not by_id(clues, [call])

    def _ended_alike(self, info: TraceInfo, call: Call) -> bool:
        with suppress(MlflowRefused):
            return ended_alike(self._store.trace(info.id), self._answer_of(call))
        return False

    def _listed(self, calls: Sequence[Call]) -> Iterator[TraceInfo]:
        """The traces of the calls' periods, without the idle hours before a run was resumed."""
        periods: list[list[int]] = []
        for start, end in sorted(map(window, calls)):
            if periods and start <= periods[-1][1]:
                periods[-1][1] = max(periods[-1][1], end)
            else:
                periods.append([start, end])
        for experiment_id in list(self._experiments):
            for start, end in periods:
                yield from self._store.infos_between(experiment_id, start, end)

    def _read(self, info: TraceInfo) -> Clues | None:
        known = self._clues.get(info.id)
        if known is None or known.info.in_progress:
            with suppress(MlflowRefused):  # its spans are still on their way
                self._clues[info.id] = Clues.of(self._store.trace(info.id))
        return replace(self._clues[info.id], info=info) if info.id in self._clues else None


def _known_ids(call: Call) -> list[str]:
    return [each for each in (propagated_id(call), call.named_trace_id, call.agent_trace_id) if each]


def _own_ids(call: Call) -> list[str]:
    """Traces that the runner recorded."""
    return [
        each for each in (call.turn_trace_id, call.scored_trace_id) if each and each != call.agent_trace_id
    ]
