"""What must change for a trace's assessments to equal its current verdicts.

Working from what MLflow has, and not from what was sent before, makes any repeat harmless. Only our own
assessments are ever deleted. Another program's is overridden, which MLflow undoes when ours is deleted.
"""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from tracejury.erasure import GONE
from tracejury.tracking.trace import OVERRIDES_KEY, SESSION_KEY, VERSION_KEY, Assessment, TraceInfo
from tracejury.verdict import Score

RUN_KEY = "mlflow.assessment.sourceRunId"  # a run's table hides assessments that name another run
# An assessment overrides only one other. Any more are overridden under this name, which is no scorer's.
MARKER = "tracejury.overridden"
MAX_RATIONALE = 4_000


@dataclass
class Changes:
    delete: list[Assessment] = field(default_factory=list)
    update: list[Assessment] = field(default_factory=list)
    add: list[Assessment] = field(default_factory=list)
    overridden: int = 0  # how many of other programs' assessments are out of the count afterwards


def changes_for(info: TraceInfo, scores: Sequence[Score], run_id: str | None) -> Changes:
    ours = [each for each in info.assessments if each.is_our_verdict]
    others = [each for each in info.assessments if not each.is_our_verdict]
    # What somebody overrode stays: it is out of the count already, and their assessment points to it.
    corrected = {each.overrides for each in others}
    held = {each.overrides for each in ours}
    kept = [each for each in ours if each.id in corrected]
    changes = Changes()
    for score in sorted(scores, key=lambda each: each.scorer):
        if _value(score) is None:
            continue
        mine = [each for each in ours if each.name == score.scorer]
        markers = [each for each in ours if (each.name, each.value) == (MARKER, score.scorer)]
        wanted = _assessment(info.id, score, run_id)
        if score.conversation and (session := info.metadata.get(SESSION_KEY)):
            wanted = replace(wanted, metadata=wanted.metadata | {SESSION_KEY: session})
        if wanted.rationale in GONE:  # MLflow now has the only copy
            wanted = replace(wanted, rationale=next((each.rationale or "" for each in mine), ""))
        present = next((each for each in mine if each.id in corrected), None)
        if present:
            kept += markers
        else:
            rivals = [
                each.id
                for each in others
                if each.name == score.scorer
                and each.source_type != "HUMAN"
                and (each.valid or each.id in held)
            ]
            present = next((each for each in mine if _can_become(each, wanted, rivals)), None)
            if present is None:
                changes.add.append(_overriding(wanted, rivals[0]) if rivals else wanted)
            rest = [each for each in rivals if each != present.overrides] if present else rivals[1:]
            standing = {each.overrides: each for each in markers if each.overrides in rest}
            kept += standing.values()
            changes.add += [_marker(wanted, each) for each in rest if each not in standing]
        if present:
            kept.append(present)
            if _differs(present, wanted):
                changes.update.append(
                    replace(wanted, id=present.id, metadata=present.metadata | wanted.metadata)
                )
    changes.delete = [each for each in ours if each not in kept]
    changes.overridden = len(
        {each.overrides for each in (*kept, *changes.add)} & {each.id for each in others}
    )
    return changes


def _value(score: Score) -> str | bool | float | None:
    return score.verdict.label or score.verdict.result


def _assessment(trace_id: str, score: Score, run_id: str | None) -> Assessment:
    return Assessment(
        id=_id(trace_id, score.scorer),
        name=score.scorer,
        value=_value(score),
        rationale=score.verdict.reason[:MAX_RATIONALE],
        source_type="LLM_JUDGE" if score.judge_model else "CODE",
        source_id=score.judge_model or score.scorer,
        metadata={VERSION_KEY: score.version, **({RUN_KEY: run_id} if run_id else {})},
    )


def _overriding(assessment: Assessment, rival_id: str) -> Assessment:
    return replace(assessment, overrides=rival_id, metadata=assessment.metadata | {OVERRIDES_KEY: rival_id})


def _marker(verdict: Assessment, rival_id: str) -> Assessment:
    why = f"Keeps a further assessment named {verdict.name} out of the count, so that the trace counts once."
    marker = Assessment(
        _id(verdict.id, rival_id), MARKER, verdict.name, why, "CODE", MARKER, verdict.metadata
    )
    return _overriding(marker, rival_id)


def _id(*parts: str) -> str:
    return "tj-" + hashlib.sha256("\n".join(parts).encode()).hexdigest()[:32]


def _can_become(present: Assessment, wanted: Assessment, rivals: list[str]) -> bool:
    """An update changes neither the source nor what is overridden."""
    same_source = (present.source_type, present.source_id) == (wanted.source_type, wanted.source_id)
    return present.valid and same_source and (present.overrides in rivals or not rivals)


def _differs(present: Assessment, wanted: Assessment) -> bool:
    same_value = present.value == wanted.value and isinstance(present.value, bool) == isinstance(
        wanted.value, bool
    )
    same_words = (present.rationale or "") == wanted.rationale
    return not (same_value and same_words and wanted.metadata.items() <= present.metadata.items())
