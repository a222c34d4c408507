"""A version as an MLflow evaluation dataset."""

from typing import Any

from tracejury.golden.cases import Case, GoldenVersion
from tracejury.tracking.store import TraceStore
from tracejury_runner.sets.writing import record_of

# MLflow's own scorers look for the answer under this name.
_RENAMED = {"expected_answer": "expected_response"}


def export_dataset(store: TraceStore, experiment_id: str, version: GoldenVersion) -> tuple[str, str]:
    """The dataset's name and id. MLflow's datasets have no versions, so each version gets its own."""
    name = f"{version.set_name}-v{version.number}"
    tags = {"golden_set": version.set_name, "golden_version": str(version.number)}
    # A set's name has no quotes. Exporting again fills the same dataset, which mends a broken export.
    return name, store.fill_dataset(experiment_id, name, tags, list(map(_record, version.cases)))


def _record(case: Case) -> dict[str, Any]:
    rest = record_of(case)
    wanted = [name for name in rest if name.startswith("expected_") or name == "guidelines"]
    return {
        # With the id, because MLflow merges records of equal inputs, and "And yesterday?" is asked often.
        "inputs": {"case_id": rest.pop("id"), "question": rest.pop("question")},
        "expectations": {_RENAMED.get(name, name): rest.pop(name) for name in wanted},
        "tags": {name: str(value) for name, value in rest.items()},
    }
