"""`import` and `check`: chat transcripts into MLflow, or scored with no server."""

import shlex
from pathlib import Path
from typing import Annotated

import typer

from tracejury.days import bounds_ms, parse_day
from tracejury.errors import BadInput
from tracejury_cli.commands.options import AsJson, Date, Experiment, Rules, Warehouse, load_settings
from tracejury_cli.gates import FailUnder, Junit, gate_of, require_writable, show_gate, write_junit
from tracejury_cli.output import note, plain, print_json, progress_bar, say

app = typer.Typer()


@app.command("import")
def import_transcripts(
    file: Annotated[Path, typer.Argument(help="Conversations as JSON Lines or a JSON list.")],
    experiment: Experiment = None,
    date: Date = None,
    warehouse: Warehouse = None,
    as_json: AsJson = False,
) -> None:
    """Load chat transcripts into MLflow, a trace per turn.

    Creates the experiment if there is none. Turns that were imported before are left as they are.
    """
    from tracejury.formats.transcripts import Gaps
    from tracejury.tracking.importing import import_turns, inspect
    from tracejury.tracking.store import open_store

    settings = load_settings(experiment=experiment, warehouse=warehouse)
    name, day = settings.require_experiment(), parse_day(date, settings.zone)
    contents = inspect(file, gaps := Gaps())
    if gaps.unread_note:
        note(plain(gaps.unread_note, 1000))
    store = open_store(settings)
    target = store.experiment(name, create=True)

    note(f"Importing {_counted(contents.turns, 'turn')} of {_counted(contents.transcripts, 'transcript')}.")
    with progress_bar("Importing", contents.turns) as progress:
        added = import_turns(store, target.id, file, bounds_ms(day, settings.zone)[0], progress)

    known = contents.turns - added
    if as_json:
        where = {"experiment": target.name, "experiment_id": target.id, "date": day}
        print_json({**where, **vars(contents), "imported": added, "already_there": known})
        return
    imported = f"Imported {_counted(added, 'turn')} into {target.name!r}, dated {day} ({settings.timezone})."
    say(imported if added else f"Nothing new for {target.name!r}.")
    if known:
        say(f"Already there, under the date of their first import: {_counted(known, 'turn')}.")
    if contents.unanswered:
        say(f"Left out for lack of an answer: {_counted(contents.unanswered, 'transcript')}.")
    if added:
        say(f"Next: tracejury run --experiment {shlex.quote(target.name)} --date {day}")


def _counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


@app.command()
def check(
    file: Annotated[Path, typer.Argument(help="Conversations, or exported MLflow traces.", metavar="FILE")],
    rules: Rules = None,
    scorer: Annotated[
        list[str] | None, typer.Option(help="Run only this scorer. May be repeated.", metavar="NAME")
    ] = None,
    fail_under: FailUnder = None,
    junit: Junit = None,
    as_json: AsJson = False,
) -> None:
    """Score chat transcripts or exported traces with no server, to try and tune scorers."""
    from tracejury.checking import check_transcripts, read_file
    from tracejury.formats.transcripts import Gaps
    from tracejury.golden.gate import reasons
    from tracejury.scorers.rules import read_rules
    from tracejury.scorers.selection import select_named
    from tracejury_cli.views.check import show_check
    from tracejury_runner.junit import gate_xml

    only = [name.strip() for names in scorer or () for name in names.split(",")]
    settings, gate = load_settings(), gate_of(fail_under)
    if gate.scorers:
        selection, names = select_named(settings, only)
        gate.require_rates({name: selection.scorers[name].kind for name in names}, bool(settings.judge_model))
    if junit:
        if not gate:
            raise BadInput("--junit reports on a gate: add --fail-under.")
        require_writable(junit)
    transcripts = read_file(file, settings, gaps := Gaps())
    results = check_transcripts(transcripts, settings, only, read_rules(rules) if rules else None)
    turns, tallies = show_check(results, as_json)
    if gaps.unanswered:
        note(f"Left out, because no question in them has an answer: {gaps.unanswered} of the conversations.")
    for text in filter(None, (gaps.example, gaps.unread_note)):
        note(plain(text, 1000))
    objections = gate.of_turns(turns, tallies)
    if gate:
        show_gate(reasons(objections), as_json)
    if junit:
        write_junit(junit, gate_xml(file.name, objections))
    raise typer.Exit(any(objections.values()) or any(each.errored for each in tallies))
