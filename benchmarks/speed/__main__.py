"""`make bench`: tracejury beside the one-process script, on the same servers, in one run."""

import argparse
import subprocess
import sys
import time
from pathlib import Path

import sqlalchemy as sa

from benchmarks.fleet import TRACEJURY
from benchmarks.speed.servers import IN_FLIGHT, Servers
from benchmarks.speed.traces import DAY, log_day
from tracejury.db.tables.scoring import fetches

missed = []


def report(figure, measured, target=None, met=True):
    print(
        f"| {figure} | {measured} | {target or ''} | {'' if not target else 'met' if met else 'MISSED'} |",
        flush=True,
    )
    missed.extend([figure] * (not met))


def _command(fleet, name, experiment):
    return fleet.command(name, "--experiment", experiment.name, "--date", DAY)


def _seconds(fleet, name, experiment):
    began = time.monotonic()
    _command(fleet, name, experiment)
    return time.monotonic() - began


def throughput(servers, options):
    def day(count):
        return log_day(servers.store, next(servers.names), count)

    count = options.traces
    # Each worker has three judge calls out, so ten is the most that the limit allows.
    workers = options.workers or min(
        (3, 6, 10), key=lambda workers: servers.script(day(count // 10), workers)
    )
    experiment = day(count)
    servers.judge.reset()
    script = count / servers.script(experiment, workers)
    _check_same_work(servers, experiment, count)
    report(f"The script, {workers} workers", f"{script:.1f} traces/s")
    ceiling = servers.write_ceiling(day(count // 5))
    report("MLflow's write ceiling", f"{ceiling:.1f} traces/s")

    experiment = day(count)
    with servers.fleet(options.replicas) as fleet:
        servers.judge.reset()
        _command(fleet, "fetch", experiment)
        with fleet.db.read() as connection:
            began = connection.scalar(sa.select(fetches.c.fetched_at))  # as for the script, after the imports
        fleet.wait_until_done("traces")
        stored = count / (time.time() - began)
        fleet.wait_until_done("traces", "verdicts")
        visible = count / (time.time() - began)
        assert _command(fleet, "status", experiment)["scored"] == count
    _check_same_work(servers, experiment, count)
    report(
        "All verdicts stored", f"{stored:.1f} traces/s, {stored / script:.2f}x", "3x", stored >= 3 * script
    )
    report(
        "All visible in MLflow",
        f"{visible:.1f} traces/s, {visible / script:.2f}x",
        "1.5x",
        visible >= 1.5 * script,
    )
    report("The same, of the write ceiling", f"{visible / ceiling:.0%}", "75%", visible >= 0.75 * ceiling)


def _check_same_work(servers, experiment, count):
    assert (servers.judge.calls, servers.judge.peak_in_flight <= IN_FLIGHT) == (3 * count, True)
    infos = servers.store.infos_between(experiment.id, 0, 2**42)
    assert [sum(each.value is not None for each in info.assessments) for info in infos] == [10] * count


def slow_judge(servers, options):
    servers.judge.delay, count = 2, options.traces // 4
    for replicas in (1, 3):
        experiment, times = log_day(servers.store, next(servers.names), count), []
        with servers.fleet(replicas) as fleet:
            servers.judge.reset()
            servers.judge.script = lambda request, times=times, reply=servers.judge.script: (
                times.append(request.at) or reply(request)
            )
            _command(fleet, "fetch", experiment)
            fleet.wait_until_done("traces")
        assert servers.judge.peak_in_flight <= IN_FLIGHT
        share = len(times) * 2 / IN_FLIGHT / (times[-1] + 2 - times[0])
        report(f"A 2 s judge, {replicas} replica(s): use of the limit", f"{share:.0%}", "90%", share >= 0.9)
    servers.judge.delay = 0.2


def judge_cost(servers, options):
    if options.data is None:
        report("Judge calls and prompt tokens a trace", "not measured: DATA must hold agents-ko.jsonl")
        return

    def imported():
        name = next(servers.names)
        flags = ["--experiment", name, "--date", str(DAY)]
        command = [TRACEJURY, "import", options.data / "agents-ko.jsonl", *flags]
        subprocess.run(command, env=servers.environment, check=True, capture_output=True)
        servers.judge.reset()
        return servers.store.experiment(name)

    servers.script(imported(), 10)
    theirs = {"calls": servers.judge.calls, "prompt tokens": servers.judge.prompt_tokens}
    experiment = imported()
    with servers.fleet(1) as fleet:
        count = _command(fleet, "fetch", experiment)["found"]
        fleet.wait_until_done("traces")
    for name, ours in {"calls": servers.judge.calls, "prompt tokens": servers.judge.prompt_tokens}.items():
        measured = f"{ours / count:,.1f} against {theirs[name] / count:,.1f}: {ours / theirs[name]:.0%}"
        report(f"Judge {name} a trace, on agents-ko", measured, "80%", ours <= 0.8 * theirs[name])


def scale(servers, options):
    peaks, seconds = [], []
    for count in (options.traces, options.traces * 10):
        experiment = log_day(servers.store, next(servers.names), count)
        with servers.fleet(0) as idle:
            fetching = _seconds(idle, "fetch", experiment)
        with servers.fleet(1) as fleet:
            peaks.append(_peak_mb(fleet, experiment))
            fleet.processes["scorer-1"].suspend()  # so that its writing does not slow the report
            seconds.append(fetching + _seconds(fleet, "report", experiment))
        report(f"Scorer memory, {count:,} traces", f"{peaks[-1]:.0f} MB", "400 MB", peaks[-1] < 400)
    report("Its growth", f"{peaks[1] / peaks[0] - 1:+.0%}", "flat (10%)", peaks[1] < 1.1 * peaks[0])
    measured = f"{seconds[0]:.1f} s and {seconds[1]:.1f} s: {seconds[1] / seconds[0]:.1f}x"
    report("Fetch and report, ten times the traces", measured, "12x", seconds[1] <= 12 * seconds[0])


def large_traces(servers, options):
    count = options.traces // 10
    experiment = log_day(servers.store, next(servers.names), count, history_rows=82_000)
    with servers.fleet(1, judge_parallel=3) as fleet:
        peak = _peak_mb(fleet, experiment)
    report(f"Scorer memory, {count} traces of 5 MB", f"{peak:.0f} MB", "800 MB", peak < 800)


def _peak_mb(fleet, experiment):
    """The kernel's own high-water mark, so that no peak falls between two samples."""
    _command(fleet, "fetch", experiment)
    fleet.wait_until_done("traces")
    status = Path(f"/proc/{fleet.processes['scorer-1'].pid}/status").read_text()
    return int(status.partition("VmHWM:")[2].split()[0]) / 1024


PARTS = {part.__name__: part for part in (throughput, slow_judge, judge_cost, scale, large_traces)}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, nargs="?", help="the folder that holds agents-ko.jsonl")
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--traces", type=int, default=1000)
    parser.add_argument("--replicas", type=int, default=2, help="for the throughput: one to a core")
    parser.add_argument("--workers", type=int, help="the script's; by default the best of 3, 6 and 10")
    options = parser.parse_args()
    with Servers() as servers:
        print("| Figure | Measured | Target | |\n|---|---|---|---|")
        for name in options.only:
            PARTS[name](servers, options)
    sys.exit(bool(missed))
