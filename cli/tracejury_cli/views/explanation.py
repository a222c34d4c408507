"""One trace's verdicts, and the reasons for those it lacks."""

from typing import Any

from rich import box
from rich.table import Table

from tracejury.formats.crashes import Crash
from tracejury.numerals import number
from tracejury_cli.output import plain, say, show_table
from tracejury_cli.views.summary import crash_line

_TEXTS = ("question", "answer")
_NOT_ENABLED = "not enabled when the trace was scored; run its day again"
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
    whole = told.get("conversation") or {"verdicts": {}}
    own = {name: each for name, each in told["verdicts"].items() if name not in whole["verdicts"]}
    if own:
        _show_verdicts(own, dict.fromkeys(told["missing"], _NOT_ENABLED))
    if told.get("conversation"):
        which = f" {plain(whole['id'], 100)} (turns: {whole['turns']})" if whole["id"] else ""
        say(f"\nConversation{which}: {whole['state'].replace('_', ' ')}", "bold")
        say(whole["sentence"])
    if whole["verdicts"]:
        if whole["went_on"]:
            say("These verdicts are from before it changed, and count until they are replaced.")
        _show_verdicts(whole["verdicts"], dict.fromkeys(whole["not_sampled"], "left out by sample_rates"))


def _show_verdicts(found: dict[str, Any], lacking: dict[str, str]) -> None:
    verdicts = Table("scorer", "verdict", "reason", box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for name, each in found.items():
        result = each["status"] or plain(each.get("label", ""))
        result = result or ("none" if each["value"] is None else number(each["value"], 6))
        verdicts.add_row(name, result + " (outdated)" * each["outdated"], plain(each["reason"], 400))
    for name, why in lacking.items():
        verdicts.add_row(name, "none", why)
    show_table(verdicts)
