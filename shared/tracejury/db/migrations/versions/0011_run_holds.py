"""A golden run is held in `runs`, as every other run is."""

from importlib import import_module

import sqlalchemy as sa
from alembic import op

revision = "0011"
down_revision = "0010"


def upgrade() -> None:
    op.add_column("runs", sa.Column("holder", sa.Text(), nullable=True))
    op.execute(
        "UPDATE runs SET (holder, held_until) = "
        "(SELECT holder, held_until FROM result_runs WHERE result_runs.run_id = runs.id) "
        "WHERE id IN (SELECT run_id FROM result_runs)"
    )
    if op.get_bind().dialect.name == "postgresql":
        # A view's * depends on every column. It is replaced, not dropped, so that grants on it stay.
        query = import_module("tracejury.db.migrations.versions.0010_trends")._VIEWS["nightly_runs"]
        used = "id, experiment_id, night, set_name, version, kind, variant, finished_at"
        op.execute(f"CREATE OR REPLACE VIEW nightly_runs AS {query.replace('SELECT *', f'SELECT {used}')}")
    op.drop_column("result_runs", "holder")
    op.drop_column("result_runs", "held_until")
