"""What `run` would do, and what the judge would cost. Nothing is written and no judge is asked."""

from typing import Any

from tracejury.db.queries import verdicts
from tracejury.db.queries.accounting import Accounting
from tracejury.db.states import State
from tracejury.formats import NoTurn, Reader
from tracejury.judge import Judge
from tracejury.scorers.estimate import estimate
from tracejury.service.runtime import Runtime
from tracejury.tracking.store import MlflowRefused
from tracejury_fetcher.app import DayOrder, prepare
from tracejury_fetcher.conversation_costs import ConversationCosts
from tracejury_fetcher.fetch import Fetcher
from tracejury_fetcher.selection import Choice, FetchOrder, choose

SAMPLED = 25
SHOWN = 3


def _survey(
    runtime: Runtime, order: FetchOrder, whole: ConversationCosts
) -> tuple[Accounting, int, list[Choice]]:
    """The day's accounting, how many would be scored, and readable ones of those at even intervals."""
    accounting, queued, readable, every = Accounting(), 0, 0, 1
    kept: list[Choice] = []
    for page, _ in Fetcher(runtime).listed(order):
        with runtime.db.read() as connection:
            choices = choose(connection, order, page, queued)
        for choice in choices:
            accounting.add(choice.state, choice.reason)
            whole.note(choice)
            queued += choice.state == State.QUEUED
            fits = (choice.info.size_bytes or 0) <= runtime.settings.max_trace_mb * 1e6
            if choice.state == State.QUEUED and fits:
                kept += [choice] if readable % every == 0 else []
                readable += 1
        if len(kept) > 20 * SAMPLED:
            kept, every = kept[::2], every * 2
    return accounting, queued, kept


def dry_run(runtime: Runtime, flags: DayOrder) -> dict[str, Any]:
    settings, store, masker = runtime.settings, runtime.store, runtime.masker
    order, selection = prepare(runtime, flags, waited_for=True)
    reader, judge = Reader(settings), Judge.open(settings)
    whole = ConversationCosts(runtime, selection, order.redo)
    accounting, queued, readable = _survey(runtime, order, whole)
    count = min(SAMPLED, len(readable))
    samples: list[dict[str, Any]] = []
    read, estimates = [], []  # each estimate with the share of it that falls to its turn
    for choice in (readable[index * len(readable) // count] for index in range(count)):  # spread over the day
        trace_id = choice.info.id
        try:
            turn = reader.read(store.trace(trace_id))
        except MlflowRefused as refusal:
            turn = NoTurn("unreadable", str(refusal))
        if isinstance(turn, NoTurn):
            samples.append({"trace_id": trace_id, "skipped": masker.for_turn(turn.partial).text(turn.detail)})
            continue
        tools, aware = [use.call.name for use in turn.tool_uses], masker.for_turn(turn)
        words = aware.value({"question": turn.question, "answer": turn.answer, "tools": tools})
        samples.append({"trace_id": trace_id, **words})
        owed = verdicts.owed(selection.versions(trace_id), choice.stamps, order.redo)
        read.append((choice, turn))
        estimates.append((estimate(turn, selection, owed, aware, judge), 1.0))
    estimates += whole.shares(read, judge)
    scale = queued / count if count else 0
    costs = [each.cost_usd and each.cost_usd * share for each, share in estimates if each.calls]
    return {
        "experiment": order.experiment.name,
        "date": order.day,
        "run_id": None,
        "dry_run": True,
        **accounting.as_json(),
        "would_score": queued,
        "sampled": count,
        "sampled_with_answer": len(read),
        "turns": sorted(samples, key=lambda sample: "skipped" in sample)[:SHOWN],
        "judge": settings.judge_model
        and {
            "model": settings.judge_model,
            "calls": round(scale * sum(each.calls * share for each, share in estimates)),
            "prompt_tokens": round(scale * sum(each.prompt_tokens * share for each, share in estimates)),
            "cost_usd": None if None in costs else scale * sum(filter(None, costs)),
        },
    }
