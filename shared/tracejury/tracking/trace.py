"""A trace as plain data, so that nothing above the store depends on MLflow's classes."""

import re
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import quote

GOLDEN_TAG = "agent.eval"
REVIEW_TAG = "agent.review"
IMPORTED_TAG = "tracejury.imported"
SESSION_KEY = "mlflow.trace.session"  # in the metadata of a trace, and of an assessment of a whole session
VERSION_KEY = "tracejury.scorerVersion"  # in the metadata of our verdicts
OVERRIDES_KEY = "tracejury.overrides"  # in the metadata of our overrides: the id that they override
# A trace whose top span has a remote parent stays IN_PROGRESS for good, so silence has to stand for an end.
QUIET_SECONDS = 30 * 60
RECHECK_SECONDS = 5 * 60
WORKSPACE_PAGES = "/ml/experiments"  # ends the `ui_url` of a Databricks workspace, whose links have no "#"


@dataclass(frozen=True, slots=True)
class Experiment:
    id: str
    name: str
    created_ms: int | None
    ui_url: str | None

    def trace_link(self, trace_id: str) -> str | None:
        return self._link(f"traces?selectedEvaluationId={quote(trace_id, safe='')}")

    def traces_link(self) -> str | None:
        return self._link("traces")

    def run_link(self, run_id: str) -> str | None:
        return self._link(f"runs/{run_id}/evaluations")

    def _link(self, page: str) -> str | None:
        if self.ui_url and self.ui_url.endswith(WORKSPACE_PAGES):
            return f"{self.ui_url}/{self.id}/{page}"
        return self.ui_url and f"{self.ui_url}/#/experiments/{self.id}/{page}"


@dataclass(frozen=True, slots=True)
class Assessment:
    id: str
    name: str
    value: Any
    rationale: str | None
    source_type: str  # HUMAN, LLM_JUDGE or CODE
    source_id: str
    metadata: dict[str, str] = field(default_factory=dict)
    valid: bool = True  # False once another assessment overrides it
    overrides: str | None = None
    updated_ms: int | None = None

    @property
    def has_copied_metadata(self) -> bool:
        """Whether it is somebody else's override, which may carry the metadata of what it corrects."""
        return bool(self.overrides) and self.metadata.get(OVERRIDES_KEY) != self.overrides

    @property
    def is_our_verdict(self) -> bool:
        """Ours is known by its mark, not its id, because some back ends choose ids themselves."""
        return VERSION_KEY in self.metadata and not self.has_copied_metadata and self.source_type != "HUMAN"


@dataclass(frozen=True, slots=True)
class TraceInfo:
    """What a listing knows of a trace. It has no previews, because those are cut short."""

    id: str
    experiment_id: str | None
    started_ms: int
    state: str  # OK, ERROR or IN_PROGRESS
    duration_ms: int | None = None
    tags: dict[str, str] = field(default_factory=dict)
    metadata: dict[str, str] = field(default_factory=dict)
    assessments: tuple[Assessment, ...] = ()  # feedback only, not expectations

    @property
    def in_progress(self) -> bool:
        return self.state == "IN_PROGRESS"

    @property
    def size_bytes(self) -> int | None:
        """Traces that arrive over OTLP declare none."""
        declared = self.metadata.get("mlflow.trace.sizeBytes", "")
        return int(declared) if declared.isdecimal() else None


@dataclass(frozen=True, slots=True)
class Span:
    id: str
    parent_id: str | None
    name: str
    start_ns: int
    end_ns: int | None
    error: str | None = None
    attributes: dict[str, Any] = field(default_factory=dict)  # JSON values, decoded once
    events: tuple[tuple[str, dict[str, Any]], ...] = ()  # each one's name and attributes, in order

    @property
    def type(self) -> str:
        return str(self.attributes.get("mlflow.spanType") or "UNKNOWN")

    @property
    def inputs(self) -> Any:
        return self.attributes.get("mlflow.spanInputs")

    @property
    def outputs(self) -> Any:
        return self.attributes.get("mlflow.spanOutputs")


@dataclass(frozen=True, slots=True)
class Trace:
    info: TraceInfo
    spans: tuple[Span, ...]

    @property
    def lacks_spans(self) -> bool:
        """Whether it declares more spans than have arrived."""
        declared = re.search(r'"num_spans": *(\d{1,9})', self.info.metadata.get("mlflow.trace.sizeStats", ""))
        return bool(declared and int(declared[1]) > len(self.spans))

    @property
    def size_bytes(self) -> int:
        return self.info.size_bytes or sum(len(str(span.attributes)) for span in self.spans)
