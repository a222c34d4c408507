"""Why a reviewer's action was not taken, in both languages."""

from tracejury.catalog import Catalog
from tracejury.errors import BadInput


class ActionRefused(BadInput):
    def __init__(self, key: str, **values: object) -> None:
        self.key, self.values = key, values
        super().__init__(self.worded("en"))

    def worded(self, language: str) -> str:
        return Catalog(__file__, language)(self.key, **self.values)


class Interrupted(ActionRefused):
    """The form came without its reviewer's sign-in, perhaps from another site, so they must send it again."""

    def __init__(self) -> None:
        super().__init__("interrupted")


class Conflict(ActionRefused):
    def __init__(self, reviewer: str) -> None:
        super().__init__("conflict", reviewer=reviewer)


class NotReadAgain(ActionRefused):
    def __init__(self, cause: str) -> None:
        super().__init__("not_read_again", cause=cause)


def within(limit: int, text: str) -> str:
    """Typed text without the carriage returns that browsers add, or the space around it."""
    text = text.replace("\r\n", "\n").strip()
    if len(text) > limit:
        raise ActionRefused("too_long", length=len(text), limit=limit)
    return text
