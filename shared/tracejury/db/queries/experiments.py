"""The experiments that the record knows, so that reports need no MLflow."""

from dataclasses import asdict, fields

import sqlalchemy as sa

from tracejury.db.database import upsert
from tracejury.db.tables.scoring import experiments
from tracejury.errors import BadInput
from tracejury.settings.spelling import nearest
from tracejury.tracking.trace import Experiment


def remember(connection: sa.Connection, experiment: Experiment) -> None:
    """Also locks the row until the commit, so that fetches of one experiment take turns."""
    stored = connection.execute(
        upsert(connection, experiments)
        .values(asdict(experiment))
        .on_conflict_do_update(
            index_elements=["id"], set_={"name": experiment.name, "ui_url": experiment.ui_url}
        )
        .returning(experiments.c.created_ms)
    ).one()
    if stored.created_ms != experiment.created_ms:
        raise BadInput(
            f"The database holds experiment {experiment.id} of another MLflow server: "
            "give each server its own TRACEJURY_HOME or TRACEJURY_DATABASE_URL."
        )


def known(connection: sa.Connection) -> list[Experiment]:
    columns = sa.select(*(experiments.c[each.name] for each in fields(Experiment)))
    return [Experiment(*row) for row in connection.execute(columns.order_by(experiments.c.name))]


def find(connection: sa.Connection, name_or_id: str | None) -> Experiment:
    """With no name, the only experiment there is."""
    candidates = known(connection)
    names = [each.name for each in candidates]
    if name_or_id is None:
        if len(candidates) == 1:
            return candidates[0]
        if not candidates:
            raise BadInput("Nothing has been fetched yet: start with `tracejury run --experiment NAME`.")
        raise BadInput(f"Several experiments are known ({', '.join(names)}): pass --experiment.")
    named = [each for each in candidates if each.name == name_or_id]
    matches = sorted(named, key=lambda each: -(each.created_ms or 0))  # a name can pass to a new experiment
    matches += [each for each in candidates if each.id == name_or_id]
    if not matches:
        hint = nearest(name_or_id, names) or " Start with `tracejury run`."
        raise BadInput(f"Nothing of experiment {name_or_id!r} has been fetched.{hint}")
    return matches[0]
