"""A verdict may be a label, which the view of rates leaves out."""

import sqlalchemy as sa
from alembic import op

revision = "0019"
down_revision = "0018"

_DAILY_SCORERS = """
    SELECT counts.*,
        CASE WHEN kind <> 'judge' OR by_judge = passed + failed OR 100 * (absent + errored) <= passed + failed
            THEN CAST(passed AS DOUBLE PRECISION) / nullif(passed + failed, 0) END AS rate
    FROM (
        SELECT experiment, day, traffic, scorer, min(kind) AS kind,
            count(*) FILTER (WHERE status = 'passed') AS passed,
            count(*) FILTER (WHERE status = 'failed') AS failed,
            count(*) FILTER (WHERE status = 'not_applicable') AS not_applicable,
            count(*) FILTER (WHERE status = 'not_assessable') AS not_assessable,
            count(*) FILTER (WHERE status = 'errored') AS errored,
            count(*) FILTER (WHERE status IS NULL AND value IS NULL) AS absent,
            count(*) FILTER (WHERE status IN ('passed', 'failed') AND judge_model IS NOT NULL) AS by_judge
        FROM trend_traces JOIN verdicts USING (trace_id) WHERE kind <> 'measurement' AND label IS NULL
        GROUP BY experiment, day, traffic, scorer
    ) counts"""


def upgrade() -> None:
    op.add_column("verdicts", sa.Column("label", sa.Text()))
    op.add_column("verdict_history", sa.Column("label", sa.Text()))
    if op.get_bind().dialect.name == "sqlite":
        op.execute("DROP VIEW daily_scorers")
        op.execute(f"CREATE VIEW daily_scorers AS {_DAILY_SCORERS}")
    else:  # which keeps a dashboard's grants
        op.execute(f"CREATE OR REPLACE VIEW daily_scorers AS {_DAILY_SCORERS}")
