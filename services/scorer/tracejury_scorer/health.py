"""What `doctor` asks about scoring. Each check returns a level and a sentence."""

import asyncio
from collections import Counter

from tracejury.db.queries.accounting import NO_JUDGE
from tracejury.formats import NoTurn, Reader
from tracejury.formats.unread import mostly_unread
from tracejury.judge import Judge
from tracejury.masking import Masker
from tracejury.scorers.faithfulness import Faithfulness
from tracejury.scorers.running import score_turn
from tracejury.scorers.selection import select_scorers
from tracejury.settings import Settings
from tracejury.tracking.store import open_store
from tracejury.turn import Turn
from tracejury.verdict import Status


def check_scorers(settings: Settings) -> tuple[str, str]:
    selection = select_scorers(settings)
    return "ok", ", ".join([*selection.names, *selection.conversation_names])


def check_traces(settings: Settings) -> tuple[str, str]:
    if not settings.experiment:
        return "note", "No experiment is named: pass --experiment to check that its traces can be read."
    store, reader = open_store(settings), Reader(settings)
    infos = store.newest(store.experiment(settings.experiment).id, 10)
    small = [info for info in infos if (info.size_bytes or 0) <= settings.max_trace_mb * 1e6]
    reads = [reader.read(store.trace(info.id)) for info in small]
    misses = [each for each in reads if isinstance(each, NoTurn)]
    if not small:
        return "note", f"Experiment {settings.experiment!r} has no traces to read yet."
    if unread := mostly_unread(Counter(each.detail for each in misses), len(small)):
        return "problem" if len(misses) == len(small) else "note", f"Of the newest traces, {unread}"
    found = f"{len(small) - len(misses)} of the newest {len(small)} have a question and an answer"
    uses_tools = any(isinstance(each, Turn) and each.tool_uses for each in reads)
    if uses_tools and Faithfulness.name not in (*settings.scorers_on, *settings.scorers_off):
        found += f". The agent uses tools: add {Faithfulness.name} to scorers_on to check its claims too"
    return "ok", found


def check_judge(settings: Settings) -> tuple[str, str]:
    """Asks the judge one small question."""
    judge = Judge.open(settings)
    if judge is None:
        return "note", NO_JUDGE
    selection = select_scorers(settings.model_copy(update={"scorers_off": []}))
    turn = Turn(question="What is a dividend?", answer="A share of profit that a company pays to its owners.")
    asking = score_turn(turn, selection, ["relevance_to_query"], Masker(settings.secret("mask_key")), judge)
    (score,) = asyncio.run(asking).scores
    if score.verdict.status == Status.ERRORED:
        return "problem", score.verdict.reason
    return "ok", f"{settings.judge_model} answers"
