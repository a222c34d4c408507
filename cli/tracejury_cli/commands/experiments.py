"""`results`, `compare` and `ledger`."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from tracejury_cli.commands.options import AsJson, Hypothesis, Margin, Target

app = typer.Typer()
results = typer.Typer()

OfSet = Annotated[str | None, Option("--set", help="Only runs of this golden set.", metavar="NAME")]


@results.command("import")
def import_file(
    file: Annotated[Path, Argument(help="CSV, XLSX or JSON Lines.", metavar="FILE")],
    new_run: Annotated[bool, Option("--new-run", help="Do not add to earlier imports.")] = False,
    as_json: AsJson = False,
) -> None:
    """Take in another harness's variant, case_id, trial and success."""
    from tracejury.db.database import Database
    from tracejury.settings import load_settings
    from tracejury_cli.output import print_json
    from tracejury_cli.views.results import show_imported
    from tracejury_reporter.experiments.importing import import_results
    from tracejury_reporter.experiments.outside import read_results

    read = read_results(file)
    with Database.open(load_settings()).write() as connection:
        done = [
            import_results(connection, name, read.attempts[name], new_run) for name in sorted(read.attempts)
        ]
    if as_json:
        variants = [each._asdict() for each in done]
        print_json(
            {"variants": variants, "duplicates": read.duplicates, "ignored_columns": read.ignored_columns}
        )
    else:
        show_imported(read, done)


@results.command("list")
def list_runs(as_json: AsJson = False) -> None:
    """Every run that can be shown or compared."""
    from tracejury.db.database import Database
    from tracejury.settings import load_settings
    from tracejury_cli.experiments import listing
    from tracejury_cli.output import print_json
    from tracejury_cli.views.results import show_listing

    settings = load_settings()
    with Database.open(settings).read() as connection:
        runs = listing(connection, settings.zone)
    print_json({"runs": runs}) if as_json else show_listing(runs)


@results.command("show")
def show(
    variant: Annotated[str, Argument(help="A label, for its latest run, or a run's id.", metavar="VARIANT")],
    set_name: OfSet = None,
    as_json: AsJson = False,
) -> None:
    """A run's pass rates, spending, metrics and system score."""
    from tracejury.db.database import Database
    from tracejury.settings import load_settings
    from tracejury_cli.output import print_json
    from tracejury_cli.views.results import results_json, show_results
    from tracejury_reporter.experiments.choosing import finished_runs
    from tracejury_reporter.experiments.sides import Side
    from tracejury_runner.report import Report

    settings = load_settings()
    with Database.open(settings).read() as connection:
        run = finished_runs(connection, variant, set_name)[0]
        report, side = Report.load(connection, run.id), Side.load(connection, run, settings)
    print_json(results_json(report, side)) if as_json else show_results(report, side)


@app.command()
def compare(
    a: Annotated[str, Argument(help="The baseline: a variant's label or a run's id.", metavar="A")],
    b: Annotated[str, Argument(help="The candidate.", metavar="B")],
    set_name: OfSet = None,
    target: Target = None,
    margin: Margin = None,
    hypothesis: Hypothesis = None,
    author: Annotated[str | None, Option(help="Default: your user name.", metavar="NAME")] = None,
    supersedes: Annotated[
        int | None, Option(help="The ledger entry that this replaces.", metavar="ID")
    ] = None,
    no_record: Annotated[bool, Option("--no-record", help="Leave the ledger alone.")] = False,
    case: Annotated[str | None, Option(help="Show this case's trajectories in full.", metavar="ID")] = None,
    fail_if_rejected: Annotated[bool, Option("--fail-if-rejected", help="Exit 1 if B is rejected.")] = False,
    fail_unless_promoted: Annotated[
        bool, Option("--fail-unless-promoted", help="Exit 1 unless B is promoted, with no doubts.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Decide, case by case, whether B is better than A, and add that to the ledger."""
    from tracejury.db.database import Database
    from tracejury.errors import BadInput
    from tracejury.settings import load_settings
    from tracejury_cli.experiments import margin_of, record
    from tracejury_cli.output import print_json
    from tracejury_cli.views.comparison import show_comparison
    from tracejury_reporter.experiments import comparison
    from tracejury_reporter.experiments.decision import PROMOTED, REJECTED

    if no_record and supersedes is not None:
        raise BadInput("--supersedes needs a ledger entry of its own: leave --no-record out.")
    settings = load_settings()
    db = Database.open(settings)
    with db.read() as connection:
        made = comparison.compare(connection, settings, a, b, set_name, target, margin_of(margin))
    if case is not None and all(each.case_id != case for each in made.differing):
        raise BadInput(f"Case {case!r} is neither fixed nor regressed: leave --case out to see which are.")
    kept = None if no_record else record(db, settings, made, author, hypothesis, supersedes)
    with db.read() as connection:
        if as_json:
            print_json({**made.as_json(connection), "ledger_entry": kept and kept.entry.id})
        else:
            show_comparison(connection, made, kept, case)
    word = made.decision.word
    is_proven = word == PROMOTED and not made.doubts
    raise typer.Exit((fail_if_rejected and word == REJECTED) or (fail_unless_promoted and not is_proven))


@app.command()
def ledger(
    entry: Annotated[int | None, Argument(help="One entry, in full.", metavar="[ID]")] = None,
    as_json: AsJson = False,
) -> None:
    """What every comparison decided, oldest first."""
    from tracejury.db.database import Database
    from tracejury.settings import load_settings
    from tracejury_cli.output import print_json
    from tracejury_cli.views.ledger import entry_json, show_entry, show_ledger
    from tracejury_reporter.experiments.ledger import entries, load_entry

    settings = load_settings()
    with Database.open(settings).read() as connection:
        found = entries(connection) if entry is None else [load_entry(connection, entry)]
    if as_json:
        print_json({"entries": [entry_json(each, settings.zone) for each in found]})
    elif entry is None:
        show_ledger(found, settings.zone)
    else:
        show_entry(found[0], settings.zone)
