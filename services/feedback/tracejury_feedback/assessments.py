"""`user_feedback` in MLflow: reading what apps wrote there, and what our own mirror should be."""

import hashlib
from dataclasses import dataclass, field, replace

from tracejury.erasure import GONE, marks
from tracejury.masking import Masker
from tracejury.tracking.trace import GOLDEN_TAG, Assessment, TraceInfo
from tracejury_feedback.statements import ANONYMOUS, MAX_REASON, Origin, Statement, latest, masked
from tracejury_feedback.values import Scale, number_in

NAME = "user_feedback"
MIRROR_MARK = "tracejury.mirror"
# The id tells ours apart. The mark is for people, and an app that edits an assessment may copy it.
_ID_PREFIX = "a-tjfb-"


@dataclass
class MirrorChanges:
    delete: list[str] = field(default_factory=list)
    add: list[Assessment] = field(default_factory=list)

    def __bool__(self) -> bool:
        return bool(self.delete or self.add)


def written_directly(info: TraceInfo, masker: Masker, scale: Scale) -> list[Statement]:
    """An override speaks for the user whose thumb it corrects, whoever made it."""
    by_id = {each.id: each for each in info.assessments}
    statements = []
    for each in _direct(info):
        if (liked := scale.thumb(each.value)) is None:
            continue
        original, passed = each, {each.id}
        while original.overrides in by_id and original.overrides not in passed:
            original = by_id[original.overrides]
            passed.add(original.id)
        user = masked(masker, original.source_id) if original.source_id != "default" else None
        statements.append(_statement(info, each, Origin.MLFLOW, user, liked, masker))
    return statements


def mirrored(info: TraceInfo, masker: Masker) -> list[Statement]:
    """The thumbs that our own assessments show. A database from a backup may lack them."""
    return [
        _statement(info, each, Origin.API, each.source_id, each.value, masker)
        for each in info.assessments
        if each.id.startswith(_ID_PREFIX) and each.valid and isinstance(each.value, bool)
    ]


def _statement(
    info: TraceInfo, said: Assessment, origin: Origin, user: str | None, liked: bool, masker: Masker
) -> Statement:
    # Cut after masking: half a card number is one that no rule knows.
    reason = masked(masker, (said.rationale or "")[: 2 * MAX_REASON])
    given_at = (said.updated_ms or info.started_ms) / 1000
    return Statement(said.id, origin, user or ANONYMOUS, liked, reason and reason[:MAX_REASON], given_at)


def numbers(info: TraceInfo) -> list[object]:
    return [each.value for each in _direct(info) if number_in(each.value) is not None]


def not_understood(info: TraceInfo) -> int:
    return sum(number_in(each.value) is None and Scale().thumb(each.value) is None for each in _direct(info))


def fingerprint(info: TraceInfo, zone: str, scale: Scale) -> str:
    """Of all that a trace tells us about its thumbs."""
    said = sorted(repr(each) for each in info.assessments if each.name == NAME)
    return _hash(info.started_ms, zone, GOLDEN_TAG in info.tags, said, *([scale] if numbers(info) else []))


def mirror_changes(info: TraceInfo, statements: list[Statement]) -> MirrorChanges:
    """Only our own assessments are ever deleted. Deletions come first: an update cannot clear a rationale."""
    present = {each.id: each for each in info.assessments if each.id.startswith(_ID_PREFIX)}
    written = latest(statements, Origin.MLFLOW)
    changes = MirrorChanges()
    # MLflow still names a user whom we know only by a pseudonym.
    named = {marks.pseudonym(each.source_id): each.source_id for each in present.values()}
    for user, sent in latest(statements, Origin.API).items():
        name = named.get(user, user)
        mirror_id = _ID_PREFIX + _hash(info.id, name)
        mirror = present.get(mirror_id)
        if sent.reason in GONE:  # MLflow now has the only copy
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
            changes.add.append(Assessment(mirror_id, NAME, sent.liked, sent.reason, "HUMAN", name, marked))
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
