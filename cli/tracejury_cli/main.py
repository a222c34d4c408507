"""The `tracejury` command."""

import ctypes
import gc
import os
import platform
import signal
import sys
from contextlib import suppress
from typing import NoReturn

import typer

from tracejury.environment import set_process_defaults
from tracejury.errors import TracejuryError
from tracejury_cli.commands import (
    audit,
    experiments,
    feedback,
    golden,
    judge,
    problems,
    reporting,
    review,
    scoring,
    serving,
    storage,
    transcripts,
)
from tracejury_cli.output import note

_M_ARENA_MAX = -8

app = typer.Typer(
    help="Scores an AI agent's MLflow traces, collects users' thumbs and proves whether a change helped.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,  # Rich's help takes longer to import than all the rest
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for module in (scoring, reporting, serving, transcripts, storage):
    app.add_typer(module.app)
app.add_typer(problems.app, name="problems")
app.add_typer(feedback.app, name="feedback", help="Users' thumbs.", no_args_is_help=True)
app.add_typer(review.app, name="review", help="Review answers, and calibrate judges.", no_args_is_help=True)
app.add_typer(audit.app, name="audit")
app.add_typer(judge.app, name="judge", help="Test your judge.", no_args_is_help=True)
app.add_typer(golden.app, name="golden", help="Golden sets, and runs of them.", no_args_is_help=True)
app.add_typer(experiments.results, name="results", help="Runs, ours and imported.", no_args_is_help=True)
app.add_typer(experiments.app)


def main() -> NoReturn:
    set_process_defaults()
    gc.set_threshold(20_000)  # at Python's 700, collecting takes a fifth of the start-up
    if platform.libc_ver()[0] == "glibc":  # which would keep each thread's freed memory for that thread alone
        ctypes.CDLL(None).mallopt(_M_ARENA_MAX, 1)
    sys.stdout.reconfigure(errors="replace")  # type: ignore[union-attr]
    signal.signal(signal.SIGINT, signal.default_int_handler)  # a shell's `&` starts us with it ignored
    # A scheduler's SIGTERM then ends a command as cleanly as Ctrl-C does.
    signal.signal(signal.SIGTERM, lambda *_: signal.raise_signal(signal.SIGINT))
    code = 0
    try:
        app()
    except SystemExit as ending:
        code = int(ending.code or 0)
    except TracejuryError as problem:
        note(f"Error: {problem}")
        code = problem.exit_code
    with suppress(BrokenPipeError):
        sys.stdout.flush()
    # Everything is committed by now. A normal exit would wait for threads stuck on a silent server.
    os._exit(code)
