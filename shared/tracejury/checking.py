"""Scoring turns in this process: no server is needed, and nothing is stored or printed."""

import asyncio
import os
import secrets
import sys
import threading
import warnings
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import Future
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from tracejury.errors import BadInput
from tracejury.formats import NoTurn, Reader
from tracejury.formats.transcripts import Gaps, Transcript, read_transcripts, transcript_of
from tracejury.judge import Judge
from tracejury.masking import Masker
from tracejury.scorers.conversations.whole import Conversation
from tracejury.scorers.metrics.measure import measure
from tracejury.scorers.metrics.model import TraceMetrics
from tracejury.scorers.prices import read_prices
from tracejury.scorers.running import score_turn
from tracejury.scorers.selection import select_named
from tracejury.settings import Settings, load_settings
from tracejury.threads import in_thread
from tracejury.turn import Turn
from tracejury.verdict import Score, Verdict

if TYPE_CHECKING:
    from mlflow.entities import Trace


@dataclass(frozen=True)
class TurnResult:
    id: str  # of the transcript or the trace; empty for a list of messages
    turn: int  # its position in the conversation, from 1
    verdicts: dict[str, Verdict]
    metrics: TraceMetrics = field(repr=False)
    scores: list[Score] = field(repr=False)  # the same verdicts, with each scorer's kind and version
    outage: str | None = field(repr=False)  # why the judge could not be asked


def check(
    source: "Sequence[Any] | str | os.PathLike[str] | Trace",
    scorers: Iterable[str] | None = None,
    experiment: str | None = None,
) -> list[TurnResult]:
    """Scores chat messages, a transcript file or an MLflow trace, and returns a result for each turn.

    `scorers` names those to run; by default, all that the settings select for production traffic.
    Verdicts on a conversation as a whole are among those of its last turn.
    `experiment` chooses among the settings' sections, and with any a trace needs it.
    Raises BadInput for a source with no answered question, an unknown scorer or wrong settings.
    """
    names = [scorers] if isinstance(scorers, str) else None if scorers is None else list(scorers)
    if names is not None and not (names and all(isinstance(name, str) for name in names)):
        raise BadInput("scorers must be one or more names. Your own are loaded by the setting own_scorers.")
    settings = load_settings(experiment=experiment)
    results = list(check_transcripts(_read(source, settings, gaps := Gaps()), settings, names or ()))
    if not results:
        lack = "There is nothing to check: no user message is followed by an assistant's text."
        raise BadInput(gaps.example or lack)
    if gaps.unread_note:
        warnings.warn(gaps.unread_note, stacklevel=2)
    return results


def check_transcripts(
    transcripts: Iterable[Transcript],
    settings: Settings,
    only: Sequence[str] = (),
    rules: Sequence[str] | None = None,
) -> Iterator[TurnResult]:
    """Every turn, in order and without sampling. Those before a broken transcript are still given."""
    selection, names = select_named(settings, only, rules)
    masker = Masker(settings.mask_key.get_secret_value() if settings.mask_key else secrets.token_hex())
    prices, judge = read_prices(settings.prices_file), Judge.open(settings)

    of_whole = [name for name in names if selection.scorers[name].of_conversation]
    of_turns = [name for name in names if name not in of_whole]

    async def result(name: str, number: int, turn: Turn, ended: Sequence[Turn]) -> TurnResult:
        scored = await score_turn(prices.with_cost(turn), selection, of_turns, masker, judge)
        metrics = await in_thread(measure, scored.figures, scored.scores, prices, masker)
        scores, outage = scored.scores, scored.outage
        if ended and of_whole:
            ruled = await score_turn(Conversation.of(ended), selection, of_whole, masker, judge)
            scores, outage = scores + ruled.scores, outage or ruled.outage
        verdicts = {each.scorer: each.verdict for each in scores}
        return TurnResult(name, number, verdicts, metrics, scores, str(outage) if outage else None)

    begun: deque[Future[TurnResult]] = deque()
    try:
        for transcript in transcripts:
            for position, turn in enumerate(transcript.turns, 1):
                ended = transcript.turns if position == len(transcript.turns) else ()
                work = result(transcript.id, turn.number or position, turn, ended)
                begun.append(asyncio.run_coroutine_threadsafe(work, _loop(os.getpid())))
                if len(begun) >= settings.judge_parallel:
                    yield begun[0].result()
                    begun.popleft()
        yield from map(Future.result, begun)
    except BadInput:
        yield from map(Future.result, begun)
        raise
    finally:
        for future in begun:
            future.cancel()


def read_file(path: Path, settings: Settings, gaps: Gaps) -> Iterator[Transcript]:
    """The transcripts in a file, and the traces in it as MLflow exports them."""

    def read_trace(exported: Any) -> Transcript:
        from mlflow.entities import Trace  # slow to import
        from mlflow.exceptions import MlflowException

        try:
            trace = Trace.from_dict(exported)
        except (MlflowException, AttributeError, LookupError, TypeError, ValueError) as error:
            raise BadInput(f"it looks like an MLflow trace, but MLflow cannot read it ({error})") from None
        return _of_trace(trace, settings)

    return read_transcripts(path, gaps, read_trace)


def _read(source: Any, settings: Settings, gaps: Gaps) -> Iterable[Transcript]:
    if isinstance(source, str | os.PathLike):
        return read_file(Path(source).expanduser(), settings, gaps)
    entities = sys.modules.get("mlflow.entities")  # slow to import, and loaded already if this is a trace
    if isinstance(source, list | tuple):
        # The message objects of OpenAI's and LangChain's clients are pydantic models.
        transcript = transcript_of(
            [each.model_dump() if hasattr(each, "model_dump") else each for each in source]
        )
    elif entities and isinstance(source, entities.Trace):
        transcript = _of_trace(source, settings)
    else:
        raise BadInput(
            "check takes a list of chat messages, the path of a transcript file or an "
            f"mlflow.entities.Trace, not a {type(source).__name__}."
        )
    gaps.add(transcript)
    return [transcript]


def _of_trace(trace: "Trace", settings: Settings) -> Transcript:
    from tracejury.tracking.entities import to_trace

    settings.of_one_experiment()
    name, turn = trace.info.trace_id, Reader(settings).read(to_trace(trace))
    if isinstance(turn, NoTurn):
        return Transcript(name, [], skipped=f"Trace {name} cannot be scored: {turn.detail}")
    return Transcript(name, [turn])


@cache
def _loop(process_id: int) -> asyncio.AbstractEventLoop:
    """A loop of our own, since the caller's may be running. It is kept, as litellm's clients are bound to it.

    A forked process has no copy of the thread, so each process id gets its own.
    """
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, name="tracejury-check", daemon=True).start()
    return loop
