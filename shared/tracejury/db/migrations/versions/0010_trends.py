"""Rolled-up days, the triggers that outdate them, and the views for dashboards."""

from collections.abc import Iterator

import sqlalchemy as sa
from alembic import op

revision = "0010"
down_revision = "0009"

_ROWS = {"INSERT": ["NEW"], "UPDATE": ["OLD", "NEW"], "DELETE": ["OLD"]}
_PARTS = ("verdicts", "tool_calls")
_NOTE = "INSERT INTO day_changes (experiment_id, day, writer, stamp)"
_AGAIN = "ON CONFLICT (experiment_id, day, writer) DO UPDATE SET stamp = excluded.stamp"


def _sqlite_triggers() -> Iterator[str]:
    """A counter would start again after a restore, and could meet a stamp of the data that was replaced."""
    for table in ("traces", *_PARTS):
        for event, rows in _ROWS.items():
            sources = [
                f"{row}.experiment_id, {row}.day, 0, random() >> 8 WHERE true"
                if table == "traces"
                else f"experiment_id, day, 0, random() >> 8 FROM traces WHERE id = {row}.trace_id"
                for row in rows
            ]
            body = " ".join(f"{_NOTE} SELECT {source} {_AGAIN};" for source in sources)
            yield f"CREATE TRIGGER note_{table}_{event.lower()} AFTER {event} ON {table} BEGIN {body} END"


def _postgresql_triggers() -> Iterator[str]:
    """The stamp is the transaction's id, so however many rows it changes, it writes ours once."""
    stamp, again = "pg_backend_pid(), txid_current()", f"{_AGAIN} WHERE day_changes.stamp <> excluded.stamp"
    yield f"""CREATE FUNCTION note_trace() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
        IF TG_OP <> 'INSERT' THEN
            {_NOTE} VALUES (OLD.experiment_id, OLD.day, {stamp}) {again};
        END IF;
        IF TG_OP = 'INSERT' OR (NEW.experiment_id, NEW.day) <> (OLD.experiment_id, OLD.day) THEN
            {_NOTE} VALUES (NEW.experiment_id, NEW.day, {stamp}) {again};
        END IF;
        PERFORM set_config('tracejury.noted', coalesce(NEW.id, OLD.id), true);
        RETURN NULL;
    END $$"""
    yield f"""CREATE FUNCTION note_part() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
        {_NOTE} SELECT experiment_id, day, {stamp} FROM traces
            WHERE id = coalesce(NEW.trace_id, OLD.trace_id) {again};
        PERFORM set_config('tracejury.noted', coalesce(NEW.trace_id, OLD.trace_id), true);
        RETURN NULL;
    END $$"""
    yield (
        "CREATE TRIGGER note_traces AFTER INSERT OR UPDATE OR DELETE ON traces "
        "FOR EACH ROW EXECUTE FUNCTION note_trace()"
    )
    for table in _PARTS:
        for event, rows in _ROWS.items():
            # The scorer has just updated the trace's own row, so its verdicts call no function.
            unnoted = f"current_setting('tracejury.noted', true) IS DISTINCT FROM {rows[0]}.trace_id"
            yield (
                f"CREATE TRIGGER note_{table}_{event.lower()} AFTER {event} ON {table} "
                f"FOR EACH ROW WHEN ({unnoted}) EXECUTE FUNCTION note_part()"
            )


def _count(condition: str) -> str:
    return f"count(*) FILTER (WHERE {condition})"


def _share(part: str, whole: str) -> str:
    return f"CAST({part} AS DOUBLE PRECISION) / nullif({whole}, 0)"


