"""Crashes, unfinished orders, overridden and withheld assessments, and no rate from one side's verdicts."""

import sqlalchemy as sa
from alembic import op

revision = "0016"
down_revision = "0015"


def _count(condition: str) -> str:
    return f"count(*) FILTER (WHERE {condition})"


_DAY = "experiment, day, traffic"
_ASKED = """c.trace_id IS NOT NULL OR EXISTS (SELECT 1 FROM verdicts v WHERE v.trace_id = t.trace_id)
    OR (SELECT reason FROM traces WHERE id = t.trace_id) IN ('no_answer', 'never_finished')"""
_VIEWS = {
    "daily_traces": f"""
        SELECT {_DAY}, count(*) AS found, {_count("state = 'scored'")} AS scored,
            {_count("state = 'skipped'")} AS skipped, {_count("state = 'failed'")} AS failed,
            {_count("state IN ('queued', 'pending')")} AS pending,
            {_count("source_state = 'ERROR'")} AS errors,
            count(c.trace_id) AS crashed, {_count(_ASKED)} AS asked
        FROM trend_traces t LEFT JOIN crashes c ON c.trace_id = t.trace_id GROUP BY {_DAY}""",
    "daily_scorers": f"""
        SELECT counts.*,
            CASE WHEN kind <> 'judge' OR by_judge = passed + failed
                    OR 100 * (absent + errored) <= passed + failed
                THEN CAST(passed AS DOUBLE PRECISION) / nullif(passed + failed, 0) END AS rate
        FROM (
            SELECT {_DAY}, scorer, min(kind) AS kind,
                {_count("status = 'passed'")} AS passed, {_count("status = 'failed'")} AS failed,
                {_count("status = 'not_applicable'")} AS not_applicable,
                {_count("status = 'not_assessable'")} AS not_assessable,
                {_count("status = 'errored'")} AS errored,
                {_count("status IS NULL AND value IS NULL")} AS absent,
                {_count("status IN ('passed', 'failed') AND judge_model IS NOT NULL")} AS by_judge
            FROM trend_traces JOIN verdicts USING (trace_id) WHERE kind <> 'measurement'
            GROUP BY {_DAY}, scorer
        ) counts""",
}


def upgrade() -> None:
    op.add_column("traces", sa.Column("ordered_by", sa.Text(), nullable=True))
    op.add_column("traces", sa.Column("overridden", sa.Integer(), nullable=False, server_default="0"))
    op.add_column("verdicts", sa.Column("withheld", sa.Boolean(), nullable=False, server_default=sa.false()))
    op.create_table(
        "crashes",
        sa.Column("trace_id", sa.Text(), nullable=False),
        sa.Column("error_type", sa.Text(), nullable=True),
        sa.Column("message", sa.Text(), nullable=True),
        sa.Column("step", sa.Text(), nullable=True),
        sa.Column("step_kind", sa.Text(), nullable=True),
        sa.ForeignKeyConstraint(["trace_id"], ["traces.id"], name=op.f("fk_crashes_trace_id")),
        sa.PrimaryKeyConstraint("trace_id", name=op.f("pk_crashes")),
    )
    # Their causes are read when their day is next fetched. They count from now on.
    op.execute(
        "INSERT INTO crashes (trace_id) SELECT id FROM traces "
        "WHERE state = 'skipped' AND reason = 'no_answer' AND source_state = 'ERROR'"
    )
    # A stamp from no connection outdates every roll-up.
    op.execute(
        "INSERT INTO day_changes (experiment_id, day, writer, stamp) "
        f"SELECT DISTINCT experiment_id, day, -{int(revision)}, 1 FROM traces"
    )
    for name, query in _VIEWS.items():
        if op.get_bind().dialect.name == "sqlite":
            op.execute(f"DROP VIEW {name}")
            op.execute(f"CREATE VIEW {name} AS {query}")
        else:  # which keeps a dashboard's grants
            op.execute(f"CREATE OR REPLACE VIEW {name} AS {query}")
