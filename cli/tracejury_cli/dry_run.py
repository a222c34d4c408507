"""What `run` would do, and what the judge would cost. Nothing is written and no judge is asked."""

import tempfile
from pathlib import Path
from typing import Any

from tracejury.db.database import Database
from tracejury.db.queries import verdicts
from tracejury.db.queries.accounting import NO_JUDGE, Accounting
from tracejury.db.states import State
from tracejury.formats import NoTurn, Reader
from tracejury.judge import Judge
from tracejury.numerals import dollars
from tracejury.scorers.estimate import estimate
from tracejury.settings import Settings
from tracejury.tracking.store import MlflowRefused, open_store
from tracejury_cli.output import console, plain
from tracejury_cli.scoring_days import DayOrder
from tracejury_cli.views.summary import accounting_line
from tracejury_cli.wiring import open_masker
from tracejury_fetcher.fetch import Fetcher
from tracejury_fetcher.selection import choose

SAMPLED = 25
SHOWN = 3


def dry_run(settings: Settings, order: DayOrder) -> dict[str, Any]:
    with tempfile.TemporaryDirectory() as scratch:
        if not settings.home.exists() or not any(settings.home.iterdir()):
            settings = settings.model_copy(update={"home": Path(scratch)})  # not even an empty database
        return _preview(settings, order)


def _preview(settings: Settings, order: DayOrder) -> dict[str, Any]:
    masker, store, db = open_masker(settings), open_store(settings), Database.open(settings)
    experiment = store.experiment(settings.require_experiment())
    selection, reader = order.selection(settings, db), Reader(settings)
    judge = Judge.open(settings)
    request = order.request(settings, experiment, selection, waited_for=True)
    infos = Fetcher(db, store, settings.zone).listing(request)
    with db.read() as connection:
        choices = choose(connection, request, infos)
    accounting = Accounting()
    for choice in choices:
        accounting.add(choice.state, choice.reason)
    queued = [choice for choice in choices if choice.state == State.QUEUED]
    readable = [each for each in queued if (each.info.size_bytes or 0) <= settings.max_trace_mb * 1e6]
    count = min(SAMPLED, len(readable))
    samples: list[dict[str, Any]] = []
    estimates = []
    for choice in (readable[index * len(readable) // count] for index in range(count)):  # spread over the day
        trace_id = choice.info.id
        try:
            turn = reader.read(store.trace(trace_id))
        except MlflowRefused as refusal:
            turn = NoTurn("unreadable", str(refusal))
        if isinstance(turn, NoTurn):
            samples.append({"trace_id": trace_id, "skipped": masker.text(turn.detail)})
            continue
        words = {"question": masker.text(turn.question), "answer": masker.text(turn.answer)}
        samples.append({"trace_id": trace_id, **words, "tools": [use.call.name for use in turn.tool_uses]})
        owed = verdicts.owed(selection.versions(trace_id), choice.stamps, request.redo, run_id="new")
        estimates.append(estimate(turn, selection, owed, masker, judge))
    scale = len(queued) / count if count else 0
    costs = [each.cost_usd for each in estimates if each.calls]
    return {
        "experiment": experiment.name,
        "date": order.day,
        "run_id": None,
        "dry_run": True,
        **accounting.as_json(),
        "would_score": len(queued),
        "sampled": count,
        "sampled_with_answer": len(estimates),
        "turns": sorted(samples, key=lambda sample: "skipped" in sample)[:SHOWN],
        "judge": settings.judge_model
        and {
            "model": settings.judge_model,
            "calls": round(scale * sum(each.calls for each in estimates)),
            "prompt_tokens": round(scale * sum(each.prompt_tokens for each in estimates)),
            "cost_usd": None if None in costs else scale * sum(filter(None, costs)),
        },
    }


def show_dry_run(preview: dict[str, Any]) -> None:
    lines = [accounting_line(Accounting.from_json(preview))]
    lines.append(
        f"Would score {preview['would_score']}. Of {preview['sampled']} read as a sample, "
        f"{preview['sampled_with_answer']} have a question and an answer."
    )
    for turn in preview["turns"]:
        lines.append(f"\n{turn['trace_id']}")
        if "skipped" in turn:
            lines.append(f"  skipped:  {plain(turn['skipped'], 400)}")
        else:
            lines += [f"  {name + ':':9} {plain(turn[name], 160)}" for name in ("question", "answer")]
            lines.append(f"  tools:    {plain(', '.join(turn['tools']), 160) or 'none'}")
    if judge := preview["judge"]:
        cost = (
            "unknown (the model has no listed price)"
            if judge["cost_usd"] is None
            else dollars(judge["cost_usd"])
        )
        lines.append(f"\nJudge: about {judge['calls']:,} calls and {judge['prompt_tokens']:,} prompt tokens.")
        lines.append(f"Estimated cost: {cost}")
    else:
        lines.append(f"\n{NO_JUDGE}")
    out = console()
    out.print(plain(f"{preview['experiment']}, {preview['date']}: dry run, nothing written"), style="bold")
    out.print("\n".join(lines), soft_wrap=True)
