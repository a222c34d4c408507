"""Traces' tags, a roll-up of each day's answers, and the views by tag."""

import sqlalchemy as sa
from alembic import op

revision = "0022"
down_revision = "0021"


def _count(condition: str) -> str:
    return f"count(*) FILTER (WHERE {condition})"


def _rate(name: str, part: str, whole: str) -> str:
    """The rate, and Wilson's 95% interval."""
    k, n = f"CAST({part} AS DOUBLE PRECISION)", f"nullif({whole}, 0)"
    reach = f"1.959964 * sqrt({k} * ({n} - {k}) / {n} + 0.960365)"
    low = f"CASE WHEN {part} = 0 THEN {k} / {n} ELSE ({k} + 1.920729 - {reach}) / ({n} + 3.841459) END"
    high = f"CASE WHEN {part} = {n} THEN 1 ELSE ({k} + 1.920729 + {reach}) / ({n} + 3.841459) END"
    return f"{k} / {n} AS {name}, {low} AS {name}_low, {high} AS {name}_high"


_BY = "experiment, day, tag, tag_value"
_ASKED = """c.trace_id IS NOT NULL OR EXISTS (SELECT 1 FROM verdicts v WHERE v.trace_id = t.trace_id)
    OR (SELECT reason FROM traces WHERE id = t.trace_id) IN ('no_answer', 'never_finished')"""
_RATED = """CASE WHEN kind <> 'judge' OR by_judge = passed + failed
    OR 100 * (absent + errored) <= passed + failed THEN passed + failed END"""
_VIEWS = {
    "tagged_traces": """
        SELECT t.id AS trace_id, e.name AS experiment, n.day, n.name AS tag,
            coalesce(g.value, CASE WHEN t.tags_known THEN '(none)' ELSE '(not recorded)' END) AS tag_value
        FROM (
            SELECT DISTINCT experiment_id, day, name FROM traces JOIN trace_tags ON trace_id = id
            WHERE traffic = 'production'
        ) n JOIN experiments e ON e.id = n.experiment_id
            JOIN traces t ON t.experiment_id = n.experiment_id AND t.day = n.day AND t.traffic = 'production'
            LEFT JOIN trace_tags g ON g.trace_id = t.id AND g.name = n.name""",
    "daily_traces_by_tag": f"""
        SELECT counts.*, {_rate("crash_rate", "crashed", "asked")} FROM (
            SELECT {_BY}, count(*) AS found, count(c.trace_id) AS crashed, {_count(_ASKED)} AS asked
            FROM tagged_traces t LEFT JOIN crashes c ON c.trace_id = t.trace_id GROUP BY {_BY}
        ) counts""",
    "daily_scorers_by_tag": f"""
        SELECT counts.*, {_rate("rate", "passed", _RATED)} FROM (
            SELECT {_BY}, scorer, min(kind) AS kind,
                {_count("status = 'passed'")} AS passed, {_count("status = 'failed'")} AS failed,
                {_count("status = 'not_applicable'")} AS not_applicable,
                {_count("status = 'not_assessable'")} AS not_assessable,
                {_count("status = 'errored'")} AS errored,
                {_count("status IS NULL AND value IS NULL")} AS absent,
                {_count("status IN ('passed', 'failed') AND judge_model IS NOT NULL")} AS by_judge
            FROM tagged_traces JOIN verdicts USING (trace_id) WHERE kind <> 'measurement' AND label IS NULL
            GROUP BY {_BY}, scorer
        ) counts""",
    "daily_measurements_by_tag": f"""
        SELECT {_BY}, scorer, count(*) AS measured, sum(value) AS total, avg(value) AS mean,
            min(value) FILTER (WHERE place * 100 >= known * 50) AS p50,
            min(value) FILTER (WHERE place * 100 >= known * 95) AS p95
        FROM (
            SELECT {_BY}, scorer, value,
                row_number() OVER (PARTITION BY {_BY}, scorer ORDER BY value) AS place,
                count(*) OVER (PARTITION BY {_BY}, scorer) AS known
            FROM tagged_traces JOIN verdicts USING (trace_id) WHERE value IS NOT NULL
        ) ranked GROUP BY {_BY}, scorer""",
    "daily_labels_by_tag": f"""
        SELECT {_BY}, scorer, label, count(*) AS answers
        FROM tagged_traces JOIN verdicts USING (trace_id) WHERE label IS NOT NULL
        GROUP BY {_BY}, scorer, label""",
    "daily_tools_by_tag": f"""
        SELECT {_BY}, tool, count(*) AS calls, {_count("span_ok")} AS span_ok,
            count(content_ok) AS replies, {_count("content_ok")} AS content_ok,
            count(duration_ms) AS timed, avg(duration_ms) AS mean_ms
        FROM tagged_traces JOIN tool_calls USING (trace_id) GROUP BY {_BY}, tool""",
    "daily_thumbs_by_tag": f"""
        SELECT counts.*, {_rate("like_ratio", "likes", "likes + dislikes")} FROM (
            SELECT {_BY}, {_count("liked")} AS likes, {_count("NOT liked")} AS dislikes
            FROM tagged_traces JOIN thumbs USING (trace_id) GROUP BY {_BY}
        ) counts""",
}


def upgrade() -> None:
    op.add_column("traces", sa.Column("tags_known", sa.Boolean(), nullable=False, server_default=sa.false()))
    op.create_table(
        "trace_tags",
        sa.Column("trace_id", sa.Text(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("value", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(["trace_id"], ["traces.id"], name=op.f("fk_trace_tags_trace_id")),
        sa.PrimaryKeyConstraint("trace_id", "name", name=op.f("pk_trace_tags")),
    )
    op.create_index(op.f("ix_trace_tags_name_value"), "trace_tags", ["name", "value"])
    op.create_table(
        "day_answers",
        sa.Column("experiment_id", sa.Text(), nullable=False),
        sa.Column("day", sa.Date(), nullable=False),
        sa.Column("stamp", sa.BigInteger(), nullable=False),
        sa.Column("tags", sa.LargeBinary(), nullable=False),
        sa.Column("verdicts", sa.LargeBinary(), nullable=False),
        sa.PrimaryKeyConstraint("experiment_id", "day", name=op.f("pk_day_answers")),
    )
    op.execute("DELETE FROM day_figures")  # so that every day is rolled up again, with its answers
    for name, query in _VIEWS.items():
        op.execute(f"CREATE VIEW {name} AS {query}")
