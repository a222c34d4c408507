"""Reviewers' names."""

import getpass
import unicodedata

MAX_NAME = 100


def reviewer_name(typed: str) -> str:
    """One spelling for one person. Empty when nothing of it can be shown."""
    words = unicodedata.normalize("NFC", typed).split()
    return "".join(filter(str.isprintable, " ".join(words)))[:MAX_NAME].strip()


def login_name() -> str:
    try:
        return getpass.getuser()
    except (KeyError, OSError):  # a container's user may have none
        return "local"
