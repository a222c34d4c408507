"""`export`, `backup` and `restore`."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from tracejury_cli.commands.options import AsJson, Experiment, load_settings
from tracejury_cli.output import note, plain, print_json, print_result, say

app = typer.Typer()


@app.command()
def export(
    file: Annotated[Path, Argument(help="Ends in .csv, .jsonl or .parquet.")],
    experiment: Experiment = None,
    since: Annotated[str | None, Option(help="The first day (default: the earliest).", metavar="DAY")] = None,
    until: Annotated[str | None, Option(help="The last day (default: the latest).", metavar="DAY")] = None,
    as_json: AsJson = False,
) -> None:
    """Write the current verdicts to a file, a row for each trace and scorer."""
    from tracejury.export import export_verdicts

    rows = export_verdicts(load_settings(experiment=experiment), file.expanduser(), since, until)
    print_result(as_json, {"file": file, "rows": rows}, say, f"Wrote {rows:,} rows to {file}")


@app.command()
def backup(
    to: Annotated[Path | None, Option(help="Folder (default: backups in the home).", metavar="DIR")] = None,
    as_json: AsJson = False,
) -> None:
    """Write all stored data to one file, and keep 14 days of them."""
    from tracejury.db.backup.saving import KEEP_DAYS, save
    from tracejury.db.database import Database
    from tracejury.masking import Masker

    settings = load_settings(backup_dir=to)
    folder = (settings.backup_dir or settings.state_dir() / "backups").expanduser().absolute()
    saved = save(Database.open(settings), folder, Masker(settings.secret("mask_key")).fingerprint)
    if as_json:
        made = {"file": saved.file, "rows": saved.manifest.rows, "removed": saved.removed}
        print_json({**made, **saved.manifest.model_dump(mode="json")})
    else:
        print(plain(f"Wrote {saved.manifest.rows:,} rows to {saved.file}"))
        if saved.removed:
            print(f"Removed {len(saved.removed)} older than {KEEP_DAYS} days.")
    if not saved.manifest.rows:
        note("The database is empty, so no older backup was removed.")
    if not settings.mask_key:
        note(f"The masking key is not in the backup: keep a copy of {settings.home / 'mask_key'} elsewhere.")


@app.command()
def restore(
    file: Annotated[Path, Argument(help="A file that `backup` wrote.")],
    replace: Annotated[bool, Option("--replace", help="Discard all that the database holds.")] = False,
    other_key: Annotated[bool, Option("--other-key", help="Go on without the old masking key.")] = False,
    as_json: AsJson = False,
) -> None:
    """Fill an empty database from a backup."""
    from tracejury.db.backup import restoring

    manifest = restoring.restore(load_settings(), file, replace, other_key)
    record = {"file": file, "rows": manifest.rows, **manifest.model_dump(mode="json")}
    said = f"Restored {manifest.rows:,} rows, as they were on {manifest.created_at:%Y-%m-%d at %H:%M} UTC."
    print_result(as_json, record, say, said)
