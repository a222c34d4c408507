"""A view of each problem's answers by day, for dashboards."""

from alembic import op

revision = "0026"
down_revision = "0025"

# `p` is the problem that an answer counts in, which after a merge is not the one that it was filed under.
_DAILY_PROBLEMS = """
    SELECT e.name AS experiment, a.day, p.id AS problem_id, p.name, p.scorer, p.origin,
        coalesce(p.status, 'open') AS status, count(DISTINCT a.trace_id) AS answers,
        count(DISTINCT a.trace_id)
            FILTER (WHERE p.status = 'resolved' AND a.started_ms > p.resolved_at * 1000) AS since_resolved
    FROM problem_answers a JOIN problems filed ON filed.id = a.problem_id
        JOIN problems p ON p.id = coalesce(filed.merged_into, filed.id)
        JOIN experiments e ON e.id = a.experiment_id
    GROUP BY e.name, a.day, p.id, p.name, p.scorer, p.origin, p.status"""


def upgrade() -> None:
    op.execute(f"CREATE VIEW daily_problems AS {_DAILY_PROBLEMS}")
