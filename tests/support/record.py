"""Scored days put straight into the record, for tests of what reads them."""

import itertools
import time
from datetime import date

from tests.support.thumbs import add_thumb
from tracejury.days import bounds_ms
from tracejury.db.database import upsert
from tracejury.db.queries import experiments
from tracejury.db.tables.scoring import fetches, traces, turns, verdicts
from tracejury.masking import Masker
from tracejury.settings import load_settings
from tracejury.tracking.trace import Experiment
from tracejury_reporter.digest.build import build_digest
from tracejury_reporter.digest.scope import Scope

DAY = date(2026, 10, 26)
EXPERIMENT = Experiment("7", "advisor", 1, "http://127.0.0.1:5000")
JUDGES = ("relevance_to_query", "compliance")
_numbers = itertools.count()


class Record:
    def __init__(self, db, experiment=EXPERIMENT):
        self.db, self.experiment = db, experiment
        self.write(experiments.remember, experiment)

    def write(self, change, *arguments, **options):
        with self.db.write() as connection:
            return change(connection, *arguments, **options)

    def read(self, query, *arguments, **options):
        with self.db.read() as connection:
            return query(connection, *arguments, **options)

    def scope(self, **settings):
        loaded = load_settings(**settings)
        return Scope(self.experiment, loaded, Masker(loaded.secret("mask_key")))

    def digest(self, day=DAY, **settings):
        return self.read(build_digest, self.scope(**settings), day)

    def answers(
        self, count, question="삼성전자 주가 알려줘", day=DAY, version="v1", row=None, ids=None, **said
    ):
        """`said` is by scorer: a status, a measured number, or None for a judge that is not configured.

        `question` may be a function of the answer's number, and `row` sets columns of the trace.
        """
        said = {"numeric_grounding": "passed", "relevance_to_query": "passed", **said}
        ids = ids or [f"tr-{next(_numbers):032x}" for _ in range(count)]
        start = bounds_ms(day, load_settings().zone)[0]
        trace = {"experiment_id": self.experiment.id, "day": day, "source_state": "OK", "first_seen_at": 0}
        trace |= {"traffic": "production", "state": "scored", **(row or {})}
        ask = question if callable(question) else lambda _: question
        with self.db.write() as connection:
            connection.execute(
                traces.insert(), [{"id": each, "started_ms": start + next(_numbers), **trace} for each in ids]
            )
            text = [
                {"trace_id": each, "question": ask(n), "answer": "…", "context": {}}
                for n, each in enumerate(ids)
            ]
            connection.execute(turns.insert(), text)
            given = [_verdict(scorer, result, version) for scorer, result in said.items()]
            connection.execute(
                verdicts.insert(), [{"trace_id": each, **one} for each in ids for one in given]
            )
        return ids

    def answer(self, question="삼성전자 주가 알려줘", **options):
        return self.answers(1, question, **options)[0]

    def thumbs(self, trace_ids, liked, reason=None, day=DAY, **options):
        with self.db.write() as connection:
            for each in trace_ids:
                add_thumb(connection, self.experiment.id, day, each, liked, reason=reason, **options)
        return trace_ids

    def disliked(self, question="삼성전자 주가 알려줘", reason=None, day=DAY, **options):
        return self.thumbs([self.answer(question, day=day, **options)], False, reason, day)[0]

    def fetched(self, day=DAY, complete=True, at=None):
        times = {"fetched_at": at or time.time(), "complete_at": (at or time.time()) if complete else None}
        with self.db.write() as connection:
            insert = upsert(connection, fetches).values(experiment_id=self.experiment.id, day=day, **times)
            connection.execute(
                insert.on_conflict_do_update(index_elements=["experiment_id", "day"], set_=times)
            )

    def all_scored(self):
        self.write(lambda connection: connection.execute(traces.update().values(state="scored", reason=None)))


def _verdict(scorer, result, version):
    measured, by_judge = isinstance(result, int | float), scorer in JUDGES
    return {
        "scorer": scorer,
        "version": version,
        "kind": "measurement" if measured else "judge" if by_judge else "code",
        "status": None if measured else result,
        "value": result if measured else None,
        "reason": f"what {scorer} found",
        "judge_model": "a-model" if by_judge and result in ("passed", "failed") else None,
        "scored_at": 0,
    }
