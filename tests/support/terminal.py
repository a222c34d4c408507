"""A shell that is typed into, and the comparison of what it prints with what a page shows."""

import os
import re
import signal
import subprocess
from contextlib import suppress

from tests.support.servers import wait_for

CUT = "..."  # on a line of its own, it stands for any lines
_DONE = "<done>\n"
_VARYING = [
    (r"\b[0-9a-f]{12,32}\b", "ID"),
    (r"\d{4}-\d\d-\d\d", "DAY"),
    (r"\d[\d,.]* m?s\b", "TIME"),
]


class Terminal:
    """One bash, which ends at the first command that fails. Both streams go to the file `screen`."""

    def __init__(self, folder, screen, environment):
        self._screen, self._read = screen, 0
        with screen.open("a") as out:
            self._shell = subprocess.Popen(
                ["bash", "-e", "-o", "pipefail"],
                stdin=subprocess.PIPE,
                stdout=out,
                stderr=out,
                cwd=folder,
                env=environment,
                text=True,
                start_new_session=True,
            )

    def type(self, commands, awaited=False):
        """What they print. With `awaited`, a command in the background must print a line too."""
        print(f"{commands}echo '{_DONE.strip()}'", file=self._shell.stdin, flush=True)

        def finished():
            assert self._shell.poll() is None, f"This failed:\n{commands}\n{self._unread()}"
            unread = self._unread()
            return _DONE in unread and (not awaited or unread.replace(_DONE, "").endswith("\n")) and unread

        printed = wait_for(finished, 180, commands)
        self._read += len(printed)
        return "".join(f"{line.rstrip()}\n" for line in printed.replace(_DONE, "").splitlines())

    def _unread(self):
        return self._screen.read_text(encoding="utf-8")[self._read :]

    def close(self):
        """Ends its process group, which holds its background jobs also after the shell has failed."""
        with suppress(ProcessLookupError):
            os.killpg(self._shell.pid, signal.SIGKILL)
        self._shell.communicate()


def _steady(line):
    for pattern, name in _VARYING:
        line = re.sub(pattern, name, line)
    return line


def as_shown(printed, shown):
    """The printed text, cut where `shown` is. None if they differ in more than ids, dates and times."""
    lines, wanted = printed.splitlines(), shown.splitlines()
    pattern = "".join(r"(?:.*\n)*?" if line == CUT else f"({re.escape(_steady(line))})\n" for line in wanted)
    steady = "".join(f"{_steady(line)}\n" for line in lines)
    if not (found := re.fullmatch(pattern, steady)):
        return None
    kept = (lines[steady.count("\n", 0, start)] for start, _ in found.regs[1:])
    return "".join(f"{CUT if line == CUT else next(kept)}\n" for line in wanted)
