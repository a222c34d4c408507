"""What `compare` prints."""

from itertools import zip_longest

from rich import box
from rich.table import Table

from tracejury.db.queries.turns import MAX_TEXT
from tracejury_cli.output import console, plain, say
from tracejury_cli.views.ledger import show_change, show_decision, show_doubts, show_figures
from tracejury_cli.views.results import show_behaviour, title
from tracejury_reporter.experiments.comparison import CaseChange, Comparison
from tracejury_reporter.experiments.excerpts import apart
from tracejury_reporter.experiments.ledger import Appended
from tracejury_reporter.experiments.trajectories import Move, Parting

_STEPS_SHOWN, _STEP_WIDTH = 6, 100


def show_comparison(
    made: Comparison, cases: list[tuple[CaseChange, Parting]], in_full: bool, kept: Appended | None
) -> None:
    summary = made.summary()
    show_doubts(summary)
    say(f"A  {title(made.a)}\nB  {title(made.b)}", "bold")
    show_change(summary)
    show_figures(summary)
    show_behaviour({"A": made.a, "B": made.b})
    for case, both in cases:
        _show_case(case, both, in_full)
    if cases and not in_full:
        say("`--case ID` shows any fixed or regressed case in full.")
    show_decision(summary)
    if kept:
        say(f"{'Added to' if kept.is_new else 'Already in'} the ledger as entry {kept.entry.id}.")


def _show_case(case: CaseChange, both: Parting, in_full: bool) -> None:
    word = "fixed" if case.is_fixed else "regressed"
    counts = f"{case.a[0]} of {case.a[1]} -> {case.b[0]} of {case.b[1]}"
    if both.a.steps is None or both.b.steps is None:
        where = "its steps are not stored for both"
    else:
        where = f"they part at step {both.parts_at}" if both.parts_at else "the stored steps are the same"
    say(f"\n{plain(case.case_id, 200)}: {word}, {counts}; {where}", "bold")
    shown = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, expand=True)
    shown.add_column("step", justify="right")
    for name, side in (("A", both.a), ("B", both.b)):
        shown.add_column(f"{name}, trial {side.trial}", ratio=1, overflow="fold")
    rows = list(enumerate(zip_longest(both.a.steps or (), both.b.steps or ()), 1))
    start = 0 if in_full else max(0, (both.parts_at or 0) - 3)
    for number, moves in rows if in_full else rows[start : start + _STEPS_SHOWN]:
        parts = number == both.parts_at
        cells = _cells(*moves, MAX_TEXT if in_full else _STEP_WIDTH)
        shown.add_row(f"{'> ' * parts}{number}", *cells, style="yellow" if parts else None)
    ends = ("succeeded" if side.success else plain(f"failed: {side.why}", 300) for side in (both.a, both.b))
    shown.add_row("", *(end.removesuffix(":") for end in ends), style="bold")
    console().print(shown)


def _cells(one: Move | None, other: Move | None, limit: int) -> list[str]:
    texts = apart(_text(one), _text(other), limit)
    return [
        f"{plain(move.kind.removeprefix('tool_') + ' ' + move.name, 80)} {plain(text, limit)}" if move else ""
        for move, text in zip((one, other), texts, strict=True)
    ]


def _text(move: Move | None) -> str:
    if move is None:
        return ""
    return f"error: {move.error} {move.content}" if move.error else move.content
