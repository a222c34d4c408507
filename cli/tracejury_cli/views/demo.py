"""The demo's one screen. Every heading follows from what was found."""

from collections import Counter
from collections.abc import Collection
from math import ceil
from pathlib import Path

from tracejury_cli.demo.findings import Findings
from tracejury_cli.output import plain, say
from tracejury_reporter.problems.model import Problem, State

_BARS, _HEADING, _WIDTH = "·▁▂▃▄▅▆▇█", 30, 100
_RELEASE, _OUTAGE = "A release brought a fault", "A tool was down for a day"
_HELD, _RETURNED = "A fix held", "A fix did not hold"


def show_findings(found: Findings, language: str) -> None:
    listing, days = found.listing, found.days.values()
    answers = [each.scored for each in days]
    thumbs = f"Users liked {found.thumbs.likes} and disliked {found.thumbs.dislikes}."
    say(f"\nA sample stock assistant, from {listing.first} to {listing.last}", "bold")
    say(f"{sum(answers)} answers in Korean and English were scored with no judge. {thumbs}")
    say(f"\n{'Answers on each day':{_HEADING}}{_bars(answers, max(answers))}")
    stories = _stories(found)
    for heading, problem in stories.items():
        bars = _bars(listing.daily(problem).values(), listing.busiest_day)
        say(f"\n{heading:{_HEADING}}{bars}  {problem.counts(language)}", "bold cyan")
        say("  " + plain(f"#{problem.id} {problem.title(language)}", _WIDTH - 2))
        say("  " + plain(_evidence(found, problem, language), _WIDTH - 2))
    if others := [f"#{each.id}" for each in listing.problems if each not in stories.values()]:
        say(f"\nOther problems: {', '.join(others)}")


def show_next_steps(found: Findings, program: str, home: Path, serving: bool) -> None:
    steps = {} if serving else {"--serve": "browse the pages and MLflow"}
    steps["problems"] = "this week's open problems"
    if held := _stories(found).get(_HELD):
        steps[f"problems show {held.id}"] = "days, examples and golden cases"
    steps["report"] = "yesterday's digest"
    steps["report --by prompt_version --days 5"] = "the new prompt against the old"
    say("\nNext: put `demo` before any command to run it on this data.", "bold")
    for command, purpose in steps.items():
        say(f"  {program} demo {command:37}# {purpose}")
    say(f"The data is in {home}, which you may delete.", "dim")


def _stories(found: Findings) -> dict[str, Problem]:
    """The largest problem of each sort."""
    tests = {
        _RELEASE: lambda each: each.state == State.NEW and each.concentrated_in,
        _OUTAGE: lambda each: each.kind == "tool" and each.first_seen == each.last_seen,
        _HELD: lambda each: each.state == State.RESOLVED,
        _RETURNED: lambda each: each.state == State.REGRESSED,
    }
    first = {heading: next(filter(test, found.listing.problems), None) for heading, test in tests.items()}
    return {heading: problem for heading, problem in first.items() if problem}


def _evidence(found: Findings, problem: Problem, language: str) -> str:
    detail = found.details[problem.id]
    if detail.recurred is not None:
        states = Counter(case.state.replace("_", " ") for case in detail.cases)
        cases = ", ".join(f"{count} {state}" for state, count in states.items()) or "none"
        return f"{problem.state} · answers since it was resolved: {detail.recurred} · golden cases: {cases}"
    if problem.concentrated_in:
        return f"since {problem.first_seen} · {problem.concentrated_in.worded(language)}"
    return f"on {problem.first_seen} · owner: {problem.owner}"


def _bars(counts: Collection[int], top: int) -> str:
    return "".join(_BARS[ceil(count / top * (len(_BARS) - 1))] for count in counts)
