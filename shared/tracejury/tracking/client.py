"""The trace store over an MLflow server."""

import re
import time
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any

from mlflow.entities import AssessmentSource, Feedback, Metric, RunTag
from mlflow.exceptions import MlflowException

from tracejury.db.tables.base import storable
from tracejury.errors import BadInput
from tracejury.settings.spelling import nearest
from tracejury.tracking.connection import Connection, Version, dotted
from tracejury.tracking.entities import to_info, to_trace
from tracejury.tracking.frequent_writes import FrequentWrites
from tracejury.tracking.mlflow_internals import partial_trace, plain_server, stored_info
from tracejury.tracking.store import (
    PAGE,
    MlflowRefused,
    MlflowUnavailable,
    NotInMlflow,
    SpansMissing,
    TraceStore,
)
from tracejury.tracking.trace import REVIEW_TAG, Assessment, Experiment, Span, Trace, TraceInfo
from tracejury.tracking.writing import OTLP_NEEDS, READS_OTLP, batches, write_traces

_RECORDS_AT_ONCE, _IDS_AT_ONCE = 200, 100
_TRACE_ID = re.compile(r"[\w:/.\-]{1,200}", re.ASCII)
_NO_VERSION = (
    "It does not state its version, which decides how imports and golden runs record their traces: "
    "let GET /version through to it."
)


