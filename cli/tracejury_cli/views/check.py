"""The results of `check`, as tables or as JSON lines."""

from collections.abc import Iterable
from dataclasses import asdict
from typing import Any

from rich.table import Table

from tracejury.checking import TurnResult
from tracejury.db.queries import accounting
from tracejury.golden.gate import status_of_turn
from tracejury.golden.targets import SUCCESS
from tracejury.scorers.running import NO_JUDGE
from tracejury.tally import Tally
from tracejury.verdict import Kind, Status, Verdict
from tracejury_cli.output import console, note, plain, print_json, say
from tracejury_cli.views.summary import show_tallies

_LISTED = 50


def show_check(results: Iterable[TurnResult], as_json: bool) -> tuple[Tally, list[Tally]]:
    """Returns the counts of turns, and of each scorer. JSON lines are printed as the results come."""
    problems = Table("Conversation", "Turn", "Scorer", "Status", "Reason", box=None, pad_edge=False)
    problems.columns[2].no_wrap = True
    tallies: dict[str, Tally] = {}
    turns, outcomes, judge_note = 0, Tally(SUCCESS, Kind.CODE), None
    for result in results:
        turns += 1
        outcomes.add(status_of_turn(result.verdicts.values()), 1, 0, 0, None)
        for score in result.scores:
            name, verdict = score.scorer, score.verdict
            tallies.setdefault(name, Tally(name, score.kind)).add_score(score)
            if verdict.status in (Status.FAILED, Status.ERRORED) and problems.row_count < _LISTED:
                reason = plain(verdict.reason, 300)
                problems.add_row(plain(result.id, 30), str(result.turn), name, verdict.status, reason)
            judge_note = accounting.NO_JUDGE if verdict.reason == NO_JUDGE else result.outage or judge_note
        if as_json:
            said = {name: _as_json(each) for name, each in result.verdicts.items() if not each.absent}
            metrics = asdict(result.metrics)
            print_json({"id": result.id, "turn": result.turn, "verdicts": said, "metrics": metrics})
    if not as_json:
        if problems.row_count:
            console().print(problems)
        if more := sum(each.failed + each.errored for each in tallies.values()) - problems.row_count:
            say(f"... and {more} more; --json gives every verdict.")
        show_tallies(list(tallies.values()))
        say(f"\nTurns checked: {turns:,}")
    if judge_note:
        note(judge_note)
    return outcomes, list(tallies.values())


def _as_json(verdict: Verdict) -> dict[str, Any]:
    return {name: value for name, value in vars(verdict).items() if name != "label" or value}
