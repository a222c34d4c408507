"""The commands. A module here imports only Typer at the top, so that --help stays fast."""
