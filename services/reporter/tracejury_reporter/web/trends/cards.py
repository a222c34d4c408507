"""A period as cards, each with a figure and a chart, in the reader's language."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from tracejury.spend import Spend
from tracejury.tally import Tally
from tracejury.verdict import Kind
from tracejury_reporter.review.audit.results import Audit
from tracejury_reporter.review.audit.wording import AuditWording
from tracejury_reporter.trends.drops import Of, Subject
from tracejury_reporter.trends.figures import EDGES, crashes_over, tools_over
from tracejury_reporter.trends.period import WINDOW, Period, RateTrend, Thumbs
from tracejury_reporter.web.trends.charts import Chart, Series
from tracejury_reporter.web.trends.formats import (
    UNKNOWN,
    Format,
    compact,
    dollars,
    duration,
    number,
    of_measurement,
    percent,
)
from tracejury_reporter.web.trends.window import Window

_UNDECIDED = ("not_applicable", "not_assessable", "errored", "absent")
_LABELS = 20  # of one scorer


class Card(NamedTuple):
    chart: Chart
    figure: str
    note: str
    link: tuple[str, str] | None = None  # label and address
    about: str = ""  # what its scorer asks


class Cards:
    def __init__(self, window: Window, period: Period, audits: Sequence[Audit]) -> None:
        self._window, self._period, self._audits = window, period, audits
        self._labels = [day.isoformat() for day in period.days]
        self._verdicts = [each for each in period.scorers.values() if each.total.kind != Kind.MEASUREMENT]
        self._measured = {name: each for name, each in period.scorers.items() if each.total.measured}

    def quality(self) -> list[Card]:
        rated = [each for each in self._verdicts if each.total.passed or each.total.failed]
        cards = [*self._likes(), *self._crashes(), *map(self._rate, rated)]
        floor = min((each.chart.scale[0] for each in cards if not each.chart.tick), default=0)
        cards = [each._replace(chart=replace(each.chart, floor=floor)) for each in cards]
        return sorted(cards, key=lambda each: not each.chart.dropped)

    def unrated(self) -> dict[str, str]:
        """Scorers that neither passed nor failed a trace, and what they said instead."""
        silent = [each.total for each in self._verdicts if not (each.total.passed or each.total.failed)]
        silent = [each for each in silent if not each.labels]
        return {each.scorer: " · ".join(said) for each in silent if (said := self._undecided(each))}

    def labels(self) -> dict[str, tuple[list[tuple[str, int]], str]]:
        """By scorer, its commonest labels with their counts, and a note of what else it said."""
        found = {}
        for total in (each.total for each in self._verdicts if each.total.labels):
            rest = sum(count for _, count in total.commonest[_LABELS:])
            notes = [*([self._t("other_labels", count=rest)] if rest else []), *self._undecided(total)]
            found[total.scorer] = total.commonest[:_LABELS], " · ".join(notes)
        return found

    def usage(self) -> list[Card]:
        tokens = self._total("total_tokens", "tokens", number, compact)
        cost = self._total("cost_usd", "cost", dollars, dollars)
        return list(filter(None, [self._traces(), self._latency(), tokens, cost, self._judging()]))

    def distributions(self) -> list[Card]:
        return [self._spread(each.total) for each in self._measured.values()]

    def tool_success(self) -> Card:
        days = [tools_over(each.tools.values()) for each in self._period.figures]
        series = [
            Series(self._t("by_span"), "line", "quiet", [each.span_rate for each in days]),
            Series(self._t("by_content"), "line", "main", [each.content_rate for each in days]),
        ]
        calls = {self._t("calls"): [number(each.calls or None) for each in days]}
        chart, total = self._chart(self._t("tool_success"), series, percent, counts=calls), tools_over(days)
        return Card(chart, percent(total.content_rate), self._t("both_rates", span=percent(total.span_rate)))

    def _rate(self, trend: RateTrend) -> Card:
        total, scorer = trend.total, trend.total.scorer
        counts = {
            self._t(name): [number(getattr(each, name) if each else None) for each in trend.daily]
            for name in ("passed", "failed", *_UNDECIDED)
            if getattr(total, name) or name not in _UNDECIDED
        }
        if any(trend.new_version):
            counts[self._t("new_version")] = ["✓" if each else UNKNOWN for each in trend.new_version]
        chart = self._chart(
            scorer,
            self._with_average("rate", [each.rate if each else None for each in trend.daily], trend.average),
            percent,
            counts=counts,
            links=self._by_day([each.failed if each else 0 for each in trend.daily], scorer=scorer),
            marks=trend.new_version,
            of=Subject(Of.SCORER, scorer),
        )
        notes = [self._t("passed_of", passed=total.passed, count=total.passed + total.failed)]
        if total.rate is None:
            notes = [self._t("no_rate")]
        for audit in self._audits:
            if audit.corrects(self._window.first, self._window.last, total):
                notes.insert(0, AuditWording(audit, self._window.page.language).correction)
        link = self._link("failed_count", total.failed, scorer=scorer)
        return Card(
            chart,
            percent(total.rate),
            " · ".join([*notes, *self._undecided(total)]),
            link,
            self._window.page.about(scorer),
        )

    def _likes(self) -> list[Card]:
        thumbs, page = self._period.thumbs, self._window.page
        if (total := Thumbs.over(thumbs)).ratio is None:
            return []
        chart = self._chart(
            self._t("like_ratio"),
            self._with_average("like_ratio", [each.ratio for each in thumbs], self._period.like_average),
            percent,
            counts={
                self._t(name): [number(getattr(each, name) if sum(each) else None) for each in thumbs]
                for name in Thumbs._fields
            },
            links=[
                page.url("/review", day=day) if each.dislikes else None
                for day, each in zip(self._labels, thumbs, strict=True)
            ],
            of=Subject(Of.LIKES),
        )
        link = (self._t("to_review"), page.url("/review")) if total.dislikes else None
        return [Card(chart, percent(total.ratio), self._t("thumbs", **total._asdict()), link)]

    def _crashes(self) -> list[Card]:
        if not (total := crashes_over(self._period.figures)).crashed:
            return []
        days, title = [crashes_over([each]) for each in self._period.figures], self._t("crash_rate")
        chart = self._chart(
            title,
            [Series(title, "bars", "fault", [each.rate for each in days])],
            percent,
            percent,
            counts={self._t("crashes"): [number(each.crashed if each.total else None) for each in days]},
            links=self._by_day([each.crashed for each in days], crashed="1"),
            of=Subject(Of.CRASHES),
        )
        note = self._t("crashed_of", crashed=total.crashed, total=total.total)
        return [Card(chart, percent(total.rate), note, self._link("crash_count", total.crashed, crashed="1"))]

    def _traces(self) -> Card:
        days, total = self._period.figures, self._period.total
        series = [
            Series(self._t("traces"), "bars", "main", [each.found or None for each in days]),
            Series(
                self._t("errors"), "bars", "fault", [each.errors if each.found else None for each in days]
            ),
        ]
        states = ("scored", "skipped", "failed", "pending")
        counts = {
            self._t(f"state_{name}"): [number(getattr(each, name) if each.found else None) for each in days]
            for name in states
            if total(name)
        }
        note = " · ".join(f"{self._t(f'state_{name}')} {total(name):,}" for name in states if total(name))
        if golden := sum(self._period.golden):
            counts[self._t("golden_traces")] = [number(each or None) for each in self._period.golden]
            note += f" · {self._t('golden_apart', count=golden)}"
        links = self._by_day([each.errors for each in days])
        chart = self._chart(self._t("traces"), series, number, compact, counts=counts, links=links)
        return Card(chart, number(total("found")), note, self._link("error_count", total("errors")))

    def _latency(self) -> Card | None:
        if not (trend := self._measured.get("latency_ms")):
            return None
        spreads = [each.spreads.get("latency_ms") for each in self._period.figures]
        series = [
            Series("p50", "line", "main", [each.p50 if each else None for each in spreads]),
            Series("p95", "line", "quiet", [each.p95 if each else None for each in spreads]),
        ]
        chart = self._chart(self._t("latency"), series, duration, duration)
        return Card(chart, duration(trend.total.mean), self._t("mean_of", count=trend.total.measured))

    def _total(self, scorer: str, key: str, show: Format, tick: Format) -> Card | None:
        if not (trend := self._measured.get(scorer)):
            return None
        sums = [each.total if each and each.measured else None for each in trend.daily]
        known = {self._t("known"): [number(each.measured if each else None) for each in trend.daily]}
        chart = self._chart(
            self._t(key), [Series(self._t(key), "bars", "main", sums)], show, tick, counts=known
        )
        note = self._t("total_of", count=trend.total.measured, mean=show(trend.total.mean))
        return Card(chart, show(trend.total.total), note)

    def _judging(self) -> Card | None:
        days = self._period.spend
        if not (total := sum(filter(None, days), Spend())).calls:
            return None
        note = self._t("judge_calls", count=total.calls, tokens=total.prompt_tokens + total.completion_tokens)
        calls = [each.calls if each else None for each in days]
        costs = [each.cost_usd if each else None for each in days]
        title = self._t("judging")
        if total.cost_usd is None:
            series = [Series(self._t("calls"), "bars", "quiet", calls)]
            chart = self._chart(title, series, number, compact, counts={title: list(map(dollars, costs))})
            return Card(chart, UNKNOWN, f"{note} · {self._t('no_price')}")
        series, counts = [Series(title, "bars", "main", costs)], {self._t("calls"): list(map(number, calls))}
        chart = self._chart(title, series, dollars, dollars, counts=counts)
        return Card(chart, dollars(total.cost_usd), note)

    def _spread(self, total: Tally) -> Card:
        scorer = total.scorer
        daily = (day.spreads[scorer].buckets for day in self._period.figures if scorer in day.spreads)
        buckets, show = sum(map(Counter, daily), Counter[int]()), of_measurement(scorer)
        # The scale is logarithmic, so what lies between nothing and the least value is left out.
        above = [each for each in buckets if each]
        places = [*([0] if 0 in buckets else []), *(range(min(above), max(above) + 1) if above else ())]
        # No whole number lies between 1.5 and 2, so counts would always show a hole there.
        places = [n for n in places if buckets[n] or EDGES[n - 1] != 1.5]
        axis = [show(EDGES[n - 1]) if n else "≤ 0" for n in places]
        labels = [
            self._t("between", low=low, high=show(EDGES[n])) if 0 < n < len(EDGES) else low
            for n, low in zip(places, axis, strict=True)
        ]
        series = [Series(self._t("traces"), "bars", "main", [buckets[n] or None for n in places])]
        chart = Chart(scorer, self._t("value"), labels, series, number, compact, axis=axis)
        note = self._t("mean_of", count=total.measured)
        return Card(chart, show(total.mean), note, about=self._window.page.about(scorer))

    def _with_average(self, key: str, daily: list[float | None], average: list[float | None]) -> list[Series]:
        return [
            Series(self._t(key), "dots", "quiet", daily),
            Series(self._t("average", count=WINDOW), "line", "main", average),
        ]

    def _chart(
        self,
        title: str,
        series: Sequence[Series],
        show: Format,
        tick: Format | None = None,
        of: Subject | None = None,
        **more: Any,
    ) -> Chart:
        if of and (dropped := self._period.drops.get(of)):
            marks = ["✓" if n in dropped else UNKNOWN for n in range(len(self._labels))]
            more |= {"dropped": list(dropped), "counts": {**more["counts"], self._t("beyond_chance"): marks}}
        return Chart(title, self._t("day"), self._labels, series, show, tick, **more)

    def _undecided(self, tally: Tally) -> list[str]:
        return [f"{self._t(name)} {getattr(tally, name):,}" for name in _UNDECIDED if getattr(tally, name)]

    def _link(self, key: str, count: int, **fault: str) -> tuple[str, str] | None:
        address = self._window.url("/failures", until=self._window.last, **fault)
        return (self._t(key, count=count), address) if count else None

    def _by_day(self, failing: Sequence[int], **fault: str) -> list[str | None]:
        address = self._window.url("/failures", days=1, until=None, **fault)
        return [f"{address}&until={day}" if n else None for day, n in zip(self._labels, failing, strict=True)]

    def _t(self, key: str, **values: object) -> str:
        return self._window.page.t(f"trends.{key}", **values)
