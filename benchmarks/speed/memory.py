"""The most memory that a scorer ever held."""

from pathlib import Path

from benchmarks.speed.traces import DAY


def flat(servers, options):
    """One day is scored twice, which takes less time than logging two."""
    experiment, count = servers.new_day(options.traces), options.traces
    with servers.fleet(1) as fleet:
        first, last = _peak_mb(fleet, experiment), _peak_mb(fleet, experiment)
    figure = f"Scorer memory, after {count:,} and {2 * count:,} traces"
    yield figure, "450 MB, flat", f"{first:.0f} and {last:.0f} MB", last <= min(450, 1.1 * first)


def large(servers, options):
    experiment = servers.new_day(options.large_traces, history_rows=82_000)
    with servers.fleet(1) as fleet:
        peak = _peak_mb(fleet, experiment)
    yield f"Scorer memory, {options.large_traces} traces of 5 MB", "800 MB", f"{peak:.0f} MB", peak <= 800


def _peak_mb(fleet, experiment):
    """The kernel's own high-water mark, so that no peak falls between two samples."""
    fleet.command("fetch", "--experiment", experiment.name, "--date", DAY, "--force")
    fleet.wait_until_done("traces")
    status = Path(f"/proc/{fleet.processes['scorer-1'].pid}/status").read_text()
    return int(status.partition("VmHWM:")[2].split()[0]) / 1024
