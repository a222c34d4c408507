"""Scoring a file of transcripts and printing the verdicts. Nothing is stored."""

import asyncio
import secrets
from collections import Counter, defaultdict, deque
from collections.abc import AsyncIterator, Callable, Coroutine
from dataclasses import dataclass, field
from pathlib import Path

from rich.table import Table

from tracejury import numerals
from tracejury.db.queries import accounting
from tracejury.errors import BadInput
from tracejury.formats.transcripts import read_transcripts
from tracejury.judge import Judge
from tracejury.masking import Masker
from tracejury.scorers.catalog import optional_scorers
from tracejury.scorers.metrics.meter import Meter
from tracejury.scorers.prices import read_prices
from tracejury.scorers.running import NO_JUDGE, TurnScores, score_turn
from tracejury.scorers.selection import names_of, require_known, select_scorers
from tracejury.settings import Settings
from tracejury.turn import Turn
from tracejury.verdict import Kind, Score, Status
from tracejury_cli.output import console, note, plain, print_json

_LISTED = 50


@dataclass
class Tally:
    turns: int = 0
    unanswered: int = 0  # conversations without a turn
    statuses: dict[str, Counter[Status | None]] = field(default_factory=lambda: defaultdict(Counter))
    values: dict[str, list[float]] = field(default_factory=lambda: defaultdict(list))
    problems: list[tuple[str, int, Score]] = field(default_factory=list)
    unjudged: set[str] = field(default_factory=set)  # scorers that lacked a judge
    outage: str | None = None

    def add(self, name: str, number: int, turn_scores: TurnScores) -> None:
        self.turns += 1
        if turn_scores.outage:
            self.outage = str(turn_scores.outage)
        for score in turn_scores.scores:
            verdict = score.verdict
            self.statuses[score.scorer][verdict.status] += 1
            if verdict.value is not None:
                self.values[score.scorer].append(verdict.value)
            if verdict.status in (Status.FAILED, Status.ERRORED) and len(self.problems) < _LISTED:
                self.problems.append((name, number, score))
            if score.kind == Kind.JUDGE and verdict.reason == NO_JUDGE:
                self.unjudged.add(score.scorer)

    def count(self, status: Status) -> int:
        return sum(counts[status] for counts in self.statuses.values())


async def check_file(
    path: Path, settings: Settings, rules: list[str] | None, only: list[str], as_json: bool
) -> bool:
    """Whether no scorer errored. Sampling does not apply: every turn is checked."""
    masker = Masker(settings.mask_key.get_secret_value() if settings.mask_key else secrets.token_hex())
    meter, prices = Meter(settings, masker), read_prices(settings.prices_file)
    judge = Judge.open(settings)
    only = [name.strip() for names in only for name in names.split(",")]
    # A scorer that is asked for by name runs even if it is switched off.
    spare = dict.fromkeys(names_of(optional_scorers(settings)))
    wanted = {
        "scorers_off": [
            name for name in settings.scorers_off if name not in only and not (only and name in spare)
        ],
        "scorers_on": [*settings.scorers_on, *(name for name in only if name in spare)],
    }
    tally = Tally()
    try:
        selection = select_scorers(settings.model_copy(update=wanted), rules)
        require_known(only, dict.fromkeys(selection.names) | spare, "--scorer")
        names = [name for name in selection.names if not only or selection.scorers[name].is_among(only)]
        async for name, number, turn, turn_scores in _scored_turns(
            path,
            lambda turn: score_turn(turn, selection, names, masker, judge),
            settings.judge_parallel,
            tally,
        ):
            tally.add(name, number, turn_scores)
            if as_json:
                said = {
                    each.scorer: vars(each.verdict) for each in turn_scores.scores if not each.verdict.absent
                }
                failed = [each for each in said if said[each]["status"] == Status.FAILED]
                metrics = meter.measure(turn, prices, failed).as_json()
                print_json({"id": name, "turn": number, "verdicts": said, "metrics": metrics})
    finally:
        if judge:
            await judge.close()
    if not as_json:
        _show(tally)
    if tally.unanswered:
        note(f"Left out, because no question in them has an answer: {tally.unanswered} of the conversations.")
    if tally.unjudged:
        note(accounting.NO_JUDGE)
    if tally.outage:
        note(tally.outage)
    return not tally.count(Status.ERRORED)


async def _scored_turns(
    path: Path, score: Callable[[Turn], Coroutine[None, None, TurnScores]], at_once: int, tally: Tally
) -> AsyncIterator[tuple[str, int, Turn, TurnScores]]:
    """In the file's order. The turns above a broken line are still given."""
    begun: deque[tuple[str, int, Turn, asyncio.Task[TurnScores]]] = deque()
    broken = None
    try:
        for transcript in read_transcripts(path):
            tally.unanswered += not transcript.turns
            for position, turn in enumerate(transcript.turns, 1):
                begun.append(
                    (
                        transcript.id,
                        turn.number or position,
                        turn,
                        asyncio.create_task(score(turn)),
                    )
                )
                if len(begun) >= at_once:
                    name, number, earliest, task = begun.popleft()
                    yield name, number, earliest, await task
    except BadInput as fault:
        broken = fault
    for name, number, turn, task in begun:
        yield name, number, turn, await task
    if broken:
        raise broken


def _show(tally: Tally) -> None:
    out = console()
    if tally.problems:
        problems = Table("Conversation", "Turn", "Scorer", "Status", "Reason", box=None, pad_edge=False)
        problems.columns[2].no_wrap = True
        for name, number, score in tally.problems:
            verdict = score.verdict
            problems.add_row(
                plain(name, 30), str(number), score.scorer, verdict.status, plain(verdict.reason, 300)
            )
        out.print(problems)
        if more := tally.count(Status.FAILED) + tally.count(Status.ERRORED) - len(tally.problems):
            out.print(f"... and {more} more; --json gives every verdict.")
        out.print()
    summary = Table(box=None, pad_edge=False)
    summary.add_column("Scorer", no_wrap=True)
    for heading in ("Pass rate", *(status.replace("_", " ").capitalize() for status in Status), "Mean"):
        summary.add_column(heading, justify="right")
    for name, counts in tally.statuses.items():
        if set(counts) == {None} and not tally.values[name]:
            continue
        decided, values = counts[Status.PASSED] + counts[Status.FAILED], tally.values[name]
        # With no judge, code finds only a judge scorer's failures, and they make no rate.
        has_rate = decided and name not in tally.unjudged
        summary.add_row(
            name,
            f"{counts[Status.PASSED] / decided:.1%}" if has_rate else "-",
            *(str(counts[status] or "-") for status in Status),
            numerals.number(sum(values) / len(values), 6) if values else "-",
        )
    if tally.turns:
        out.print(summary)
    out.print(f"Turns checked: {tally.turns:,}")
