"""`results`, `compare` and `ledger`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from tracejury.errors import BadInput
from tracejury_cli.commands.options import AsJson, Hypothesis, Margin, Target, load_settings, margin_of
from tracejury_cli.output import print_json, print_result

if TYPE_CHECKING:
    from tracejury_reporter.experiments.results import Results

app = typer.Typer()
results = typer.Typer()

OfSet = Annotated[str | None, Option("--set", help="Only runs of this golden set.", metavar="NAME")]


def _results() -> "Results":
    from tracejury_reporter.experiments.results import Results

    return Results(load_settings())


@results.command("import")
def import_file(
    file: Annotated[Path, Argument(help="CSV, XLSX or JSON Lines.", metavar="FILE")],
    new_run: Annotated[bool, Option("--new-run", help="Do not add to earlier imports.")] = False,
    as_json: AsJson = False,
) -> None:
    """Take in another harness's variant, case_id, trial and success."""
    from tracejury_cli.views.results import show_imported

    show_imported(*_results().import_file(file, new_run), as_json)


@results.command("list")
def list_runs(as_json: AsJson = False) -> None:
    """Every run that can be shown or compared."""
    from tracejury_cli.views.results import show_listing

    runs = _results().listing()
    print_result(as_json, {"runs": runs}, show_listing, runs)


@results.command("show")
def show(
    variant: Annotated[str, Argument(help="A label, for its latest run, or a run's id.", metavar="VARIANT")],
    set_name: OfSet = None,
    as_json: AsJson = False,
) -> None:
    """A run's pass rates, spending, metrics and system score."""
    from tracejury_cli.views.results import results_json, show_results

    report, side = _results().latest(variant, set_name)
    print_result(as_json, results_json(report, side), show_results, report, side)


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
    no_regressions: Annotated[
        bool, Option("--no-regressions", help="Promote only if no case got worse.")
    ] = False,
    shared: Annotated[
        bool, Option("--shared", help="If the set or a scorer changed, compare what the runs share.")
    ] = False,
    fail_if_rejected: Annotated[bool, Option("--fail-if-rejected", help="Exit 1 if B is rejected.")] = False,
    fail_unless_promoted: Annotated[
        bool, Option("--fail-unless-promoted", help="Exit 1 unless B is promoted, with no doubts.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Decide, case by case, whether B is better than A, and add that to the ledger."""
    from tracejury_cli.views.comparison import show_comparison
    from tracejury_reporter.experiments.decision import PROMOTED, REJECTED

    if no_record and supersedes is not None:
        raise BadInput("--supersedes needs a ledger entry of its own: leave --no-record out.")
    runs = _results()
    made = runs.compare(a, b, set_name, target, margin_of(margin), shared, no_regressions)
    cases = runs.trajectories(made, case)
    kept = None if no_record else runs.add_to_ledger(made, author, hypothesis, supersedes)
    if as_json:
        print_json({**runs.as_json(made), "ledger_entry": kept and kept.entry.id})
    else:
        show_comparison(made, cases, case is not None, kept)
    word = made.decision.word
    is_proven = word == PROMOTED and not made.doubts
    raise typer.Exit((fail_if_rejected and word == REJECTED) or (fail_unless_promoted and not is_proven))


@app.command()
def ledger(
    entry: Annotated[int | None, Argument(help="One entry, in full.", metavar="[ID]")] = None,
    as_json: AsJson = False,
) -> None:
    """What every comparison decided, oldest first."""
    from tracejury_cli.views.ledger import entry_json, show_entry, show_ledger

    runs = _results()
    found, zone = runs.ledger_entries(entry), runs.settings.zone
    if as_json:
        print_json({"entries": [entry_json(each, zone) for each in found]})
    elif entry is None:
        show_ledger(found, zone)
    else:
        show_entry(found[0], zone)
