"""A period's real traffic as arrays, and its division by a tag."""

import json
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import sqlalchemy as sa

from tracejury.db.tables.scoring import traces
from tracejury.db.tables.trends import day_answers
from tracejury.db.versions import canonical
from tracejury.tags import MODEL
from tracejury.verdict import Kind
from tracejury_reporter.statistics.groups import Array, Groups, stretches
from tracejury_reporter.tags.columns import TAG, read_tags, read_verdicts, unpacked
from tracejury_reporter.trends.rollup import day_stamps, lagging

MAX_VALUES = 20
_AFFORDABLE = 100_000  # traces
OTHER, NONE, NOT_RECORDED = RESERVED = ("(other)", "(none)", "(not recorded)")
_FEWEST_USERS = 5  # fewer ids than this are accounts that people share


@dataclass(frozen=True)
class Division:
    """`names` are the commonest values, and then the three of `RESERVED`."""

    tag: str
    names: list[str]
    counts: Array
    groups: Groups
    distinct: int

    @property
    def has_few_values(self) -> bool:
        """False for an id or a time, of which the commonest values cover little."""
        return bool(self.counts[: -len(RESERVED)].sum() >= self.counts[self.names.index(OTHER)])


def affordable_since(connection: sa.Connection, experiment_id: str, first: date, last: date) -> date:
    """The first of the latest days that hold enough traces to compare: two days or more."""
    days = sa.select(traces.c.day).where(
        traces.c.experiment_id == experiment_id, traces.c.day.between(first, last)
    )
    reached: date | None = connection.scalar(days.order_by(traces.c.day.desc()).offset(_AFFORDABLE).limit(1))
    return max(first, min(reached or first, last - timedelta(days=1)))


class Answers:
    @classmethod
    def read(
        cls,
        connection: sa.Connection,
        experiment_id: str,
        first: date,
        last: date,
        verdicts: bool = False,
        may_lag: bool = False,
    ) -> "Answers":
        """From the roll-ups that are exact. A day that has changed since is read now, unless it may lag."""
        stamps, stored = day_stamps(connection, experiment_id, first, last), day_answers.c
        query = sa.select(stored.day, stored.stamp, stored.tags, *([stored.verdicts] if verdicts else []))
        rows = connection.execute(
            query.where(stored.experiment_id == experiment_id, stored.day.between(first, last))
        )
        behind = lagging(connection, experiment_id, first, last) if may_lag else {}
        days = {
            day: list(map(unpacked, kept))
            for day, stamp, *kept in rows
            if stamps.get(day) == stamp or day in behind
        }
        for day in (stamps.keys() or {first}) - days.keys():
            days[day] = [tags := read_tags(connection, experiment_id, day)]
            days[day] += [read_verdicts(connection, experiment_id, day, tags)] if verdicts else []
        return cls(*zip(*(days[day] for day in sorted(days)), strict=True))

    def __init__(self, tags: Sequence[pa.Table], verdicts: Sequence[pa.Table] = ()) -> None:
        """Takes the tables of `columns`, day by day."""
        whole = [pa.concat_tables(each, promote_options="default") for each in (tags, verdicts) if each]
        self._columns = {name: table[name] for table in whole for name in table.column_names}
        self.count: int = whole[0].num_rows
        self.kinds: dict[str, Kind] = {}
        self.versions: defaultdict[str, set[str]] = defaultdict(set)
        listed = {table.schema.metadata[b"scorers"] for table in verdicts}
        for scorer, kind, version in sorted(each for day in listed for each in json.loads(day)):
            self.kinds.setdefault(scorer, Kind(kind))
            self.versions[scorer].add(canonical(version))

    @property
    def tags(self) -> list[str]:
        """The team's own first."""
        names = (name.removeprefix(TAG) for name in self._columns if name.startswith(TAG))
        return sorted(names, key=lambda name: (name.startswith("mlflow."), name))

    def column(self, name: str, missing: float = -1) -> Array:
        if (found := self._columns.get(name)) is None:
            return np.full(self.count, missing)
        return np.asarray((found.fill_null(missing) if found.null_count else found).to_numpy())

    def words(self, name: str) -> tuple[pa.Array, Array]:
        """A column of text: its different values, and the number of each trace's. That is -1 for none."""
        if name not in self._columns:
            return pa.array([], pa.string()), np.full(self.count, -1)
        whole = self._columns[name].combine_chunks()
        return whole.dictionary, whole.indices.fill_null(-1).to_numpy()

    def rows_of(self, trace_ids: Sequence[str]) -> Array:
        """-1 for a trace that is not among them."""
        wanted = pa.array(trace_ids, pa.string()).dictionary_encode()
        places = pc.index_in(self._columns["id"], wanted.dictionary).fill_null(-1).to_numpy()
        rows = np.full(len(wanted.dictionary) + 1, -1)
        rows[places] = np.arange(self.count)
        return np.asarray(rows[wanted.indices.to_numpy()])

    def divided_by(self, tag: str) -> Division:
        values, numbers = self.words(TAG + tag)
        counts = np.bincount(numbers + 1, minlength=len(values) + 1)[1:]
        kept = np.argsort(-counts, kind="stable")[:MAX_VALUES]
        names = [f'"{each}"' if each in RESERVED else each for each in values.take(kept).to_pylist()]
        names += RESERVED
        renumbered = np.full(len(values) + 1, names.index(OTHER))
        renumbered[kept], renumbered[-1] = np.arange(len(kept)), names.index(NONE)
        group = np.where(self.known, renumbered[numbers], names.index(NOT_RECORDED))
        groups = Groups(group, len(names), self._users, self.stretches)
        return Division(tag, names, np.bincount(group, minlength=len(names)), groups, len(values))

    def left_by_crashes(self, division: Division) -> Array:
        """For each group, whether a trace may be in it because it crashed, and not the other way round."""
        names, group = division.names, division.groups.group
        answering = (
            np.bincount(group[self.column("asked") & ~self.column("crashed")], minlength=len(names)) > 0
        )
        if division.tag != MODEL:  # a tag that is set at the end is missing from every crash
            return np.array([name == NONE and not does for name, does in zip(names, answering, strict=True)])
        # A call that failed shows no model, or the name that was asked for and not the one that replied.
        replied = [name for name, does in zip(names, answering, strict=True) if does]
        return np.array(
            [
                name == NONE or (name not in replied and any(each.startswith(name) for each in replied))
                for name in names
            ]
        )

    @cached_property
    def known(self) -> Array:
        return self.column("tags_known")

    @cached_property
    def stretches(self) -> Array:
        return stretches(self.column("started_ms"))

    @cached_property
    def _users(self) -> Array:
        is_shared = len(self._columns["user"].unique()) < _FEWEST_USERS
        return self.column("conversation" if is_shared else "user")
