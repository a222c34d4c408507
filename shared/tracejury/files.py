"""Writing a file whole or not at all."""

import errno
import fcntl
import glob
import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import BinaryIO


@contextmanager
def replacing(path: Path, mode: int = 0o666) -> Iterator[BinaryIO]:
    """A draft that takes the file's place when the block ends well. `mode` is for a file that is new."""
    path = path.resolve()  # a link keeps pointing to the file
    if path.exists() and not path.is_file():
        raise OSError(errno.EINVAL, "It is not a plain file")
    mode = path.stat().st_mode & 0o777 if path.exists() else mode
    remove_abandoned(path.parent, f".{glob.escape(path.name)}.{'[0-9a-f]' * 8}")
    while True:
        draft = path.with_name(f".{path.name}.{secrets.token_hex(4)}")
        try:
            with open(draft, "xb", opener=partial(os.open, mode=mode)) as file:
                with suppress(OSError):  # where files cannot be locked, no draft is removed either
                    fcntl.flock(file, fcntl.LOCK_EX)
                if not draft.exists():  # another process took it for abandoned before it was locked
                    continue
                yield file
                file.flush()
                os.fsync(file)
                draft.replace(path)
                return
        finally:
            draft.unlink(missing_ok=True)


def remove_abandoned(folder: Path, pattern: str) -> None:
    """Removes the drafts of this pattern that killed processes left. A live one holds a lock on its draft."""
    for draft in folder.glob(pattern):
        with suppress(OSError), draft.open("r+b") as file:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            draft.unlink()
