"""The collaborators that every service is wired from."""

from dataclasses import dataclass
from functools import cached_property

from tracejury.db.database import Database
from tracejury.masking import Masker
from tracejury.messaging.bus import Bus
from tracejury.service.experiments import Experiments
from tracejury.settings import Settings
from tracejury.tracking.store import TraceStore


@dataclass(frozen=True)
class Runtime:
    settings: Settings
    db: Database
    bus: Bus
    store: TraceStore
    masker: Masker

    @cached_property
    def experiments(self) -> Experiments:
        return Experiments(self.settings, self.db, self.store)
