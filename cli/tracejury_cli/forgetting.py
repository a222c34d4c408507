"""`forget`: the database first, then the NATS stream. And what the command says of it."""

import asyncio

from tracejury.erasure.forget import Forgotten, What, forget
from tracejury.erasure.stream import remove_digests
from tracejury.errors import TracejuryError
from tracejury.messaging.bus import Bus
from tracejury.settings import Settings
from tracejury_cli.local.private_nats import nats_url
from tracejury_cli.output import say
from tracejury_cli.wiring import open_database, open_masker

_ERASED = {
    "turns": "questions with their answers and steps",
    "tags": "tags of traces",
    "histories": "histories of later turns",
    "reasons": "reasons of verdicts",
    "errors": "error messages and sources",
    "judge_replies": "remembered replies of the judge",
    "thumb_reasons": "reasons of thumbs",
    "user_ids": "user ids of thumbs",
    "notes": "reviewers' notes and unsaved forms",
    "examples": "judge's examples (an adopted one is withdrawn, which changes its scorer's version)",
    "golden_answers": "answers in golden runs",
    "digests": "stored digests with quotes",
    "published_digests": "digests on the NATS stream",
}
_LEFT = {
    "mlflow_traces": "Traces in MLflow, with the rationales and thumbs on them",
    "golden_cases": "Golden cases made from them",
    "golden_runs": "Golden runs that asked those cases",
    "slack_digests": "Digests posted to Slack",
    "backups": "Backups (after a restore, run this again)",
}


def forget_everywhere(
    settings: Settings, what: What, value: str, experiment: str | None, dry_run: bool
) -> Forgotten:
    masker = open_masker(settings)
    done = forget(open_database(settings), settings, masker, what, value, experiment, dry_run)

    async def from_the_stream(url: str) -> int:
        bus = Bus(url, settings)
        try:
            await bus.connect()
            return await remove_digests(bus, done.clearing, dry_run)
        finally:
            await bus.close()

    if done.published:
        try:
            with nats_url(settings) as url:
                done.erased["published_digests"] = asyncio.run(from_the_stream(url))
        except TracejuryError as problem:
            done.unfinished.append(f"Digests on the NATS stream may still quote it. {problem}")
    return done


def show_forgotten(done: Forgotten) -> None:
    found = ", ".join(f"{count:,} in {name or 'no experiment'}" for name, count in done.experiments.items())
    say(f"Traces: {found or 'none found'}", "bold")
    counts = {_ERASED[name]: count for name, count in done.erased.items() if count}
    heading = "Would be erased:" if done.dry_run else "Erased:"
    say(f"\n{heading}" if counts else "\nNo text of it was found.", "bold")
    for name, count in counts.items():
        say(f"{count:>7,}  {name}")
    say("\nNot reached:", "bold")
    for name, items in done.not_reached.items():
        if items:
            say(f"  {_LEFT[name]}:")
        for each in items:
            say(f"    {_case(**each) if name == 'golden_cases' else each}")
    say("  Other backups, exported files, logs, and what the judge's provider or a NATS consumer kept.")
    for sentence in done.unfinished:
        say(f"\nNot finished: {sentence} Run this again once that is mended.")


def _case(**case: object) -> str:
    return f"{case['id']} in {case['set']}, " + (f"version {case['version']}" if case["version"] else "draft")
