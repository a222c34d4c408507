"""Brings the problems up to date. Any number of processes may do so at once."""

import time
from collections.abc import Callable

import structlog

from tracejury.db.database import Database
from tracejury.errors import Unavailable
from tracejury.service.runtime import Runtime
from tracejury_reporter.digest.scope import Scope
from tracejury_reporter.problems.filing import file_changes
from tracejury_reporter.problems.free_text import group_new_text

_LONGEST_REST, _OUTAGE = 30, 60  # seconds
log = structlog.get_logger()


def update_problems(db: Database, scope: Scope) -> None:
    file_changes(db, scope)
    _try_grouping(db, scope)


class Keeper:
    """Files and groups apart, so that a slow embedding model never holds up the news of an outage.

    Each costs one look at an index while nothing has changed.
    """

    def __init__(self, runtime: Runtime, clock: Callable[[], float] = time.monotonic) -> None:
        self._runtime, self._clock = runtime, clock
        self._rests_until: dict[str, float] = {}

    def file(self) -> None:
        for scope in self._scopes():
            file_changes(self._runtime.db, scope)

    def group(self) -> None:
        for scope in self._scopes():
            if (began := self._clock()) >= self._rests_until.get(scope.experiment.id, began):
                is_done = _try_grouping(self._runtime.db, scope)
                # The pages share the process.
                rest = min(5 * (self._clock() - began), _LONGEST_REST) if is_done else _OUTAGE
                self._rests_until[scope.experiment.id] = self._clock() + rest

    def _scopes(self) -> list[Scope]:
        runtime, ours = self._runtime, self._runtime.experiments.ours()
        known = (each for each in runtime.experiments.known() if each.id in ours)
        return [Scope(each, runtime.settings, runtime.masker) for each in known]


def _try_grouping(db: Database, scope: Scope) -> bool:
    try:
        group_new_text(db, scope)
    except Unavailable as error:
        log.warning(f"New reasons count as stragglers until they can be grouped. {error}")
        return False
    return True
