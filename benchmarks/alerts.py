"""False alerts and delays of the real detector, on seeded traffic with 20 tools and daily cycles.

    python -m benchmarks.alerts [--seeds 101 102 103] [--days 30] [--traces 1000 100000]

Each seed is a new installation that runs for `--days` with nothing wrong, so every alert is false. Faults are
then tried on copies of it, as it was after its first six hours and at the end.
"""

import argparse
import copy
import itertools
import math
import random
import time
from bisect import bisect_left
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass
from statistics import median
from zoneinfo import ZoneInfo

from tracejury_reporter.alerts.silence import missing_traces
from tracejury_reporter.alerts.stream import DAY, Kind, Stream, Subject
from tracejury_reporter.alerts.watch import FILING_SECONDS, LOOK_SECONDS, Answer, Watch

START = 20_003 * DAY + 8 * 3_600  # a Monday morning
UTC = ZoneInfo("UTC")
NAMES = [f"tool_{number}" for number in range(20)]
TOOLS = [Subject(Kind.TOOL, name) for name in NAMES]
TOOLS_OK, QUALITY = (Subject(Kind.RATE, name, "1") for name in ("tool_response_ok", "quality"))
CAUSES = [Subject(Kind.PROBLEM, "quality", "1", number) for number in range(2)]
# The mix turns round at night, and the kinds of question differ: 2% to 8% of their answers are bad.
BY_DAY = list(itertools.accumulate(2 - number / 19 for number in range(20)))
BY_NIGHT = list(itertools.accumulate(1 + 3 * number / 19 for number in range(20)))
BAD = [0.023 + 0.06 * number / 19 for number in range(20)]
BURSTS_A_DAY, BURST = 2, 30  # one user repeats a failing question, every five seconds


@dataclass(frozen=True)
class Fault:
    tool: int | None = None  # always fails
    bad: float | None = None  # the share of answers that `quality` fails


def installation() -> Watch:
    """It shares the budget with as many rates and problems as a real one, though only four are simulated."""
    others = (Subject(kind, f"other_{number}") for kind in (Kind.RATE, Kind.PROBLEM) for number in range(12))
    return Watch([Stream(each, last_at=math.inf) for each in others])


def traffic(rng: random.Random, a_day: int, at: float, fault: Fault) -> Iterator[Answer]:
    """Busiest at 14:00, nine times as busy as at night. Failure rates swing by 20% with the load."""
    chance, burst = rng.random, deque[Answer]()
    while True:
        at += rng.expovariate(1.8 * a_day / DAY)
        cycle = math.cos((at / DAY - 14 / 24) * math.tau)
        if chance() * 1.8 > 1 + 0.8 * cycle:
            continue
        while burst and burst[0].at < at:
            yield burst.popleft()
        mix = BY_DAY if cycle > -0.3 else BY_NIGHT
        tool, load = bisect_left(mix, chance() * mix[-1]), 1 + 0.2 * cycle
        broke = tool == fault.tool or chance() < 0.02 * load
        bad = chance() < (fault.bad or BAD[tool] * load)
        failed = {TOOLS[tool]: broke, TOOLS_OK: broke, QUALITY: bad}
        problems = (CAUSES[chance() < 0.3],) if bad else ()
        yield Answer(str(at), at, int(chance() * a_day / 5), NAMES[tool], failed, problems)
        if not burst and chance() < BURSTS_A_DAY / a_day:
            failed, times = dict.fromkeys(failed, True), (at + 5 * each for each in range(1, BURST))
            burst += (Answer(str(each), each, -int(at), NAMES[tool], failed, CAUSES[:1]) for each in times)


def run(watch: Watch, answers: Iterator[Answer], now: float) -> Iterator[tuple[float, list[Answer], int]]:
    """Looks as the reporter does. Yields the time, the new answers and how many alerts were sent."""
    filed, coming = deque[Answer](), next(answers)
    while True:
        now += LOOK_SECONDS
        if all(each.alert_id for each in watch.incidents):  # nothing is sent before more is counted
            due = min(coming.at, filed[0].at + FILING_SECONDS) if filed else coming.at
            now += max(due - now, 0) // LOOK_SECONDS * LOOK_SECONDS
        new = []
        while coming.at <= now:
            watch.see(coming)
            new.append(coming)
            coming = next(answers)
        filed += new
        while filed and filed[0].at <= now - FILING_SECONDS:
            watch.see_again(filed.popleft())
        fresh = [each for each in watch.settle(now) if each.alert_id is None]
        for each in fresh:
            each.alert_id = 1
        yield now, new, len(fresh)


def quiet(
    watch: Watch, rng: random.Random, a_day: int, times: list[float], since: float, until: float
) -> int:
    def count(start: float, end: float) -> int:
        return bisect_left(times, end) - bisect_left(times, start)

    alerts = 0
    for now, new, sent in run(watch, traffic(rng, a_day, since, Fault()), since):
        alerts += sent
        if new and times:  # a silence is likeliest to be called just before it ends
            alerts += bool(missing_traces(times[-1], new[0].at, START, UTC, count))
        times += [each.at for each in new]
        if now >= until:
            break
    return alerts


def delay(watch: Watch, rng: random.Random, a_day: int, at: float, fault: Fault) -> tuple[float, ...]:
    """Calls or answers until the message, its seconds from the fault and from the alarm, and messages."""
    watch, seen, result, messages = copy.deepcopy(watch), 0, (math.inf,) * 3, 0
    for now, new, sent in run(watch, traffic(rng, a_day, at, fault), at):
        seen += sum(fault.tool is None or TOOLS[fault.tool] in each.failed for each in new)
        if sent and not messages:
            result = (seen, now - at, now - watch.incidents[0].opened_at)
        messages += sent
        if seen >= (600 if fault.bad else 30):
            break
    return (*result, messages)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, nargs="+", default=[101, 102, 103])
    parser.add_argument("--traces", type=int, nargs="+", default=[1_000, 100_000])
    parser.add_argument("--days", type=int, default=30)
    options = parser.parse_args()
    for a_day in options.traces:
        false, delays, began = [], dict[str, list[tuple[float, ...]]](), time.process_time()
        for seed in options.seeds:
            rng, watch, times, at, alerts = random.Random(seed), installation(), list[float](), START, 0
            for age, until in (("first day", START + DAY // 4), ("last day", START + options.days * DAY)):
                alerts += quiet(watch, rng, a_day, times, at, until)
                at = until
                for tool in range(20):
                    for name, fault in (("tool", Fault(tool=tool)), ("rate", Fault(bad=0.2))):
                        delays.setdefault(f"{name}, {age}", []).append(delay(watch, rng, a_day, at, fault))
            false.append(alerts)
        print(f"{a_day:,} traces a day: false alerts in {options.days} days, by seed: {false}")
        for name, rows in sorted(delays.items()):
            seen, seconds, lag, messages = zip(*rows, strict=True)
            print(
                f"  {name}: median {median(seen):.0f} calls or answers (nine in ten within "
                f"{sorted(seen)[len(seen) * 9 // 10]:.0f}), {median(seconds):.0f} s after the fault, "
                f"{median(lag):.0f} s after the deciding answer; of {len(rows)} faults, {messages.count(0)} "
                f"were missed and {sum(each > 1 for each in messages)} made more than one message"
            )
        print(f"  {time.process_time() - began:.0f} s of CPU")


if __name__ == "__main__":
    main()
