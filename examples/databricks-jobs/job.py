"""Runs one tracejury command as a Databricks task, with the fleet's settings and a scope's secrets.

Arguments: SETTINGS_FILE SECRET_SCOPE COMMAND...
"""

import base64
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from databricks.sdk import WorkspaceClient

# Without these, tracejury would work in a private database that ends with the task.
REQUIRED = ("TRACEJURY_DATABASE_URL", "TRACEJURY_NATS_URL", "TRACEJURY_MASK_KEY")
FILES = {"user.creds": "TRACEJURY_NATS_CREDENTIALS", "ca.crt": "TRACEJURY_NATS_CA"}
# In a process of its own, because the command takes over signals and ends the process that it runs in.
TRACEJURY = [sys.executable, "-c", "from tracejury_cli.main import main; main()"]


def settings_in(path: Path) -> dict[str, str]:
    """Reads NAME=value lines as kustomize does: quotes are part of the value."""
    lines = (line.lstrip() for line in path.read_text(encoding="utf-8-sig").splitlines())
    return dict(line.split("=", 1) for line in lines if "=" in line and not line.startswith("#"))


def secrets_in(workspace: WorkspaceClient, scope: str, folder: Path) -> dict[str, str]:
    """A variable for each key. Those that are files are written to the folder."""
    variables = {}
    for key in (each.key for each in workspace.secrets.list_secrets(scope)):
        value = base64.b64decode(workspace.secrets.get_secret(scope, key).value).decode()
        if key in FILES:
            (folder / key).write_text(value)
            variables[FILES[key]] = str(folder / key)
        else:
            variables[key] = value.strip()
    return variables


def identity(workspace: WorkspaceClient) -> dict[str, str]:
    """The task's own sign-in, which a child process does not inherit."""
    token = workspace.config.authenticate()["Authorization"].removeprefix("Bearer ")
    return {
        "DATABRICKS_HOST": workspace.config.host,
        "DATABRICKS_TOKEN": token,
        "DATABRICKS_AUTH_TYPE": "pat",
    }


def main(settings_file: str, scope: str, *command: str) -> None:
    workspace, settings = WorkspaceClient(), Path(settings_file)
    with tempfile.TemporaryDirectory() as home:
        given = settings_in(settings) | secrets_in(workspace, scope, Path(home))
        if missing := [name for name in REQUIRED if not given.get(name)]:
            sys.exit(f"The secret scope {scope} lacks {', '.join(missing)}: add the fleet's values.")
        with subprocess.Popen(
            [*TRACEJURY, *command],
            cwd=settings.parent,  # where tracejury.toml is, if the fleet has one
            env=os.environ | identity(workspace) | given | {"TRACEJURY_HOME": home},
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
        ) as process:
            for line in process.stdout:  # a task's page shows only what this process prints
                print(line, end="", flush=True)
    if process.returncode:
        sys.exit(process.returncode)


if __name__ == "__main__":
    main(*sys.argv[1:])
