"""What must change for a trace's assessments to equal its current verdicts.

Working from what MLflow has, and not from what was sent before, makes any repeat harmless.
"""

import hashlib
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from tracejury.db.retention import EXPIRED
from tracejury.tracking.trace import Assessment, TraceInfo
from tracejury.verdict import Kind, Score, Status, Verdict

VERSION_KEY = "tracejury.scorerVersion"  # also marks an assessment as ours
RUN_KEY = "mlflow.assessment.sourceRunId"  # a run's table hides assessments that name another run
MAX_RATIONALE = 4_000


@dataclass
class Changes:
    delete: list[Assessment] = field(default_factory=list)
    update: list[Assessment] = field(default_factory=list)
    add: list[Assessment] = field(default_factory=list)

    @property
    def displaced(self) -> list[Score]:
        """Other programs' assessments among those to delete, in a form that our history can keep."""
        return [
            Score(
                each.name,
                f"mlflow:{each.id}",
                Kind.JUDGE if each.source_type == "LLM_JUDGE" else Kind.CODE,
                Verdict(reason=f"{each.source_id} said {each.value!r}. {each.rationale or ''}".strip()),
            )
            for each in self.delete
            if VERSION_KEY not in each.metadata
        ]


def changes_for(info: TraceInfo, scores: Sequence[Score], run_id: str | None) -> Changes:
    automatic = defaultdict(list)
    for each in info.assessments:
        if each.source_type != "HUMAN":
            automatic[each.name].append(each)
    # What a person overrode stays: it is out of the count already, and their assessment points to it.
    overridden = {each.overrides for each in info.assessments if each.source_type == "HUMAN"}
    by_scorer = {score.scorer: score for score in scores}
    changes = Changes()
    for name in sorted({*automatic, *by_scorer}):
        score = by_scorer.get(name)
        decided = score and not score.verdict.absent and score.verdict.status != Status.ERRORED
        # An earlier script's assessment gives way only to a verdict, not to the lack of one.
        rivals = [each for each in automatic[name] if decided or VERSION_KEY in each.metadata]
        kept = None
        if score and score.verdict.result is not None:
            wanted = _assessment(info.id, score, run_id)
            kept = next((each for each in rivals if _can_become(each, wanted, overridden)), None)
            if wanted.rationale == EXPIRED:  # MLflow now has the only copy
                wanted = replace(wanted, rationale=(kept and kept.rationale) or "")
            if kept is None:
                changes.add.append(wanted)
            elif _differs(kept, wanted):
                changes.update.append(replace(wanted, id=kept.id))
        changes.delete += [each for each in rivals if each is not kept and each.id not in overridden]
    return changes


def _assessment(trace_id: str, score: Score, run_id: str | None) -> Assessment:
    return Assessment(
        id="tj-" + hashlib.sha256(f"{trace_id}\n{score.scorer}".encode()).hexdigest()[:32],
        name=score.scorer,
        value=score.verdict.result,
        rationale=score.verdict.reason[:MAX_RATIONALE],
        source_type="LLM_JUDGE" if score.judge_model else "CODE",
        source_id=score.judge_model or score.scorer,
        metadata={VERSION_KEY: score.version, **({RUN_KEY: run_id} if run_id else {})},
    )


def _can_become(present: Assessment, wanted: Assessment, overridden: set[str | None]) -> bool:
    """Ours is known by its mark, not its id, because some back ends choose ids themselves."""
    same_source = (present.source_type, present.source_id) == (wanted.source_type, wanted.source_id)
    return VERSION_KEY in present.metadata and (present.id in overridden or (present.valid and same_source))


def _differs(present: Assessment, wanted: Assessment) -> bool:
    same_value = present.value == wanted.value and isinstance(present.value, bool) == isinstance(
        wanted.value, bool
    )
    same_words = (present.rationale or "") == wanted.rationale
    return not (same_value and same_words and wanted.metadata.items() <= present.metadata.items())
