"""A chart's geometry. The plot is a unit wide for each column and 100 high; the browser stretches it."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import groupby
from math import floor, log10
from typing import Literal, NamedTuple

from tracejury_reporter.web.trends.formats import Format

_AXIS_CHARACTERS = 24
_LABEL_WIDTH = 46  # percent of the plot


class Flag(NamedTuple):
    """`x` and `y` are percentages of the plot."""

    place: int
    x: float
    y: float
    label: str


@dataclass(frozen=True)
class Series:
    name: str
    shape: Literal["bars", "dots", "line"]
    tone: str  # a class in trends.css
    values: Sequence[float | None]  # None leaves a gap


@dataclass(frozen=True)
class Chart:
    title: str
    heading: str  # of the labels, in the table
    labels: Sequence[str]
    series: Sequence[Series]
    show: Format
    tick: Format | None = None  # where the axis needs shorter text; None for rates
    counts: dict[str, Sequence[str]] = field(default_factory=dict)  # further columns of the table
    links: Sequence[str | None] = ()
    marks: Sequence[bool] = ()
    axis: Sequence[str] = ()  # shorter labels; without them the labels are dates, shown without the year
    dropped: Sequence[int] = ()  # the places at which the first series is worse beyond chance
    floor: float = 1  # a rate's axis reaches at least this low, so that charts can share a scale

    @cached_property
    def scale(self) -> tuple[float, float]:
        known = [value for each in self.series for value in each.values if value is not None]
        if self.tick is None:
            return max(low for low in (0, 0.5, 0.8, 0.9) if low <= min(self.floor, min(known, default=0))), 1
        most = max(known, default=0) or 1
        size = 10.0 ** floor(log10(most))
        return 0, next(
            step * size for step in (2, 3, 4, 6, 8, 10) if step * size >= most and step * size != 3
        )

    @property
    def ticks(self) -> list[str]:
        low, high = self.scale
        return [self.tick(at) if self.tick else f"{at:.0%}" for at in (high, (low + high) / 2, low)]

    @property
    def ends(self) -> list[str]:
        """Every label where they fit, else the first, the middle and the last."""
        labels = self.axis or [label[5:] for label in self.labels]
        if len(labels) <= 8 and sum(map(len, labels)) <= _AXIS_CHARACTERS:
            return list(labels)
        return [labels[0], labels[len(labels) // 2], labels[-1]]

    @cached_property
    def columns(self) -> list[str]:
        return [*(each.name for each in self.series), *self.counts]

    @cached_property
    def rows(self) -> list[tuple[int, list[str], str]]:
        """Place, cells and tooltip of each label that has anything to say."""
        shown = [[self.show(value) for value in each.values] for each in self.series]
        unknown, rows = self.show(None), []
        for place, cells in enumerate(zip(*shown, *self.counts.values(), strict=True)):
            said = [
                f"{name}: {cell}" for name, cell in zip(self.columns, cells, strict=True) if cell != unknown
            ]
            if said:
                rows.append((place, list(cells), "\n".join([self.labels[place], *said])))
        return rows

    def path(self, series: Series) -> str:
        low, high = self.scale
        tops = [None if each is None else 100 * (high - each) / (high - low) for each in series.values]
        if series.shape == "bars":
            # The least bar is still seen, so that one error among thousands of traces is not lost.
            bars = ((n, min(top, 98.5)) for n, top in enumerate(tops) if top is not None and top < 100)
            return "".join(f"M{n}.14 100V{top:.1f}h.72V100z" for n, top in bars)
        points = [None if top is None else f"{n}.5 {top:.1f}" for n, top in enumerate(tops)]
        if series.shape == "dots":
            return "".join(f"M{point}h0" for point in points if point)
        stretches = (list(filter(None, each)) for _, each in groupby(points, bool))
        return "".join(f"M{'L'.join(each)}h0" for each in stretches if each)

    def flags(self) -> list[Flag]:
        """One for each dropped place. The worst are labelled, as long as the labels do not touch."""
        low, high = self.scale
        values, found = self.series[0].values, list[Flag]()
        for place in sorted(self.dropped, key=lambda each: (values[each] or 0) * (-1 if self.tick else 1)):
            x, value = 100 * (place + 0.5) / len(self.labels), values[place] or 0
            is_clear = all(abs(x - other.x) > _LABEL_WIDTH for other in found if other.label)
            label = f"{self.labels[place][5:]} · {self.show(value)}" if is_clear else ""
            found.append(Flag(place, round(x, 1), round(100 * (high - value) / (high - low), 1), label))
        return found

    def lone_points(self, series: Series) -> str:
        """A line needs two neighbours. A day that stands alone is drawn as a dot."""
        padded = [None, *series.values, None]
        alone = [
            value if padded[n] is None and padded[n + 2] is None else None
            for n, value in enumerate(series.values)
        ]
        return self.path(Series(series.name, "dots", series.tone, alone))
