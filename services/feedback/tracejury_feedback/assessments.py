"""`user_feedback` in MLflow: reading what apps wrote there, and what our own mirror should be."""

import hashlib
from dataclasses import dataclass, field, replace

from tracejury.db.retention import EXPIRED
from tracejury.masking import Masker
from tracejury.tracking.trace import GOLDEN_TAG, Assessment, TraceInfo
from tracejury_feedback.statements import ANONYMOUS, MAX_REASON, Origin, Statement, latest, masked

NAME = "user_feedback"
MIRROR_MARK = "tracejury.mirror"
# The id tells ours apart. The mark is for people, and an app that edits an assessment may copy it.
_ID_PREFIX = "a-tjfb-"
_WORDS = {
    **dict.fromkeys(("true", "1", "+1", "1.0", "yes", "y", "up", "thumbsup", "like", "liked"), True),
    **dict.fromkeys(("good", "positive", "helpful", "👍", "좋아요"), True),
    **dict.fromkeys(("false", "0", "-1", "0.0", "-1.0", "no", "n", "down", "thumbsdown", "dislike"), False),
    **dict.fromkeys(("disliked", "bad", "negative", "unhelpful", "nothelpful", "👎", "싫어요"), False),
}


@dataclass
class MirrorChanges:
    delete: list[str] = field(default_factory=list)
    add: list[Assessment] = field(default_factory=list)

    def __bool__(self) -> bool:
        return bool(self.delete or self.add)


def thumb_in(value: object) -> bool | None:
    """None for a value that is no thumb, such as 3 stars."""
    word = "".join(str(value).lower().replace("_", "").replace("thumbs-", "thumbs").split())
    return _WORDS.get(word.rstrip("\ufe0f🏻🏼🏽🏾🏿"))


def written_directly(info: TraceInfo, masker: Masker) -> list[Statement]:
    """An override speaks for the user whose thumb it corrects, whoever made it."""
    by_id = {each.id: each for each in info.assessments}
    statements = []
    for each in _direct(info):
        if (liked := thumb_in(each.value)) is None:
            continue
        original, passed = each, {each.id}
        while original.overrides in by_id and original.overrides not in passed:
            original = by_id[original.overrides]
            passed.add(original.id)
        user = masked(masker, original.source_id) if original.source_id != "default" else None
        # Cut after masking: half a card number is one that no rule knows.
        reason = masked(masker, (each.rationale or "")[: 2 * MAX_REASON])
        given_at = (each.updated_ms or info.started_ms) / 1000
        statements.append(
            Statement(
                each.id, Origin.MLFLOW, user or ANONYMOUS, liked, reason and reason[:MAX_REASON], given_at
            )
        )
    return statements


def not_thumbs(info: TraceInfo) -> int:
    return sum(thumb_in(each.value) is None for each in _direct(info))


def fingerprint(info: TraceInfo, zone: str) -> str:
    """Of all that a trace tells us about its thumbs."""
    said = sorted(repr(each) for each in info.assessments if each.name == NAME)
    return _hash(info.started_ms, zone, GOLDEN_TAG in info.tags, said)


def mirror_changes(info: TraceInfo, statements: list[Statement]) -> MirrorChanges:
    """Only our own assessments are ever deleted. Deletions come first: an update cannot clear a rationale."""
    present = {each.id: each for each in info.assessments if each.id.startswith(_ID_PREFIX)}
    written = latest(statements, Origin.MLFLOW)
    changes = MirrorChanges()
    for user, sent in latest(statements, Origin.API).items():
        mirror_id = _ID_PREFIX + _hash(info.id, user)
        mirror = present.get(mirror_id)
        if sent.reason == EXPIRED:  # MLflow now has the only copy
            sent = replace(sent, reason=(mirror and mirror.rationale) or None)
        up_to_date = mirror and (mirror.value, mirror.rationale or None) == (sent.liked, sent.reason)
        wanted = sent.liked is not None and not _covers(written.get(user), sent)
        # An overridden mirror stays, because its override names the user only through it.
        if mirror and up_to_date and (wanted or not mirror.valid):
            continue
        if mirror:
            changes.delete.append(mirror_id)
        if wanted:
            marked = {MIRROR_MARK: "true"}
            changes.add.append(Assessment(mirror_id, NAME, sent.liked, sent.reason, "HUMAN", user, marked))
    return changes


def _covers(written: Statement | None, sent: Statement) -> bool:
    """Whether the app's own assessment leaves nothing to add. MLflow's dashboard would count both."""
    if written is None:
        return False
    if written.liked != sent.liked:
        return written.given_at > sent.given_at
    return written.reason is not None or sent.reason is None


def _direct(info: TraceInfo) -> list[Assessment]:
    return [
        each
        for each in info.assessments
        if each.name == NAME
        and each.valid
        and each.source_type != "LLM_JUDGE"
        and not each.id.startswith(_ID_PREFIX)
    ]


def _hash(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:32]
