"""`make bench`: tracejury beside the one-process script, on the same servers, in one run."""

import argparse
import sys
from pathlib import Path

from benchmarks.speed import judging, memory, throughput
from benchmarks.speed.servers import Servers

# Each yields rows of a figure, its target, what was measured, and whether that meets the target.
USUAL = (throughput.run, throughput.pass_fail, throughput.replicas, memory.flat, memory.large)
FURTHER = (throughput.ceiling, judging.slow_judge, judging.judge_cost)
PARTS = {part.__name__: part for part in USUAL + FURTHER}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, nargs="?", help="the folder with agents-ko.jsonl, for judge_cost")
    parser.add_argument("--only", nargs="+", choices=PARTS)
    parser.add_argument("--traces", type=int, default=500)
    parser.add_argument("--large-traces", type=int, default=100, help="each takes about three seconds")
    parser.add_argument("--workers", type=int, help="the script's; by default the best of 3, 6 and 10")
    parser.add_argument("--mlflow-on", choices=("sqlite", "postgresql"), default="sqlite")
    options, all_met = parser.parse_args(), True
    usual = [part.__name__ for part in USUAL] + ["judge_cost"] * bool(options.data)
    with Servers(options.mlflow_on, options) as servers:
        print("| Figure | Target | Measured |\n|---|---|---|")
        for name in options.only or usual:
            for figure, target, measured, is_met in PARTS[name](servers, options):
                print(
                    f"| {figure} | {target} | {measured if is_met else f'**{measured}, missed**'} |",
                    flush=True,
                )
                all_met &= is_met
    sys.exit(not all_met)
