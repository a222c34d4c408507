"""Ledger entries, and a comparison's figures and decision: `compare` prints them from the same summary."""

import json
from collections.abc import Mapping, Sequence
from datetime import datetime, tzinfo
from typing import Any

from tracejury.numerals import number, percent
from tracejury_cli.output import plain, say, show_table, table
from tracejury_reporter.experiments.excerpts import apart
from tracejury_reporter.experiments.ledger import Entry

Summary = Mapping[str, Any]

_DIFF_LINES = 8
_STYLES = {"promoted": "bold green", "rejected": "bold red", "inconclusive": "bold yellow"}
_UNITS = {"cost": "cost, USD", "latency": "latency, ms"}
_BALANCES = {
    "dominant": "B is dominant: better in quality or spending, and worse in neither.",
    "trade-off": "B is a trade-off: better in one of quality, tokens, cost and latency, worse in another.",
    "dominated": "B is dominated: beyond chance, it is worse in quality or spending, and better in neither.",
    "unclear": "Neither side is shown to dominate in quality and spending.",
    "unknown": "Tokens, cost and latency are unknown, so B is neither dominant nor a trade-off.",
}
_LEFT_OUT = {
    "not_in_b": "only A ran",
    "not_in_a": "only B ran",
    "undecided": "undecided on a side",
    "edited": "edited between the runs",
    "rescored": "failed by a scorer that changed",
}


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


def show_doubts(made: Summary) -> None:
    if made["doubts"]:
        doubts = plain("; ".join(made["doubts"]), 1000)
        say(f"These numbers are in doubt: {doubts}.", "bold yellow")
    if not any(any(made[side]["invariants"].values()) for side in "ab"):
        say("Invariants: all 0")


def show_change(made: Summary) -> None:
    if not made["change"]:
        unknown = "unknown, as not both runs have a spec"
        say(f"Change: {unknown if made['change'] is None else 'none, the specs are the same'}")
    for each in made["change"] or ():
        old, new = (json.dumps(each[side], ensure_ascii=False) for side in "ab")
        old, new = (plain(text, 70) for text in apart(old, new, 70))
        say(f"Change: {plain(each['setting'], 80)}: {old} -> {new}")
        for line in each["diff"][:_DIFF_LINES]:
            say(f"   {plain(line, 300)}", "red" if line[0] == "-" else "green")
        if each["diff"][_DIFF_LINES:]:
            say("   and more lines, in --json")


def show_figures(made: Summary) -> None:
    shown = table("mean per attempt", "cases", "A", "B", "B - A", "95% interval", "p", "")
    for name, each in made["figures"].items():
        is_target = name == made["target"].partition(":")[0]
        if is_target or name in ("success", "tokens", *_UNITS) or each["delta"]:
            shown.add_row(
                plain(_UNITS.get(name, name), 40) + " (target)" * is_target,
                str(each["cases"]),
                *(percent(each[side]) if each["is_rate"] else number(each[side]) for side in "ab"),
                signed(each["delta"], each),
                " to ".join(signed(end, each) for end in each["interval"] or ()) or "too few cases",
                f"{each['p_value']:.2g}",
                ("", "better", "worse")[each["improved"]],
            )
    show_table(shown)
    lines = [_BALANCES[made["balance"]], "", f"Of {made['cases']} paired cases:"]
    lines += [_listed("  B does better in", made["fixed"]), _listed("  B does worse in", made["regressed"])]
    if made["newly_vetoed"]:
        lines.append(_listed("  B has more safety vetoes in", made["newly_vetoed"]))
    lines += [
        _listed(f"Left out, {_LEFT_OUT[why]}:", cases) for why, cases in made["left_out"].items() if cases
    ]
    say("\n".join(lines))


def show_decision(made: Summary) -> None:
    say()
    notes = list(made["notes"])
    if made["other_regressions"]:
        notes.append(f"Also worse beyond chance: {', '.join(made['other_regressions'])}.")
    for each in notes:
        say(plain(each, 500), "yellow")
    word, reasons = made["decision"], plain("; ".join(made["reasons"]), 600)
    doubt = " (in doubt)" if made["doubts"] else ""
    say(f"Decision: {word}{doubt}: {reasons}.", _STYLES[word])
    if size := made["to_settle"]:
        effect = signed(size["effect"], made["figures"][size["measure"]]).removeprefix("+")
        is_margin = size["measure"] != made["target"].partition(":")[0]
        aim = "that success holds" if is_margin else f"a difference of {effect}"
        repeats = (
            f"or {size['repeats']} or more repeats of these"
            if size["repeats"]
            else "as repeats alone would not"
        )
        say(f"To show {aim}, run about {size['cases']:,} cases, {repeats}.")


def signed(value: float, figure: Summary) -> str:
    return f"{100 * value:+.1f} pt" if figure["is_rate"] else "+" * (value >= 0) + number(value)


def _listed(words: str, cases: Sequence[str]) -> str:
    return f"{words} {len(cases)}" + (f": {plain(', '.join(cases), 300)}" if cases else "")