_GOLDEN = "CASE WHEN r.kind = 'daily' THEN 'golden' ELSE 'manual' END"
_DAY = "experiment, day, traffic"
_VIEWS = {
    "trend_traces": f"""
        SELECT t.id AS trace_id, e.name AS experiment, t.day, t.state, t.source_state,
            CASE WHEN t.traffic = 'production' THEN 'production' ELSE {_GOLDEN} END AS traffic
        FROM traces t JOIN experiments e ON e.id = t.experiment_id LEFT JOIN runs r ON r.id = t.run_id
        WHERE t.traffic = 'production' OR r.traffic = 'golden'""",
    "daily_traces": f"""
        SELECT {_DAY}, count(*) AS found, {_count("state = 'scored'")} AS scored,
            {_count("state = 'skipped'")} AS skipped, {_count("state = 'failed'")} AS failed,
            {_count("state IN ('queued', 'pending')")} AS pending,
            {_count("source_state = 'ERROR'")} AS errors
        FROM trend_traces GROUP BY {_DAY}""",
    "daily_scorers": f"""
        SELECT counts.*,
            CASE WHEN kind <> 'judge' OR by_judge > 0 OR absent + errored = 0
                THEN {_share("passed", "passed + failed")} END AS rate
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
    "daily_measurements": f"""
        SELECT {_DAY}, scorer, count(*) AS measured, sum(value) AS total, avg(value) AS mean,
            min(value) FILTER (WHERE place * 100 >= known * 50) AS p50,
            min(value) FILTER (WHERE place * 100 >= known * 95) AS p95
        FROM (
            SELECT {_DAY}, scorer, value,
                row_number() OVER (PARTITION BY {_DAY}, scorer ORDER BY value) AS place,
                count(*) OVER (PARTITION BY {_DAY}, scorer) AS known
            FROM trend_traces JOIN verdicts USING (trace_id) WHERE value IS NOT NULL
        ) ranked GROUP BY {_DAY}, scorer""",
    "daily_tools": f"""
        SELECT {_DAY}, tool, count(*) AS calls, {_count("span_ok")} AS span_ok,
            count(content_ok) AS replies, {_count("content_ok")} AS content_ok,
            count(duration_ms) AS timed, avg(duration_ms) AS mean_ms
        FROM trend_traces JOIN tool_calls USING (trace_id) GROUP BY {_DAY}, tool""",
    "daily_thumbs": f"""
        SELECT e.name AS experiment, a.day, {_count("liked")} AS likes, {_count("NOT liked")} AS dislikes,
            {_share(_count("liked"), "count(*)")} AS like_ratio
        FROM rated_answers a JOIN thumbs USING (trace_id) JOIN experiments e ON e.id = a.experiment_id
            LEFT JOIN traces t ON t.id = a.trace_id
        WHERE NOT a.golden AND coalesce(t.traffic, 'production') <> 'golden' GROUP BY e.name, a.day""",
    "daily_judge_spend": f"""
        SELECT {_DAY}, sum(calls) AS calls, sum(prompt_tokens + completion_tokens) AS tokens,
            CASE WHEN count(cost_usd) = count(*) THEN sum(cost_usd) END AS cost_usd
        FROM (
            SELECT e.name AS experiment, r.day, s.calls, s.prompt_tokens, s.completion_tokens, s.cost_usd,
                CASE WHEN r.traffic = 'production' THEN 'production' ELSE {_GOLDEN} END AS traffic
            FROM judge_spend s JOIN runs r ON r.id = s.run_id JOIN experiments e ON e.id = r.experiment_id
        ) spent GROUP BY {_DAY}""",
    "nightly_runs": f"""
        SELECT experiment, night, set_name, version, kind, variant, run_id, finished,
            count(case_id) AS cases, avg(rate) AS pass_at_1, coalesce(sum(undecided), 0) AS undecided
        FROM (
            SELECT e.name AS experiment, night, set_name, version, kind, variant, r.id AS run_id,
                finished_at IS NOT NULL AS finished, case_id,
                {_share(_count("success"), "count(success)")} AS rate,
                count(case_id) - count(success) AS undecided
            FROM (
                SELECT *, row_number() OVER (
                    PARTITION BY experiment_id, night, set_name, kind, variant
                    ORDER BY finished_at IS NOT NULL DESC, created_at DESC
                ) AS place FROM result_runs WHERE run_kind = 'daily'
            ) r JOIN experiments e ON e.id = r.experiment_id LEFT JOIN attempts a ON a.result_run_id = r.id
            WHERE place = 1
            GROUP BY e.name, night, set_name, version, kind, variant, r.id, finished_at, case_id
        ) by_case GROUP BY experiment, night, set_name, version, kind, variant, run_id, finished""",
}


def upgrade() -> None:
    op.create_table(
        "day_changes",
        sa.Column("experiment_id", sa.Text(), nullable=False),
        sa.Column("day", sa.Date(), nullable=False),
        sa.Column("writer", sa.Integer(), nullable=False),
        sa.Column("stamp", sa.BigInteger(), nullable=False),
        sa.PrimaryKeyConstraint("experiment_id", "day", "writer", name=op.f("pk_day_changes")),
    )
    op.create_table(
        "day_figures",
        sa.Column("experiment_id", sa.Text(), nullable=False),
        sa.Column("stream", sa.Text(), nullable=False),
        sa.Column("day", sa.Date(), nullable=False),
        sa.Column("stamp", sa.BigInteger(), nullable=False),
        sa.Column("figures", sa.JSON(), nullable=False),
        sa.PrimaryKeyConstraint("experiment_id", "stream", "day", name=op.f("pk_day_figures")),
    )
    for statement in _sqlite_triggers() if op.get_bind().dialect.name == "sqlite" else _postgresql_triggers():
        op.execute(statement)
    for name, query in _VIEWS.items():
        op.execute(f"CREATE VIEW {name} AS {query}")
