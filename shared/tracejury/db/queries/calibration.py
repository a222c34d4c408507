"""Judges' examples: proposed by a reviewer, replayed by a scorer, then adopted or discarded."""

from collections import defaultdict
from enum import StrEnum

import sqlalchemy as sa
from pydantic import BaseModel

from tracejury.db.tables.calibration import judge_examples
from tracejury.db.tables.scoring import traces
from tracejury.scorers.examples import Example
from tracejury.verdict import Status


class ExampleState(StrEnum):
    REPLAYING = "replaying"
    REPLAYED = "replayed"
    FAILED = "failed"
    ADOPTED = "adopted"
    DISCARDED = "discarded"


class Trial(BaseModel):
    """One reviewed turn, judged without the example and with it."""

    trace_id: str
    people: Status
    before: Status
    after: Status


class Replay(BaseModel):
    beside: list[int]  # the examples that the judge had already
    version_before: str
    version_after: str
    trials: list[Trial]
    left_out: int  # people were split, the text is gone or repeats an example's, or the judge gave no verdict

    @property
    def agreed_before(self) -> int:
        return sum(each.before == each.people for each in self.trials)

    @property
    def agreed_after(self) -> int:
        return sum(each.after == each.people for each in self.trials)

    @property
    def mended(self) -> list[Trial]:
        return [each for each in self.trials if each.before != each.people == each.after]

    @property
    def broken(self) -> list[Trial]:
        return [each for each in self.trials if each.before == each.people != each.after]


_ADOPTED = (
    sa.select(judge_examples.c.scorer, *judge_examples.c[Example._fields])
    .join(traces, traces.c.id == judge_examples.c.trace_id)
    .where(judge_examples.c.state == ExampleState.ADOPTED, traces.c.experiment_id == sa.bindparam("of"))
    .order_by(judge_examples.c.id)
)


def adopted_examples(connection: sa.Connection, experiment_id: str) -> dict[str, list[Example]]:
    """By scorer, of whose version they are part. They quote the experiment, so no other's judge sees them."""
    found = defaultdict(list)
    for scorer, *fields in connection.execute(_ADOPTED, {"of": experiment_id}):
        found[scorer].append(Example(*fields))
    return dict(found)


def examples_for_trace(connection: sa.Connection, trace_id: str) -> dict[str, list[Example]]:
    home = connection.scalar(sa.select(traces.c.experiment_id).where(traces.c.id == trace_id))
    return adopted_examples(connection, home or "")
