"""The verdict's reason, in English or Korean."""

from tracejury.catalog import Catalog
from tracejury.scorers.grounding.audit import CheckedFigure

_MOST_FAILURES = 40
_MOST_WITH_NEAREST = 8
_MOST_SUPPORTED = 8


def reason(say: Catalog, findings: list[CheckedFigure]) -> str:
    unsupported = [finding for finding in findings if not finding.supported]
    distinct = list({finding.text: finding for finding in unsupported or findings}.values())
    if unsupported:
        parts = [
            say("nearest", text=finding.text, nearest=finding.nearest)
            if finding.nearest and number < _MOST_WITH_NEAREST
            else finding.text
            for number, finding in enumerate(distinct[:_MOST_FAILURES])
        ]
    else:
        parts = [
            f"{finding.text} = {finding.formula}" if finding.formula else f"{finding.text} ({finding.source})"
            for finding in distinct[:_MOST_SUPPORTED]
        ]
    if left_out := len(distinct) - len(parts):
        parts.append(say("more", count=left_out))
    key = "failed" if unsupported else "passed"
    return say(key, count=len(unsupported), total=len(findings), figures="; ".join(parts))
