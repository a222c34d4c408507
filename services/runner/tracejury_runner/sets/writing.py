"""A version as the rows of a file that imports as the same cases, or as an MLflow evaluation dataset."""

import json
from pathlib import Path
from typing import Any

from tracejury.golden.cases import Case, GoldenVersion
from tracejury.golden.cells import LISTS, write_list
from tracejury.sheets import write_table
from tracejury.sheets.writing import as_csv
from tracejury.tracking.store import TraceStore

HEADER = (
    *("id", "question", "expected_answer", "expected_tools", "expected_arguments", "guidelines"),
    *("expected_sources", "category", "grader", "conversation", "turn", "origin", "approved_by"),
)
# MLflow's own scorers look for the answer under this name.
_RENAMED = {"expected_answer": "expected_response"}


def write_version(version: GoldenVersion, path: Path) -> None:
    as_row = record_of if path.suffix.lower() == ".jsonl" else _cells_of
    write_table(path, HEADER, list(map(as_row, version.cases)))


def version_as_csv(version: GoldenVersion) -> str:
    return as_csv(HEADER, list(map(_cells_of, version.cases)))


def record_of(case: Case) -> dict[str, Any]:
    """The columns that hold something, as JSON."""
    values: dict[str, Any] = case.content() | {"origin": case.origin, "approved_by": case.approved_by}
    values["expected_arguments"] = {
        tool: calls[0] if len(calls) == 1 else calls for tool, calls in values["expected_arguments"].items()
    }
    return {name: values[name] for name in HEADER if values[name] not in (None, [], {})}


def _cells_of(case: Case) -> dict[str, Any]:
    cells = record_of(case)
    for name, value in cells.items():
        if name in LISTS:
            cells[name] = write_list(name, value)
        elif isinstance(value, dict):
            cells[name] = json.dumps(value, ensure_ascii=False)
    return cells


def export_dataset(store: TraceStore, experiment_id: str, version: GoldenVersion) -> tuple[str, str]:
    """The dataset's name and id. MLflow's datasets have no versions, so each version gets its own."""
    name = f"{version.set_name}-v{version.number}"
    tags = {"golden_set": version.set_name, "golden_version": str(version.number)}
    # A set's name has no quotes. Exporting again fills the same dataset, which mends a broken export.
    return name, store.fill_dataset(experiment_id, name, tags, list(map(_dataset_record, version.cases)))


def _dataset_record(case: Case) -> dict[str, Any]:
    rest = record_of(case)
    wanted = [name for name in rest if name.startswith("expected_") or name == "guidelines"]
    return {
        # With the id, because MLflow merges records of equal inputs, and "And yesterday?" is asked often.
        "inputs": {"case_id": rest.pop("id"), "question": rest.pop("question")},
        "expectations": {_RENAMED.get(name, name): rest.pop(name) for name in wanted},
        "tags": {name: str(value) for name, value in rest.items()},
    }
