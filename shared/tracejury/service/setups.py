"""A set-up is one experiment's scoring settings. A run names its set-up, and only processes that have the
same one score its traces, so an experiment's text reaches no judge but its own.
"""

import json
import os
import time
from collections.abc import Collection
from dataclasses import dataclass
from itertools import product
from pathlib import Path

import sqlalchemy as sa
from pydantic import SecretStr

from tracejury.db.database import upsert
from tracejury.db.tables.scoring import setups
from tracejury.scorers.prices import read_prices
from tracejury.scorers.selection import select_scorers
from tracejury.service.runtime import Runtime
from tracejury.settings.extraction import ExtractionSettings
from tracejury.settings.judge import JudgeSettings
from tracejury.settings.metrics import MetricSettings
from tracejury.tracking.trace import Experiment

_CREDENTIALS = ("judge_api_key", "judge_credential")
_ADDRESS = ("judge_model", "judge_api_base")
_LIMITS = JudgeSettings.model_fields.keys() - {*_CREDENTIALS, *_ADDRESS}
# With the scorers' versions, which hold the rules and the users' own code.
_SCORING = (
    *ExtractionSettings.model_fields,
    *(MetricSettings.model_fields.keys() - {"prices_file", "score_profile", "score_profiles"}),
    *("language", "sample_rates", "max_trace_mb"),
)


@dataclass(frozen=True)
class Setup:
    id: str
    # A command that only queues work need not hold the judge's key, its limits or the price file. These
    # are the ids that such a command would give the same settings.
    also: frozenset[str]
    project: str
    judge_model: str | None
    judge_id: str

    @classmethod
    def of(cls, runtime: Runtime, experiment: Experiment) -> "Setup":
        """Worked out once for a process, since it loads the scorers, users' code included."""
        if experiment not in runtime.setups:
            runtime.setups[experiment] = cls._work_out(runtime, experiment)
        return runtime.setups[experiment]

    @classmethod
    def _work_out(cls, runtime: Runtime, experiment: Experiment) -> "Setup":
        settings = runtime.settings.for_experiment(experiment.name)
        selection, given = select_scorers(settings), settings.model_dump(exclude_defaults=True)
        model, provider = settings.judge_model, settings.judge_provider.upper()

        def chosen(names: Collection[str], *variables: str) -> dict[str, object]:
            found = {name: value for name, value in given.items() if name in names}
            found |= {each: os.environ.get(f"{provider}_{each}") for each in variables if model}
            return {name: _plain(value) for name, value in found.items() if value not in (None, "")}

        scoring = [experiment.id, selection.version, selection.names, settings.judge_id, chosen(_SCORING)]
        if selection.conversation_names:
            scoring += [selection.conversation_names, chosen(["conversation_quiet_minutes"])]
        optional = [chosen(_CREDENTIALS, "API_KEY"), chosen(_LIMITS), _prices(settings.prices_file)]
        ids = [
            runtime.experiments.keyed_hash(json.dumps([scoring, *held], sort_keys=True))
            for held in product(*([part, {}] for part in optional))
        ]
        return cls(
            ids[0], frozenset(ids), runtime.experiments.project, settings.judge_model, settings.judge_id
        )


def _prices(path: Path | None) -> dict[str, object]:
    return {"prices": read_prices(path).id} if path and path.expanduser().exists() else {}


def _plain(value: object) -> object:
    return value.get_secret_value() if isinstance(value, SecretStr) else value


def order_under(connection: sa.Connection, setup: Setup) -> None:
    """Notes that this process orders work under the set-up."""
    _note(connection, setup, [setup.id], project=setup.project, ordered_at=time.time())


def serve(connection: sa.Connection, setup: Setup, seconds: float) -> None:
    """Says that a process scores under the set-up for this long."""
    _note(connection, setup, sorted(setup.also), served_until=time.time() + seconds)


def _note(connection: sa.Connection, setup: Setup, ids: list[str], **news: object) -> None:
    row = {"project": setup.project, "judge_model": setup.judge_model, "judge_id": setup.judge_id}
    times = {"first_seen_at": time.time(), "ordered_at": 0, "served_until": 0}
    connection.execute(
        upsert(connection, setups).on_conflict_do_update(index_elements=["id"], set_=news),
        [{"id": each, **times, **row, **news} for each in ids],
    )
