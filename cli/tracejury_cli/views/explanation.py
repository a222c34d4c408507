"""One trace's verdicts, and the reasons for those it lacks."""

from typing import Any

from rich import box
from rich.table import Table

from tracejury.numerals import number
from tracejury_cli.output import console, plain

_WAITS_FOR = {"traces": "to be scored", "verdicts": "to be written to MLflow"}


def show_explanation(told: dict[str, Any]) -> None:
    out = console()
    state = told["state"] + (f" ({told['reason']})" if told["reason"] else "")
    out.print(plain(f"{told['trace_id']}: {state}"), style="bold", soft_wrap=True)
    lines = [told["sentence"]]
    lines += [
        f"{name.capitalize()}: {told[name]}" for name in ("experiment", "date", "link") if told.get(name)
    ]
    lines += [
        f"{name.capitalize()}: {plain(told[name], 300)}" for name in ("question", "answer") if told.get(name)
    ]
    for topic, error in told.get("waiting", {}).items():
        lines.append(f"Waits {_WAITS_FOR.get(topic, topic)}." + (f" Last error: {error}" if error else ""))
    out.print(plain("\n".join(filter(None, lines))), soft_wrap=True)
    verdicts = Table("scorer", "verdict", "reason", box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for name, each in told["verdicts"].items():
        result = each["status"] or ("none" if each["value"] is None else number(each["value"], 6))
        verdicts.add_row(name, result + " (outdated)" * each["outdated"], plain(each["reason"], 400))
    if told["verdicts"]:
        for name in told["missing"]:
            verdicts.add_row(name, "none", "not enabled when the trace was scored; run its day again")
        out.print()
        out.print(verdicts)
