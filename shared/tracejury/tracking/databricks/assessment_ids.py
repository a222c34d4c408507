"""Databricks chooses assessment ids itself. Ours travel in the metadata, and stand in for them on reading."""

from dataclasses import replace

from tracejury.tracking.trace import Assessment, TraceInfo

_OUR_ID = "tracejury.assessmentId"


def marked(assessment: Assessment, stored_id: str) -> Assessment:
    """The assessment as it is sent."""
    if stored_id == assessment.id:
        return assessment
    return replace(assessment, id=stored_id, metadata={**assessment.metadata, _OUR_ID: assessment.id})


def our_ids(info: TraceInfo) -> dict[str, str]:
    """By stored id. A second copy gets an id of its own, so that it can be deleted alone."""
    names: dict[str, str] = {}
    for each in sorted(info.assessments, key=lambda each: (each.valid, each.id)):
        ours = _our_id(each) or each.id
        names[each.id] = f"{ours}~{each.id}" if ours in names.values() else ours
    return names


def with_our_ids(info: TraceInfo) -> TraceInfo:
    names = our_ids(info)
    renamed = (
        replace(each, id=names[each.id], overrides=names.get(each.overrides or "", each.overrides))
        for each in info.assessments
    )
    return replace(info, assessments=tuple(renamed))


def surplus_copies(info: TraceInfo, our_id: str) -> list[str]:
    """Stored ids. A copy that a person overrode is the one to keep, because their assessment points to it."""
    copies = [each for each in info.assessments if _our_id(each) == our_id]
    copies.sort(key=lambda each: (each.valid, -(each.updated_ms or 0), each.id))
    return [each.id for each in copies[1:] if each.valid]


def _our_id(assessment: Assessment) -> str | None:
    return None if assessment.has_copied_metadata else assessment.metadata.get(_OUR_ID)
