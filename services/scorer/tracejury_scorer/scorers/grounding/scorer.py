"""The scorer: an answer passes when every figure that it claims is supported."""

from dataclasses import dataclass
from typing import ClassVar

from tracejury.turn import Turn
from tracejury.verdict import Kind, Status, Verdict
from tracejury_scorer.scorers.base import Scorer
from tracejury_scorer.scorers.grounding.audit import Audit
from tracejury_scorer.scorers.grounding.claims import claims_in
from tracejury_scorer.scorers.grounding.reader import plain
from tracejury_scorer.scorers.grounding.wording import phrase, reason

MOST_FIGURES = 10_000


@dataclass(frozen=True)
class NumericGrounding(Scorer):
    name: ClassVar[str] = "numeric_grounding"
    kind: ClassVar[Kind] = Kind.CODE

    language: str = "en"

    def score(self, turn: Turn) -> Verdict:
        answer = plain(turn.answer)
        claims = claims_in(answer)
        if not claims:
            return Verdict(
                Status.NOT_APPLICABLE, reason=phrase(self.language, "none"), details={"figures": []}
            )
        if len(claims) > MOST_FIGURES:
            too_many = phrase(self.language, "too_many", limit=MOST_FIGURES)
            return Verdict(Status.NOT_ASSESSABLE, reason=too_many, details={"figures": []})
        findings = Audit(turn, answer, claims).findings()
        return Verdict(
            Status.PASSED if all(finding.supported for finding in findings) else Status.FAILED,
            reason=reason(self.language, findings),
            details={"figures": [vars(finding) for finding in findings]},
        )
