"""`export`, `backup`, `restore`, `forget` and `adopt-key`."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from tracejury.errors import BadInput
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
    from tracejury.db.database import Database, masker_for

    settings = load_settings(backup_dir=to)
    fingerprint = masker_for(settings).fingerprint
    saved = save(Database.open(settings), settings.backups(), fingerprint)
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


@app.command()
def forget(
    user: Annotated[str | None, Option(help="A user's id, as your app has it.", metavar="ID")] = None,
    conversation: Annotated[str | None, Option(help="A conversation's id.", metavar="ID")] = None,
    trace: Annotated[str | None, Option(help="A trace's id.", metavar="ID")] = None,
    experiment: Annotated[str | None, Option(help="Only this one (default: all).", metavar="NAME")] = None,
    dry_run: Annotated[bool, Option("--dry-run", help="Show what would be erased, and keep it.")] = False,
    as_json: AsJson = False,
) -> None:
    """Erase the stored text of a user, conversation or trace, for good. Counts stay."""
    from tracejury.erasure.forget import What
    from tracejury_cli.forgetting import forget_everywhere, show_forgotten

    flags: dict[What, str | None] = {"user": user, "conversation": conversation, "trace": trace}
    given = [(what, value) for what, value in flags.items() if value is not None]
    if len(given) != 1:
        raise BadInput("Name what to forget with exactly one of --user, --conversation and --trace.")
    done = forget_everywhere(load_settings(), *given[0], experiment, dry_run)
    print_result(as_json, done.as_json(), show_forgotten, done)
    raise typer.Exit(bool(done.unfinished))


@app.command()
def adopt_key(as_json: AsJson = False) -> None:
    """Go on with another masking key, when the database's own is lost."""
    from tracejury.db import database

    settings = load_settings()
    database.adopt_key(settings)
    source = "TRACEJURY_MASK_KEY" if settings.mask_key else settings.home / "mask_key"
    said = f"The database now belongs to the key in {source}. Keep a copy of it, and restart the services."
    print_result(as_json, {"key_in": source}, say, said)
