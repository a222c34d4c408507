"""The trace store over a workspace, whose traces are in its own storage or in Unity Catalog."""

import os
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace
from typing import Any, ParamSpec, TypeVar

from tracejury.errors import BadInput, first_line
from tracejury.tracking.client import MlflowStore
from tracejury.tracking.databricks import assessment_ids
from tracejury.tracking.databricks.workspace import Workspace
from tracejury.tracking.databricks.writing import write_trace
from tracejury.tracking.mlflow_internals import (
    LOCATION_TAG,
    MlflowHostCreds,
    parse_trace_id_v4,
    workspace_clients,
)
from tracejury.tracking.store import PAGE, MlflowRefused, MlflowUnavailable, NotInMlflow
from tracejury.tracking.trace import WORKSPACE_PAGES, Assessment, Experiment, Span, Trace, TraceInfo

P = ParamSpec("P")
T = TypeVar("T")

_READ_AT_ONCE = 8
_IN_CATALOG = re.compile(r"trace:/([\w\-]+(?:\.[\w\-]+){1,2})/\w+", re.ASCII)
_NO_DATASETS = (
    "Databricks keeps evaluation datasets in Unity Catalog, where tracejury does not write: "
    "export a golden set to a file instead."
)


class DatabricksStore(MlflowStore):
    def __init__(self, uri: str, ui_url: str | None = None, warehouse: str | None = None) -> None:
        self._workspace = Workspace(uri)
        self._warehouse = warehouse or os.environ.get("MLFLOW_TRACING_SQL_WAREHOUSE_ID")
        self._tags: dict[str, dict[str, str]] = {}  # by experiment
        self._experiment_at: dict[str, str] = {}  # by location in Unity Catalog
        super().__init__(uri, ui_url)
        self._is_checked = True  # a workspace has no version, and no file store
        self._searches_by_end = False  # a filter that silently matched nothing would read as no traffic

    def _clients(self, uri: str) -> tuple[Any, Any]:
        return workspace_clients(uri, self._credentials, self._warehouse)

    def describe(self) -> str:
        self.probe()
        return f"{self.address}. {_NO_DATASETS}"

    def call(self, action: str, request: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
        if self._warehouse:
            try:
                self._workspace.wake(self._warehouse)
            except OSError as error:
                raise MlflowUnavailable(
                    f"The SQL warehouse {self._warehouse} cannot be used ({first_line(error)}): "
                    "check --warehouse, and that this identity may use it."
                ) from None
        return super().call(action, request, *args, **kwargs)

    def experiment(self, name_or_id: str, create: bool = False) -> Experiment:
        name = name_or_id
        if not name.startswith("/"):  # the workspace refuses to look up any other name
            self.probe()
            by_id = self.call(f"look up experiment {name!r}", self._experiment_by_id, name)
            if by_id is None:
                raise BadInput(
                    f"Databricks has no experiment {name!r}: give its id or its path, such as /Shared/bot."
                )
            name = by_id.name
        found = super().experiment(name, create)
        if (location := self.location(found.id)) and not self._warehouse:
            raise BadInput(
                f"The traces of {name} are in Unity Catalog ({location}): "
                "pass --warehouse ID or set TRACEJURY_WAREHOUSE."
            )
        if location:
            self._experiment_at[location] = found.id
        return replace(found, ui_url=self.ui_url or self._workspace.client.config.host + WORKSPACE_PAGES)

    def tags_of(self, experiment_id: str) -> dict[str, str]:
        if experiment_id not in self._tags:
            found = self.call(
                f"look up experiment {experiment_id}", self.client.get_experiment, experiment_id
            )
            self._tags[experiment_id] = found.tags
        return self._tags[experiment_id]

    def location(self, experiment_id: str) -> str | None:
        """Where in Unity Catalog the experiment keeps its traces, if it does."""
        return self.tags_of(experiment_id).get(LOCATION_TAG)

    def infos_between(
        self,
        experiment_id: str,
        start_ms: int,
        end_ms: int,
        where: str = "",
        page: int = PAGE,
        newest_first: bool = False,
    ) -> Iterator[TraceInfo]:
        for info in super().infos_between(experiment_id, start_ms, end_ms, where, page, newest_first):
            yield self._as_ours(info, experiment_id)

    def infos(self, experiment_id: str, trace_ids: Sequence[str]) -> dict[str, TraceInfo]:
        """One by one: a filter on ids that silently matched nothing would read as deleted traces."""
        return _each(lambda each: self._head_in(experiment_id, each), trace_ids, NotInMlflow)

    def traces(self, experiment_id: str, trace_ids: Sequence[str]) -> dict[str, Trace]:
        return _each(lambda each: self.trace(each, experiment_id), trace_ids, MlflowRefused)

    def newest(self, experiment_id: str, count: int) -> list[TraceInfo]:
        return [self._as_ours(info, experiment_id) for info in super().newest(experiment_id, count)]

    def info(self, trace_id: str) -> TraceInfo:
        return self._as_ours(self._stored_head(trace_id))

    def trace(self, trace_id: str, experiment_id: str | None = None) -> Trace:
        found = super().trace(trace_id)
        return replace(found, info=self._as_ours(found.info, experiment_id))

    def log_spans(self, experiment_id: str, traces: Mapping[str, Sequence[Span]]) -> None:
        """A trace that is there stays as it is: writing would replace its spans, not add to them."""
        known, tags = self.infos(experiment_id, list(traces)), self.tags_of(experiment_id)
        for trace_id, spans in traces.items():
            if trace_id not in known:
                self.call("store traces", write_trace, self.tracing, experiment_id, tags, trace_id, spans)

    def stored_id(self, experiment_id: str, trace_id: str) -> str:
        location = self.location(experiment_id)
        in_catalog = location and trace_id.startswith("tr-")
        return f"trace:/{location}/{trace_id.removeprefix('tr-')}" if in_catalog else trace_id

    def add_assessment(self, trace_id: str, assessment: Assessment) -> None:
        """Reads back, whatever the reply was, and removes all copies but one."""
        try:
            super().add_assessment(trace_id, assessment_ids.marked(assessment, ""))
        except MlflowRefused:
            self._remove_copies(trace_id, assessment.id)
            raise
        self._remove_copies(trace_id, assessment.id)

    def update_assessment(self, trace_id: str, assessment: Assessment) -> None:
        stored_id = self._assessment_id(trace_id, assessment.id) or assessment.id
        super().update_assessment(trace_id, assessment_ids.marked(assessment, stored_id))

    def delete_assessment(self, trace_id: str, assessment_id: str) -> None:
        # A copy's name ends in its stored id, which holds even when the first copy has gone meanwhile.
        if stored_id := assessment_id.partition("~")[2] or self._assessment_id(trace_id, assessment_id):
            super().delete_assessment(trace_id, stored_id)

    def fill_dataset(
        self, experiment_id: str, name: str, tags: dict[str, str], records: Sequence[dict[str, Any]]
    ) -> str:
        raise BadInput(_NO_DATASETS)

    def _version_for_recording(self) -> tuple[int, ...]:
        return ()  # every workspace records alike

    def _credentials(self) -> Any:
        config = self._workspace.client.config
        return MlflowHostCreds(
            config.host,
            token=self._workspace.token(),
            workspace_id=config.workspace_id,
            ignore_tls_verification=bool(config.skip_verify),
        )

    def _stored_head(self, trace_id: str) -> TraceInfo:
        if trace_id.startswith("trace:") and not _IN_CATALOG.fullmatch(trace_id):
            raise NotInMlflow(f"{trace_id!r} is not a trace id")
        return super().info(trace_id)

    def _assessment_id(self, trace_id: str, our_id: str) -> str | None:
        names = assessment_ids.our_ids(self._stored_head(trace_id))
        return our_id.partition("~")[2] or next((each for each in names if names[each] == our_id), None)

    def _remove_copies(self, trace_id: str, our_id: str) -> None:
        for stored_id in assessment_ids.surplus_copies(self._stored_head(trace_id), our_id):
            with suppress(NotInMlflow):
                super().delete_assessment(trace_id, stored_id)

    def _head_in(self, experiment_id: str, trace_id: str) -> TraceInfo:
        info = self._stored_head(trace_id)
        in_catalog = info.experiment_id is None and parse_trace_id_v4(trace_id)[0]
        if info.experiment_id != experiment_id and in_catalog != self.location(experiment_id):
            raise NotInMlflow(f"Trace {trace_id} belongs to another experiment.")
        return self._as_ours(info, experiment_id)

    def _as_ours(self, info: TraceInfo, experiment_id: str | None = None) -> TraceInfo:
        """A trace in Unity Catalog names its tables and no experiment."""
        home = info.experiment_id or experiment_id or self._experiment_of(parse_trace_id_v4(info.id)[0])
        return replace(assessment_ids.with_our_ids(info), experiment_id=home)

    def _experiment_of(self, location: str) -> str | None:
        if location not in self._experiment_at:
            action, tagged = f"find the experiment of {location}", f"tags.`{LOCATION_TAG}` = '{location}'"
            found = self.call(action, self.client.search_experiments, filter_string=tagged)
            if len(found) != 1:
                raise MlflowRefused(
                    f"{len(found)} experiments keep their traces in {location}: "
                    "set TRACEJURY_EXPERIMENT to the one that is meant."
                )
            self._experiment_at[location] = found[0].experiment_id
        return self._experiment_at[location]


def _each(read: Callable[[str], T], trace_ids: Sequence[str], absent: type[Exception]) -> dict[str, T]:
    def attempt(trace_id: str) -> dict[str, T]:
        with suppress(absent):
            return {trace_id: read(trace_id)}
        return {}

    # After a failure, map drops the reads that have not begun. In an outage, each would wait its turn.
    with ThreadPoolExecutor(_READ_AT_ONCE) as pool:
        return {trace_id: found for each in pool.map(attempt, trace_ids) for trace_id, found in each.items()}
