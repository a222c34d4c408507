"""One trace's verdicts, and the reasons for those it lacks."""

from typing import Any

from rich import box
from rich.table import Table

from tracejury.formats.crashes import Crash
from tracejury.numerals import number
from tracejury_cli.output import plain, say, show_table
from tracejury_cli.views.summary import crash_line

_TEXTS = ("question", "answer")
_WAITS_FOR = {"traces": "to be scored", "verdicts": "to be written to MLflow"}


def show_explanation(told: dict[str, Any]) -> None:
    state = told["state"] + (f" ({told['reason']})" if told["reason"] else "")
    say(f"{told['trace_id']}: {state}", "bold")
    if told["sentence"]:
        say(told["sentence"])
    for name in filter(told.get, ("experiment", "date", "link", *_TEXTS)):
        say(f"{name.capitalize()}: {plain(told[name], 300) if name in _TEXTS else told[name]}")
    if told.get("crash"):
        crash = Crash(**told["crash"])
        say(f"Crashed {crash_line(crash.step, crash.error)}", "red")
    for topic, error in told.get("waiting", {}).items():
        say(f"Waits {_WAITS_FOR.get(topic, topic)}." + (f" Last error: {error}" if error else ""))
    verdicts = Table("scorer", "verdict", "reason", box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for name, each in told["verdicts"].items():
        result = each["status"] or plain(each.get("label", ""))
        result = result or ("none" if each["value"] is None else number(each["value"], 6))
        verdicts.add_row(name, result + " (outdated)" * each["outdated"], plain(each["reason"], 400))
    if told["verdicts"]:
        for name in told["missing"]:
            verdicts.add_row(name, "none", "not enabled when the trace was scored; run its day again")
        show_table(verdicts)
