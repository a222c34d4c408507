"""Storing outside results as finished runs. A run never changes, so adding to a variant makes a new one."""

import hashlib
import json
import time
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import asdict, replace
from typing import NamedTuple

import sqlalchemy as sa

from tracejury.db.queries.attempts import Attempt, ResultRun, attempts_of, find_runs
from tracejury.db.tables.attempts import attempts, result_runs
from tracejury.errors import BadInput

_IMPORTED = "imported"
_RESULTS = ("success", "tokens", "cost_usd", "latency_ms")


class Imported(NamedTuple):
    variant: str
    run_id: str
    cases: int
    attempts: int
    undecided: int
    changed: bool


def import_results(
    connection: sa.Connection, variant: str, given: Sequence[Attempt], new_run: bool = False
) -> Imported:
    """Rows join the variant's latest import, unless `new_run` says that they stand alone."""
    if connection.dialect.name == "postgresql":  # or two files at once would each miss the other's rows
        connection.execute(sa.select(sa.func.pg_advisory_xact_lock(sa.func.hashtext(variant))))
    earlier = find_runs(connection, result_runs.c.variant == variant, result_runs.c.run_kind == _IMPORTED)
    known, made = {run.id for run in earlier}, _in_order(given)
    if earlier and not new_run and _id_of(variant, made) not in known:
        made = _joined(variant, attempts_of(connection, earlier[-1].id), made)
    run_id, trials = _id_of(variant, made), Counter(each.case_id for each in made)
    if run_id not in known:
        now = time.time()
        run = ResultRun(run_id, variant, max(trials.values()), "manual", _IMPORTED, now, finished_at=now)
        connection.execute(result_runs.insert().values(asdict(run)))
        connection.execute(attempts.insert(), [{"result_run_id": run_id, **vars(each)} for each in made])
    undecided = sum(each.success is None for each in made)
    return Imported(variant, run_id, len(trials), len(made), undecided, run_id not in known)


def _in_order(made: Iterable[Attempt]) -> list[Attempt]:
    return sorted(made, key=lambda each: (each.case_id, each.trial))


def _id_of(variant: str, made: Sequence[Attempt]) -> str:
    rows = [[getattr(each, name) for name in ("case_id", "trial", *_RESULTS)] for each in made]
    return hashlib.sha256(json.dumps([variant, rows]).encode()).hexdigest()[:32]


def _joined(variant: str, stored: Sequence[Attempt], given: Sequence[Attempt]) -> list[Attempt]:
    joined = {(each.case_id, each.trial): each for each in stored}
    for new in given:
        old = joined.get((new.case_id, new.trial), new)
        told = {name: getattr(new, name) for name in _RESULTS if getattr(new, name) is not None}
        for name, value in told.items():
            if getattr(old, name) not in (None, value):
                raise BadInput(
                    f"Trial {new.trial} of case {new.case_id!r} was imported for {variant!r} with another "
                    f"{name}: pass --new-run if this file is a new run, or give the variant another label."
                )
        joined[new.case_id, new.trial] = replace(old, **told)
    return _in_order(joined.values())
