"""The trace store over an MLflow server."""

import re
import time
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any
from urllib.parse import urlsplit

from mlflow import MlflowClient
from mlflow.entities import AssessmentSource, Feedback, Metric, RunTag
from mlflow.exceptions import MlflowException

from tracejury.db.tables.base import storable
from tracejury.errors import BadInput, first_line
from tracejury.settings.spelling import nearest
from tracejury.tracking.entities import to_info, to_mlflow, to_trace
from tracejury.tracking.mlflow_internals import TracingClient
from tracejury.tracking.store import PAGE, MlflowRefused, MlflowUnavailable, NotInMlflow, TraceStore
from tracejury.tracking.trace import Assessment, Experiment, Span, Trace, TraceInfo

_RECORDS_AT_ONCE = 200
_TRACE_ID = re.compile(r"[\w:/.\-]{1,200}", re.ASCII)


class MlflowStore(TraceStore):
    def __init__(self, uri: str, ui_url: str | None = None, probe_seconds: float = 8) -> None:
        self._probe_seconds = probe_seconds
        if not uri:
            raise BadInput(
                "MLFLOW_TRACKING_URI is not set: set it to the MLflow server that holds the traces."
            )
        self.address = re.sub(r"//[^/]*@", "//", uri).rstrip("/")  # for messages and links: no password
        self.ui_url = ui_url.rstrip("/") if ui_url else self.address if uri.startswith("http") else None
        if not urlsplit(uri).scheme and uri != "databricks":
            raise BadInput(f"MLFLOW_TRACKING_URI is {self.address!r}: it needs a scheme, such as http://.")
        if uri.startswith("http") and "/#/" in uri:
            server = self.address.partition("/#/")[0]
            raise BadInput(f"MLFLOW_TRACKING_URI is a page of MLflow's UI: set it to {server}.")
        try:
            self.client, self.tracing = self._clients(uri)
        except MlflowException as error:
            raise BadInput(f"MLFLOW_TRACKING_URI ({self.address}) is wrong: {first_line(error)}") from None

    def _clients(self, uri: str) -> tuple[Any, Any]:
        return MlflowClient(uri), TracingClient(uri)

    def probe(self) -> None:
        """Raises unless the server answers. A silent one would hold a plain request for a minute."""
        pool = ThreadPoolExecutor(1)
        try:
            pool.submit(self.client.search_experiments, max_results=1).result(self._probe_seconds)
        except (MlflowException, OSError) as error:
            raise MlflowUnavailable(
                f"MLflow at {self.address} cannot be reached ({_cause(error)}): "
                "check that it runs, and check MLFLOW_TRACKING_URI and its credentials."
            ) from None
        finally:
            pool.shutdown(wait=False)

    @contextmanager
    def calling(self, action: str) -> Iterator[None]:
        """Turns the client's errors into ours. `action` completes "MLflow could not ..."."""
        try:
            yield
        except (MlflowException, OSError) as error:
            sentence = f"MLflow could not {action}: {_cause(error)}"
            if getattr(error, "error_code", None) in ("RESOURCE_DOES_NOT_EXIST", "NOT_FOUND"):
                raise NotInMlflow(sentence) from None
            # An outage and one broken trace both come as INTERNAL_ERROR; only the server can tell.
            self.probe()
            raise MlflowRefused(sentence) from None

    def experiment(self, name_or_id: str, create: bool = False) -> Experiment:
        self.probe()
        with self.calling(f"look up experiment {name_or_id!r}"):
            found = self.client.get_experiment_by_name(name_or_id) or self._experiment_by_id(name_or_id)
            if found is None and create:
                found = self.client.get_experiment(self.client.create_experiment(name_or_id))
            if found is None:
                hint = nearest(name_or_id, (each.name for each in self.client.search_experiments()))
                raise BadInput(f"MLflow at {self.address} has no experiment {name_or_id!r}.{hint}")
        if found.lifecycle_stage != "active":
            raise BadInput(f"Experiment {name_or_id!r} is deleted in MLflow: restore it, or name another.")
        return Experiment(found.experiment_id, found.name, found.creation_time, self.ui_url)

    def experiment_ids(self) -> list[str]:
        with self.calling("list experiments"):
            return [each.experiment_id for each in self.client.search_experiments()]

    def has_experiment(self, experiment: Experiment) -> bool:
        try:
            with self.calling(f"look up experiment {experiment.id}"):
                found = self._experiment_by_id(experiment.id)
        except NotInMlflow:
            return False
        except MlflowRefused as refusal:  # which says nothing of whether it is there
            raise MlflowUnavailable(str(refusal)) from None
        return found is not None and found.creation_time == experiment.created_ms

    def infos_between(
        self, experiment_id: str, start_ms: int, end_ms: int, where: str = "", page: int = PAGE
    ) -> Iterator[TraceInfo]:
        # MLflow's page token is a row offset, which skips rows when earlier ones leave the result. So each
        # page starts at a time instead, and tokens are used only within one millisecond.
        cursor, token = start_ms, None
        seen: set[str] = set()
        while True:
            condition = f"timestamp_ms >= {cursor} AND timestamp_ms < {end_ms}{where and ' AND '}{where}"
            found = self._search([experiment_id], condition, page, token)
            infos = [to_info(trace.info) for trace in found]
            yield from (info for info in infos if info.id not in seen)
            if not infos or not found.token:
                return
            if infos[-1].started_ms == cursor:
                token = found.token
            else:
                cursor, token, seen = infos[-1].started_ms, None, set()
            seen.update(info.id for info in infos if info.started_ms == cursor)

    def infos_where(self, experiment_ids: Sequence[str], condition: str) -> Iterator[TraceInfo]:
        token = None
        while True:
            found = self._search(experiment_ids, condition, token=token)
            yield from (to_info(trace.info) for trace in found)
            if not (token := found.token):
                return

    def infos(self, experiment_id: str, trace_ids: Sequence[str]) -> dict[str, TraceInfo]:
        return {
            each.info.trace_id: to_info(each.info) for each in self._by_id(experiment_id, trace_ids, False)
        }

    def traces(self, experiment_id: str, trace_ids: Sequence[str]) -> dict[str, Trace]:
        return {each.info.trace_id: to_trace(each) for each in self._by_id(experiment_id, trace_ids, True)}

    def newest(self, experiment_id: str, count: int) -> list[TraceInfo]:
        return [to_info(trace.info) for trace in self._search([experiment_id], "", count, order="DESC")]

    def info(self, trace_id: str) -> TraceInfo:
        if not _TRACE_ID.fullmatch(trace_id) or ".." in trace_id:  # it becomes part of a URL
            raise NotInMlflow(f"{trace_id!r} is not a trace id")
        with self.calling(f"find trace {trace_id}"):
            return to_info(self.tracing.get_trace_info(trace_id))

    def trace(self, trace_id: str) -> Trace:
        with self.calling(f"read the spans of trace {trace_id}"):
            return to_trace(self.tracing.get_trace(trace_id))

    def log_spans(self, experiment_id: str, traces: Mapping[str, Sequence[Span]]) -> None:
        spans = [to_mlflow(trace_id, span) for trace_id, spans in traces.items() for span in spans]
        with self.calling("store traces"):
            try:
                self.tracing.log_spans(experiment_id, spans)
            except NotImplementedError as error:  # also what the client raises when the server is down
                self.probe()
                raise MlflowRefused(f"MLflow could not store traces: {first_line(error)}") from None

    def stored_id(self, experiment_id: str, trace_id: str) -> str:
        return trace_id

    def add_assessment(self, trace_id: str, assessment: Assessment) -> None:
        with self.calling(f"store {assessment.name} on trace {trace_id}"):
            self.tracing.log_assessment(trace_id, _to_feedback(assessment))

    def update_assessment(self, trace_id: str, assessment: Assessment) -> None:
        with self.calling(f"update {assessment.name} on trace {trace_id}"):
            self.tracing.update_assessment(trace_id, assessment.id, _to_feedback(assessment))

    def delete_assessment(self, trace_id: str, assessment_id: str) -> None:
        with self.calling(f"remove an assessment from trace {trace_id}"):
            self.tracing.delete_assessment(trace_id, assessment_id)

    def set_tag(self, trace_id: str, key: str, value: str) -> None:
        tag = self.calling(f"tag trace {trace_id}")(self.client.set_trace_tag)
        try:
            tag(trace_id, key, value)
        except MlflowRefused:
            # Of two writers that add one tag at once, MLflow refuses one. A Python agent's exporter is such
            # a writer: the client keeps a tag on a trace that is still open in this process, and sends it on.
            tag(trace_id, key, value)

    def delete_tag(self, trace_id: str, key: str) -> None:
        with self.calling(f"remove a tag from trace {trace_id}"):
            self.client.delete_trace_tag(trace_id, key)

    def start_run(self, experiment_id: str, name: str, tags: dict[str, str]) -> str:
        with self.calling("create a run"):
            tags = {"mlflow.runType": "genai_evaluate", **tags}
            return str(self.client.create_run(experiment_id, tags=tags, run_name=name).info.run_id)

    def finish_run(self, run_id: str, metrics: dict[str, float], tags: dict[str, str]) -> None:
        now = int(time.time() * 1000)
        with self.calling(f"finish run {run_id}"):
            self.client.log_batch(
                run_id,
                metrics=[Metric(name, value, now, 0) for name, value in metrics.items()],
                tags=[RunTag(name, value) for name, value in tags.items()],
            )
            self.client.set_terminated(run_id)

    def has_run(self, run_id: str) -> bool:
        try:
            with self.calling(f"find run {run_id}"):
                return bool(self.client.get_run(run_id).info.lifecycle_stage == "active")
        except NotInMlflow:
            return False

    def delete_run(self, run_id: str) -> None:
        with self.calling(f"remove run {run_id}"):
            self.client.delete_run(run_id)

    def link(self, run_id: str, trace_ids: Sequence[str]) -> None:
        with self.calling(f"link traces to run {run_id}"):
            self.client.link_traces_to_run(list(trace_ids), run_id)

    def fill_dataset(
        self, experiment_id: str, name: str, tags: dict[str, str], records: Sequence[dict[str, Any]]
    ) -> str:
        with self.calling(f"store the dataset {name}"):
            found = self.client.search_datasets([experiment_id], f"name = '{name}'")
            dataset = found[0] if found else self.client.create_dataset(name, experiment_id, tags)
            for start in range(0, len(records), _RECORDS_AT_ONCE):
                dataset.merge_records(list(records[start : start + _RECORDS_AT_ONCE]))
        return str(dataset.dataset_id)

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
        with self.calling("list traces"):
            return self.client.search_traces(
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
    )
    feedback.assessment_id = assessment.id or None
    return feedback


def _cause(error: BaseException) -> str:
    """The client wraps a socket error in three layers of pool and retry detail."""
    text = str(error)
    if match := re.search(r"\[Errno -?\d+\] ([^'\")]+)", text):
        return match[1].strip().lower()
    if isinstance(error, TimeoutError) or "timed out" in text:
        return "no answer in time"
    if match := re.search(r"too many (\d{3}) error|error code (\d{3})", text):
        return f"HTTP {match[1] or match[2]}"
    return re.sub(r"//[^/\s]*@", "//", first_line(error))
