"""One day's figures, counted from the record, and their sum over days."""

from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import astuple, dataclass, field, fields
from datetime import date
from math import ceil
from typing import TypeVar

import sqlalchemy as sa

from tracejury.db.queries import crashes
from tracejury.db.queries.accounting import Accounting, on_day
from tracejury.db.queries.crashes import CrashCounts
from tracejury.db.states import Traffic
from tracejury.db.tables.metrics import tool_calls
from tracejury.db.tables.scoring import traces, verdicts
from tracejury.db.versions import canonical
from tracejury.tally import Tally, combine
from tracejury.verdict import Status
from tracejury_reporter.statistics.drops import Count
from tracejury_reporter.trends.selection import Stream

FEW = 12
AGENT_ERROR = traces.c.source_state == "ERROR"
FAULTY_CALL = ~tool_calls.c.span_ok | tool_calls.c.content_ok.is_(False)
# The same for every day, so that days add up. Bucket n lies below EDGES[n], and not below the edge before.
EDGES = [float(f"{step}e{power}") for power in range(-9, 13) for step in (1, 1.5, 2, 3, 5, 7)]


@dataclass
class Spread:
    """Percentiles are by nearest rank, so each is some answer's value. They do not add up over days."""

    buckets: dict[int, int]
    p50: float
    p95: float


@dataclass
class ToolUse:
    calls: int = 0
    span_ok: int = 0
    replies: int = 0  # calls whose reply was recorded
    content_ok: int = 0
    timed: int = 0
    total_ms: float = 0
    faulty_traces: int = 0
    traces: int = 0  # that called it
    failed: int = 0  # calls, by their span or their reply

    @property
    def answers(self) -> Count:
        return Count(self.traces - self.faulty_traces, self.faulty_traces)

    @property
    def span_rate(self) -> float | None:
        return self.span_ok / self.calls if self.calls else None

    @property
    def content_rate(self) -> float | None:
        return self.content_ok / self.replies if self.replies else None

    @property
    def mean_ms(self) -> float | None:
        return self.total_ms / self.timed if self.timed else None


@dataclass
class DayFigures:
    """Stored as JSON: a release that changes what these mean must outdate them in a migration."""

    found: int = 0
    scored: int = 0
    skipped: int = 0
    failed: int = 0
    pending: int = 0
    errors: int = 0  # traces that the agent itself ended with an error
    crashed: int = 0
    asked: int = 0
    golden: int = 0  # beside production: traces that a digest counts among those found
    tallies: dict[str, Tally] = field(default_factory=dict)
    versions: dict[str, dict[str, tuple[int, int]]] = field(default_factory=dict)  # passed and failed
    of_conversations: set[str] = field(default_factory=set)  # scorers that rule on those, and not on answers
    spreads: dict[str, Spread] = field(default_factory=dict)
    tools: dict[str, ToolUse] = field(default_factory=dict)
    # The failing traces of scorers and tools that have few. A page of them would otherwise search many days.
    few_by_scorer: dict[str, list[str]] = field(default_factory=dict)
    few_by_tool: dict[str, list[str]] = field(default_factory=dict)
    counted_at: float | None = field(default=None, compare=False)  # set in a roll-up


def count_day(connection: sa.Connection, experiment_id: str, stream: Stream, day: date) -> DayFigures:
    which, count = on_day(experiment_id, day) & stream.of_traces, sa.func.count
    accounting, errors = Accounting(), 0
    by_state = sa.select(traces.c.state, count(), count().filter(AGENT_ERROR)).group_by(traces.c.state)
    for state, found, errored in connection.execute(by_state.where(which)):
        accounting.add(state, None, found)
        errors += errored
    beside = on_day(experiment_id, day) & (traces.c.traffic == Traffic.GOLDEN)
    golden = (
        connection.execute(sa.select(count()).where(beside)).scalar_one()
        if stream == Stream.PRODUCTION
        else 0
    )
    if not accounting.found:
        return DayFigures(golden=golden)
    figures = DayFigures(**{**accounting.as_json(), "skipped": accounting.skipped.total()}, errors=errors)
    figures.golden = golden
    figures.crashed, figures.asked = astuple(crashes.count(connection, which))
    _count_verdicts(connection, which, figures)
    _count_tools(connection, which, figures)
    return figures


