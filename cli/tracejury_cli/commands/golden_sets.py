"""`golden import`, `list`, `diff` and `export`."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from tracejury_cli.commands.options import AsJson, GoldenSet, GoldenVersion

app = typer.Typer()


@app.command("import")
def import_set(
    file: Annotated[Path, Argument(help="CSV, XLSX or JSON Lines, up to 10,000 rows and 20 MB.")],
    set_name: GoldenSet = None,
    rules: Annotated[
        Path | None, Option(help="Compliance rules (default: the last version's).", metavar="FILE")
    ] = None,
    approved_by: Annotated[str | None, Option(help="Who approved these cases.", metavar="NAME")] = None,
    as_json: AsJson = False,
) -> None:
    """Publish a file as a set's next version.

    The same file again changes nothing, and a file with a bad row imports nothing.
    """
    from tracejury.settings import load_settings
    from tracejury_cli.views.golden_sets import show_import
    from tracejury_runner.sets.versions import import_file

    show_import(*import_file(load_settings(), file, set_name, rules, approved_by), as_json)


@app.command("list")
def list_sets(
    set_name: Annotated[str | None, Option("--set", help="Only this set.", metavar="NAME")] = None,
    as_json: AsJson = False,
) -> None:
    """Show the sets, their versions and their drafts."""
    from tracejury.settings import load_settings
    from tracejury_cli.views.golden_sets import show_catalogue
    from tracejury_runner.sets.versions import catalogue

    settings = load_settings()
    show_catalogue(catalogue(settings, set_name), settings.zone, as_json)


@app.command("diff")
def diff_versions(
    old: Annotated[str | None, Argument(help="A version (default: the one before the latest).")] = None,
    new: Annotated[str | None, Argument(help="A version or 'draft' (default: the latest).")] = None,
    set_name: GoldenSet = None,
    as_json: AsJson = False,
) -> None:
    """Show what changed between two versions. `diff draft` shows what publishing would change."""
    from tracejury.settings import load_settings
    from tracejury_cli.views.golden_sets import show_diff
    from tracejury_runner.sets.versions import compare

    show_diff(compare(load_settings(), set_name, old, new), as_json)


@app.command("export")
def export_set(
    file: Annotated[Path | None, Argument(help=".csv, .xlsx or .jsonl (default: print CSV).")] = None,
    set_name: GoldenSet = None,
    golden_version: GoldenVersion = None,
    experiment: Annotated[
        str | None, Option(help="Make an evaluation dataset in this MLflow experiment.", metavar="NAME")
    ] = None,
    force: Annotated[bool, Option("--force", help="Replace FILE if it exists.")] = False,
    as_json: AsJson = False,
) -> None:
    """Write a version to a file, or to an MLflow evaluation dataset."""
    from tracejury.settings import load_settings
    from tracejury_cli.views.golden_sets import show_export
    from tracejury_runner.sets.versions import export, version_of

    settings = load_settings()
    version = version_of(settings, set_name, golden_version)
    show_export(version, export(settings, version, file, experiment, force), as_json)
