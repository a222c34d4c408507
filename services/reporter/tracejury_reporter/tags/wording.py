"""A breakdown as a table and as sentences, for the terminal and the page alike."""

from collections.abc import Callable
from typing import NamedTuple

from tracejury.catalog import Catalog
from tracejury.tally import Tally
from tracejury_reporter.tags.answers import NOT_RECORDED, OTHER, RESERVED
from tracejury_reporter.tags.breakdown import Breakdown
from tracejury_reporter.tags.figures import Figure, Part, Reading
from tracejury_reporter.web.trends.formats import UNKNOWN, of_measurement, percent

_LEFT_OUT = ("not_applicable", "not_assessable", "errored", "absent")


class Cell(NamedTuple):
    figure: str
    interval: str
    details: list[str]
    reading: Reading | None
    said: str  # the reading, in words


class Row(NamedTuple):
    title: str
    cells: list[Cell]  # one for each part


class Worded:
    def __init__(self, breakdown: Breakdown, language: str = "en") -> None:
        self._say = say = Catalog(__file__, language)
        self._breakdown, parts = breakdown, breakdown.parts
        self.names = [
            say(f"group_{RESERVED.index(each.value)}") if each.value in RESERVED else each.value
            for each in parts
        ]
        self.rows: list[Row] = []
        self._findings: list[list[str]] = [[] for _ in parts]
        if not parts:
            return
        for name in parts[0].rates:
            others = [self._other_statuses(each.tallies[name]) for each in parts]
            self._add(name, [each.rates[name] for each in parts], percent, others)
        self._add(say("crash_rate"), [each.crashes for each in parts], percent)
        if any(each.likes.count for each in parts):
            self._add(say("like_ratio"), [each.likes for each in parts], percent)
        for name in parts[0].measurements:
            self._add(
                say("mean", name=name), [each.measurements[name] for each in parts], of_measurement(name)
            )
        for key in parts[0].labels:
            self._add(": ".join(key), [each.labels[key] for each in parts], percent)

    @property
    def findings(self) -> list[str]:
        """A sentence for each value that differs. Of two values, the rarer speaks for both."""
        say, compared = self._say, self._compared
        if len(compared) < 2:
            return [say("nothing_to_compare" if compared else "no_traces")]
        return [
            say("differs", name=self.names[number], figures="; ".join(self._findings[number]))
            for number in (compared[1:] if len(compared) == 2 else compared)
            if self._findings[number]
        ] or [say("no_difference")]

    @property
    def notes(self) -> list[str]:
        say, parts, notes = self._say, self._breakdown.parts, []
        if apart := [self.names[number] for number in self._compared if not parts[number].side_by_side]:
            notes.append(say("other_times", names=", ".join(apart)))
        if any(cell.reading == Reading.SCORER_CHANGED for row in self.rows for cell in row.cells):
            notes.append(say("changed"))
        for part in parts:
            if part.value == OTHER:
                notes.append(say("folded", count=self._breakdown.folded))
            elif part.value == NOT_RECORDED and part.traces:
                notes.append(say("not_recorded", count=part.traces))
        return notes

    @property
    def method(self) -> str:
        return self._say("method")

    @property
    def _compared(self) -> list[int]:
        parts: list[Part] = self._breakdown.parts
        return [number for number, each in enumerate(parts) if each.value != NOT_RECORDED]

    def _other_statuses(self, tally: Tally) -> list[str]:
        counts = ((name, getattr(tally, name)) for name in _LEFT_OUT)
        return [self._say(f"status_{name}", count=count) for name, count in counts if count]

    def _add(
        self,
        title: str,
        figures: list[Figure],
        show: Callable[[float | None], str],
        others: list[list[str]] | None = None,
    ) -> None:
        say, cells = self._say, []
        for number, each in enumerate(figures):
            said = say(f"reading_{each.reading.name.lower()}") if each.reading else ""
            details = [f"{name} {show(value)}" for name, value in each.percentiles.items()]
            if each.count and not details:
                details = [say("of", part=int(each.total), whole=each.count)]
            interval = " – ".join(map(show, each.interval or ()))
            figure = show(each.mean) if each.count else UNKNOWN
            cells.append(
                Cell(figure, interval, details + (others[number] if others else []), each.reading, said)
            )
            if each.reading and each.reading.differs:
                key = "finding_by_rank" if each.mean_disagrees else "finding"
                self._findings[number].append(
                    say(key, title=title, reading=said, own=figure, rest=show(each.rest))
                )
        self.rows.append(Row(title, cells))