def _count_verdicts(connection: sa.Connection, which: sa.ColumnElement[bool], figures: DayFigures) -> None:
    """In one pass, which is most of a day's cost. Equal values come as one row."""
    said = verdicts.c
    groups = (said.scorer, said.kind, said.status, said.version, said.value, said.label)
    failing = sa.func.aggregate_strings(verdicts.c.trace_id, "\n").filter(verdicts.c.status == Status.FAILED)
    sizes = (sa.func.count(), sa.func.count(said.judge_model), sa.func.count(said.conversation_hash))
    query = sa.select(*groups, *sizes, failing).join(traces)
    ids: dict[str, list[str]] = defaultdict(list)
    sums: dict[tuple[str, str, str, str], list[float]] = defaultdict(lambda: [0, 0, 0, 0])
    values: dict[str, list[float]] = defaultdict(list)
    rows = connection.execute(query.where(which).group_by(*groups))
    for scorer, kind, status, version, value, label, count, by_judge, of_conversations, listed in rows:
        if of_conversations:
            figures.of_conversations.add(scorer)
        if listed:
            ids[scorer] += listed.split("\n")
        group = sums[scorer, kind, status or "", label or ""]
        group[0] += count
        group[1] += by_judge
        if value is not None:
            group[2] += count
            group[3] += value * count
            values[scorer] += [value] * count
        if status in (Status.PASSED, Status.FAILED):
            passed, failed = figures.versions.setdefault(scorer, {}).get(version, (0, 0))
            counts = (passed + count, failed) if status == Status.PASSED else (passed, failed + count)
            figures.versions[scorer][version] = counts
    counted = ((*key[:3], *sums[key], key[3] or None) for key in sorted(sums))
    figures.tallies = {each.scorer: each for each in combine(counted)}
    figures.spreads = {scorer: _spread(sorted(seen)) for scorer, seen in values.items()}
    figures.few_by_scorer = {scorer: seen for scorer, seen in ids.items() if len(seen) <= FEW}


def _spread(ordered: Sequence[float]) -> Spread:
    p50, p95 = (ordered[ceil(len(ordered) * n / 100) - 1] for n in (50, 95))
    return Spread(dict(Counter(bisect_right(EDGES, each) for each in ordered)), p50, p95)


def _count_tools(connection: sa.Connection, which: sa.ColumnElement[bool], figures: DayFigures) -> None:
    call, count = tool_calls.c, sa.func.count
    query = sa.select(
        call.tool,
        count(),
        count().filter(call.span_ok),
        count(call.content_ok),
        count().filter(call.content_ok),
        count(call.duration_ms),
        sa.func.coalesce(sa.func.sum(call.duration_ms), 0),
        count(call.trace_id.distinct()),
        sa.func.aggregate_strings(call.trace_id, "\n").filter(FAULTY_CALL),
    )
    rows = connection.execute(query.join(traces).where(which).group_by(call.tool))
    for tool, calls, span_ok, replies, content_ok, timed, total_ms, callers, listed in rows:
        failed = listed.split("\n") if listed else []
        ids = set(failed)
        figures.tools[tool] = ToolUse(
            calls, span_ok, replies, content_ok, timed, total_ms, len(ids), callers, len(failed)
        )
        if 0 < len(ids) <= FEW:
            figures.few_by_tool[tool] = sorted(ids)


Counts = TypeVar("Counts", Tally, ToolUse)
_ADDED = {
    kind: [each.name for each in fields(kind) if each.type in (int, float)] for kind in (Tally, ToolUse)
}


def _add(total: Counts, parts: Sequence[Counts]) -> Counts:
    for name in _ADDED[type(total)]:
        setattr(total, name, sum([getattr(each, name) for each in parts]))
    return total


def tally_over(days: Iterable[DayFigures], scorer: str) -> Tally | None:
    """The counts are added and the rate follows from them, so a busy day weighs more than a quiet one."""
    parts = [day.tallies[scorer] for day in days if scorer in day.tallies]
    if not parts:
        return None
    labels = Counter[str]()
    for each in parts:
        labels.update(each.labels)
    return _add(Tally(scorer, min(each.kind for each in parts), labels=dict(labels)), parts)


def versions_over(days: Iterable[DayFigures], scorer: str) -> dict[str, tuple[int, int]]:
    found: dict[str, tuple[int, int]] = {}
    for day in days:
        for version, (passed, failed) in day.versions.get(scorer, {}).items():
            so_far = found.get(canonical(version), (0, 0))
            found[canonical(version)] = (so_far[0] + passed, so_far[1] + failed)
    return dict(sorted(found.items()))


def crashes_over(days: Sequence[DayFigures]) -> CrashCounts:
    return CrashCounts(sum(day.crashed for day in days), sum(day.asked for day in days))


def tools_over(uses: Iterable[ToolUse]) -> ToolUse:
    return _add(ToolUse(), list(uses))
