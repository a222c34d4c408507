"""How fully the judge's limit is used, and what judging costs."""

import subprocess

from benchmarks.fleet import TRACEJURY
from benchmarks.speed.servers import IN_FLIGHT
from benchmarks.speed.traces import DAY


def slow_judge(servers, options):
    judge, reply = servers.judge, servers.judge.script
    judge.delay = 2
    for replicas in (1, 3):
        experiment, times = servers.new_day(options.traces // 2), []
        judge.script = lambda request, times=times: times.append(request.at) or reply(request)
        with servers.fleet(replicas) as fleet:
            fleet.command("fetch", "--experiment", experiment.name, "--date", DAY)
            fleet.wait_until_done("traces")
        assert judge.peak_in_flight <= IN_FLIGHT
        share = len(times) * 2 / IN_FLIGHT / (times[-1] + 2 - times[0])
        yield f"Use of the limit with a 2 s judge, {replicas} replica(s)", "90%", f"{share:.0%}", share >= 0.9
    judge.delay, judge.script = 0.2, reply


def judge_cost(servers, options):
    assert options.data, "judge_cost needs the folder that holds agents-ko.jsonl"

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
        count = fleet.command("fetch", "--experiment", experiment.name, "--date", DAY)["found"]
        fleet.wait_until_done("traces")
    for name, ours in {"calls": servers.judge.calls, "prompt tokens": servers.judge.prompt_tokens}.items():
        measured = f"{ours / count:,.1f} against {theirs[name] / count:,.1f}, {ours / theirs[name]:.0%}"
        yield f"Judge {name} a trace", "80% of the script's", measured, ours <= 0.8 * theirs[name]
