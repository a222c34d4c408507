"""What tracejury needs of the place that holds the traces. Importing this does not import MLflow."""

import os
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, Protocol

from tracejury.errors import TracejuryError, Unavailable
from tracejury.settings import Settings
from tracejury.tracking.databricks import is_databricks
from tracejury.tracking.trace import Assessment, Experiment, Span, Trace, TraceInfo

PAGE = 500  # the most that MLflow returns


class MlflowUnavailable(Unavailable):
    """The server does not answer, or does not let us in."""


class MlflowUnsupported(MlflowUnavailable):
    """The server cannot do this until its operator changes it. A service's work waits for that."""

    exit_code = 2


class MlflowRefused(TracejuryError):
    """The server is up, and refuses this one request."""


class NotInMlflow(MlflowRefused):
    """The server has no such trace, assessment or run."""


class SpansMissing(MlflowRefused):
    """The server has the trace, and none of its spans to give. They may still be on their way."""


class TraceStore(Protocol):
    """An MLflow server or a Databricks workspace. Calls block, and fail with the errors above."""

    address: str  # without a password, for messages
    ui_url: str | None

    def probe(self) -> None:
        """Raises within seconds unless the server answers, and is one that we can use."""

    def describe(self) -> str:
        """Which server this is and what it cannot do, for `doctor`."""

    def experiment(self, name_or_id: str, create: bool = False) -> Experiment: ...
    def experiment_ids(self) -> list[str]: ...
    def has_experiment(self, experiment: Experiment) -> bool:
        """Whether it came from this server: same id and creation time. Unavailable if that cannot be told."""

    def name_of(self, experiment: Experiment) -> str | None:
        """Its name today, also if it is deleted. None if this server does not have it."""

    def infos_between(
        self,
        experiment_id: str,
        start_ms: int,
        end_ms: int,
        where: str = "",
        page: int = PAGE,
        newest_first: bool = False,
    ) -> Iterator[TraceInfo]:
        """Each trace that started in the period, once."""

    def infos_ended(
        self, experiment_id: str, start_ms: int, end_ms: int, started_since_ms: int
    ) -> Iterator[TraceInfo]:
        """The traces that ended in the period. One that still runs counts as ending when it began.

        A server that cannot search by the end gives those that started in the period.
        """

    def infos_where(self, experiment_ids: Sequence[str], condition: str) -> Iterator[TraceInfo]:
        """The traces that meet one of MLflow's filters, oldest first."""

    def infos(self, experiment_id: str, trace_ids: Sequence[str]) -> dict[str, TraceInfo]:
        """Up to 100 traces, without their spans. Unknown ids are left out."""

    def traces(self, experiment_id: str, trace_ids: Sequence[str]) -> dict[str, Trace]:
        """Up to 100 traces, with their spans. Unknown and unreadable ones are left out."""

    def newest(self, experiment_id: str, count: int) -> list[TraceInfo]: ...
    def info(self, trace_id: str) -> TraceInfo: ...
    def trace(self, trace_id: str) -> Trace:
        """With the spans that have arrived. NotInMlflow means that the trace itself is gone."""

    def log_spans(self, experiment_id: str, traces: Mapping[str, Sequence[Span]]) -> None:
        """Writes spans, by trace id. A trace is IN_PROGRESS until a span without a parent arrives."""

    def stored_id(self, experiment_id: str, trace_id: str) -> str:
        """The id under which a trace that we write is found. Unity Catalog puts its location in front."""

    def add_assessment(self, trace_id: str, assessment: Assessment) -> None:
        """Adds it under the caller's id, so that two writes cannot leave two. `updated_ms` backdates it."""

    def update_assessment(self, trace_id: str, assessment: Assessment) -> None:
        """Changes value, rationale and metadata. MLflow keeps the source."""

    def delete_assessment(self, trace_id: str, assessment_id: str) -> None: ...
    def set_tag(self, trace_id: str, key: str, value: str) -> None: ...
    def delete_tag(self, trace_id: str, key: str) -> None: ...
    def start_run(self, experiment_id: str, name: str, tags: dict[str, str]) -> str: ...
    def find_run(self, experiment_id: str, tags: dict[str, str]) -> str | None:
        """The oldest run that has these tags, which hold no quotes."""

    def finish_run(self, run_id: str, metrics: dict[str, float], tags: dict[str, str]) -> None: ...
    def has_run(self, run_id: str) -> bool: ...
    def delete_run(self, run_id: str) -> None: ...
    def link(self, run_id: str, trace_ids: Sequence[str]) -> None:
        """Shows up to 100 traces under the run. Linking one again changes nothing."""

    def fill_dataset(
        self, experiment_id: str, name: str, tags: dict[str, str], records: Sequence[dict[str, Any]]
    ) -> str:
        """Merges records into the evaluation dataset of this name, made if missing. Returns its id."""


def open_store(settings: Settings) -> TraceStore:
    """The store that MLFLOW_TRACKING_URI names. Nothing is contacted yet."""
    from tracejury.tracking.client import MlflowStore  # MLflow takes over a second to import
    from tracejury.tracking.databricks.store import DatabricksStore

    if is_databricks(uri := os.environ.get("MLFLOW_TRACKING_URI", "")):
        return DatabricksStore(uri, settings.mlflow_ui_url, settings.warehouse)
    return MlflowStore(uri, settings.mlflow_ui_url)
