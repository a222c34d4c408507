"""Traces a second, and CPU for a trace. A command is timed with its start-up, and so is the script beside it.

Replicas are running already, so beside them the script is timed from the end of its imports.
"""

import time
from functools import cache

import sqlalchemy as sa

from benchmarks.speed.servers import IN_FLIGHT, cpu_seconds
from benchmarks.speed.traces import DAY
from tracejury.db.tables.scoring import runs


@cache
def _script(servers):
    """Its traces a second with and without its start-up, its workers, and the assessments of each trace."""
    count = servers.options.traces
    # Each worker has three judge calls out, so ten is the most that the limit allows.
    workers = servers.options.workers or min(
        (3, 6, 10), key=lambda workers: servers.script(servers.new_day(count // 16), workers)
    )
    experiment, began = servers.new_day(count), time.monotonic()
    after_imports = servers.script(experiment, workers)
    whole = time.monotonic() - began
    return count / whole, count / after_imports, workers, _written(servers, experiment)


def _written(servers, experiment):
    """Checks that every trace was judged, assessed alike and tagged. Gives the assessments of each."""
    infos = list(servers.store.infos_between(experiment.id, 0, 2**42))
    assert servers.judge.calls == 3 * len(infos) == 3 * servers.options.traces
    assert servers.judge.peak_in_flight <= IN_FLIGHT
    assert all("agent.review" in info.tags for info in infos)
    (count,) = {sum(each.value is not None for each in info.assessments) for info in infos}
    return count


def _one_run(servers, figure, target, **settings):
    script, count = _script(servers)[0], servers.options.traces
    experiment = servers.new_day(count)
    before, began = servers.mlflow_cpu(), time.monotonic()
    ours = servers.run(experiment, **settings)
    rate, theirs = count / (time.monotonic() - began), servers.mlflow_cpu() - before
    written = _written(servers, experiment)
    assert settings or written == _script(servers)[3]
    yield figure.format(written), f"{target} times", _times(rate, script), rate >= target * script
    measured = f"{ours / count * 1000:.0f} ms and {theirs / count * 1000:.0f} ms"
    yield "Its CPU for a trace, with start-up, and MLflow's", "", measured, True


def _times(rate, script):
    return f"{rate:.1f} traces/s, {rate / script:.2f} times"


def run(servers, _options):
    whole, _, workers, _ = _script(servers)
    yield f"The script, with {workers} workers", "", f"{whole:.1f} traces/s", True
    yield from _one_run(servers, "One `run`, until all {} assessments of each trace are in MLflow", 1.5)


def pass_fail(servers, _options):
    figure = 'The same with `mlflow_scorers = "pass_fail"`, {} assessments'
    yield from _one_run(servers, figure, 2.3, mlflow_scorers="pass_fail")


def replicas(servers, options):
    (_, script, _, assessments), count = _script(servers), options.traces
    yield "The script, without its start-up", "", f"{script:.1f} traces/s", True
    experiment = servers.new_day(count)
    with servers.fleet(2) as fleet:

        def cpu():
            return (
                sum(map(cpu_seconds, fleet.processes.values())),
                servers.mlflow_cpu(),
                servers.postgres_cpu(),
            )

        before = cpu()
        fleet.command("fetch", "--experiment", experiment.name, "--date", DAY)
        with fleet.db.read() as connection:
            began = connection.scalar(sa.select(runs.c.created_at))
        fleet.wait_until_done("traces")
        stored = count / (time.time() - began)
        fleet.wait_until_done("traces", "verdicts")
        visible = count / (time.time() - began)
        ours, mlflow, postgres = (
            (now - then) / count * 1000 for now, then in zip(cpu(), before, strict=True)
        )
    assert _written(servers, experiment) == assessments
    yield "Two replicas, until the digest is ready", "6 times", _times(stored, script), stored >= 6 * script
    yield "Two replicas, until all is in MLflow", "", _times(visible, script), True
    yield "Scorer CPU for a trace, scoring and writing", "55 ms", f"{ours:.0f} ms", ours <= 55
    yield "MLflow's CPU for a trace, and our PostgreSQL's", "", f"{mlflow:.0f} ms and {postgres:.0f} ms", True


def ceiling(servers, options):
    rate = servers.write_ceiling(servers.new_day(options.traces // 5))
    yield (
        "What MLflow takes at most: twelve assessments and a tag, over bare HTTP",
        "",
        f"{rate:.1f} traces/s",
        True,
    )