class MlflowStore(Connection, TraceStore):
    _searches_by_end = True  # until the server refuses

    def describe(self) -> str:
        self.probe()
        if not (version := self.version()):
            return f"{self.address}. {_NO_VERSION}"
        return f"{self.address}, MLflow {dotted(version)}{f'. {OTLP_NEEDS}' if version < READS_OTLP else ''}"

    def experiment(self, name_or_id: str, create: bool = False) -> Experiment:
        self.probe()
        action, client = f"look up experiment {name_or_id!r}", self.client
        found = self.call(action, client.get_experiment_by_name, name_or_id)
        found = found or self.call(action, self._experiment_by_id, name_or_id)
        if found is None and create:
            self._version_for_recording()
            made = self.call(f"create experiment {name_or_id!r}", client.create_experiment, name_or_id)
            found = self.call(action, client.get_experiment, made)
        if found is None:
            hint = nearest(name_or_id, (each.name for each in self.call(action, client.search_experiments)))
            raise BadInput(f"MLflow at {self.address} has no experiment {name_or_id!r}.{hint}")
        if found.lifecycle_stage != "active":
            raise BadInput(f"Experiment {name_or_id!r} is deleted in MLflow: restore it, or name another.")
        return Experiment(found.experiment_id, found.name, found.creation_time, self.ui_url)

    def experiment_ids(self) -> list[str]:
        return [each.experiment_id for each in self.call("list experiments", self.client.search_experiments)]

    def has_experiment(self, experiment: Experiment) -> bool:
        return self.name_of(experiment) is not None

    def name_of(self, experiment: Experiment) -> str | None:
        try:
            found = self.call(f"look up experiment {experiment.id}", self._experiment_by_id, experiment.id)
        except NotInMlflow:
            return None
        except MlflowRefused as refusal:  # which says nothing of whether it is there
            raise MlflowUnavailable(str(refusal)) from None
        return found.name if found and found.creation_time == experiment.created_ms else None

    def infos_between(
        self,
        experiment_id: str,
        start_ms: int,
        end_ms: int,
        where: str = "",
        page: int = PAGE,
        newest_first: bool = False,
    ) -> Iterator[TraceInfo]:
        # MLflow's page token is a row offset, which skips rows when earlier ones leave the result. So each
        # page starts at a time instead, and tokens are used only within one millisecond.
        cursor, token, having = end_ms - 1 if newest_first else start_ms, None, ""
        seen: set[str] = set()
        while True:
            low, high, order = (start_ms, cursor + 1, "DESC") if newest_first else (cursor, end_ms, "ASC")
            condition = f"timestamp_ms >= {low} AND timestamp_ms < {high}{where and ' AND '}{where}"
            try:
                found = self._search([experiment_id], condition, page, token, order)
            except MlflowRefused:
                # Servers before 3.10 have no such filter, and Databricks need not.
                if not (rated := re.fullmatch(r"feedback\.(\w+) IS NOT NULL", where)):
                    raise
                where, token, having = "", None, rated[1]
                continue
            infos = [to_info(trace.info) for trace in found]
            for info in self._without_copies(infos):
                if info.id not in seen and (not having or any(a.name == having for a in info.assessments)):
                    yield info
            if not infos or not found.token:
                return
            if infos[-1].started_ms == cursor:
                token = found.token
            else:
                cursor, token, seen = infos[-1].started_ms, None, set()
            seen.update(info.id for info in infos if info.started_ms == cursor)

    def infos_ended(
        self, experiment_id: str, start_ms: int, end_ms: int, started_since_ms: int
    ) -> Iterator[TraceInfo]:
        if self._searches_by_end:
            ended = f"end_time_ms >= {start_ms} AND end_time_ms < {end_ms}"
            try:
                yield from self.infos_between(experiment_id, started_since_ms, end_ms, ended)
                return
            except MlflowRefused as refusal:
                if "end_time_ms" not in str(refusal):  # an older server names the key that it does not know
                    raise
                self._searches_by_end = False
        yield from self.infos_between(experiment_id, max(start_ms, started_since_ms), end_ms)

    def infos_where(self, experiment_ids: Sequence[str], condition: str) -> Iterator[TraceInfo]:
        token = None
        while True:
            found = self._search(experiment_ids, condition, token=token)
            yield from self._without_copies([to_info(trace.info) for trace in found])
            if not (token := found.token):
                return

    def infos(self, experiment_id: str, trace_ids: Sequence[str]) -> dict[str, TraceInfo]:
        return {
            each.info.trace_id: to_info(each.info) for each in self._by_id(experiment_id, trace_ids, False)
        }

    def traces(self, experiment_id: str, trace_ids: Sequence[str]) -> dict[str, Trace]:
        return {each.info.trace_id: to_trace(each) for each in self._by_id(experiment_id, trace_ids, True)}

    def newest(self, experiment_id: str, count: int) -> list[TraceInfo]:
        found = self._search([experiment_id], "", count, order="DESC")
        return self._without_copies([to_info(trace.info) for trace in found])

    def info(self, trace_id: str) -> TraceInfo:
        if not _TRACE_ID.fullmatch(trace_id) or ".." in trace_id:  # it becomes part of a URL
            raise NotInMlflow(f"{trace_id!r} is not a trace id")
        return to_info(self.call(f"find trace {trace_id}", stored_info, self.tracing, trace_id))

    def trace(self, trace_id: str) -> Trace:
        action = f"read the spans of trace {trace_id}"
        try:
            return to_trace(self.call(action, self.tracing.get_trace, trace_id))
        except NotInMlflow:
            # MLflow answers the same for a trace that is gone and one that is not fully exported yet.
            self.info(trace_id)
        except MlflowRefused as refusal:
            if "missing span data" not in str(refusal):
                raise
            if (self._version or READS_OTLP) < READS_OTLP:
                raise SpansMissing(f"MLflow has no spans for trace {trace_id}. {OTLP_NEEDS}") from None
            raise SpansMissing(str(refusal)) from None
        try:
            return to_trace(self.call(action, partial_trace, self.tracing, trace_id))
        except MlflowRefused as refusal:
            raise SpansMissing(str(refusal)) from None

    def log_spans(self, experiment_id: str, traces: Mapping[str, Sequence[Span]]) -> None:
        if not traces:
            return
        version = self._version_for_recording()
        for batch in batches(version, traces):
            self.call("store traces", write_traces, self.tracing, version, experiment_id, batch)

    def stored_id(self, experiment_id: str, trace_id: str) -> str:
        return trace_id

    def add_assessment(self, trace_id: str, assessment: Assessment) -> None:
        action = f"store {assessment.name} on trace {trace_id}"
        if self._frequent:
            self.call(action, self._frequent.add_assessment, trace_id, assessment)
            return
        feedback = _to_feedback(assessment)
        if assessment.updated_ms:
            feedback.create_time_ms = feedback.last_update_time_ms = assessment.updated_ms
        self.call(action, self.tracing.log_assessment, trace_id, feedback)

    def update_assessment(self, trace_id: str, assessment: Assessment) -> None:
        action = f"update {assessment.name} on trace {trace_id}"
        self.call(action, self.tracing.update_assessment, trace_id, assessment.id, _to_feedback(assessment))

    def delete_assessment(self, trace_id: str, assessment_id: str) -> None:
        action = f"remove an assessment from trace {trace_id}"
        self.call(action, self.tracing.delete_assessment, trace_id, assessment_id)

    def set_tag(self, trace_id: str, key: str, value: str) -> None:
        # Only a finished trace is reviewed. Any other may still be open in this process's client.
        writer = (key == REVIEW_TAG and self._frequent) or self.client
        try:
            self.call(f"tag trace {trace_id}", writer.set_trace_tag, trace_id, key, value)
        except MlflowRefused:
            # Of two writers that add one tag at once, MLflow refuses one. A Python agent's exporter is such
            # a writer: the client keeps a tag on a trace that is still open in this process, and sends it on.
            self.call(f"tag trace {trace_id}", writer.set_trace_tag, trace_id, key, value)

    def delete_tag(self, trace_id: str, key: str) -> None:
        self.call(f"remove a tag from trace {trace_id}", self.client.delete_trace_tag, trace_id, key)

    def start_run(self, experiment_id: str, name: str, tags: dict[str, str]) -> str:
        tags = {"mlflow.runType": "genai_evaluate", **tags}
        run = self.call("create a run", self.client.create_run, experiment_id, tags=tags, run_name=name)
        return str(run.info.run_id)

    def find_run(self, experiment_id: str, tags: dict[str, str]) -> str | None:
        tagged = " AND ".join(f"tags.`{name}` = '{value}'" for name, value in tags.items())
        oldest = {"max_results": 1, "order_by": ["attributes.start_time ASC"]}
        found = self.call("look for a run", self.client.search_runs, [experiment_id], tagged, **oldest)
        return str(found[0].info.run_id) if found else None

    def finish_run(self, run_id: str, metrics: dict[str, float], tags: dict[str, str]) -> None:
        action, now = f"finish run {run_id}", int(time.time() * 1000)
        logged = [Metric(name, value, now, 0) for name, value in metrics.items()]
        self.call(action, self.client.log_batch, run_id, logged, tags=[RunTag(*tag) for tag in tags.items()])
        self.call(action, self.client.set_terminated, run_id)

    def has_run(self, run_id: str) -> bool:
        try:
            run = self.call(f"find run {run_id}", self.client.get_run, run_id)
        except NotInMlflow:
            return False
        return bool(run.info.lifecycle_stage == "active")

    def delete_run(self, run_id: str) -> None:
        self.call(f"remove run {run_id}", self.client.delete_run, run_id)

    def link(self, run_id: str, trace_ids: Sequence[str]) -> None:
        self.call(f"link traces to run {run_id}", self.client.link_traces_to_run, list(trace_ids), run_id)

    def fill_dataset(
        self, experiment_id: str, name: str, tags: dict[str, str], records: Sequence[dict[str, Any]]
    ) -> str:
        action, client = f"store the dataset {name}", self.client
        found = self.call(action, client.search_datasets, [experiment_id], f"name = '{name}'")
        dataset = found[0] if found else self.call(action, client.create_dataset, name, experiment_id, tags)
        for start in range(0, len(records), _RECORDS_AT_ONCE):
            self.call(action, dataset.merge_records, list(records[start : start + _RECORDS_AT_ONCE]))
        return str(dataset.dataset_id)

    @cached_property
    def _frequent(self) -> FrequentWrites | None:
        return FrequentWrites(store) if (store := plain_server(self.tracing)) else None

    def _version_for_recording(self) -> Version:
        if not (version := self.version()):
            self.probe()
            raise MlflowUnavailable(f"MLflow at {self.address} cannot be written to. {_NO_VERSION}")
        return version

    def _without_copies(self, infos: list[TraceInfo]) -> list[TraceInfo]:
        """Servers from 3.7 to 3.12 store a newer client's trace twice, first under its id in quotes."""
        quoted = [info for info in infos if info.id.startswith('"')]
        copies = {info.id for info in quoted if info.in_progress}
        for experiment_id in {info.experiment_id or "" for info in quoted}:
            for start in range(0, len(quoted), _IDS_AT_ONCE):
                ids = [info.id.strip('"') for info in quoted[start : start + _IDS_AT_ONCE]]
                copies.update(f'"{each}"' for each in self.infos(experiment_id, ids))
        return [info for info in infos if info.id not in copies]

    def _by_id(self, experiment_id: str, trace_ids: Sequence[str], spans: bool) -> Any:
        quoted = ", ".join(f"'{each}'" for each in trace_ids if _TRACE_ID.fullmatch(each))
        condition = f"request_id IN ({quoted})"
        return self._search([experiment_id], condition, spans=spans) if quoted else []

    def _search(
        self,
        experiment_ids: Sequence[str],
        condition: str,
        page: int = PAGE,
        token: str | None = None,
        order: str = "ASC",
        spans: bool = False,
    ) -> Any:
        return self.call(
            "list traces",
            self.client.search_traces,
            locations=list(experiment_ids),
            filter_string=condition,
            order_by=[f"timestamp_ms {order}"],
            max_results=page,
            page_token=token,
            include_spans=spans,
        )

    def _experiment_by_id(self, text: str) -> Any:
        try:
            return self.client.get_experiment(text) if re.fullmatch(r"[0-9]{1,18}", text) else None
        except MlflowException as error:
            if error.error_code in ("RESOURCE_DOES_NOT_EXIST", "INVALID_PARAMETER_VALUE"):
                return None
            raise


def _to_feedback(assessment: Assessment) -> Any:
    feedback = Feedback(
        name=assessment.name,
        value=assessment.value,
        rationale=None if assessment.rationale is None else storable(assessment.rationale),
        source=AssessmentSource(assessment.source_type, storable(assessment.source_id)[:250]),
        metadata=assessment.metadata,
        overrides=assessment.overrides,
    )
    feedback.assessment_id = assessment.id or None
    return feedback
