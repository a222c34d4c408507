"""The collaborators that every service is wired from."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING

from tracejury.db.database import Database
from tracejury.masking import Masker
from tracejury.messaging.bus import Bus
from tracejury.service.experiments import Experiments
from tracejury.settings import Settings
from tracejury.tracking.store import TraceStore
from tracejury.tracking.trace import QUIET_SECONDS, Experiment

if TYPE_CHECKING:
    from tracejury.service.setups import Setup


@dataclass(frozen=True)
class Patience:
    """How long a scorer waits."""

    quiet_seconds: float = QUIET_SECONDS  # for more of an unfinished trace, before it is read as it is
    stall_seconds: float = 10  # for a command's work to move, before it looks for the cause


@dataclass(frozen=True)
class Runtime:
    settings: Settings
    db: Database
    bus: Bus
    store: TraceStore
    masker: Masker
    patience: Patience = field(default_factory=Patience)
    setups: dict[Experiment, "Setup"] = field(default_factory=dict, init=False)  # filled by `Setup.of`

    @cached_property
    def experiments(self) -> Experiments:
        return Experiments(self.settings, self.db, self.store)
