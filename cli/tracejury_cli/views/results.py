"""What the `results` commands print."""

from collections.abc import Sequence
from typing import Any

from tracejury.golden.report import Report
from tracejury.numerals import number, percent
from tracejury_cli.output import console, plain, print_json, say, show_table, table
from tracejury_cli.views.attempts import show_rates, spending_lines
from tracejury_reporter.experiments.choosing import origin
from tracejury_reporter.experiments.importing import Imported
from tracejury_reporter.experiments.invariants import in_words
from tracejury_reporter.experiments.outside import Outside
from tracejury_reporter.experiments.sides import Side


def show_imported(read: Outside, done: Sequence[Imported], as_json: bool) -> None:
    if as_json:
        left_out = {"duplicates": read.duplicates, "ignored_columns": read.ignored_columns}
        print_json({"variants": [each._asdict() for each in done], **left_out})
        return
    for each in done:
        undecided = f" ({each.undecided} undecided, in no rate)" if each.undecided else ""
        state = "imported as" if each.changed else "nothing new in"
        counts = f"{each.cases} cases, {each.attempts} attempts{undecided}"
        say(f"{plain(each.variant, 200)}: {counts}; {state} run {each.run_id}")
    if read.duplicates:
        say(f"Rows that repeat another, counted once: {read.duplicates}")
    if read.ignored_columns:
        say(f"Columns not read: {plain(', '.join(read.ignored_columns), 400)}")
    if any(each.latency_ms is not None for made in read.attempts.values() for each in made):
        say("Latency with no unit is read as milliseconds, unless its column is named latency_s.")


def show_listing(runs: Sequence[dict[str, Any]]) -> None:
    if not runs:
        say("No results yet: `tracejury golden run` and `tracejury results import` make them.")
        return
    listed = table("variant", "run", "started", "set", "cases", "repeats", "pass@1")
    for run in runs:
        listed.add_row(
            plain(run["variant"], 40),
            run["run_id"][:12],
            run["started_at"][:16].replace("T", " "),
            plain(f"{run['set']} v{run['version']}", 30) if run["set"] else "imported",
            str(run["cases"]),
            str(run["repeats"]),
            percent(run["pass_rate"]) if run["finished"] else "unfinished",
        )
    console().print(listed)


def results_json(report: Report, side: Side) -> dict[str, Any]:
    return {**report.as_json(), **side.as_json(), **vars(side.declared)}


def show_results(report: Report, side: Side) -> None:
    declared = side.declared
    say(title(side), "bold")
    if doubts := in_words(side.invariants):
        say(f"These numbers are in doubt: {doubts}.", "yellow")
    if declared.hypothesis:
        say(f"Hypothesis: {plain(declared.hypothesis, 500)}")
    show_rates(report, f" ({len(report.flaky)} flaky)")
    if report.unchecked:
        say(report.unchecked, "yellow")
    if short := sum(each.decided < side.run.repeats for each in report.cases.values()):
        say(f"Cases with fewer than {side.run.repeats} decided attempts ({short}) count up to their own k.")
    say("\n" + "\n".join(spending_lines(report)))
    show_behaviour({"value": side})


def title(side: Side) -> str:
    variant_id = f" [{side.declared.variant_id}]" if side.declared.variant_id else ""
    return plain(f"{side.run.variant}{variant_id}: run {side.run.id}, {origin(side.run)}", 500)


def show_behaviour(sides: dict[str, Side]) -> None:
    """Over all of each run's traces, with one column for each run."""
    columns = [_behaviour(side) for side in sides.values()]
    if any(columns):
        shown = table("whole run", *sides)
        for name in dict.fromkeys(name for column in columns for name in column):
            shown.add_row(name, *(column.get(name, "-") for column in columns))
        show_table(shown)


def _behaviour(side: Side) -> dict[str, str]:
    metrics, score = side.metrics, side.score
    if metrics is None or score is None:
        return {}

    def figure(value: float | None, form: str) -> str:
        return "unmeasured" if value is None else format(value, form)

    cost = metrics.priced_cost_usd
    return {
        f"system score ({plain(score.profile, 30)})": figure(score.total, ".1f"),
        **{f"  {name}": figure(axis.value, ".2f") for name, axis in score.axes.items()},
        "safety vetoes": str(score.vetoes),
        "grounded": figure(metrics.grounded_rate, ".1%"),
        "recency": figure(metrics.recency_rate, ".1%"),
        "hallucination risks": str(metrics.hallucination_risks),
        "loop rate": figure(metrics.loop_rate, ".1%"),
        "turns": figure(metrics.turns, ".1f"),
        "agents": figure(metrics.agent_count, ".1f"),
        "parallel workers": figure(metrics.parallel_worker_count, ".1f"),
        "priced cost per answer, USD": "unmeasured" if cost is None else number(cost),
        **{
            f"errors of {plain(name, 40)}": f"{t.errors} of {t.calls - t.unrecorded}"
            for name, t in metrics.tools.items()
        },
        **{f"{name} failures": str(count) for name, count in metrics.failure_events.items() if count},
    }
