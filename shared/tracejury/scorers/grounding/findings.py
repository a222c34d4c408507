"""What was found about each figure, and the verdict's reason in English or Korean."""

from dataclasses import dataclass, field
from typing import Any

from tracejury.catalog import Catalog

_MOST_FAILURES = 40
_MOST_EXPLAINED = 8


@dataclass
class CheckedFigure:
    text: str
    start: int
    end: int
    supported: bool = False
    source: str | None = None
    formula: str | None = None
    nearest: str | None = None
    # What speaks against it: "equation", "owner", "direction" or "base". None if nothing explains it.
    fault: str | None = None
    last_digit_off: bool = False
    particulars: dict[str, str] = field(default_factory=dict)  # of the fault, for its wording

    def details(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "particulars"}


def reason(say: Catalog, findings: list[CheckedFigure]) -> str:
    unsupported = [finding for finding in findings if not finding.supported]
    distinct = list({finding.text: finding for finding in unsupported or findings}.values())
    if unsupported:
        distinct.sort(key=lambda finding: not finding.fault)
        parts = [_objection(say, finding) for finding in distinct[:_MOST_EXPLAINED]]
        parts += [finding.text for finding in distinct[_MOST_EXPLAINED:_MOST_FAILURES]]
    else:
        parts = [_support(say, finding) for finding in distinct[:_MOST_EXPLAINED]]
    if left_out := len(distinct) - len(parts):
        parts.append(say("more", count=left_out))
    key = "failed" if unsupported else "passed"
    return say(key, count=len(unsupported), total=len(findings), figures="; ".join(parts))


def _objection(say: Catalog, finding: CheckedFigure) -> str:
    if finding.fault:
        return say(f"fault_{finding.fault}", text=finding.text, **finding.particulars)
    return say("nearest", text=finding.text, nearest=finding.nearest) if finding.nearest else finding.text


def _support(say: Catalog, finding: CheckedFigure) -> str:
    if not finding.formula:
        return f"{finding.text} ({finding.source})"
    equation = f"{finding.text} = {finding.formula}"
    return say("last_digit", equation=equation) if finding.last_digit_off else equation
