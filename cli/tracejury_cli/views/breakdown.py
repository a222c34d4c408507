"""The figures for each value of a tag, for a terminal."""

from tracejury_cli.output import plain, say, show_table, table
from tracejury_reporter.tags.breakdown import Breakdown
from tracejury_reporter.tags.wording import Cell, Worded

_ABREAST = 4  # values in one table


def show_breakdown(breakdown: Breakdown, language: str) -> None:
    days = " – ".join(map(str, sorted({breakdown.first, breakdown.last})))
    say(f"{plain(breakdown.tag, 200)}: {days}", "bold")
    worded = Worded(breakdown, language)
    for finding in worded.findings:
        say(finding)
    headings = [
        f"{plain(name, 60)}\n({part.traces:,})"
        for name, part in zip(worded.names, breakdown.parts, strict=True)
    ]
    for start in range(0, len(headings), _ABREAST):
        shown = slice(start, start + _ABREAST)
        made = table("", *headings[shown])
        for row in worded.rows:
            made.add_row(plain(row.title, 40), *map(_cell, row.cells[shown]))
        show_table(made)
    say()
    for note in worded.notes:
        say(note, "yellow")
    say(worded.method, "dim")


def _cell(cell: Cell) -> str:
    reading = f"{cell.said.upper()} " if cell.reading and cell.reading != "within chance" else ""
    return (
        f"{reading}{cell.figure}{cell.interval and f' [{cell.interval}]'}\n{' · '.join(cell.details)}".strip()
    )
