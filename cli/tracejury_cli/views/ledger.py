"""What `ledger` prints."""

from collections.abc import Sequence
from datetime import datetime, tzinfo
from typing import Any

from tracejury_cli.output import plain, say
from tracejury_cli.views.figures import show_change, show_decision, show_doubts, show_figures, signed
from tracejury_reporter.experiments.ledger import Entry


def entry_json(entry: Entry, zone: tzinfo) -> dict[str, Any]:
    own = {name: value for name, value in vars(entry).items() if name != "comparison"}
    when = datetime.fromtimestamp(entry.created_at, zone).isoformat(timespec="seconds")
    return {**own, "created_at": when, **entry.comparison}


def show_ledger(entries: Sequence[Entry], zone: tzinfo) -> None:
    if not entries:
        say("The ledger is empty: `tracejury compare A B` adds to it.")
    for entry in entries:
        made = entry.comparison
        aim = made["figures"][made["target"].partition(":")[0]]
        say(_heading(entry, zone), "dim" if entry.superseded_by else "bold")
        lines = [
            entry.hypothesis,
            made["change"] and f"changed: {', '.join(each['setting'] for each in made['change'])}",
            f"{made['target']} {signed(aim['delta'], aim)}, p = {aim['p_value']:.2g}, {aim['cases']} cases",
        ]
        for line in filter(None, lines):
            say(f"   {plain(line, 200)}")


def show_entry(entry: Entry, zone: tzinfo) -> None:
    made = entry.comparison
    say(_heading(entry, zone), "bold")
    show_doubts(made)
    say(f"Hypothesis: {plain(entry.hypothesis or 'none was given')}")
    say(f"Runs: A {entry.run_a}, B {entry.run_b}")
    show_change(made)
    show_figures(made)
    show_decision(made)


def _heading(entry: Entry, zone: tzinfo) -> str:
    made, when = entry.comparison, datetime.fromtimestamp(entry.created_at, zone)
    facts = [
        f"{made['a']['variant']} -> {made['b']['variant']}: {entry.decision}",
        "in doubt" if made["doubts"] else None,
        f"supersedes {entry.supersedes}" if entry.supersedes else None,
        f"superseded by {entry.superseded_by}" if entry.superseded_by else None,
    ]
    return plain(f"{entry.id}. {', '.join(filter(None, facts))} ({entry.author}, {when:%Y-%m-%d %H:%M})", 700)
